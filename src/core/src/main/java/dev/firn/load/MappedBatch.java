package dev.firn.load;

import java.util.List;
import java.util.Map;
import org.apache.kafka.common.TopicPartition;

/**
 * A batch after {@code sendDeadLetters}: the records that are to land, each partition's by rising
 * {@code seq}.
 */
public record MappedBatch(Map<TopicPartition, List<LoadRecord>> partitions) {
  /** How many rows the change logs get. */
  public int size() {
    return partitions.values().stream().mapToInt(List::size).sum();
  }
}
