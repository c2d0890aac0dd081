package dev.firn.kafka;

import java.time.Duration;
import java.util.List;
import java.util.function.Consumer;
import java.util.function.Supplier;
import org.apache.kafka.clients.producer.KafkaProducer;
import org.apache.kafka.clients.producer.ProducerRecord;
import org.apache.kafka.common.KafkaException;
import org.jspecify.annotations.Nullable;

/**
 * Writes to topics that it makes first, and returns once Kafka has the records. After a failure it
 * starts over, since the cluster may have been replaced, topics and all.
 */
public final class SynchronousProducer
    implements Consumer<List<ProducerRecord<byte[], byte[]>>>, AutoCloseable {

  private final Runnable createTopics;
  private final Supplier<KafkaProducer<byte[], byte[]>> producers;
  private final Duration timeout;
  private volatile @Nullable KafkaProducer<byte[], byte[]> producer;

  public SynchronousProducer(
      Runnable createTopics, Supplier<KafkaProducer<byte[], byte[]>> producers, Duration timeout) {
    this.createTopics = createTopics;
    this.producers = producers;
    this.timeout = timeout;
  }

  @Override
  public void accept(List<ProducerRecord<byte[], byte[]>> records) {
    if (producer == null) {
      createTopics.run();
    }
    try {
      KafkaProducer<byte[], byte[]> shared = open();
      var receipts = records.stream().map(shared::send).toList();
      // A flush takes no time-out.
      if (timeout.equals(KafkaClients.NO_TIMEOUT)) {
        shared.flush();
      }
      receipts.forEach(receipt -> KafkaClients.await(receipt, timeout));
    } catch (KafkaException e) {
      close();
      throw e;
    }
  }

  private synchronized KafkaProducer<byte[], byte[]> open() {
    if (producer == null) {
      producer = producers.get();
    }
    return producer;
  }

  @Override
  public synchronized void close() {
    if (producer != null) {
      producer.close(Duration.ZERO);
      producer = null;
    }
  }
}
