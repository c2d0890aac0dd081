package dev.firn.snowflake.channel;

import dev.firn.snowflake.Backoff;
import dev.firn.snowflake.IngestException;
import java.time.Duration;
import java.util.concurrent.TimeUnit;
import org.jspecify.annotations.Nullable;

/** Spaces out the attempts at a call that fails, and tells a lasting failure from a passing one. */
public final class CallRetry {
  private static final Backoff FIRST =
      Backoff.doubling(Duration.ofMillis(100), Duration.ofSeconds(5));
  private static final Duration LASTING = Duration.ofSeconds(1);

  private @Nullable Backoff backoff;
  private long notBefore = System.nanoTime();
  private boolean failing;
  private long failingSince;
  private @Nullable String lastingFailure;

  public boolean isDue() {
    return System.nanoTime() - notBefore >= 0;
  }

  public void awaitDue() throws InterruptedException {
    TimeUnit.NANOSECONDS.sleep(notBefore - System.nanoTime());
  }

  /** Pauses after an attempt that began at this {@link System#nanoTime()}. */
  public void failed(long began, IngestException cause) {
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
  public void deferred() {
    failing = false;
    lastingFailure = null;
    pause(LASTING);
  }

  private void pause(Duration longest) {
    backoff = backoff == null ? FIRST : backoff.next(longest);
    notBefore = System.nanoTime() + backoff.jitteredDelay().toNanos();
  }

  public void succeeded() {
    backoff = null;
    failing = false;
    lastingFailure = null;
  }

  public @Nullable String lastingFailure() {
    return lastingFailure;
  }
}
