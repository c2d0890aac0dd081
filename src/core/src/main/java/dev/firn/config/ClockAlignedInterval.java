package dev.firn.config;

import java.time.Duration;
import java.time.Instant;

/**
 * Work that recurs by the clock and not from when it last ran, so that the work of all sources and
 * processes falls into one wake of the warehouse.
 */
public record ClockAlignedInterval(Duration interval) {

  /** Whether an interval has ended between the two moments, or the clock was set back past one. */
  public boolean isDue(Instant last, Instant now) {
    return number(last) != number(now);
  }

  /** When the interval ends that this moment is in. */
  public Instant endAfter(Instant time) {
    return Instant.ofEpochMilli((number(time) + 1) * Math.max(1, interval.toMillis()));
  }

  private long number(Instant time) {
    return Math.floorDiv(time.toEpochMilli(), Math.max(1, interval.toMillis()));
  }
}
