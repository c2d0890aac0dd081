package dev.firn.buffer.state;

import java.time.Instant;

/** A stage's latest problem, which is kept after it has passed. */
public record LastError(Instant at, String message) {
  /** By the stage's name. */
  public static final Section<LastError> SECTION = Section.LAST_ERRORS;
}
