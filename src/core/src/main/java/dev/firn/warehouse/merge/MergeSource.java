package dev.firn.warehouse.merge;

import static java.util.stream.Collectors.joining;

import dev.firn.change.BulkChange.CascadeRule;
import dev.firn.config.TableMode;
import dev.firn.snowflake.sql.Sql;
import dev.firn.warehouse.SnowflakeTypes;
import dev.firn.warehouse.changelog.ChangeLog;
import dev.firn.warehouse.layout.MetadataColumn;
import dev.firn.warehouse.layout.TableLayout;
import dev.firn.warehouse.layout.TargetColumn;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.function.Function;

/**
 * The start of every MERGE's source: a slice of the change log as the query {@code changes}, in
 * which each row has its key as {@code K1}, {@code K2} and so on.
 *
 * <p>The queries built on it call a column's cell {@code C<id>}, its value {@code V<id>} and its
 * overflow {@code X<id>}. The user's names appear only behind {@code t}, the table.
 */
final class MergeSource {

  static final String SO_FAR = "ROWS BETWEEN UNBOUNDED PRECEDING AND CURRENT ROW";

  /** One part of a key, as the log and as the table give it. */
  private record Part(String alias, String logged, String stored, boolean nullable) {}

  private final String log;
  private final String table;
  private final TableLayout layout;
  private final MergeSlice slice;
  private final boolean uncut;
  private final List<KeyStatistics.Range> ranges;
  private final List<Part> key = new ArrayList<>();

  /** All of a range that follows the given {@code seq}, for a query about its keys. */
  static MergeSource of(
      ChangeLog log, TableLayout layout, ChangeLogRange range, long after, KeyStatistics keys) {
    MergeSlice slice = new MergeSlice(range, after, range.through(), false, false, false, 0);
    return new MergeSource(log.sqlName(), layout, slice, keys);
  }

  /**
   * The changes of a {@link LiveQuery}, which nobody has counted or cut at its {@code truncations}.
   *
   * @param table what stands for the table: a name, or a query in brackets
   */
  static MergeSource ofPending(
      String log, String table, TableLayout layout, long after, List<CascadeRule> cascades) {
    ChangeLogRange all =
        new ChangeLogRange(after, Long.MAX_VALUE, 0, 0, 0, true, List.of(), List.of(), cascades);
    MergeSlice slice = new MergeSlice(all, after, all.through(), false, false, false, 0);
    return new MergeSource(log, table, layout, slice, KeyStatistics.UNKNOWN, true);
  }

  /**
   * @param log the change log's name, or a query of it in brackets
   */
  MergeSource(String log, TableLayout layout, MergeSlice slice, KeyStatistics keys) {
    this(log, layout.target().sql(), layout, slice, keys, false);
  }

  private MergeSource(
      String log,
      String table,
      TableLayout layout,
      MergeSlice slice,
      KeyStatistics keys,
      boolean uncut) {
    this.table = table;
    this.uncut = uncut;
    this.ranges = keys.ranges();
    this.log = log;
    this.layout = layout;
    this.slice = slice;
    addRowKey();
    if (layout.shard() != null) {
      addPart(Sql.text(layout.shard().origin()), "t." + MetadataColumn.ORIGIN.sql(), false);
    }
  }

  private void addRowKey() {
    if (keyless()) {
      addPart("ROW_KEY", "t._FIRN_KEY", false);
      String lowest = "LEAST(0, MIN(TOTAL) OVER (" + copiesSoFar() + "))";
      // Taking off the lowest total so far ignores each delete of a row that the table never had.
      addPart("TOTAL - " + lowest + " + IFF(OP = 'd', 1, 0)", "t._FIRN_COPY", false);
      return;
    }
    // By value and not by ROW_KEY, so that the log's keys are equal exactly when the table's are.
    for (int id : layout.key().ids()) {
      TargetColumn slot = layout.slot(id).orElseThrow();
      boolean overflows = SnowflakeTypes.overflowsAsKey(slot.type());
      addPart(slot.loggedKey(), slot.storedKey(), overflows || layout.key().nullable());
      if (overflows) {
        addPart(SnowflakeTypes.overflow(slot.cell("DATA")), slot.storedOverflow(), true);
      }
    }
  }

  /** A window over the changes to equal rows. Their count begins again at each truncation. */
  private String copiesSoFar() {
    return "PARTITION BY %s ORDER BY PLACE, LOGGED %s"
        .formatted(uncut ? "ERA, ROW_KEY" : "ROW_KEY", SO_FAR);
  }

  private void addPart(String logged, String stored, boolean nullable) {
    key.add(new Part("K" + (key.size() + 1), logged, stored, nullable));
  }

  TableLayout layout() {
    return layout;
  }

  String table() {
    return table;
  }

  boolean keyless() {
    return layout.key().wholeRow();
  }

  boolean partial() {
    return slice.range().partial() || slice.range().hasUpdatingCascades();
  }

  /**
   * Whether it may have rows of a read of some columns, which must not pass for new rows: a row can
   * be at the source before capture learns that it has come. A range that was never counted is a
   * dynamic table's, which gets no such reads.
   */
  boolean mayHaveFills() {
    return partial() && !keyless() && slice.range().records() > 0;
  }

  /** In a query of {@code changes}, whether the key has no other records than those. */
  String onlyFills() {
    return "MIN(IFF(OP = 'r' AND PARTIAL, 1, 0)) OVER (PARTITION BY %s) = 1".formatted(keys(""));
  }

  /** The columns that the slice may have values for. */
  List<TargetColumn> written() {
    return layout.slots().stream().filter(slot -> slot.outlasts(slice.after())).toList();
  }

  /** Whether every change has the column's cell, a delete included. */
  boolean identifies(TargetColumn slot) {
    return layout.key().ids().contains(slot.id());
  }

  /**
   * The named queries up to {@code changes}, which has SEQ, OP, CHANGED_AT, TX, DATA and the key.
   */
  String queries() {
    if (!uncut || layout.mode() != TableMode.HISTORY) {
      return queries("changes");
    }
    // A version that a truncation has closed must not last until its key's next change.
    return """
        %1$s,
        changes AS (
          SELECT SEQ, OP, CHANGED_AT, TX, DATA, %2$s FROM of_rows
          UNION ALL SELECT c.SEQ, 'd', c.CHANGED_AT, c.TX, NULL, %2$s
          FROM (SELECT DISTINCT %2$s FROM of_rows) k CROSS JOIN truncations c)"""
        .formatted(queries("of_rows"), keys(""));
  }

  private String queries(String name) {
    String keys = Sql.list(key, part -> part.logged + " AS " + part.alias);
    // The changes of one cascade share a seq, and their query has each record once already.
    String once =
        slice.range().cascades().isEmpty()
            ? "QUALIFY ROW_NUMBER() OVER (PARTITION BY SEQ ORDER BY SEQ) = 1"
            : "";
    if (!keyless()) {
      // Taking the last change of each key drops a record that landed twice; a history takes all.
      return """
          %s AS (
            SELECT SEQ, OP, CHANGED_AT, TX, DATA, %s%s
            FROM %s WHERE %s%s)"""
          .formatted(
              name,
              mayHaveFills() ? "PARTIAL, " : "",
              keys,
              log,
              filter(),
              layout.mode() == TableMode.HISTORY ? " " + once : "");
    }
    String eras =
        "(SELECT *, MAX(IFF(OP = 't', SEQ, 0)) OVER (ORDER BY SEQ %s) AS ERA FROM %s)"
            .formatted(SO_FAR, log);
    String copies =
        """
         LEFT JOIN (
            SELECT _FIRN_KEY, COUNT(*) AS COPIES FROM %s
            WHERE %s AND _FIRN_KEY IN (SELECT ROW_KEY FROM landed) GROUP BY _FIRN_KEY) n ON n._FIRN_KEY = l.ROW_KEY"""
            .formatted(
                table,
                layout.liveRow("")
                    + (slice.readSince() == 0 ? "" : " AND _FIRN_SEQ >= " + slice.readSince()));
    return """
        landed AS (
          SELECT SEQ AS LOGGED, IFF(OP = 'r', %s, SEQ) AS PLACE, OP, CHANGED_AT, TX, DATA, ROW_KEY%s
          FROM %s WHERE %s %s),
        counted AS (
          SELECT l.*, %sSUM(IFF(OP = 'd', -1, 1)) OVER (%s) AS TOTAL
          FROM landed l %s),
        %s AS (
          SELECT PLACE AS SEQ, OP, CHANGED_AT, TX, DATA, %s FROM counted)"""
        .formatted(
            slice.after(),
            uncut ? ", ERA" : "",
            uncut ? eras : log,
            filter(),
            once,
            slice.fromZero() ? "" : "COALESCE(n.COPIES, 0) + ",
            copiesSoFar(),
            slice.fromZero() ? "" : copies + (uncut ? " AND l.ERA = 0" : ""),
            name,
            keys);
  }

  private String filter() {
    String window = "SEQ > " + slice.after() + " AND SEQ <= ";
    String filter;
    if (keyless() && slice.withSnapshot()) {
      filter =
          "%s%s AND (OP = 'r' OR (OP IN ('c', 'd') AND SEQ <= %s))"
              .formatted(window, slice.range().through(), slice.through());
    } else {
      filter =
          window
              + slice.through()
              + " AND OP IN "
              + (keyless() ? "('c', 'd')" : "('c', 'u', 'd', 'r')");
    }
    // What a transaction wrote and then truncated was never a committed version.
    return slice.truncated() && layout.mode() == TableMode.HISTORY
        ? "%s AND NOT COALESCE(TX = (SELECT MAX(TX) FROM %s WHERE SEQ = %s), FALSE)"
            .formatted(filter, log, slice.through())
        : filter;
  }

  /**
   * The column's cell in a row of {@code changes}; if filled, the last one that its key has had.
   */
  String cell(TargetColumn slot, boolean filled) {
    // In an array, since some of Snowflake's functions take a JSON null for NULL.
    return filled
        ? "GET(LAST_VALUE(IFF(OP = 'd' OR %1$s IS NULL, NULL, ARRAY_CONSTRUCT(%1$s))) IGNORE NULLS OVER (%2$s %3$s), 0)"
            .formatted(slot.cell("DATA"), byKey(), SO_FAR)
        : slot.cell("DATA");
  }

  /** The key's columns. The prefix is an alias and a dot, or nothing. */
  String keys(String prefix) {
    return Sql.list(key, part -> prefix + part.alias);
  }

  /** A window over each key's changes in order. */
  String byKey() {
    return "PARTITION BY " + keys("") + " ORDER BY SEQ";
  }

  /** Joins the table to the query of the given alias. The ranges only let Snowflake prune. */
  String matchesTable(String alias) {
    return matches(alias, Part::stored)
        + ranges.stream().map(range -> " AND " + range.condition()).collect(joining());
  }

  /** Joins two queries. */
  String matches(String alias, String other) {
    return matches(alias, part -> other + "." + part.alias);
  }

  private String matches(String alias, Function<Part, String> other) {
    return key.stream()
        .map(
            part ->
                (part.nullable ? "(%s IS NOT DISTINCT FROM %s.%s)" : "%s = %s.%s")
                    .formatted(other.apply(part), alias, part.alias))
        .collect(joining(" AND "));
  }

  /** The values that any mode gives a new row, from a source {@code s} with V and X columns. */
  Map<String, String> newRow() {
    Map<String, String> values = new LinkedHashMap<>();
    written().forEach(slot -> values.put(slot.sql(), "s.V" + slot.id()));
    values.putAll(MergeStatement.changeMetadata("s.SEQ", "s.OP", "s.CHANGED_AT"));
    values.put(
        MetadataColumn.OVERFLOW.sql(),
        TargetColumn.overflows(written(), slot -> "s.X" + slot.id()));
    if (layout.shard() != null) {
      values.put(MetadataColumn.ORIGIN.sql(), Sql.text(layout.shard().origin()));
    }
    if (keyless()) {
      values.put(MetadataColumn.KEY.sql(), "s.K1");
      values.put(MetadataColumn.COPY.sql(), "s.K2");
    }
    return values;
  }

  /** The overflows of a row that is updated. Columns that are no longer written keep theirs. */
  String updatedOverflows(Function<TargetColumn, String> ofWritten) {
    return TargetColumn.overflows(
        layout.slots(),
        slot -> slot.outlasts(slice.after()) ? ofWritten.apply(slot) : slot.storedOverflow());
  }
}
