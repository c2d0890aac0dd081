package dev.firn.snowflake.streaming;

import java.util.ArrayDeque;
import java.util.Deque;
import java.util.concurrent.TimeUnit;

/** Keeps a channel within Snowflake's 20 MB, before compression, and ten requests a second. */
final class ChannelPace {
  static final long BYTES_A_SECOND = 20_000_000;
  private static final int REQUESTS_A_SECOND = 10;
  private static final long SECOND = TimeUnit.SECONDS.toNanos(1);

  private record Request(long countsUntil, long bytes) {}

  private final Deque<Request> recent = new ArrayDeque<>();

  /** Counts a request from its answer, since it may have reached Snowflake just before that. */
  void answered(long bytes) {
    long nanos = Math.max(SECOND, SECOND * bytes / BYTES_A_SECOND);
    recent.add(new Request(System.nanoTime() + nanos, bytes));
  }

  /** One that alone is too large goes once no other counts. */
  boolean admits(long bytes) {
    long sent = bytesInLastSecond();
    return recent.size() < REQUESTS_A_SECOND && (sent == 0 || sent + bytes <= BYTES_A_SECOND);
  }

  long bytesInLastSecond() {
    long now = System.nanoTime();
    recent.removeIf(request -> request.countsUntil - now <= 0);
    long bytes = 0;
    for (Request request : recent) {
      bytes += request.bytes;
    }
    return bytes;
  }
}
