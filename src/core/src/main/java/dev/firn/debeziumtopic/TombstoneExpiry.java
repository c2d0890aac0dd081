package dev.firn.debeziumtopic;

import java.time.Duration;
import java.time.Instant;
import java.util.HashMap;
import java.util.Map;
import java.util.Optional;
import java.util.function.Function;
import org.apache.kafka.common.TopicPartition;

/**
 * Whether offsets without records can hide a delete. Compaction keeps each key's last record, but a
 * tombstone only for {@code delete.retention.ms}, and leaves no trace of what it has removed.
 */
final class TombstoneExpiry {

  private static final Duration ASK_EVERY = Duration.ofMinutes(1);

  /** So that a topic which keeps tombstones for next to no time can be read from its start. */
  private static final Duration LEAST_FOR_A_FIRST_READ = Duration.ofMinutes(10);

  private final Function<String, Optional<Duration>> retentions;
  private final Map<String, Optional<Duration>> known = new HashMap<>();
  private final Map<TopicPartition, Long> firstReadEnds = new HashMap<>();
  private Instant nextAsk = Instant.MIN;

  /**
   * @param retentions of a topic's tombstones; empty if it is not compacted
   */
  TombstoneExpiry(Function<String, Optional<Duration>> retentions) {
    this.retentions = retentions;
  }

  /** What was removed before now is no loss, up to this offset. */
  void startAfresh(TopicPartition partition, long end) {
    firstReadEnds.merge(partition, end, Math::max);
  }

  /**
   * @param completeAt the time up to which Firn has all of the topic's deletes
   */
  boolean mayHaveRemovedOne(TopicPartition partition, long offset, Instant completeAt) {
    Instant now = Instant.now();
    Duration behind = Duration.between(completeAt, now);
    if (offset < firstReadEnds.getOrDefault(partition, 0L)
        && behind.compareTo(LEAST_FOR_A_FIRST_READ) < 0) {
      return false;
    }
    if (now.isAfter(nextAsk)) {
      known.clear();
      nextAsk = now.plus(ASK_EVERY);
    }
    return known
        .computeIfAbsent(partition.topic(), retentions)
        .filter(retention -> behind.compareTo(retention) > 0)
        .isPresent();
  }
}
