package dev.firn.standin.api;

import java.time.Instant;
import java.util.ArrayDeque;
import java.util.Deque;

/** What one channel has taken lately, against Snowflake's limits for a channel. */
final class ChannelRate {
  private static final int REQUESTS_A_SECOND = 10;
  private static final long BYTES_A_SECOND = 20_000_000;

  private record Append(Instant at, long bytes) {}

  private final Deque<Append> recent = new ArrayDeque<>();

  /**
   * Counts an append of so much uncompressed text, unless the last second has no room for it. One
   * that alone is too large takes as many seconds as it needs.
   */
  boolean admits(Instant now, long bytes) {
    recent.removeIf(
        each ->
            !each.at()
                .plusMillis(Math.max(1000, 1000 * each.bytes() / BYTES_A_SECOND))
                .isAfter(now));
    long taken = recent.stream().mapToLong(Append::bytes).sum();
    if (recent.size() >= REQUESTS_A_SECOND || (taken > 0 && taken + bytes > BYTES_A_SECOND)) {
      return false;
    }
    recent.add(new Append(now, bytes));
    return true;
  }
}
