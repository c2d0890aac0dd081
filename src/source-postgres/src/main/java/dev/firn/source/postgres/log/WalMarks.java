package dev.firn.source.postgres.log;

import dev.firn.source.postgres.connection.PostgresSession;
import java.time.Instant;
import java.time.OffsetDateTime;
import java.util.Queue;
import java.util.concurrent.ConcurrentLinkedQueue;
import org.jspecify.annotations.Nullable;

/** Places in the log that someone waits for the stream to pass. Safe for any thread. */
final class WalMarks {

  /**
   * @param time all that was committed before it lies before the LSN
   * @param catalog the catalog as it was just before
   */
  record Mark(
      long number,
      long lsn,
      Instant time,
      CatalogPoller.@Nullable CatalogSnapshot catalog,
      boolean awaited) {}

  private static final String END_OF_LOG =
      """
      SELECT clock_timestamp(), pg_current_wal_insert_lsn() - '0/0', pg_current_wal_flush_lsn() - '0/0',
        current_setting('wal_block_size')::int""";

  /**
   * At most the header of a segment's first page. A record is longer than this less a short one.
   */
  private static final int PAGE_HEADER = 40;

  private final PostgresSession session;
  private final Queue<Mark> pending = new ConcurrentLinkedQueue<>();
  private long count;

  WalMarks(PostgresSession session) {
    this.session = session;
  }

  /**
   * @param awaited whether passing it is worth a write to the log
   */
  synchronized long add(CatalogPoller.@Nullable CatalogSnapshot catalog, boolean awaited) {
    record End(Instant time, long written, long flushed) {}
    End end =
        session.queryOne(
            END_OF_LOG,
            row ->
                new End(
                    row.getObject(1, OffsetDateTime.class).toInstant(),
                    withoutHeader(row.getLong(2), row.getInt(4)),
                    row.getLong(3)));
    if (awaited && end.flushed() < end.written()) {
      // The server sends only what is flushed, and on its own that can take 15 seconds.
      session.emitMessage();
    }
    pending.add(new Mark(++count, end.written(), end.time(), catalog, awaited));
    return count;
  }

  /** After a full page the log's end is past the next one's header, where no record ends. */
  private static long withoutHeader(long lsn, int pageSize) {
    long inPage = lsn % pageSize;
    return inPage <= PAGE_HEADER ? lsn - inPage : lsn;
  }

  boolean isAwaited() {
    return pending.stream().anyMatch(Mark::awaited);
  }

  boolean hasCatalogSnapshot() {
    return pending.stream().anyMatch(mark -> mark.catalog() != null);
  }

  /** The oldest mark, if the stream has passed it. */
  @Nullable Mark passed(long lsn) {
    Mark oldest = pending.peek();
    return oldest != null && oldest.lsn() <= lsn ? pending.remove() : null;
  }
}
