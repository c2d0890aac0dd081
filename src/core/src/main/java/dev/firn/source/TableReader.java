package dev.firn.source;

import dev.firn.change.ChangeOrigin;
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
  record RowChunk(List<Map<String, @Nullable Object>> rows, @Nullable String next, Instant time) {}

  /**
   * A row as it is now.
   *
   * @param isWrittenBy whether a change's transaction is known to be the last that wrote the row
   */
  record RowVersion(Map<String, @Nullable Object> row, Predicate<ChangeOrigin> isWrittenBy) {}

  /** All of a table as it stood at one moment. It occupies its reader until it is closed. */
  interface ConsistentRead extends AutoCloseable {

    /** The next rows. {@link RowChunk#next} only says whether more follow. */
    RowChunk next(int maxBytes);

    /** Whether the rows already hold a streamed change. Any thread may ask, even after close. */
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
  RowChunk read(SourceTable table, @Nullable String cursor, int maxBytes);

  /** Fixes the moment at which to read a whole table. Waits at most a few seconds for a lock. */
  ConsistentRead openConsistentRead(SourceTable table);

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
