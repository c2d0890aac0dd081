package dev.firn.snowflake;

import java.time.Duration;
import java.util.concurrent.ThreadLocalRandom;

/**
 * A step of an exponential backoff. Keep the first as a constant, and go back to it on success.
 *
 * @param delay how long to wait at this step
 */
public record Backoff(Duration delay, Duration maxDelay, double multiplier) {
  /** The first step of a backoff whose delay doubles. */
  public static Backoff doubling(Duration initialDelay, Duration maxDelay) {
    return new Backoff(initialDelay, maxDelay, 2);
  }

  public Backoff next() {
    return next(maxDelay);
  }

  /** The next step, with another maximum for its delay alone. */
  public Backoff next(Duration limit) {
    long nanos = Math.min((long) (delay.toNanos() * multiplier), limit.toNanos());
    return new Backoff(Duration.ofNanos(nanos), maxDelay, multiplier);
  }

  /** From half the delay to all of it, so that rivals do not retry in step. */
  public Duration jitteredDelay() {
    long nanos = delay.toNanos();
    return Duration.ofNanos(ThreadLocalRandom.current().nextLong(nanos / 2, nanos + 1));
  }
}
