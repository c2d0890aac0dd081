package dev.firn.buffer.state;

import java.util.HashMap;
import java.util.Map;
import java.util.function.BiConsumer;
import org.apache.kafka.clients.consumer.ConsumerRecord;

/** Reads a compacted topic's records whole, without holding them all in memory. */
public final class LatestRecords {
  private LatestRecords() {}

  /** Hands over the last record of each key that was not removed, oldest first, with its key. */
  public static void read(
      CompactedTopic topic, BiConsumer<String, ConsumerRecord<byte[], byte[]>> sink) {
    Map<String, Long> latest = new HashMap<>();
    try (topic) {
      topic.catchUp(
          latest::clear, record -> latest.put(CompactedTopic.key(record), record.offset()));
      topic.close();
      topic.catchUp(
          () -> {},
          record -> {
            String key = CompactedTopic.key(record);
            if (record.value() != null && latest.getOrDefault(key, -1L) == record.offset()) {
              sink.accept(key, record);
            }
          });
    }
  }
}
