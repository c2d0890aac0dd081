package dev.firn.buffer.control;

import java.time.Duration;
import java.time.Instant;
import org.jspecify.annotations.Nullable;

/**
 * A stage's sign of life, posted every few seconds while it runs.
 *
 * @param problem what keeps it from working, with the fix
 */
public record StageReport(
    Instant at, boolean running, long changesPerSecond, @Nullable String problem, boolean paused) {

  private static final Duration SILENCE = Duration.ofSeconds(15);

  /** False also for a stage that has ended without a word. */
  public boolean isAlive(Instant now) {
    return running && at.plus(SILENCE).isAfter(now);
  }
}
