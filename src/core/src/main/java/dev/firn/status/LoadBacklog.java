package dev.firn.status;

import dev.firn.buffer.control.LandedOffset;
import dev.firn.change.TableState;
import dev.firn.kafka.TopicMetrics;
import java.time.Duration;
import java.time.Instant;
import java.util.Collection;
import java.util.HashMap;
import java.util.Map;
import org.apache.kafka.common.TopicPartition;
import org.jspecify.annotations.Nullable;

/**
 * A table's changes that are in Kafka and not yet in Snowflake.
 *
 * @param changes about how many
 * @param retentionSecondsLeft until Kafka may delete the oldest; null where nothing is at risk
 */
public record LoadBacklog(long changes, long lagSeconds, @Nullable Long retentionSecondsLeft) {
  static final LoadBacklog NONE = new LoadBacklog(0, 0, null);

  /** Where the loader would go on, in each partition that it has not finished. */
  static Map<TopicPartition, Long> starts(
      Collection<TableState> tables, Map<String, LandedOffset> landed) {
    Map<TopicPartition, Long> starts = new HashMap<>();
    for (TableState table : tables) {
      for (int partition = 0; partition < table.lastSeqs().size(); partition++) {
        LandedOffset last = landed.get(LandedOffset.key(table.topic(), partition));
        if (table.lastSeqs().get(partition) > (last == null ? 0 : last.seq())) {
          starts.put(
              new TopicPartition(table.topic(), partition), last == null ? 0 : last.offset() + 1);
        }
      }
    }
    return starts;
  }

  /** A chunk has one offset in its table's topic, so its rows are given apart. */
  static LoadBacklog of(
      TopicMetrics.@Nullable Unread unread, long chunkRows, long pending, Instant now) {
    if (unread == null || pending == 0) {
      return NONE;
    }
    long age = Math.max(0, Duration.between(unread.oldest(), now).toSeconds());
    return new LoadBacklog(
        Math.min(pending, unread.offsets() + chunkRows),
        age,
        unread.retention() == null ? null : Math.max(0, unread.retention().toSeconds() - age));
  }
}
