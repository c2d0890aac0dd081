package dev.firn.warehouse.merge;

import dev.firn.config.TableMode;
import dev.firn.snowflake.sql.Sql;
import dev.firn.warehouse.SnowflakeTypes;
import dev.firn.warehouse.TransactionStep;
import dev.firn.warehouse.changelog.ChangeLog;
import dev.firn.warehouse.layout.MetadataColumn;
import dev.firn.warehouse.layout.TableLayout;
import dev.firn.warehouse.layout.TargetColumn;
import java.util.Map;

/**
 * The INSERT of changes that are one new row each. It reads the log once and sorts nothing, which
 * is what makes a first load cheap.
 */
final class PlainInsert {
  private PlainInsert() {}

  /** A record that has landed again since it was counted would be a second row; hence the count. */
  static TransactionStep of(ChangeLog log, MergeSource changes, ChangeLogRange range, long rows) {
    boolean overflows =
        range.overflows() + range.approximations() > 0 || changes.layout().hasShapes();
    String source =
        "SELECT SEQ, OP, CHANGED_AT, %s\nFROM %s AND OP IN ('c', 'r')"
            .formatted(Sql.list(changes.written(), slot -> typed(slot, overflows)), range.in(log));
    return new TransactionStep(sql(changes, source, overflows), rows);
  }

  /**
   * Of a source with the columns of {@link MergeSource#newRow}; without overflows, it needs no X.
   */
  static String sql(MergeSource changes, String source, boolean overflows) {
    TableLayout layout = changes.layout();
    Map<String, String> values = changes.newRow();
    if (layout.mode() == TableMode.SOFT_DELETE) {
      values.put(MetadataColumn.DELETED.sql(), "FALSE");
    } else if (layout.mode() == TableMode.HISTORY) {
      values.put(MetadataColumn.VALID_FROM.sql(), "s.CHANGED_AT");
      values.put(MetadataColumn.CURRENT.sql(), "TRUE");
    }
    if (!overflows) {
      values.remove(MetadataColumn.OVERFLOW.sql());
    }
    return new MergeStatement(layout.target(), source, "", null, Map.of(), "TRUE", values)
        .asInsert();
  }

  private static String typed(TargetColumn slot, boolean overflows) {
    String cell = slot.cell("DATA");
    return overflows
        ? "%1$s AS V%3$s, %2$s AS X%3$s"
            .formatted(
                SnowflakeTypes.value(slot.type(), cell),
                SnowflakeTypes.overflow(slot.type(), cell),
                slot.id())
        : "%s AS V%s".formatted(SnowflakeTypes.fittingValue(slot.type(), cell), slot.id());
  }
}
