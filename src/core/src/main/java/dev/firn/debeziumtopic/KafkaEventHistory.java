package dev.firn.debeziumtopic;

import dev.firn.debeziumtopic.event.DebeziumEvent;
import dev.firn.debeziumtopic.event.DebeziumEventReader;
import dev.firn.kafka.KafkaClients;
import dev.firn.kafka.PartitionReader;
import java.util.function.Consumer;
import org.apache.kafka.common.TopicPartition;

/** Reads a stretch of a partition again, beside the stream. */
record KafkaEventHistory(KafkaClients cluster, DebeziumEventReader envelopes)
    implements EventHistory {

  /** The changes among what is left of the stretch, without tombstones. */
  @Override
  public void events(TopicPartition partition, long from, long end, Consumer<DebeziumEvent> sink) {
    try (PartitionReader reader = new PartitionReader(cluster)) {
      reader.read(
          partition,
          from,
          end,
          record -> {
            DebeziumEvent event = DecodedRecord.of(record, envelopes, true, false).event();
            if (event != null && event.table() != null) {
              sink.accept(event);
            }
          });
    }
  }
}
