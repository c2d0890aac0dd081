package dev.firn.capture.foreign;

import dev.firn.buffer.KafkaClients;
import dev.firn.buffer.PartitionReader;
import java.util.function.Consumer;
import org.apache.kafka.clients.consumer.ConsumerRecord;
import org.apache.kafka.common.TopicPartition;

/** Reads a stretch of a partition again, beside the {@link Feed}. */
final class Rereader implements History {

  private final KafkaClients cluster;
  private final Envelopes envelopes;

  Rereader(KafkaClients cluster, Envelopes envelopes) {
    this.cluster = cluster;
    this.envelopes = envelopes;
  }

  /** The changes among what is left of the stretch, without tombstones. */
  @Override
  public void events(TopicPartition partition, long from, long end, Consumer<Event> sink) {
    records(
        partition,
        from,
        end,
        record -> {
          Event event = Feed.Entry.of(record, envelopes, true, false).event();
          if (event != null && event.table() != null) {
            sink.accept(event);
          }
        });
  }

  /** Hands over what is left of the stretch. */
  void records(
      TopicPartition partition,
      long from,
      long end,
      Consumer<ConsumerRecord<byte[], byte[]>> sink) {
    if (from >= end) {
      return;
    }
    try (PartitionReader reader = new PartitionReader(cluster)) {
      reader.read(partition, from, end, sink);
    }
  }
}
