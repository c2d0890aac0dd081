package dev.firn.capture.foreign;

import dev.firn.buffer.KafkaClients;
import dev.firn.buffer.PartitionReader;
import java.util.function.Consumer;
import org.apache.kafka.common.TopicPartition;

/** Reads a stretch of a partition again, beside the stream. */
record Rereader(KafkaClients cluster, Envelopes envelopes) implements History {

  /** The changes among what is left of the stretch, without tombstones. */
  @Override
  public void events(TopicPartition partition, long from, long end, Consumer<Event> sink) {
    try (PartitionReader reader = new PartitionReader(cluster)) {
      reader.read(
          partition,
          from,
          end,
          record -> {
            Event event = DecodedRecord.of(record, envelopes, true, false).event();
            if (event != null && event.table() != null) {
              sink.accept(event);
            }
          });
    }
  }
}
