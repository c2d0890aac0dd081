package dev.firn.load;

import static java.util.Objects.requireNonNull;

import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.function.Consumer;
import org.apache.camel.Exchange;
import org.apache.kafka.clients.consumer.ConsumerRecord;
import org.apache.kafka.clients.consumer.ConsumerRecords;
import org.apache.kafka.common.TopicPartition;

/**
 * Hands each batch to camel-kafka as one record, whose value is the list of the real ones. Camel
 * would make an exchange with a dozen headers of each, and hold them until its next poll.
 */
final class WrappedBatchConsumer extends SizeBoundedConsumer<Object> {
  /** A larger batch outgrows the processor's cache, and outlives collections. */
  private static final int BATCH_RECORDS = 2_000;

  private final ChunkExpander chunks;

  WrappedBatchConsumer(
      Map<String, Object> config, Consumer<Throwable> failures, ChunkExpander chunks) {
    super(config, BATCH_RECORDS, failures);
    this.chunks = chunks;
  }

  @Override
  @SuppressWarnings("unchecked") // The values are bytes until they are wrapped.
  protected ConsumerRecords<byte[], Object> pollSome(Duration timeout) {
    if (!chunks.hasWaiting()) {
      ConsumerRecords<byte[], Object> polled = super.pollSome(timeout);
      if (!chunks.accept((Iterable<ConsumerRecord<byte[], byte[]>>) (Iterable<?>) polled)) {
        return polled;
      }
    }
    ConsumerRecord<byte[], ?> next = requireNonNull(chunks.next());
    return new ConsumerRecords<>(
        Map.of(
            new TopicPartition(next.topic(), next.partition()),
            List.of((ConsumerRecord<byte[], Object>) next)),
        Map.of());
  }

  @Override
  public void seek(TopicPartition partition, long offset) {
    chunks.forget(partition);
    super.seek(partition, offset);
  }

  @Override
  public void close() {
    try (chunks) {
      super.close();
    }
  }

  @Override
  protected Map<TopicPartition, List<ConsumerRecord<byte[], Object>>> gather(Duration timeout) {
    List<ConsumerRecord<byte[], Object>> records = new ArrayList<>();
    super.gather(timeout).values().forEach(records::addAll);
    if (records.isEmpty()) {
      return Map.of();
    }
    ConsumerRecord<byte[], Object> last = records.get(records.size() - 1);
    return Map.of(
        new TopicPartition(last.topic(), last.partition()),
        List.of(
            new ConsumerRecord<>(last.topic(), last.partition(), last.offset(), null, records)));
  }

  /** The records in an exchange from the endpoint. */
  @SuppressWarnings("unchecked")
  static List<ConsumerRecord<byte[], byte[]>> recordsOf(Exchange exchange) {
    List<ConsumerRecord<byte[], byte[]>> records = new ArrayList<>();
    for (Object batch : exchange.getMessage().getBody(List.class)) {
      records.addAll(((Exchange) batch).getMessage().getBody(List.class));
    }
    return records;
  }
}
