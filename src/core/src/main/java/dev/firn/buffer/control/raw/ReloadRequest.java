package dev.firn.buffer.control.raw;

import org.jspecify.annotations.Nullable;

/**
 * A person has asked for one partition to be loaded again.
 *
 * @param generation rises with each request
 * @param replaces whether the rows that it repeats are to be deleted
 */
public record ReloadRequest(
    String table, String topicId, long generation, long offset, boolean replaces) {

  /**
   * Whether its table may still have rows that it repeats.
   *
   * @param finished the last generation of its partition whose repeated rows were dealt with
   */
  public boolean isUnfinished(@Nullable Long finished) {
    return replaces && (finished == null || finished != generation);
  }
}
