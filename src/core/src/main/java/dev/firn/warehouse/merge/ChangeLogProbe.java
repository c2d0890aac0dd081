package dev.firn.warehouse.merge;

import static java.util.stream.Collectors.joining;

import dev.firn.change.BulkChange.CascadeRule;
import dev.firn.change.Op;
import dev.firn.snowflake.sql.SnowflakeSession;
import dev.firn.snowflake.sql.Sql;
import dev.firn.warehouse.SnowflakeTypes;
import dev.firn.warehouse.changelog.BulkShape;
import dev.firn.warehouse.changelog.CascadeRows;
import dev.firn.warehouse.changelog.ChangeLog;
import dev.firn.warehouse.changelog.ChangeLogRow;
import dev.firn.warehouse.layout.TableLayout;
import dev.firn.warehouse.layout.TargetColumn;
import java.math.BigDecimal;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Objects;
import java.util.stream.IntStream;
import java.util.stream.Stream;

/**
 * The query that counts a range of a change log, and finds out about its keys on the way.
 *
 * @param bounded the columns of the key whose least and greatest values it finds
 */
public record ChangeLogProbe(ChangeLog log, ChangeLogRange range, List<TargetColumn> bounded) {
  /** The first columns of a key prune best. */
  private static final int MAX_RANGES = 3;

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
  public static ChangeLogProbe bounding(ChangeLog log, ChangeLogRange range, TableLayout layout) {
    List<Integer> key = layout.key().wholeRow() ? List.of() : layout.key().ids();
    Stream<TargetColumn> columns = key.stream().flatMap(id -> layout.slot(id).stream());
    return new ChangeLogProbe(
        log, range, columns.filter(ChangeLogProbe::mayBound).limit(MAX_RANGES).toList());
  }

  /** A range's ends show in the query history, where text such as an e-mail address must not. */
  private static boolean mayBound(TargetColumn slot) {
    return switch (slot.type().kind()) {
      case INTEGER, DECIMAL, DATE, TIMESTAMP, INSTANT -> true;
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
      ends.add("CAST(NULL AS VARCHAR)");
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
            bounded.stream()
                .map(slot -> ", %s AS V%s".formatted(slot.loggedKey(), slot.id()))
                .collect(joining()),
            range.in(log),
            ChangeLogRow.APPROXIMATIONS,
            CascadeRows.RECORD);
  }

  /** NULL if any key is, as after an overflow: no range holds that. */
  private static String end(String function, TargetColumn slot) {
    String end = "%s(V%s)".formatted(function, slot.id());
    String text = SnowflakeTypes.text(slot.type(), end);
    return "IFF(MAX(IFF(%s AND V%s IS NULL, 1, 0)) = 0, %s, NULL)"
        .formatted(IS_ROW, slot.id(), text);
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
      TargetColumn slot = bounded.get(i);
      String least = row.getString(column + 2 * i);
      String greatest = row.getString(column + 2 * i + 1);
      if (least != null && greatest != null) {
        ranges.add(
            new KeyStatistics.Range(slot.sql(), constant(slot, least), constant(slot, greatest)));
      }
    }
    long approximations = row.getLong(column + 2 * MAX_RANGES + 1);
    long overflows = row.getLong(column + 2 * MAX_RANGES) - approximations;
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
                ranges),
        hasBulkChanges);
  }

  private static String constant(TargetColumn slot, String text) {
    return switch (slot.type().kind()) {
      case INTEGER -> new BigDecimal(text).toPlainString();
      default -> "CAST(%s AS %s)".formatted(Sql.text(text), SnowflakeTypes.of(slot.type()));
    };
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
