package dev.firn.warehouse.merge;

import dev.firn.change.TableId;
import dev.firn.config.TableMode;
import dev.firn.snowflake.sql.QualifiedName;
import dev.firn.snowflake.sql.Sql;
import dev.firn.warehouse.ApplyStateTable;
import dev.firn.warehouse.layout.MetadataColumn;
import dev.firn.warehouse.layout.TableLayout;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.function.UnaryOperator;

/**
 * The rows that a table would have if its landed changes were merged. One statement reads the
 * watermark, the log and the table, so a MERGE that commits meanwhile changes nothing.
 *
 * @param after a watermark that the table has reached. Snowflake prunes only by constants
 * @param columns all of the table's, in its order
 */
public record LiveQuery(
    TableId table,
    TableLayout layout,
    QualifiedName log,
    ApplyStateTable state,
    long after,
    List<String> columns) {

  /** Of a view of log mode: its records up to where the source's other live views stand. */
  public static String ofLog(QualifiedName view, List<String> columns, ApplyStateTable state) {
    return "%s WHERE _FIRN_SEQ <= GREATEST(COALESCE((SELECT MAX(SEQ) FROM %s), 0), COALESCE((%s), 0))"
        .formatted(of(view, columns), state.checkpoints().rows(), state.selectLastWatermark());
  }

  /** Of a table or view as it is. */
  public static String of(QualifiedName table, List<String> columns) {
    return "SELECT %s FROM %s".formatted(Sql.list(columns, Sql::name), table.sql());
  }

  public String sql() {
    MergeSource changes = MergeSource.ofPending("pending", layout, after);
    MergeStatement merge =
        layout.mode() == TableMode.HISTORY
            ? new HistoryMerge(changes).merge()
            : new LatestRowMerge(changes).merge();
    return "WITH %s,\nnet AS (\n%s),\nmerged AS (\n%s)\n%s"
        .formatted(pending(), merge.source(), merged(merge), truncated());
  }

  /**
   * The log up to the newest checkpoint of which it has every record. A change to many rows is not
   * counted, and so ends it too.
   */
  private String pending() {
    String records = "GET(RECORDS, %s)".formatted(Sql.text(table.key()));
    return """
        applied AS (%1$s),
        unapplied AS (
          SELECT SEQ, OP, CHANGED_AT, TX, DATA, ROW_KEY FROM %2$s
          WHERE SEQ > %3$s AND SEQ > (SELECT MAX(WATERMARK) FROM applied) AND OP IN ('c', 'u', 'd', 'r', 't', 's')),
        tallies AS (
          SELECT SEQ, EXPECTED, SUM(N) OVER (ORDER BY SEQ, N DESC %4$s) AS FOUND FROM (
            SELECT SEQ, 0 AS N, CAST(%5$s AS NUMBER) - (SELECT MAX(RECORDS) FROM applied) AS EXPECTED
            FROM %6$s AND SEQ > %3$s AND %5$s IS NOT NULL
            UNION ALL SELECT DISTINCT SEQ, 1, NULL FROM unapplied)),
        pending AS (
          SELECT * FROM unapplied WHERE SEQ <= (SELECT MAX(SEQ) FROM tallies WHERE FOUND = EXPECTED)),
        truncations AS (
          SELECT SEQ, CHANGED_AT, TX, COALESCE(LAG(SEQ) OVER (ORDER BY SEQ), -1) AS FOLLOWS
          FROM (SELECT DISTINCT SEQ, CHANGED_AT, TX FROM pending WHERE OP = 't'))"""
        .formatted(
            state.selectWatermark(table.key()),
            log.sql(),
            after,
            MergeSource.SO_FAR,
            records,
            state.checkpoints().rows());
  }

  /** The untouched rows come apart, so that a reader's filter prunes the table. */
  private String merged(MergeStatement merge) {
    Map<String, String> updated = unapplied(merge.updates());
    Map<String, String> inserted = unapplied(merge.values());
    return """
        SELECT %1$s FROM %2$s t LEFT JOIN net s ON %3$s WHERE s.SEQ IS NULL
        UNION ALL
        SELECT %4$s
        FROM net s LEFT JOIN (SELECT *, TRUE AS _FIRN_MATCHED FROM %2$s) t ON %3$s
        WHERE IFF(t._FIRN_MATCHED, %5$s, %6$s)"""
        .formatted(
            select(column -> "t." + column),
            layout.target().sql(),
            merge.on(),
            select(
                column ->
                    "IFF(t._FIRN_MATCHED, %s, %s)"
                        .formatted(
                            updated.getOrDefault(column, "t." + column),
                            inserted.getOrDefault(column, "NULL"))),
            merge.deletes() == null ? "TRUE" : "NOT (" + merge.deletes() + ")",
            merge.inserts());
  }

  /** A truncation ends each row that is still present and was last written before it. */
  private String truncated() {
    String seq = "COALESCE(t._FIRN_SEQ, 0)";
    if (layout.mode() == TableMode.REPLICA) {
      return "SELECT * FROM merged t WHERE %s > (SELECT COALESCE(MAX(SEQ), -1) FROM truncations)"
          .formatted(seq);
    }
    Map<String, String> ended =
        unapplied(
            layout.mode() == TableMode.HISTORY
                ? MergeStatement.closed("t._FIRN_VALID_FROM", "c.CHANGED_AT")
                : MergeStatement.deleted("c.SEQ", "'t'", "c.CHANGED_AT"));
    return "SELECT %1$s\nFROM merged t LEFT JOIN truncations c ON %2$s > c.FOLLOWS AND %2$s < c.SEQ AND %3$s"
        .formatted(
            select(
                column ->
                    ended.containsKey(column)
                        ? "IFF(c.SEQ IS NULL, t.%s, %s)".formatted(column, ended.get(column))
                        : "t." + column),
            seq,
            layout.liveRow("t."));
  }

  /** By the columns' quoted names, and without a time at which the row was applied. */
  private static Map<String, String> unapplied(Map<String, String> values) {
    Map<String, String> quoted = new HashMap<>();
    values.forEach(
        (column, value) -> quoted.put(column.startsWith("\"") ? column : Sql.name(column), value));
    quoted.put(Sql.name(MetadataColumn.APPLIED_AT.sql()), "NULL");
    return quoted;
  }

  private String select(UnaryOperator<String> valueOfColumn) {
    return Sql.list(columns, name -> valueOfColumn.apply(Sql.name(name)) + " AS " + Sql.name(name));
  }
}
