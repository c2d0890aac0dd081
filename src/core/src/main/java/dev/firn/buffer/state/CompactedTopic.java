package dev.firn.buffer.state;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.firn.buffer.format.RecordFormat;
import dev.firn.kafka.KafkaClients;
import dev.firn.kafka.PartitionReader;
import java.time.Duration;
import java.time.Instant;
import java.time.InstantSource;
import java.util.function.BiConsumer;
import org.apache.kafka.clients.consumer.ConsumerRecord;
import org.apache.kafka.common.KafkaException;
import org.apache.kafka.common.TopicPartition;
import org.jspecify.annotations.Nullable;

/** Follows a topic of one partition, on demand. Not safe for several threads. */
public final class CompactedTopic implements AutoCloseable {

  private static final long UNREAD = -1;

  /** Well within the day for which Kafka keeps a tombstone, unless it is set up otherwise. */
  private static final Duration LONGEST_IDLE = Duration.ofHours(1);

  private final KafkaClients cluster;
  private final InstantSource clock;
  private final TopicPartition partition;
  private @Nullable PartitionReader reader;
  private long nextOffset = UNREAD;
  private Instant readAt = Instant.MIN;

  public CompactedTopic(KafkaClients cluster, String topic) {
    this(cluster, topic, InstantSource.system());
  }

  CompactedTopic(KafkaClients cluster, String topic, InstantSource clock) {
    this.clock = clock;
    this.cluster = cluster;
    this.partition = new TopicPartition(topic, 0);
  }

  public String name() {
    return partition.topic();
  }

  /**
   * Hands over the records committed since the last call, with their keys. They end with a whole
   * transaction. A topic that does not exist is empty.
   *
   * @param startOver called before reading from the start: at first; after any failure, since the
   *     topic may by then be another of the same name; and after a long idle time, since compaction
   *     may have removed tombstones unread
   */
  public void catchUp(Runnable startOver, BiConsumer<String, ConsumerRecord<byte[], byte[]>> sink) {
    try {
      if (reader == null) {
        reader = new PartitionReader(cluster);
      }
      if (nextOffset == UNREAD || clock.instant().isAfter(readAt.plus(LONGEST_IDLE))) {
        nextOffset = UNREAD;
        startOver.run();
        if (!reader.exists(name())) {
          return;
        }
        nextOffset = reader.beginningOffset(partition);
      }
      long end = reader.endOffset(partition);
      if (nextOffset > end) {
        throw new KafkaException(
            "topic " + name() + " has become shorter: it was deleted and made again");
      }
      reader.read(
          partition,
          nextOffset,
          end,
          record -> {
            if (record.key() != null) {
              RecordFormat.requireKnownVersion(record.headers(), name());
              sink.accept(new String(record.key(), UTF_8), record);
            }
          });
      nextOffset = end;
      readAt = clock.instant();
    } catch (RuntimeException e) {
      close();
      throw e;
    }
  }

  @Override
  public void close() {
    nextOffset = UNREAD;
    if (reader != null) {
      reader.close();
      reader = null;
    }
  }
}
