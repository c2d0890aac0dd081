package dev.firn.load;

import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.function.Consumer;
import org.apache.camel.Exchange;
import org.apache.kafka.clients.consumer.ConsumerRecord;
import org.apache.kafka.common.TopicPartition;

/**
 * Hands each batch to camel-kafka as one record, whose value is the list of the real ones. Camel
 * would make an exchange with a dozen headers of each, and hold them until its next poll.
 */
final class WrappedBatchConsumer extends SizeBoundedConsumer<Object> {
  /** A larger batch outgrows the processor's cache, and outlives collections. */
  private static final int BATCH_RECORDS = 2_000;

  WrappedBatchConsumer(Map<String, Object> config, Consumer<Throwable> failures) {
    super(config, BATCH_RECORDS, failures);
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
