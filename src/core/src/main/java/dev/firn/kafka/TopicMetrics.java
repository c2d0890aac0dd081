package dev.firn.kafka;

import static dev.firn.kafka.KafkaClients.await;

import java.time.Duration;
import java.time.Instant;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import org.apache.kafka.clients.admin.Admin;
import org.apache.kafka.clients.consumer.CloseOptions;
import org.apache.kafka.clients.consumer.ConsumerRecords;
import org.apache.kafka.clients.consumer.KafkaConsumer;
import org.apache.kafka.common.KafkaException;
import org.apache.kafka.common.Node;
import org.apache.kafka.common.TopicPartition;
import org.apache.kafka.common.config.TopicConfig;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Measures topics for {@code status}. What Kafka does not tell is left out, and is no failure. */
public record TopicMetrics(KafkaClients cluster) {
  private static final Logger LOG = LoggerFactory.getLogger(TopicMetrics.class);
  private static final Duration TIMEOUT = Duration.ofSeconds(3);

  /**
   * What lies in a topic beyond some offsets.
   *
   * @param offsets counts the marks that end Kafka's transactions too
   * @param retention null where the topic keeps everything, or Kafka does not say
   */
  public record Unread(long offsets, Instant oldest, @Nullable Duration retention) {}

  /** The bytes of one copy of each topic. Asking takes the right to describe the cluster. */
  public Map<String, Long> sizes() {
    Map<TopicPartition, Long> largest = new HashMap<>();
    try {
      Admin admin = cluster.admin();
      List<Integer> brokers =
          await(admin.describeCluster().nodes()).stream().map(Node::id).toList();
      await(admin.describeLogDirs(brokers).allDescriptions()).values().stream()
          .flatMap(folders -> folders.values().stream())
          .flatMap(folder -> folder.replicaInfos().entrySet().stream())
          .forEach(
              replica -> largest.merge(replica.getKey(), replica.getValue().size(), Math::max));
    } catch (KafkaException e) {
      LOG.debug("Kafka does not tell its topics' sizes", e);
    }
    Map<String, Long> sizes = new HashMap<>();
    largest.forEach((partition, bytes) -> sizes.merge(partition.topic(), bytes, Long::sum));
    return sizes;
  }

  /** By topic, for those that have a record at or after the given offsets. */
  public Map<String, Unread> unread(Map<TopicPartition, Long> from) {
    Map<String, Instant> oldest = new HashMap<>();
    Map<String, Long> offsets = new HashMap<>();
    if (!from.isEmpty()) {
      KafkaConsumer<byte[], byte[]> reader = cluster.reader();
      try {
        Map<TopicPartition, Long> ends = reader.endOffsets(from.keySet(), TIMEOUT);
        for (var end : ends.entrySet()) {
          long ahead = end.getValue() - from.getOrDefault(end.getKey(), end.getValue());
          offsets.merge(end.getKey().topic(), Math.max(0, ahead), Long::sum);
        }
        reader.assign(from.keySet());
        from.forEach(reader::seek);
        findOldest(reader, ends, oldest);
      } catch (KafkaException e) {
        LOG.debug("The backlog cannot be measured", e);
      } finally {
        reader.close(CloseOptions.timeout(Duration.ZERO));
      }
    }
    Map<String, Duration> retentions = retentions(oldest.keySet());
    Map<String, Unread> unread = new HashMap<>();
    oldest.forEach(
        (topic, time) ->
            unread.put(
                topic, new Unread(offsets.getOrDefault(topic, 0L), time, retentions.get(topic))));
    return unread;
  }

  private static void findOldest(
      KafkaConsumer<byte[], byte[]> reader,
      Map<TopicPartition, Long> ends,
      Map<String, Instant> oldest) {
    Set<TopicPartition> open = new HashSet<>(ends.keySet());
    Instant deadline = Instant.now().plus(TIMEOUT);
    while (!open.isEmpty() && Instant.now().isBefore(deadline)) {
      ConsumerRecords<byte[], byte[]> records = reader.poll(Duration.ofMillis(20));
      for (TopicPartition partition : records.partitions()) {
        Instant time = Instant.ofEpochMilli(records.records(partition).get(0).timestamp());
        oldest.merge(partition.topic(), time, (one, other) -> one.isBefore(other) ? one : other);
      }
      reader.pause(records.partitions());
      open.removeAll(records.partitions());
      open.removeIf(
          partition -> reader.position(partition, TIMEOUT) >= ends.getOrDefault(partition, 0L));
    }
  }

  private Map<String, Duration> retentions(Set<String> topics) {
    Map<String, Duration> retentions = new HashMap<>();
    try {
      for (var topic : cluster.metadata().configs(topics).entrySet()) {
        ClusterMetadata.duration(topic.getValue(), TopicConfig.RETENTION_MS_CONFIG)
            .filter(retention -> !retention.isNegative())
            .ifPresent(retention -> retentions.put(topic.getKey(), retention));
      }
    } catch (KafkaException e) {
      LOG.debug("Kafka does not tell its topics' retention", e);
    }
    return retentions;
  }
}
