package dev.firn.warehouse.layout;

import dev.firn.change.Column;
import dev.firn.change.TableSchema;
import dev.firn.change.ValueType;
import dev.firn.snowflake.sql.TableColumn;
import dev.firn.warehouse.SnowflakeTypes;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/**
 * Gives a text or binary column Snowflake's greatest length once a value exceeds the default. Other
 * columns keep the default, which suits the tools that size buffers or copies by it.
 */
public final class LongColumns {
  private LongColumns() {}

  /**
   * A lineage's schemas, oldest first, with such columns of the long type.
   *
   * @param outgrown the ids of the columns for which a loader has had such a value
   * @param layout the table's so far, whose long columns stay so
   */
  public static List<TableSchema> mark(
      List<TableSchema> lineage, Set<Integer> outgrown, @Nullable TableLayout layout) {
    TableSchema newest = lineage.get(lineage.size() - 1);
    Set<Integer> ids = new HashSet<>(outgrown);
    if (layout != null) {
      for (TargetColumn slot : layout.slots()) {
        if (slot.type().isLong() && layout.lineage() == newest.lineage()) {
          ids.add(slot.id());
        } else if (slot.type().isLong() && slot.live()) {
          newest.column(slot.sourceName()).ifPresent(column -> ids.add(column.id()));
        }
      }
    }
    return lineage.stream()
        .map(schema -> schema.with(schema.columns().stream().map(each -> mark(each, ids)).toList()))
        .toList();
  }

  private static Column mark(Column column, Set<Integer> ids) {
    return ids.contains(column.id())
        ? new Column(column.id(), column.name(), column.type().lengthened(), column.sourceType())
        : column;
  }

  /** Whether only a new column will do, since Snowflake cannot widen a BINARY one. */
  static boolean needsReplacing(TargetColumn slot, ValueType wanted, List<TableColumn> existing) {
    return wanted.isLong()
        && wanted.kind() == ValueType.Kind.BINARY
        && existing.stream()
            .filter(column -> column.name().equals(slot.name()))
            .anyMatch(column -> !column.type().equals(SnowflakeTypes.of(wanted)));
  }
}
