package dev.firn.standin;

import java.time.Duration;
import java.time.Instant;
import java.time.InstantSource;

/**
 * The clock by which tokens and sessions age, and how long a request waits for its statement.
 *
 * @param synchronousWait after this, the client is told to poll for the result
 */
public record Timing(InstantSource clock, Duration synchronousWait) {
  static final Timing REAL = new Timing(InstantSource.system(), Duration.ofSeconds(10));
  public static final Duration TOKEN_LIFE = Duration.ofHours(1);
  public static final Duration IDLE_SESSION_LIFE = Duration.ofHours(4);

  /** How long an idle transaction may keep another waiting. Snowflake allows five minutes. */
  public static final Duration IDLE_BLOCKER_LIFE = Duration.ofSeconds(20);

  public Instant now() {
    return clock.instant();
  }

  public boolean hasPassed(Duration duration, Instant since) {
    return now().isAfter(since.plus(duration));
  }
}
