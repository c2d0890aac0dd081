package dev.firn.warehouse.merge;

import static java.util.stream.Collectors.joining;

import dev.firn.change.BulkChange.CascadeRule;
import dev.firn.change.Op;
import dev.firn.change.ValueType;
import dev.firn.snowflake.sql.SnowflakeSession;
import dev.firn.snowflake.sql.Sql;
import dev.firn.warehouse.SnowflakeTypes;
import dev.firn.warehouse.changelog.BulkShape;
import dev.firn.warehouse.changelog.CascadeRows;
import dev.firn.warehouse.changelog.ChangeLog;
import dev.firn.warehouse.changelog.ChangeLogRow;
import dev.firn.warehouse.layout.TableLayout;
import dev.firn.warehouse.layout.TargetColumn;
import dev.firn.warehouse.storage.KeySpread;
import java.math.BigDecimal;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Objects;
import java.util.Optional;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * The query that counts a range of a change log, and finds out about its keys on the way.
 *
 * @param bounded the columns of the key whose least and greatest values it finds
 * @param pruning a further column for which it finds them, as far as the changes have any
 */
public record ChangeLogProbe(
    ChangeLog log,
    ChangeLogRange range,
    List<TargetColumn> bounded,
    @Nullable TargetColumn pruning) {
  /** The first columns of a key prune best. */
  private static final int MAX_RANGES = 3;

  private static final String NO_END = "CAST(NULL AS VARCHAR)";
  private static final String IS_ROW = "OP IN ('c', 'u', 'd', 'r')";

  /**
   * What it found.
   *
   * @param hasBulkChanges whether {@link #withBulkChanges} has yet to add them to the range
   */
  public record Finding(ChangeLogRange range, KeyStatistics keys, boolean hasBulkChanges) {
    /** A query of its own, since there may be more of them than one value holds. */
    public Finding withBulkChanges(ChangeLog log, SnowflakeSession session) throws SQLException {
      List<BulkRecord> found =
          session.query(
              "SELECT SEQ, MIN(ROW_KEY) FROM %s AND OP = 'b' GROUP BY SEQ ORDER BY SEQ"
                  .formatted(range.in(log)),
              row -> new BulkRecord(row.getLong(1), Op.BULK, BulkShape.parse(row.getString(2))));
      return new Finding(range.with(found), keys, false);
    }
  }

  /** One that finds the ranges of the layout's key too. */
  public static ChangeLogProbe bounding(
      ChangeLog log, ChangeLogRange range, TableLayout layout, @Nullable String pruneBy) {
    List<Integer> key = layout.key().wholeRow() ? List.of() : layout.key().ids();
    Stream<TargetColumn> columns = key.stream().flatMap(id -> layout.slot(id).stream());
    List<TargetColumn> bounded =
        columns.filter(ChangeLogProbe::mayBound).limit(MAX_RANGES).toList();
    TargetColumn pruning = pruneBy == null ? null : prunable(layout, pruneBy);
    return new ChangeLogProbe(
        log,
        range,
        bounded,
        bounded.stream().anyMatch(slot -> slot.equals(pruning)) ? null : pruning);
  }

  /** The column that a rule names to prune by, if the table's MERGE can have a range of it. */
  public static @Nullable TargetColumn prunable(TableLayout layout, String name) {
    return layout.key().wholeRow()
        ? null
        : layout.named(name).filter(ChangeLogProbe::mayBound).orElse(null);
  }

  /** A range's ends show in the query history, where text such as an e-mail address must not. */
  private static boolean mayBound(TargetColumn slot) {
    return switch (slot.type().kind()) {
      case INTEGER, DECIMAL, DATE, TIMESTAMP, INSTANT -> slot.type().natural() == null;
      case TEXT, FLOAT, BOOLEAN, BINARY, TIME, JSON -> false;
    };
  }

  /** A query for one row, which starts with the label. It takes each seq once. */
  public String sql(int label) {

    List<String> ends = new ArrayList<>();
    for (TargetColumn slot : bounded) {
      ends.add(end("MIN", slot));
      ends.add(end("MAX", slot));
    }
    while (ends.size() < 2 * MAX_RANGES) {
      ends.add(NO_END);
    }
    for (String function : List.of("MIN", "MAX")) {
      ends.add(pruning == null ? NO_END : text(function, pruning));
    }
    // Overflows are rare, so Snowflake prunes their query to almost nothing.
    return """
        SELECT %1$s, f.*, o.* FROM (
          SELECT COUNT(DISTINCT SEQ) AS RECORDS, MAX(IFF(PARTIAL, 1, 0)) AS LACKS,
            LISTAGG(IFF(OP = 't', SEQ, NULL), ',') AS TRUNCATIONS, MAX(IFF(OP = 'b', 1, 0)) AS BULK_CHANGES,
            LISTAGG(DISTINCT IFF(OP = '%7$s', ROW_KEY, NULL), ',') AS CASCADES,
            SUM(IFF(%2$s, 1, 0)) AS LANDED, SUM(IFF(OP IN ('u', 'd'), 1, 0)) AS ALTERED,
            COUNT(DISTINCT IFF(%2$s, ROW_KEY, NULL)) AS TOUCHED,
            COUNT(DISTINCT IFF(OP = 'c', ROW_KEY, NULL)) AS CREATED,
            %3$s
          FROM (SELECT SEQ, OP, PARTIAL, ROW_KEY%4$s FROM %5$s)) f
        CROSS JOIN (
          SELECT SUM(OVERFLOWS) AS OVERFLOWED, SUM(APPROXIMATIONS) AS APPROXIMATED
          FROM (
            SELECT DISTINCT SEQ, OVERFLOWS, CAST(GET(DATA, '%6$s') AS NUMBER(38,0)) AS APPROXIMATIONS
            FROM %5$s AND OVERFLOWS > 0)) o"""
        .formatted(
            label,
            IS_ROW,
            IntStream.range(0, ends.size())
                .mapToObj(i -> ends.get(i) + " AS END" + i)
                .collect(joining(", ")),
            Stream.concat(bounded.stream(), Stream.ofNullable(pruning))
                .map(slot -> ", %s AS V%s".formatted(slot.loggedKey(), slot.id()))
                .collect(joining()),
            range.in(log),
            ChangeLogRow.APPROXIMATIONS,
            CascadeRows.RECORD);
  }

  /** NULL if any key is, as after an overflow: no range holds that. */
  private static String end(String function, TargetColumn slot) {

    return "IFF(MAX(IFF(%s AND V%s IS NULL, 1, 0)) = 0, %s, NULL)"
        .formatted(IS_ROW, slot.id(), text(function, slot));
  }

  private static String text(String function, TargetColumn slot) {
    return SnowflakeTypes.text(slot.type(), "%s(V%s)".formatted(function, slot.id()));
  }

  /** Reads the query's row. */
  public Finding read(ResultSet row) throws SQLException {
    int column = 2;
    long records = row.getLong(column++);
    boolean partial = row.getLong(column++) > 0;
    List<Long> truncations =
        Arrays.stream(Objects.requireNonNullElse(row.getString(column++), "").split(",", -1))
            .filter(seq -> !seq.isEmpty())
            .map(Long::valueOf)
            .distinct()
            .sorted()
            .toList();
    boolean hasBulkChanges = row.getLong(column++) > 0;
    List<CascadeRule> cascades =
        CascadeRows.rules(Objects.requireNonNullElse(row.getString(column++), ""));
    long landed = row.getLong(column++);
    long altered = row.getLong(column++);
    long touched = row.getLong(column++);
    long created = row.getLong(column++);
    List<KeyStatistics.Range> ranges = new ArrayList<>();
    for (int i = 0; i < bounded.size(); i++) {
      range(bounded.get(i), row, column + 2 * i).ifPresent(ranges::add);
    }
    KeySpread spread = new KeySpread((double) Math.min(altered, touched), span(row, column));
    column += 2 * MAX_RANGES;
    KeyStatistics.Range unproven =
        pruning == null ? null : range(pruning, row, column).orElse(null);
    long approximations = row.getLong(column + 3);
    long overflows = row.getLong(column + 2) - approximations;
    boolean uncut = truncations.isEmpty() && !hasBulkChanges;
    return new Finding(
        new ChangeLogRange(
            range.after(),
            range.through(),
            records,
            overflows,
            approximations,
            partial,
            truncations,
            List.of(),
            cascades),
        // Which keys a cascade changes shows only in the transaction.
        !cascades.isEmpty()
            ? KeyStatistics.UNKNOWN
            : new KeyStatistics(
                uncut && altered == 0 && touched == landed ? landed : 0,
                uncut && touched > 0 && created == touched,
                false,
                ranges,
                // A cut may change the column between the proof and the MERGE.
                uncut ? unproven : null,
                spread),
        hasBulkChanges);
  }

  private static Optional<KeyStatistics.Range> range(TargetColumn slot, ResultSet row, int column)
      throws SQLException {
    String least = row.getString(column);
    String greatest = row.getString(column + 1);
    return least == null || greatest == null
        ? Optional.empty()
        : Optional.of(
            new KeyStatistics.Range(slot.sql(), constant(slot, least), constant(slot, greatest)));
  }

  /** Takes a key whose one number is whole for a counter, in whose order the rows were written. */
  private double span(ResultSet row, int column) throws SQLException {
    String least = row.getString(column);
    String greatest = row.getString(column + 1);
    return bounded.size() == 1
            && bounded.get(0).type().kind() == ValueType.Kind.INTEGER
            && least != null
            && greatest != null
        ? new BigDecimal(greatest).subtract(new BigDecimal(least)).doubleValue() + 1
        : Double.POSITIVE_INFINITY;
  }

  private static String constant(TargetColumn slot, String text) {
    return switch (slot.type().kind()) {
      case INTEGER -> new BigDecimal(text).toPlainString();
      default -> "CAST(%s AS %s)".formatted(Sql.text(text), SnowflakeTypes.of(slot.type()));
    };
  }

  /**
   * A query for how many of the table's rows a MERGE would miss if it kept to the range. Only the
   * keys that have no live row inside it are looked for outside.
   */
  public static String strays(
      ChangeLog log, TableLayout layout, ApplyWindow window, KeyStatistics.Range within) {
    ChangeLogRange range = window.changes();
    MergeSource changes = MergeSource.of(log, layout, range, range.after(), window.keys());
    return """
        WITH %1$s,
        unfound AS (
          SELECT %2$s FROM changes
          EXCEPT SELECT %3$s FROM %4$s t JOIN changes s ON %5$s WHERE %6$s AND %7$s)
        SELECT COUNT(*) FROM %4$s t JOIN unfound s ON %5$s WHERE NOT COALESCE(%6$s, FALSE)"""
        .formatted(
            changes.queries(),
            changes.keys(""),
            changes.keys("s."),
            layout.target().sql(),
            changes.matchesTable("s"),
            within.condition(),
            layout.liveRow("t."));
  }

  /** A query for one row: the label, and how many of the table's rows have a key of the changes. */
  public static String matches(ChangeLog log, TableLayout layout, ApplyWindow window, int label) {
    ChangeLogRange range = window.changes();
    MergeSource changes = MergeSource.of(log, layout, range, range.after(), window.keys());
    return "SELECT %s, COUNT(*) FROM %s t JOIN (WITH %s\nSELECT %s FROM changes) s ON %s"
        .formatted(
            label,
            layout.target().sql(),
            changes.queries(),
            changes.keys(""),
            changes.matchesTable("s"));
  }
}
