package dev.firn.warehouse;

import dev.firn.change.Digests;
import dev.firn.change.TableId;
import dev.firn.change.TableSchema;
import dev.firn.config.Mode;
import dev.firn.config.TableRule;
import java.util.ArrayList;
import java.util.List;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/** The typed view of a change log, which is all that a table in log mode has. */
public record LogView(TableId table, Layout layout) {

  /**
   * Nothing about a view is stored, so its columns are named by following every schema in turn.
   *
   * @param versions all schemas of the table's lineage, oldest first
   */
  public static LogView of(Target target, List<TableSchema> versions, TableRule rule) {
    TableSchema first = versions.get(0);
    RowKey key = RowKey.of(first, false);
    Layout layout = Layout.blank(target, Mode.LOG, false, first, key);
    for (TableSchema schema : versions) {
      layout =
          TableDdl.afterDrop(
              Evolution.of(layout, List.of(schema), key, rule, List.of(), true).finished());
    }
    return new LogView(first.table(), layout);
  }

  /** Marks the view as Firn's to replace, and differs whenever it must be. */
  public String comment(String database, ChangeLog log, long epoch) {
    return mark() + epoch + ", query " + Digests.hex(query(database, log)).substring(0, 16);
  }

  /** Of a comment that Firn {@link #mayReplace}. Release 0.1.0 ended it with the epoch. */
  public long epochOf(String comment) {
    Matcher digits = Pattern.compile("\\d{1,19}").matcher(comment.substring(mark().length()));
    return digits.lookingAt() ? Long.parseUnsignedLong(digits.group()) : 0;
  }

  public boolean mayReplace(String comment) {
    return comment.startsWith(mark());
  }

  private String mark() {
    return "Firn's log of " + table.key() + ", epoch ";
  }

  /**
   * Makes or replaces the view.
   *
   * @param database the one that has the log, which need not be the view's
   * @param exists only then are grants copied, since that keeps the schema's future grants off it
   */
  public String create(String database, ChangeLog log, long epoch, boolean exists) {
    return "CREATE OR REPLACE VIEW %s%s COMMENT = %s AS\n%s"
        .formatted(
            layout.target().sql(),
            exists ? " COPY GRANTS" : "",
            Sql.text(comment(database, log, epoch)),
            query(database, log));
  }

  private String query(String database, ChangeLog log) {
    List<Slot> slots = layout.slots();
    List<String> columns = new ArrayList<>();
    slots.forEach(
        slot -> columns.add(Types.value(slot.type(), slot.cell("l.DATA")) + " AS " + slot.sql()));
    columns.add(own(OwnColumn.SEQ, "l.SEQ"));
    columns.add(own(OwnColumn.OP, "l.OP"));
    columns.add(own(OwnColumn.CHANGED_AT, "l.CHANGED_AT"));
    columns.add(own(OwnColumn.TRANSACTION, "l.TX"));
    columns.add(own(OwnColumn.POSITION, "l.POSITION"));
    columns.add(
        own(
            OwnColumn.OVERFLOW,
            Merge.overflows(slots, slot -> Types.overflow(slot.cell("l.DATA")))));
    columns.add(
        own(
            OwnColumn.UNCHANGED,
            "IFF(l.PARTIAL, ARRAY_CONSTRUCT_COMPACT("
                + Sql.list(slots, LogView::unchanged)
                + "), NULL)"));
    columns.add(
        own(
            OwnColumn.BEFORE,
            "IFF(l.BEFORE IS NULL, NULL, OBJECT_CONSTRUCT("
                + Sql.list(slots, LogView::before)
                + "))"));
    // A reader's filter on a grouping column reaches the log, where it prunes, and a record that
    // landed twice is still one row. ANY_VALUE would bar dynamic tables from reading the view.
    // An earlier lineage gave its ids to other columns.
    return """
        SELECT %s
        FROM (
          SELECT SEQ, OP, CHANGED_AT, TX, POSITION, SCHEMA_VERSION,
            MAX_BY(DATA, SEQ) AS DATA, MAX_BY(BEFORE, SEQ) AS BEFORE, MAX_BY(PARTIAL, SEQ) AS PARTIAL
          FROM %s.%s WHERE OP <> '%s' AND SCHEMA_VERSION >= %s
          GROUP BY SEQ, OP, CHANGED_AT, TX, POSITION, SCHEMA_VERSION) l"""
        .formatted(
            String.join(",\n  ", columns),
            Sql.name(database),
            log.sqlName(),
            ChangeLog.STUB,
            layout.lineage());
  }

  private static String own(OwnColumn column, String value) {
    return value + " AS " + column.sql();
  }

  private static String unchanged(Slot slot) {
    String existed =
        "l.SCHEMA_VERSION >= "
            + slot.since()
            + (slot.live() ? "" : " AND l.SCHEMA_VERSION < " + slot.until());
    return "IFF(%s IS NULL AND %s, %s, NULL)"
        .formatted(slot.cell("l.DATA"), existed, Sql.text(slot.name()));
  }

  /** A null stays a JSON null, and an overflow stays its text. */
  private static String before(Slot slot) {
    String cell = slot.cell("l.BEFORE");
    return "%s, IFF(IS_ARRAY(%s), GET(%s, 0), COALESCE(TO_VARIANT(%s), %s))"
        .formatted(Sql.text(slot.name()), cell, cell, Types.value(slot.type(), cell), cell);
  }
}
