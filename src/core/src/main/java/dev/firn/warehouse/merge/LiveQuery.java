package dev.firn.warehouse.merge;

import dev.firn.change.TableId;
import dev.firn.config.TableMode;
import dev.firn.snowflake.sql.QualifiedName;
import dev.firn.snowflake.sql.Sql;
import dev.firn.warehouse.ApplyStateTable;
import dev.firn.warehouse.SnowflakeTypes;
import dev.firn.warehouse.changelog.ChangeLog;
import dev.firn.warehouse.layout.MetadataColumn;
import dev.firn.warehouse.layout.TableLayout;
import dev.firn.warehouse.layout.TargetColumn;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.StringJoiner;
import java.util.function.UnaryOperator;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * The rows that a table would have if its landed changes were merged. One statement reads the
 * watermark, the log and the table, so a MERGE that commits meanwhile changes nothing. Each of a
 * round's statements is a named query here, of the rows that the one before leaves.
 */
public final class LiveQuery {

  /**
   * A source with what Snowflake has for it.
   *
   * @param columns all of the table's, in its order
   */
  public record Input(LiveSource source, QualifiedName log, List<String> columns) {

    /** Those that a round is yet to add. */
    public List<TargetColumn> newColumns() {
      return source.layout().slots().stream()
          .filter(slot -> slot.since() > source.after() && !columns.contains(slot.name()))
          .toList();
    }

    private String table() {
      String name = source.layout().target().sql();
      String added =
          Sql.list(newColumns(), slot -> SnowflakeTypes.nullOf(slot.type()) + " AS " + slot.sql());
      return added.isEmpty()
          ? name
          : "(SELECT %s, %s FROM %s)".formatted(Sql.list(columns, Sql::name), added, name);
    }
  }

  private final List<Input> inputs;
  private final ApplyStateTable state;
  private final Input own;
  private final TableLayout layout;
  private final List<String> columns;

  /**
   * @param inputs parents before their children, and the view's own table last
   */
  public LiveQuery(List<Input> inputs, ApplyStateTable state) {
    this.inputs = inputs;
    this.state = state;
    this.own = inputs.get(inputs.size() - 1);
    this.layout = own.source.layout();
    this.columns =
        Stream.concat(own.columns.stream(), own.newColumns().stream().map(TargetColumn::name))
            .toList();
  }

  /** Of a view of log mode: its records up to where the source's other live views stand. */
  public static String ofLog(QualifiedName view, List<String> columns, ApplyStateTable state) {
    return "%s WHERE _FIRN_SEQ <= GREATEST(COALESCE((SELECT MAX(SEQ) FROM %s), 0), COALESCE((%s), 0))"
        .formatted(of(view, columns), state.checkpoints().rows(), state.selectLastWatermark());
  }

  /** Of a table or view as it is. */
  public static String of(QualifiedName table, List<String> columns) {
    return "SELECT %s FROM %s".formatted(Sql.list(columns, Sql::name), table.sql());
  }

  public List<String> columns() {
    return columns;
  }

  public String sql() {
    StringJoiner queries = new StringJoiner(",\n", "WITH ", "\n");
    for (Input input : inputs) {
      LandedChanges changes =
          new LandedChanges(input.source, input.table(), input.log, state, this::landed);
      queries.add("%s AS (\n%s)".formatted(landed(input.source.table()), changes.sql()));
    }
    String log = landed(own.source.table());
    String rows = own.table();
    long after = own.source.after();
    List<BulkRecord> cuts = own.source.cuts();
    for (BulkRecord cut : cuts) {
      BulkEffect effect = new BulkSql(log, layout, cut).effect().orElse(null);
      if (effect != null) {
        String isPending = "(SELECT COUNT(*) FROM %s WHERE SEQ = %s) > 0".formatted(log, cut.seq());
        queries.add("upto%s AS (\n%s)".formatted(cut.seq(), merged(rows, log, after, cut.seq())));
        rows =
            changed("upto" + cut.seq(), isPending + " AND " + effect.condition(), effect.values());
        queries.add("past%s AS (%s)".formatted(cut.seq(), rows));
        rows = "past" + cut.seq();
        after = cut.seq();
      }
    }
    queries.add("outcome AS (\n%s)".formatted(merged(rows, log, after, Long.MAX_VALUE)));
    return queries
        + (cuts.isEmpty() || layout.mode() != TableMode.HISTORY
            ? "SELECT * FROM outcome"
            : changed("outcome", BulkSql.isUncommittedVersion(log + " WHERE TRUE"), null));
  }

  private String landed(TableId table) {
    return "landed" + inputs.stream().map(input -> input.source.table()).toList().indexOf(table);
  }

  /** The rows after a {@link BulkEffect}. */
  private String changed(String rows, String condition, @Nullable Map<String, String> values) {
    Map<String, String> set = values == null ? Map.of() : unapplied(values);
    return "SELECT %s FROM (SELECT *, COALESCE(%s, FALSE) AS _FIRN_HIT FROM %s) t%s"
        .formatted(
            select("t._FIRN_HIT", set),
            condition,
            rows,
            values == null ? " WHERE NOT t._FIRN_HIT" : "");
  }

  /** The rows after a slice of changes to single rows, and truncations. */
  private String merged(String rows, String log, long after, long through) {
    String range = ChangeLog.between(log, after, through);
    MergeSource changes = MergeSource.ofPending("pending", rows, layout, after, own.source.rules());
    MergeStatement merge =
        layout.mode() == TableMode.HISTORY
            ? new HistoryMerge(changes).merge()
            : new LatestRowMerge(changes).merge();
    return """
        WITH pending AS %s,
        truncations AS (
          SELECT SEQ, CHANGED_AT, TX, COALESCE(LAG(SEQ) OVER (ORDER BY SEQ), -1) AS FOLLOWS
          FROM (SELECT DISTINCT SEQ, CHANGED_AT, TX FROM pending WHERE OP = 't')),
        net AS (
        %s),
        merged AS (
        %s)
        %s"""
        .formatted(
            own.source.passes() == 0
                ? "(SELECT * FROM " + range + ")"
                : CascadeExpansion.asChanges(range),
            merge.source(),
            merged(rows, merge),
            truncated());
  }

  /** The untouched rows come apart, so that a reader's filter prunes the table. */
  private String merged(String rows, MergeStatement merge) {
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
            rows,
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
    Map<String, String> ended = BulkEffect.ending(layout.mode(), "c.SEQ", "'t'", "c.CHANGED_AT");
    if (ended == null) {
      return "SELECT * FROM merged t WHERE %s > (SELECT COALESCE(MAX(SEQ), -1) FROM truncations)"
          .formatted(seq);
    }
    return "SELECT %1$s\nFROM merged t LEFT JOIN truncations c ON %2$s > c.FOLLOWS AND %2$s < c.SEQ AND %3$s"
        .formatted(select("c.SEQ IS NOT NULL", unapplied(ended)), seq, layout.liveRow("t."));
  }

  /** By the columns' quoted names, and without a time at which the row was applied. */
  private static Map<String, String> unapplied(Map<String, String> values) {
    Map<String, String> quoted = new HashMap<>();
    values.forEach(
        (column, value) -> quoted.put(column.startsWith("\"") ? column : Sql.name(column), value));
    quoted.put(Sql.name(MetadataColumn.APPLIED_AT.sql()), "NULL");
    return quoted;
  }

  /** The columns of {@code t}, with these values where a condition holds. */
  private String select(String condition, Map<String, String> values) {
    return select(
        column ->
            values.containsKey(column)
                ? "IFF(%s, %s, t.%s)".formatted(condition, values.get(column), column)
                : "t." + column);
  }

  private String select(UnaryOperator<String> valueOfColumn) {
    return Sql.list(columns, name -> valueOfColumn.apply(Sql.name(name)) + " AS " + Sql.name(name));
  }
}
