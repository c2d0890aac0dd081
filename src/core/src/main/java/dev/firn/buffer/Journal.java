package dev.firn.buffer;

import static org.awaitility.Awaitility.await;

import dev.firn.buffer.state.Board;
import dev.firn.buffer.state.BoardTopic;
import dev.firn.buffer.state.CompactedTopic;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.Future;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.TimeoutException;
import org.apache.kafka.clients.producer.KafkaProducer;
import org.apache.kafka.clients.producer.ProducerRecord;
import org.apache.kafka.clients.producer.RecordMetadata;
import org.apache.kafka.common.KafkaException;
import org.apache.kafka.common.config.TopicConfig;
import org.apache.kafka.common.errors.InterruptException;
import org.apache.kafka.common.errors.UnknownTopicOrPartitionException;
import org.jspecify.annotations.Nullable;

/**
 * The board of the whole pipeline, which outlives any source: commands run, warehouse time, and
 * source kamelets' places.
 */
public final class Journal implements AutoCloseable {
  /** Short, since a process also writes here as it ends. */
  private static final int PATIENCE_MILLIS = 5000;

  private final Cluster cluster;
  private final String topic;
  private final BoardTopic board;
  private @Nullable KafkaProducer<byte[], byte[]> producer;

  Journal(Cluster cluster, String pipelineName) {
    this.cluster = cluster;
    this.topic = topicOf(pipelineName);
    this.board = new BoardTopic(new CompactedTopic(cluster, topic), this::send);
  }

  static String topicOf(String pipelineName) {
    return pipelineName + ".journal";
  }

  public Board board() {
    return board;
  }

  private synchronized void send(List<ProducerRecord<byte[], byte[]>> records) {
    try {
      if (producer == null) {
        create();
        producer = cluster.impatientProducer(null);
      }
      for (Future<RecordMetadata> receipt : records.stream().map(producer::send).toList()) {
        await(receipt);
      }
    } catch (KafkaException e) {
      closeProducer();
      throw e;
    }
  }

  private void create() {
    try {
      await(cluster.admin().describeTopics(List.of(topic)).allTopicNames());
    } catch (UnknownTopicOrPartitionException absent) {
      new TopicCreation(cluster, Journal::await)
          .create(
              Map.of(topic, 1),
              Map.of(
                  TopicConfig.CLEANUP_POLICY_CONFIG,
                  TopicConfig.CLEANUP_POLICY_COMPACT,
                  TopicConfig.SEGMENT_MS_CONFIG,
                  Long.toString(Duration.ofHours(1).toMillis())));
    }
  }

  private static <T> T await(Future<T> future) {
    try {
      return future.get(PATIENCE_MILLIS, TimeUnit.MILLISECONDS);
    } catch (ExecutionException e) {
      throw e.getCause() instanceof KafkaException cause ? cause : new KafkaException(e.getCause());
    } catch (TimeoutException e) {
      throw new org.apache.kafka.common.errors.TimeoutException("writing the journal timed out", e);
    } catch (InterruptedException e) {
      throw new InterruptException(e);
    }
  }

  private synchronized void closeProducer() {
    if (producer != null) {
      producer.close(Duration.ZERO);
      producer = null;
    }
  }

  @Override
  public void close() {
    board.close();
    closeProducer();
  }
}
