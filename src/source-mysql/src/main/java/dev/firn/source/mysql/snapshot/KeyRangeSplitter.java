package dev.firn.source.mysql.snapshot;

import static java.util.stream.Collectors.joining;

import dev.firn.source.SourceTable;
import dev.firn.source.mysql.catalog.MySqlTable;
import dev.firn.source.mysql.connection.MySqlSession;
import dev.firn.source.mysql.connection.MySqlSqlText;
import dev.firn.source.mysql.connection.MySqlTableName;
import dev.firn.source.mysql.snapshot.KeysetPagination.KeyRange;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Collections;
import java.util.Comparator;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.TreeMap;
import java.util.stream.IntStream;

/**
 * Divides a table by its key without scanning it. It halves the largest piece again and again,
 * between the keys that really are at that piece's ends, so gaps cost one step each. The server
 * finds those keys and guesses the pieces' rows, by a few dives into the index.
 */
final class KeyRangeSplitter {

  private static final int PIECES_PER_PART = 4;
  private static final int QUERY_MILLIS = 1000;
  private static final Duration MAX_TIME = Duration.ofSeconds(5);

  /** An index on a prefix cannot serve an order, so each look at it would sort the table. */
  private static final String INDEX_COLUMNS =
      """
      SELECT INDEX_NAME, COLUMN_NAME FROM information_schema.STATISTICS
      WHERE TABLE_SCHEMA = ? AND TABLE_NAME = ? AND NON_UNIQUE = 0 AND SUB_PART IS NULL
        /*!80000 AND IS_VISIBLE = 'YES' */ /*M! AND IGNORED = 'NO' */ ORDER BY SEQ_IN_INDEX""";

  /** Its range ends at its last key, unless that is the table's. */
  private record Piece(KeyRange range, List<String> first, List<String> last, long rows) {}

  private final MySqlReadSession session;
  private final SourceTable table;
  private final KeysetPagination order;
  private final Optional<String> index;
  private final List<Piece> pieces = new ArrayList<>();

  KeyRangeSplitter(MySqlReadSession session, SourceTable table) {
    this.session = session;
    this.table = table;
    this.order = new KeysetPagination(session, table.key(), new SnapshotProjection(session, table));
    this.index = index(session, table);
  }

  private static Optional<String> index(MySqlSession session, SourceTable table) {
    Map<String, List<String>> indexes = new TreeMap<>();
    session.query(
        INDEX_COLUMNS,
        row ->
            indexes
                .computeIfAbsent(row.getString(1), first -> new ArrayList<>())
                .add(row.getString(2)),
        table.id().schema(),
        table.id().table());
    // That of a system-versioned table goes on with the row's end.
    return indexes.keySet().stream()
        .filter(name -> Collections.indexOfSubList(indexes.get(name), table.key()) == 0)
        .min(Comparator.comparing(name -> !name.equals(MySqlTable.PRIMARY)));
  }

  /** A cursor for each part, or none. */
  List<String> split(int parts, int leastBytes) {
    Optional<Piece> all = index.isEmpty() ? Optional.empty() : whole();
    int wanted =
        all.map(each -> PartSizes.worthwhile(session, table, each.rows(), parts, leastBytes))
            .orElse(1);
    if (wanted == 1) {
      return List.of();
    }
    pieces.add(all.orElseThrow());
    // Where the server is slow, the pieces so far will do.
    MySqlSession.endsInTime(() -> divide(wanted * PIECES_PER_PART));
    return PartSizes.group(pieces, Piece::rows, wanted).stream()
        .map(
            run ->
                new KeyRange(run.get(0).range().after(), run.get(run.size() - 1).range().through()))
        .map(order::cursor)
        .toList();
  }

  private Optional<Piece> whole() {
    List<Piece> found = new ArrayList<>();
    MySqlSession.endsInTime(
        () -> {
          List<String> first = firstKey(KeyRange.ALL, order.parts());
          List<String> last = firstKey(KeyRange.ALL, order.reversed());
          if (!first.isEmpty() && !last.isEmpty()) {
            found.add(piece(KeyRange.ALL, first, last));
          }
        });
    return found.stream().findFirst();
  }

  private void divide(int count) {
    long deadline = System.nanoTime() + MAX_TIME.toNanos();
    List<Piece> open = new ArrayList<>(pieces);
    while (!open.isEmpty() && pieces.size() < count && System.nanoTime() - deadline < 0) {
      Piece largest = Collections.max(open, Comparator.comparingLong(Piece::rows));
      List<Piece> halves = halve(largest);
      open.remove(largest);
      if (!halves.isEmpty()) {
        int at = pieces.indexOf(largest);
        pieces.remove(at);
        pieces.addAll(at, halves);
        open.addAll(halves);
      }
    }
  }

  /** At the first column in which its ends differ. None if no row lies on one side. */
  private List<Piece> halve(Piece piece) {
    int column = Arrays.mismatch(piece.first().toArray(), piece.last().toArray());
    if (column < 0) {
      return List.of();
    }
    String lowest = piece.first().get(column);
    List<String> guesses =
        new ArrayList<>(
            KeyMidpoints.between(
                order.parts().get(column).column(), lowest, piece.last().get(column)));
    guesses.add(lowest);
    KeyRange range = piece.range();
    for (String guess : guesses) {
      List<String> middle = new ArrayList<>(piece.first().subList(0, column));
      middle.add(guess);
      List<String> below = firstKey(new KeyRange(range.after(), middle), order.reversed());
      // A guess beyond the piece finds a key beyond it, after which the piece has none.
      KeyRange upper = new KeyRange(below, range.through());
      List<String> above = below.isEmpty() ? List.of() : firstKey(upper, order.parts());
      if (!above.isEmpty()) {
        return List.of(
            piece(new KeyRange(range.after(), below), piece.first(), below),
            piece(upper, above, piece.last()));
      }
    }
    return List.of();
  }

  private Piece piece(KeyRange range, List<String> first, List<String> last) {
    // With FORCE, the server would spare itself the dives into the index.
    String explain =
        MySqlSqlText.timeLimited(
            QUERY_MILLIS, "EXPLAIN FORMAT=TRADITIONAL " + select("USE", range));
    long rows = session.read(table.id(), explain, plan -> plan.next() ? plan.getLong("rows") : 0);
    return new Piece(range, first, last, rows);
  }

  /** Empty if the range has no row. */
  private List<String> firstKey(KeyRange range, List<KeysetColumn> direction) {
    return session.readRows(
        table.id(),
        MySqlSqlText.timeLimited(
            QUERY_MILLIS,
            select("FORCE", range) + KeysetPagination.orderBy(direction) + " LIMIT 1"),
        rows ->
            rows.next()
                ? IntStream.range(0, direction.size())
                    .mapToObj(i -> direction.get(i).exact(rows.row(), i))
                    .toList()
                : List.of());
  }

  private String select(String hint, KeyRange range) {
    return "SELECT %s FROM %s %s INDEX (%s)%s"
        .formatted(
            order.parts().stream().map(KeysetColumn::cursorExpression).collect(joining(", ")),
            MySqlTableName.of(table.id()).sql(),
            hint,
            MySqlTableName.quote(index.orElseThrow()),
            order.where(range));
  }
}
