package dev.firn.source;

import dev.firn.change.ChangeOrigin;
import dev.firn.change.RowSink;
import java.time.Duration;
import java.time.Instant;
import java.util.Collection;
import java.util.List;
import java.util.Map;
import java.util.function.Predicate;
import org.jspecify.annotations.Nullable;

/**
 * Reads tables beside the stream, with the stream's own conversion of values. One thread uses it at
 * a time; any thread may close it, which ends a read or a wait. It reads only the columns of the
 * {@link SourceTable} that it is given, and throws {@link SourceException}. Every read is under a
 * {@link LockWaiterWatch}. One that gave way is repeated, except that a consistent read fails.
 */
public interface TableReader extends AutoCloseable {

  /**
   * Some rows of a table.
   *
   * @param rows which may convert a row anew each time that it is got
   * @param next the cursor for the rows that follow, good across restarts; null after the last
   * @param time when they were read, by the source's clock
   */
  record RowRange(List<Map<String, @Nullable Object>> rows, @Nullable String next, Instant time) {}

  /**
   * Where a read into a {@link RowSink} has ended.
   *
   * @param next as in {@link RowRange}
   */
  record RangeEnd(@Nullable String next, Instant time) {}

  /**
   * A row as it is now.
   *
   * @param isWrittenBy whether a change's transaction is known to be the last that wrote the row
   */
  record RowVersion(Map<String, @Nullable Object> row, Predicate<ChangeOrigin> isWrittenBy) {}

  /** All of a table as it stood at one moment. It occupies its reader until it is closed. */
  interface ConsistentRead extends AutoCloseable {

    /** The next rows. {@link RowRange#next} only says whether more follow. */
    RowRange next(int maxBytes);

    /** The same into a sink. */
    default RangeEnd next(SourceTable table, int maxBytes, RowSink sink) {
      return copy(table, next(maxBytes), sink);
    }

    /**
     * Whether the rows already hold a streamed change. Any thread may ask, even after close.
     *
     * @throws SourceException if a replica cannot tell, so that the table must be read again
     */
    boolean includes(ChangeOrigin change);

    @Override
    void close();
  }

  /** Between two looks at the server. */
  static void pause(Duration time) {
    try {
      Thread.sleep(time.toMillis());
    } catch (InterruptedException e) {
      throw SourceException.interrupted("The read was interrupted.", e);
    }
  }

  /** A quick guess from the server's statistics. */
  long estimateRows(SourceTable table);

  /** Whether it has at least so many rows. It reads no more than those. */
  default boolean hasRows(SourceTable table, int least) {
    return estimateRows(table) >= least;
  }

  /**
   * Divides a table that has a key into at most so many parts, which different readers may read
   * side by side. Called once {@link #awaitWriters} has returned true.
   *
   * @param leastBytes about the smallest part that is worth having
   * @return a cursor for each, which {@link #read} follows to that part's end. None to leave it
   *     whole
   */
  default List<String> split(SourceTable table, int parts, int leastBytes) {
    return List.of();
  }

  /**
   * Waits a moment for the transactions that were writing to the table at the first call for it.
   * After them, every change is either visible to a read or still to come in the stream.
   *
   * @return false if some are still running: ask again
   */
  boolean awaitWriters(SourceTable table);

  /**
   * Waits until reads see these streamed changes: a commit can be in the log before it is visible.
   */
  void awaitVisible(SourceTable table, Collection<ChangeOrigin> changes);

  /**
   * Reads about {@code maxBytes} of a table that has a key, under a new database snapshot.
   * Following the cursors returns, at least once, every row that nothing changes meanwhile.
   *
   * @param cursor null at the table's start
   */
  RowRange read(SourceTable table, @Nullable String cursor, int maxBytes);

  /** The same into a sink, which is empty at first. The bytes are as the sink counts them. */
  default RangeEnd read(SourceTable table, @Nullable String cursor, int maxBytes, RowSink sink) {
    return copy(table, read(table, cursor, maxBytes), sink);
  }

  private static RangeEnd copy(SourceTable table, RowRange range, RowSink sink) {
    List<String> columns = table.columns().stream().map(SourceColumn::name).toList();
    range.rows().forEach(row -> sink.row(columns, row));
    return new RangeEnd(range.next(), range.time());
  }

  /** Fixes the moment at which to read a whole table. Waits at most a few seconds for a lock. */
  ConsistentRead openConsistentRead(SourceTable table);

  /**
   * The same as at most so many parts of one moment, each for a thread of its own. All must be
   * closed, and each lasts until then, or until this reader is closed.
   */
  default List<ConsistentRead> openConsistentRead(SourceTable table, int parts, int leastBytes) {
    return List.of(openConsistentRead(table));
  }

  /** The present rows that have these keys, which all name the same columns. */
  List<Map<String, @Nullable Object>> readByKey(
      SourceTable table, List<Map<String, @Nullable Object>> keys);

  /** Like {@link #readByKey}, with what the source knows of who wrote each row. */
  default List<RowVersion> readVersions(
      SourceTable table, List<Map<String, @Nullable Object>> keys) {
    return readByKey(table, keys).stream().map(row -> new RowVersion(row, any -> false)).toList();
  }

  @Override
  void close();
}
