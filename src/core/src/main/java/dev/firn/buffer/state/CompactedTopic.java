package dev.firn.buffer.state;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.firn.buffer.format.Format;
import java.time.Duration;
import java.time.Instant;
import java.util.List;
import java.util.function.Consumer;
import java.util.function.Supplier;
import org.apache.kafka.clients.consumer.ConsumerRecord;
import org.apache.kafka.clients.consumer.KafkaConsumer;
import org.apache.kafka.common.KafkaException;
import org.apache.kafka.common.TopicPartition;
import org.apache.kafka.common.errors.TimeoutException;
import org.jspecify.annotations.Nullable;

/** Follows a topic of one partition, on demand. Not safe for several threads. */
public final class CompactedTopic implements AutoCloseable {

  private static final Duration PATIENCE = Duration.ofSeconds(20);

  private final TopicPartition partition;
  private final Supplier<KafkaConsumer<byte[], byte[]>> readers;
  private @Nullable KafkaConsumer<byte[], byte[]> reader;

  public CompactedTopic(String topic, Supplier<KafkaConsumer<byte[], byte[]>> readers) {
    this.partition = new TopicPartition(topic, 0);
    this.readers = readers;
  }

  String name() {
    return partition.topic();
  }

  /**
   * Hands over the records committed since the last call, which end with a whole transaction. A
   * topic that does not exist is empty.
   *
   * @param startOver called before reading from the start: at first, and after any failure, since
   *     the topic may by then be another of the same name
   */
  void catchUp(Runnable startOver, Consumer<ConsumerRecord<byte[], byte[]>> sink) {
    try {
      if (reader == null) {
        reader = readers.get();
      }
      if (reader.assignment().isEmpty()) {
        startOver.run();
        if (reader.partitionsFor(name()).isEmpty()) {
          return;
        }
        reader.assign(List.of(partition));
        reader.seekToBeginning(List.of(partition));
      }
      readToEnd(reader, sink);
    } catch (RuntimeException e) {
      close();
      throw e;
    }
  }

  private void readToEnd(
      KafkaConsumer<byte[], byte[]> from, Consumer<ConsumerRecord<byte[], byte[]>> sink) {
    long end = from.endOffsets(List.of(partition)).getOrDefault(partition, 0L);
    long position = from.position(partition);
    if (position > end) {
      throw new KafkaException(
          "topic " + name() + " has become shorter: it was deleted and made again");
    }
    Instant deadline = Instant.now().plus(PATIENCE);
    while (position < end) {
      for (ConsumerRecord<byte[], byte[]> record : from.poll(Duration.ofMillis(10))) {
        if (record.offset() < end && record.key() != null) {
          Format.requireKnownVersion(record.headers(), name());
          sink.accept(record);
        }
      }
      if (from.position(partition) > position) {
        position = from.position(partition);
        deadline = Instant.now().plus(PATIENCE);
      } else if (Instant.now().isAfter(deadline)) {
        throw new TimeoutException("reading topic " + name() + " timed out");
      }
    }
    if (position > end) {
      from.seek(partition, end);
    }
  }

  static String key(ConsumerRecord<byte[], byte[]> record) {
    return new String(record.key(), UTF_8);
  }

  @Override
  public void close() {
    if (reader != null) {
      // Closing fails on an interrupted thread.
      boolean interrupted = Thread.interrupted();
      reader.close(org.apache.kafka.clients.consumer.CloseOptions.timeout(Duration.ZERO));
      reader = null;
      if (interrupted) {
        Thread.currentThread().interrupt();
      }
    }
  }
}
