package dev.firn.buffer;

import java.time.Duration;
import java.time.Instant;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import org.apache.kafka.clients.admin.ConfigEntry;
import org.apache.kafka.clients.consumer.CloseOptions;
import org.apache.kafka.clients.consumer.ConsumerRecords;
import org.apache.kafka.clients.consumer.KafkaConsumer;
import org.apache.kafka.common.KafkaException;
import org.apache.kafka.common.Node;
import org.apache.kafka.common.TopicPartition;
import org.apache.kafka.common.config.ConfigResource;
import org.apache.kafka.common.config.TopicConfig;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Measures topics for {@code status}. What Kafka does not tell is left out, and is no failure. */
public final class TopicGauge {
  private static final Logger LOG = LoggerFactory.getLogger(TopicGauge.class);
  private static final Duration PATIENCE = Duration.ofSeconds(3);

  /**
   * What lies in a topic beyond some offsets.
   *
   * @param offsets counts the marks that end Kafka's transactions too
   * @param retention null where the topic keeps everything, or Kafka does not say
   */
  public record Unread(long offsets, Instant oldest, @Nullable Duration retention) {}

  private final Cluster cluster;

  public TopicGauge(Cluster cluster) {
    this.cluster = cluster;
  }

  /** The bytes of one copy of each topic. Asking takes the right to describe the cluster. */
  public Map<String, Long> sizes() {
    Map<TopicPartition, Long> largest = new HashMap<>();
    try {
      List<Integer> brokers =
          SourceBuffer.await(cluster.admin().describeCluster().nodes()).stream()
              .map(Node::id)
              .toList();
      SourceBuffer.await(cluster.admin().describeLogDirs(brokers).allDescriptions())
          .values()
          .stream()
          .flatMap(folders -> folders.values().stream())
          .forEach(
              folder ->
                  folder
                      .replicaInfos()
                      .forEach(
                          (partition, copy) -> largest.merge(partition, copy.size(), Math::max)));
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
        Map<TopicPartition, Long> ends = reader.endOffsets(from.keySet(), PATIENCE);
        ends.forEach(
            (partition, end) ->
                offsets.merge(
                    partition.topic(),
                    Math.max(0, end - from.getOrDefault(partition, end)),
                    Long::sum));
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
    Instant deadline = Instant.now().plus(PATIENCE);
    while (!open.isEmpty() && Instant.now().isBefore(deadline)) {
      ConsumerRecords<byte[], byte[]> records = reader.poll(Duration.ofMillis(20));
      for (TopicPartition partition : records.partitions()) {
        Instant time = Instant.ofEpochMilli(records.records(partition).get(0).timestamp());
        oldest.merge(partition.topic(), time, (one, other) -> one.isBefore(other) ? one : other);
      }
      reader.pause(records.partitions());
      open.removeAll(records.partitions());
      open.removeIf(
          partition -> reader.position(partition, PATIENCE) >= ends.getOrDefault(partition, 0L));
    }
  }

  private Map<String, Duration> retentions(Set<String> topics) {
    Map<String, Duration> retentions = new HashMap<>();
    List<ConfigResource> asked =
        topics.stream().map(topic -> new ConfigResource(ConfigResource.Type.TOPIC, topic)).toList();
    try {
      SourceBuffer.await(cluster.admin().describeConfigs(asked).all())
          .forEach(
              (topic, config) -> {
                ConfigEntry millis = config.get(TopicConfig.RETENTION_MS_CONFIG);
                if (millis != null && Long.parseLong(millis.value()) >= 0) {
                  retentions.put(topic.name(), Duration.ofMillis(Long.parseLong(millis.value())));
                }
              });
    } catch (KafkaException e) {
      LOG.debug("Kafka does not tell its topics' retention", e);
    }
    return retentions;
  }
}
