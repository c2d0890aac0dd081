package dev.firn.source.postgres.snapshot;

import static java.util.Objects.requireNonNull;

import dev.firn.change.ChangeOrigin;
import dev.firn.source.SourceException;
import dev.firn.source.postgres.connection.PostgresSession;
import java.util.Set;
import org.postgresql.replication.LogSequenceNumber;

/**
 * Which transactions a snapshot on a standby sees. A standby keeps its running transactions among
 * the snapshot's sub-transactions, which {@code pg_current_snapshot} leaves out. But it replays
 * commits in order, so the snapshot lies between the replay positions just before and after it.
 *
 * @param ended sees the transactions that had surely ended
 * @param begun sees all that may have
 */
record StandbySnapshot(long before, long after, XidSnapshot ended, XidSnapshot begun) {
  /**
   * The record that is being replayed may start this far past the position, after a page header.
   */
  private static final int PAGE_HEADER = 40;

  private static final String NOTE_POSITION =
      "SELECT set_config('firn.%s', (pg_last_wal_replay_lsn() - '0/0')::text, false)";

  private static final String READ =
      """
      SELECT current_setting('firn.before')::bigint, current_setting('firn.after')::bigint,
        pg_snapshot_xmin(s)::text::bigint, pg_snapshot_xmax(s)::text::bigint FROM pg_current_snapshot() s""";

  /** One request, to keep the positions close. The last statement takes the snapshot. */
  static String around(String begin) {
    return "BEGIN; %s; COMMIT; %s; %s"
        .formatted(NOTE_POSITION.formatted("before"), begin, NOTE_POSITION.formatted("after"));
  }

  /** Of a transaction that was begun by {@link #around}. */
  static StandbySnapshot current(PostgresSession session) {
    return session.queryOne(
        READ,
        row ->
            new StandbySnapshot(
                row.getLong(1),
                row.getLong(2),
                new XidSnapshot(row.getLong(3), Set.of()),
                new XidSnapshot(row.getLong(4), Set.of())));
  }

  boolean sees(ChangeOrigin committed) {
    long commit = LogSequenceNumber.valueOf(requireNonNull(committed.position())).asLong();
    if (commit > after + PAGE_HEADER || !begun.sees(committed)) {
      return false;
    } else if (commit < before || ended.sees(committed)) {
      return true;
    }
    throw new SourceException(
        SourceException.Kind.GAVE_WAY,
        "The standby replayed a change to a table just as its read began.");
  }
}
