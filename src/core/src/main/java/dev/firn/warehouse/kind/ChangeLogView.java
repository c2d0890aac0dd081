package dev.firn.warehouse.kind;

import dev.firn.change.TableId;
import dev.firn.change.TableSchema;
import dev.firn.change.ValueType;
import dev.firn.config.TableMode;
import dev.firn.config.TableRule;
import dev.firn.snowflake.sql.QualifiedName;
import dev.firn.snowflake.sql.Sql;
import dev.firn.warehouse.SnowflakeTypes;
import dev.firn.warehouse.changelog.ChangeLog;
import dev.firn.warehouse.layout.LayoutEvolution;
import dev.firn.warehouse.layout.MetadataColumn;
import dev.firn.warehouse.layout.RowKey;
import dev.firn.warehouse.layout.TableDdl;
import dev.firn.warehouse.layout.TableLayout;
import dev.firn.warehouse.layout.TargetColumn;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.StringJoiner;

/** The typed view of a change log, which is all that a table in log mode has. */
public record ChangeLogView(TableId table, TableLayout layout, QualifiedName log, long epoch)
    implements DerivedTarget {

  /**
   * Nothing about a view is stored, so its columns are named by following every schema in turn.
   *
   * @param versions all schemas of the table's lineage, oldest first
   */
  public static TableLayout layoutOf(
      QualifiedName target, List<TableSchema> versions, TableRule rule) {
    TableSchema first = versions.get(0);
    RowKey key = RowKey.of(first, false);
    TableLayout layout = TableLayout.blank(target, TableMode.LOG, false, first, key);
    for (TableSchema schema : versions) {
      layout =
          TableDdl.afterDrop(
              LayoutEvolution.of(layout, List.of(schema), key, rule, List.of(), true).finished());
    }
    return layout;
  }

  @Override
  public String commentPrefix() {
    return "Firn's log of " + table.key() + ", epoch ";
  }

  /**
   * Makes or replaces the view.
   *
   * @param exists only then are grants copied, since that keeps the schema's future grants off it
   */
  public String create(boolean exists) {
    return "CREATE OR REPLACE VIEW %s%s COMMENT = %s AS\n%s"
        .formatted(
            layout.target().sql(), exists ? " COPY GRANTS" : "", Sql.text(comment()), query());
  }

  @Override
  public String query() {
    List<TargetColumn> slots = layout.slots();
    Map<String, String> columns = new LinkedHashMap<>();
    slots.forEach(
        slot -> columns.put(slot.sql(), SnowflakeTypes.value(slot.type(), slot.cell("l.DATA"))));
    columns.put(MetadataColumn.SEQ.sql(), "l.SEQ");
    columns.put(MetadataColumn.OP.sql(), "l.OP");
    columns.put(MetadataColumn.CHANGED_AT.sql(), "l.CHANGED_AT");
    columns.put(MetadataColumn.TRANSACTION.sql(), "l.TX");
    columns.put(MetadataColumn.POSITION.sql(), "l.POSITION");
    columns.put(
        MetadataColumn.OVERFLOW.sql(),
        TargetColumn.overflows(
            slots, slot -> SnowflakeTypes.overflow(slot.type(), slot.cell("l.DATA"))));
    columns.put(
        MetadataColumn.UNCHANGED.sql(),
        "IFF(l.PARTIAL, ARRAY_CONSTRUCT_COMPACT(%s), NULL)"
            .formatted(Sql.list(slots, ChangeLogView::unchanged)));
    columns.put(
        MetadataColumn.BEFORE.sql(),
        "IFF(l.BEFORE IS NULL, NULL, OBJECT_CONSTRUCT(%s))"
            .formatted(Sql.list(slots, ChangeLogView::before)));
    StringJoiner select = new StringJoiner(",\n  ");
    columns.forEach((name, value) -> select.add(value + " AS " + name));
    // A reader's filter on a grouping column reaches the log, where it prunes, and a record that
    // landed twice is still one row. ANY_VALUE would bar dynamic tables from reading the view.
    // An earlier lineage gave its ids to other columns.
    return """
        SELECT %s
        FROM (
          SELECT SEQ, OP, CHANGED_AT, TX, POSITION, SCHEMA_VERSION,
            MAX_BY(DATA, SEQ) AS DATA, MAX_BY(BEFORE, SEQ) AS BEFORE, MAX_BY(PARTIAL, SEQ) AS PARTIAL
          FROM %s WHERE OP <> '%s' AND SCHEMA_VERSION >= %s
          GROUP BY SEQ, OP, CHANGED_AT, TX, POSITION, SCHEMA_VERSION) l"""
        .formatted(select, log.sql(), ChangeLog.STUB, layout.lineage());
  }

  private static String unchanged(TargetColumn slot) {
    String existed =
        "l.SCHEMA_VERSION >= "
            + slot.since()
            + (slot.live() ? "" : " AND l.SCHEMA_VERSION < " + slot.until());
    return "IFF(%s IS NULL AND %s, %s, NULL)"
        .formatted(slot.cell("l.DATA"), existed, Sql.text(slot.name()));
  }

  /** A null stays a JSON null, and an overflow stays its text. */
  private static String before(TargetColumn slot) {
    String cell = slot.cell("l.BEFORE");
    // A VARIANT holds no shape or vector.
    ValueType type = slot.type().kind() == ValueType.Kind.JSON ? slot.type().plain() : slot.type();
    return "%s, IFF(IS_ARRAY(%s), GET(%s, 0), COALESCE(TO_VARIANT(%s), %s))"
        .formatted(Sql.text(slot.name()), cell, cell, SnowflakeTypes.value(type, cell), cell);
  }
}
