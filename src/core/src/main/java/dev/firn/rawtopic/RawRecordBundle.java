package dev.firn.rawtopic;

import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import org.apache.kafka.clients.consumer.ConsumerRecord;
import org.apache.kafka.common.TopicPartition;

/**
 * A partition's records that Camel gets as one, where no step of a user's could see them. An
 * exchange for each would cost several times what reading it does.
 */
record RawRecordBundle(List<RawRecord> records) {
  /** Leaves each partition one record, at the offset of its last. */
  static Map<TopicPartition, List<ConsumerRecord<byte[], Object>>> bundle(
      Map<TopicPartition, List<ConsumerRecord<byte[], Object>>> batch) {
    Map<TopicPartition, List<ConsumerRecord<byte[], Object>>> bundled = new LinkedHashMap<>();
    batch.forEach(
        (partition, wrapped) -> {
          if (!wrapped.isEmpty()) {
            long last = wrapped.get(wrapped.size() - 1).offset();
            Object bundle =
                new RawRecordBundle(
                    wrapped.stream().map(each -> (RawRecord) each.value()).toList());
            bundled.put(
                partition,
                List.of(
                    new ConsumerRecord<>(
                        partition.topic(), partition.partition(), last, null, bundle)));
          }
        });
    return bundled;
  }

  @Override
  public String toString() {
    return records.size() + " records";
  }
}
