package dev.firn.buffer.control;

import java.time.Instant;
import org.jspecify.annotations.Nullable;

/**
 * The last checkpoint that a group of tables has reached: each of them stands at it, except those
 * whose {@link AppliedTable} or phase says why not.
 */
public record AppliedCheckpoint(long seq, Instant sourceTime, Instant at) {

  /** That of the tables which have no group of their own. */
  public static final String KEY = "checkpoint";

  public static String keyOf(@Nullable String group) {
    return group == null ? KEY : KEY + "/" + group;
  }
}
