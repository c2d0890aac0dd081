package dev.firn.source.mysql.snapshot;

import dev.firn.change.RowSink;
import dev.firn.source.SourceTable;
import dev.firn.source.TableReader.RangeEnd;
import dev.firn.source.mysql.connection.MySqlSession;
import dev.firn.source.mysql.connection.MySqlTableName;
import dev.firn.source.mysql.snapshot.KeysetPagination.KeyRange;
import java.sql.SQLException;
import java.time.Instant;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/** Reads one table in the order of its key, for as long as the table is defined as at first. */
final class KeyRangeReader {

  private static final int FIRST_LIMIT = 64;
  private static final int MAX_GROWTH = 16;
  private static final int MIN_BYTES_TO_DISCONNECT = 8 * 1024 * 1024;

  private final MySqlReadSession session;
  private final SourceTable table;
  private final List<String> definition;
  private final SnapshotProjection projection;
  private final KeysetPagination order;

  /** What the last query's rows weighed, and how many to ask for at most. */
  private double rowBytes = 1;

  private long maxRows = FIRST_LIMIT;

  KeyRangeReader(MySqlReadSession session, SourceTable table) {
    this.session = session;
    this.table = table;
    this.definition = definition(session, table);
    this.projection = new SnapshotProjection(session, table);
    this.order = new KeysetPagination(session, table.key(), projection);
  }

  /** This costs the server much less than the look at {@code information_schema} that it spares. */
  boolean isCurrentFor(SourceTable wanted) {
    return table.equals(wanted)
        && !definition.isEmpty()
        && definition.equals(definition(session, table));
  }

  /** Empty if the server does not show it. */
  private static List<String> definition(MySqlSession session, SourceTable table) {
    List<String> shown = new ArrayList<>();
    String sql = "SHOW CREATE TABLE " + MySqlTableName.of(table.id()).sql();
    MySqlSession.errorCodeOf(
        () ->
            shown.addAll(
                session.query(sql, row -> row.getString(2).replaceAll("AUTO_INCREMENT=\\d+", ""))));
    return shown;
  }

  /**
   * The server sends all the rows that a query asks for, wanted or not. So each query asks for a
   * little less than should fit, and another follows if the rows fell well short.
   */
  RangeEnd read(@Nullable String cursor, int maxBytes, RowSink sink) {
    KeyRange range = order.range(cursor);
    Instant time = session.now();
    do {
      long fitting = (long) ((maxBytes - sink.bytes()) * 0.98 / rowBytes);
      int limit = (int) Math.max(1, Math.min(maxRows, fitting));
      Optional<List<String>> last =
          session.readRows(
              table.id(), order.select(range, limit), rows -> copy(rows, limit, maxBytes, sink));
      if (last.isEmpty()) {
        return new RangeEnd(null, time);
      }
      range = new KeyRange(last.get(), range.through());
    } while (sink.bytes() + rowBytes < maxBytes * 0.9);
    return new RangeEnd(order.cursor(range), time);
  }

  /** Returns the last row's key, unless no row can follow it. */
  private Optional<List<String>> copy(TextRowStream rows, int limit, int maxBytes, RowSink sink)
      throws SQLException {
    long before = sink.bytes();
    long tooMuch = maxBytes + maxBytes / 8L;
    for (int count = 1; rows.next(); count++) {
      projection.copy(rows.row(), sink);
      if (count == limit || sink.bytes() >= tooMuch) {
        rowBytes = Math.max(1, (double) (sink.bytes() - before) / count);
        maxRows = Math.max(count < limit ? 0 : maxRows, (long) count * MAX_GROWTH);
        List<String> key = order.keyOf(rows.row());
        skipRest(rows, maxBytes);
        return Optional.of(key);
      }
    }
    return Optional.empty();
  }

  /** Where rows turn large, the rest can be gigabytes, and a new connection is cheaper. */
  private void skipRest(TextRowStream rows, int maxBytes) throws SQLException {
    for (long skipped = 0; rows.next(); skipped += rows.row().length()) {
      if (skipped > Math.max(maxBytes, MIN_BYTES_TO_DISCONNECT)) {
        session.disconnect();
        return;
      }
    }
  }
}
