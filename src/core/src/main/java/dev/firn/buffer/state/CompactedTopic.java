package dev.firn.buffer.state;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.firn.buffer.format.RecordFormat;
import dev.firn.kafka.KafkaClients;
import dev.firn.kafka.PartitionReader;
import java.util.function.BiConsumer;
import org.apache.kafka.clients.consumer.ConsumerRecord;
import org.apache.kafka.common.KafkaException;
import org.apache.kafka.common.TopicPartition;
import org.jspecify.annotations.Nullable;

/** Follows a topic of one partition, on demand. Not safe for several threads. */
public final class CompactedTopic implements AutoCloseable {

  private static final long UNREAD = -1;

  private final KafkaClients cluster;
  private final TopicPartition partition;
  private @Nullable PartitionReader reader;
  private long nextOffset = UNREAD;

  public CompactedTopic(KafkaClients cluster, String topic) {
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
   * @param startOver called before reading from the start: at first, and after any failure, since
   *     the topic may by then be another of the same name
   */
  public void catchUp(Runnable startOver, BiConsumer<String, ConsumerRecord<byte[], byte[]>> sink) {
    try {
      if (reader == null) {
        reader = new PartitionReader(cluster);
      }
      if (nextOffset == UNREAD) {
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
