package dev.firn.kafka;

import java.time.Duration;
import java.time.Instant;
import java.util.List;
import java.util.Optional;
import java.util.function.Consumer;
import java.util.function.Predicate;
import org.apache.kafka.clients.consumer.CloseOptions;
import org.apache.kafka.clients.consumer.ConsumerRecord;
import org.apache.kafka.clients.consumer.KafkaConsumer;
import org.apache.kafka.common.TopicPartition;
import org.apache.kafka.common.errors.TimeoutException;

/** Reads ranges of committed records, outside any consumer group. Not safe for several threads. */
public final class PartitionReader implements AutoCloseable {

  private static final Duration POLL = Duration.ofMillis(10);
  private static final Duration STALL_TIMEOUT = Duration.ofSeconds(20);

  private final KafkaConsumer<byte[], byte[]> consumer;

  public PartitionReader(KafkaClients cluster) {
    this.consumer = cluster.reader();
  }

  public boolean exists(String topic) {
    return !consumer.partitionsFor(topic).isEmpty();
  }

  public long beginningOffset(TopicPartition partition) {
    return consumer.beginningOffsets(List.of(partition)).getOrDefault(partition, 0L);
  }

  /** The offset after the last whole transaction. */
  public long endOffset(TopicPartition partition) {
    return consumer.endOffsets(List.of(partition)).getOrDefault(partition, 0L);
  }

  /** Hands over the records that Kafka still has at or after {@code from}, and before the end. */
  public void read(
      TopicPartition partition,
      long from,
      long end,
      Consumer<ConsumerRecord<byte[], byte[]>> sink) {
    findFirst(
        partition,
        from,
        end,
        record -> {
          sink.accept(record);
          return false;
        });
  }

  /**
   * Reads the range up to the first record that matches.
   *
   * @throws TimeoutException if the broker makes no progress
   */
  public Optional<ConsumerRecord<byte[], byte[]>> findFirst(
      TopicPartition partition,
      long from,
      long end,
      Predicate<ConsumerRecord<byte[], byte[]>> test) {
    if (from >= end) {
      return Optional.empty();
    }
    moveTo(partition, from);
    Instant deadline = Instant.now().plus(STALL_TIMEOUT);
    for (long position = from; position < end; ) {
      for (ConsumerRecord<byte[], byte[]> record : consumer.poll(POLL)) {
        if (record.offset() < end && test.test(record)) {
          return Optional.of(record);
        }
      }
      if (consumer.position(partition) > position) {
        position = consumer.position(partition);
        deadline = Instant.now().plus(STALL_TIMEOUT);
      } else if (Instant.now().isAfter(deadline)) {
        throw new TimeoutException("reading topic " + partition.topic() + " timed out");
      }
    }
    return Optional.empty();
  }

  private void moveTo(TopicPartition partition, long offset) {
    if (!consumer.assignment().contains(partition)) {
      consumer.assign(List.of(partition));
      consumer.seek(partition, offset);
    } else if (consumer.position(partition) != offset) {
      consumer.seek(partition, offset);
    }
  }

  @Override
  public void close() {
    // Closing fails on an interrupted thread.
    boolean interrupted = Thread.interrupted();
    consumer.close(CloseOptions.timeout(Duration.ZERO));
    if (interrupted) {
      Thread.currentThread().interrupt();
    }
  }
}
