package dev.firn.source.postgres.snapshot;

import dev.firn.source.postgres.connection.PostgresSession;
import java.time.Duration;
import java.time.Instant;
import org.jspecify.annotations.Nullable;

/**
 * Sees whether reads hold up a standby's replay, of which {@code pg_blocking_pids} knows nothing.
 */
final class ReplayWatch {
  /**
   * Replay also waits for readers whose row versions it must remove. Only a privileged user can see
   * that, so a replay that stands with work to do, unasked, is taken for it. A little WAL that ends
   * with a page is no work: a quiet primary leaves the rest of that record unflushed for long.
   */
  private static final String STATE =
      """
      SELECT EXISTS (SELECT FROM pg_locks waiting JOIN pg_locks held USING (database, relation)
          WHERE NOT waiting.granted AND waiting.mode = 'AccessExclusiveLock' AND held.granted AND held.pid = ANY (?::int[])),
        CASE WHEN received - replayed > CASE WHEN (received - '0/0') % page = 0 THEN 8 * page ELSE 0 END
          AND NOT pg_is_wal_replay_paused() AND current_setting('recovery_min_apply_delay') = '0' THEN replayed::text END
      FROM pg_last_wal_receive_lsn() received, pg_last_wal_replay_lsn() replayed,
        CAST(current_setting('wal_block_size') AS int) page
      WHERE pg_is_in_recovery()""";

  private static final Duration LONGEST_STANDSTILL = Duration.ofSeconds(3);

  private @Nullable String position;
  private Instant since = Instant.MIN;

  synchronized boolean isHeldUp(PostgresSession session, int[] pids) {
    return session
        .queryFirst(STATE, row -> row.getBoolean(1) || hasStood(row.getString(2)), (Object) pids)
        .orElse(false);
  }

  private boolean hasStood(@Nullable String now) {
    if (now == null || !now.equals(position)) {
      position = now;
      since = Instant.now();
    } else if (Instant.now().isAfter(since.plus(LONGEST_STANDSTILL))) {
      position = null;
      return true;
    }
    return false;
  }
}
