package dev.firn.snowflake;

import java.time.Duration;
import java.util.concurrent.ThreadLocalRandom;
import java.util.concurrent.TimeUnit;
import org.jspecify.annotations.Nullable;

/** Spaces out the attempts at a call that fails, and tells a lasting failure from a passing one. */
final class Backoff {
  private static final long FIRST_PAUSE = Duration.ofMillis(100).toNanos();
  private static final long LONGEST_PAUSE = Duration.ofSeconds(5).toNanos();
  private static final long LASTING = Duration.ofSeconds(1).toNanos();

  private long pause;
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
    if (System.nanoTime() - failingSince + asked >= LASTING) {
      lastingFailure = cause.getMessage();
    }
    pause(LONGEST_PAUSE);
    notBefore += asked;
  }

  /** Pauses briefly after an answer that says to come back, which is no failure. */
  void deferred() {
    failing = false;
    lastingFailure = null;
    pause(LASTING);
  }

  private void pause(long longest) {
    pause = Math.min(longest, Math.max(FIRST_PAUSE, pause * 2));
    notBefore = System.nanoTime() + ThreadLocalRandom.current().nextLong(pause / 2, pause);
  }

  void succeeded() {
    pause = 0;
    failing = false;
    lastingFailure = null;
  }

  @Nullable String lastingFailure() {
    return lastingFailure;
  }
}
