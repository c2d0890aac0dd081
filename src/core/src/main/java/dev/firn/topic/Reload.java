package dev.firn.topic;

import dev.firn.buffer.state.Section;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/**
 * A person has asked for one partition to be loaded again.
 *
 * @param generation rises with each request
 * @param replaces whether the rows that it repeats are to be deleted
 */
public record Reload(String table, String topicId, long generation, long offset, boolean replaces) {

  /**
   * Whether its table may still have rows that it repeats.
   *
   * @param finished the partition's entry in {@link Section#RAW_RELOADS_FINISHED}
   */
  boolean isUnfinished(@Nullable Long finished) {
    return replaces && (finished == null || finished != generation);
  }

  /** The request, if it is about this table and not an earlier topic of the same name. */
  static Optional<Reload> holding(@Nullable Reload asked, String table, String topicId) {
    return Optional.ofNullable(asked)
        .filter(reload -> reload.table.equals(table) && reload.topicId.equals(topicId));
  }

  /** A reload is a new stream to the channel, which then skips nothing. */
  static String stream(@Nullable Reload asked, String table, String topicId) {
    return holding(asked, table, topicId)
        .map(reload -> topicId + "." + reload.generation)
        .orElse(topicId);
  }
}
