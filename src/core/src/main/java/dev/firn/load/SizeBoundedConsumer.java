package dev.firn.load;

import java.time.Duration;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.function.Consumer;
import org.apache.kafka.clients.consumer.CloseOptions;
import org.apache.kafka.clients.consumer.ConsumerConfig;
import org.apache.kafka.clients.consumer.ConsumerRecord;
import org.apache.kafka.clients.consumer.ConsumerRecords;
import org.apache.kafka.clients.consumer.KafkaConsumer;
import org.apache.kafka.common.TopicPartition;
import org.apache.kafka.common.errors.InterruptException;
import org.apache.kafka.common.errors.WakeupException;
import org.apache.kafka.common.serialization.ByteArrayDeserializer;
import org.apache.kafka.common.serialization.Deserializer;

/** Kafka and Camel bound a batch only by count, and thousands of large rows would fill the heap. */
public class SizeBoundedConsumer<V> extends KafkaConsumer<byte[], V> {
  protected static final int BATCH_BYTES = 4 * 1024 * 1024;

  /** Each of Kafka's polls looks at every partition, so few records at a time are dear. */
  private static final int RECORDS_AT_A_TIME = 1000;

  /** Twice what a fetch holds, so that only large rows that compress well are ever read twice. */
  private static final int POLL_BYTES = 16 * 1024 * 1024;

  private static final Duration CLOSE_TIMEOUT = Duration.ofSeconds(3);

  private final int batchRecords;
  private final BoundedDeserializer values;
  private final Consumer<Throwable> failures;
  private volatile boolean open = true;

  /**
   * @param failures told when a poll fails, which Camel only logs
   */
  public SizeBoundedConsumer(Map<String, Object> config, Consumer<Throwable> failures) {
    this(
        config,
        Integer.parseInt(
            config
                .getOrDefault(ConsumerConfig.MAX_POLL_RECORDS_CONFIG, RECORDS_AT_A_TIME)
                .toString()),
        failures);
  }

  SizeBoundedConsumer(Map<String, Object> config, int batchRecords, Consumer<Throwable> failures) {
    this(config, batchRecords, failures, new BoundedDeserializer(POLL_BYTES));
  }

  @SuppressWarnings("unchecked") // The values are bytes until a subclass wraps them.
  private SizeBoundedConsumer(
      Map<String, Object> config,
      int batchRecords,
      Consumer<Throwable> failures,
      BoundedDeserializer values) {
    super(inPollsFor(batchRecords, config), new ByteArrayDeserializer(), (Deserializer<V>) values);
    this.values = values;
    this.batchRecords = batchRecords;
    this.failures = failures;
  }

  private static Map<String, Object> inPollsFor(int batchRecords, Map<String, Object> config) {
    Map<String, Object> small = new HashMap<>(config);
    small.put(ConsumerConfig.MAX_POLL_RECORDS_CONFIG, Math.min(batchRecords, RECORDS_AT_A_TIME));
    return small;
  }

  final boolean isOpen() {
    return open;
  }

  @Override
  public void close() {
    open = false;
    super.close(CloseOptions.timeout(CLOSE_TIMEOUT));
  }

  @Override
  public final ConsumerRecords<byte[], V> poll(Duration timeout) {
    try {
      return new ConsumerRecords<>(gather(timeout), Map.of());
    } catch (WakeupException | InterruptException stopping) {
      throw stopping;
    } catch (RuntimeException | Error e) {
      failures.accept(e);
      throw e;
    }
  }

  /** One batch, by partition. */
  protected Map<TopicPartition, List<ConsumerRecord<byte[], V>>> gather(Duration timeout) {
    Map<TopicPartition, List<ConsumerRecord<byte[], V>>> batch = new LinkedHashMap<>();
    long bytes = 0;
    int count = 0;
    while (bytes < BATCH_BYTES && (count == 0 || count + RECORDS_AT_A_TIME <= batchRecords)) {
      ConsumerRecords<byte[], V> some = pollSome(count == 0 ? timeout : Duration.ZERO);
      if (some.isEmpty()) {
        break;
      }
      for (TopicPartition partition : some.partitions()) {
        batch
            .computeIfAbsent(partition, first -> new ArrayList<>())
            .addAll(some.records(partition));
      }
      for (ConsumerRecord<byte[], V> record : some) {
        bytes += (long) record.serializedKeySize() + record.serializedValueSize();
        count++;
      }
    }
    return batch;
  }

  /** One of Kafka's own polls. */
  protected ConsumerRecords<byte[], V> pollSome(Duration timeout) {
    values.beginPoll();
    ConsumerRecords<byte[], V> polled = super.poll(timeout);
    return values.leftAnyOut() ? rewindToLeftOut(polled) : polled;
  }

  /** Returns each partition's records before the first whose value was left out. */
  private ConsumerRecords<byte[], V> rewindToLeftOut(ConsumerRecords<byte[], V> polled) {
    Map<TopicPartition, List<ConsumerRecord<byte[], V>>> whole = new LinkedHashMap<>();
    for (TopicPartition partition : polled.partitions()) {
      for (ConsumerRecord<byte[], V> record : polled.records(partition)) {
        if (BoundedDeserializer.isLeftOut(record.value())) {
          super.seek(partition, record.offset());
          break;
        }
        whole.computeIfAbsent(partition, first -> new ArrayList<>()).add(record);
      }
    }
    return new ConsumerRecords<>(whole, Map.of());
  }
}
