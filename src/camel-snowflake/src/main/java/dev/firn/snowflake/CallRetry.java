package dev.firn.snowflake;

import java.time.Duration;
import java.util.concurrent.TimeUnit;
import org.jspecify.annotations.Nullable;

/** Spaces out the attempts at a call that fails, and tells a lasting failure from a passing one. */
final class CallRetry {
  private static final Backoff FIRST =
      Backoff.doubling(Duration.ofMillis(100), Duration.ofSeconds(5));
  private static final Duration LASTING = Duration.ofSeconds(1);

  private @Nullable Backoff backoff;
  private long notBefore = System.nanoTime();
  private boolean failing;
  private long failingSince;
  private @Nullable String lastingFailure;

  boolean isDue() {
    return System.nanoTime() - notBefore >= 0;
  }

  void awaitDue() throws InterruptedException {
    TimeUnit.NANOSECONDS.sleep(notBefore - System.nanoTime());
  }

  /** Pauses after an attempt that began at this {@link System#nanoTime()}. */
  void failed(long began, IngestException cause) {
    if (!failing) {
      failing = true;
      failingSince = began;
    }
    long asked = cause.retryAfter().toNanos();
    if (System.nanoTime() - failingSince + asked >= LASTING.toNanos()) {
      lastingFailure = cause.getMessage();
    }
    pause(FIRST.maxDelay());
    notBefore += asked;
  }

  /** Pauses briefly after an answer that says to come back, which is no failure. */
  void deferred() {
    failing = false;
    lastingFailure = null;
    pause(LASTING);
  }

  private void pause(Duration longest) {
    backoff = backoff == null ? FIRST : backoff.next(longest);
    notBefore = System.nanoTime() + backoff.jitteredDelay().toNanos();
  }

  void succeeded() {
    backoff = null;
    failing = false;
    lastingFailure = null;
  }

  @Nullable String lastingFailure() {
    return lastingFailure;
  }
}
