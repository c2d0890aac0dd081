package dev.firn.capture.foreign;

import dev.firn.buffer.Cluster;
import dev.firn.source.SourceException;
import java.time.Duration;
import java.time.Instant;
import java.util.List;
import java.util.function.Consumer;
import org.apache.kafka.clients.consumer.CloseOptions;
import org.apache.kafka.clients.consumer.ConsumerRecord;
import org.apache.kafka.clients.consumer.KafkaConsumer;
import org.apache.kafka.common.TopicPartition;

/** Reads a stretch of a partition again, beside the {@link Feed}. */
final class Rereader implements History {

  private static final Duration PATIENCE = Duration.ofSeconds(20);

  private final Cluster cluster;
  private final Envelopes envelopes;

  Rereader(Cluster cluster, Envelopes envelopes) {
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
    KafkaConsumer<byte[], byte[]> reader = cluster.reader();
    try {
      reader.assign(List.of(partition));
      reader.seek(partition, from);
      Instant deadline = Instant.now().plus(PATIENCE);
      while (reader.position(partition) < end) {
        for (ConsumerRecord<byte[], byte[]> record : reader.poll(Duration.ofMillis(50))) {
          deadline = Instant.now().plus(PATIENCE);
          if (record.offset() < end) {
            sink.accept(record);
          }
        }
        if (Instant.now().isAfter(deadline)) {
          throw new SourceException(
              SourceException.Kind.OUTAGE,
              "Reading topic " + partition.topic() + " again timed out.");
        }
      }
    } finally {
      reader.close(CloseOptions.timeout(Duration.ZERO));
    }
  }
}
