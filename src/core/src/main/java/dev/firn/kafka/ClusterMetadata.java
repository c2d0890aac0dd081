package dev.firn.kafka;

import static dev.firn.kafka.KafkaClients.await;
import static java.util.Objects.requireNonNull;
import static java.util.stream.Collectors.toMap;

import dev.firn.config.properties.SettingsException;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayList;
import java.util.Collection;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.SortedMap;
import java.util.TreeMap;
import java.util.function.Predicate;
import org.apache.kafka.clients.admin.Admin;
import org.apache.kafka.clients.admin.Config;
import org.apache.kafka.clients.admin.ConfigEntry;
import org.apache.kafka.clients.admin.ListOffsetsOptions;
import org.apache.kafka.clients.admin.OffsetSpec;
import org.apache.kafka.clients.admin.TopicDescription;
import org.apache.kafka.common.IsolationLevel;
import org.apache.kafka.common.TopicPartition;
import org.apache.kafka.common.Uuid;
import org.apache.kafka.common.config.ConfigResource;
import org.apache.kafka.common.config.TopicConfig;
import org.apache.kafka.common.errors.AuthorizationException;
import org.apache.kafka.common.errors.GroupIdNotFoundException;
import org.apache.kafka.common.errors.UnknownTopicOrPartitionException;
import org.jspecify.annotations.Nullable;

/** Asks a cluster about its topics, offsets and groups. It changes nothing. */
public final class ClusterMetadata {
  /** Kafka's default, which is assumed where the cluster does not tell. */
  private static final Optional<Duration> USUAL_TOMBSTONE_RETENTION =
      Optional.of(Duration.ofDays(1));

  private final Admin admin;

  public ClusterMetadata(KafkaClients cluster) {
    this.admin = cluster.admin();
  }

  /** The ids of the topics that pass the test, by name. */
  public SortedMap<String, String> topics(Predicate<String> test) {
    SortedMap<String, String> ids = new TreeMap<>();
    await(admin.listTopics().listings()).stream()
        .filter(topic -> test.test(topic.name()))
        .forEach(topic -> ids.put(topic.name(), id(topic.name(), topic.topicId())));
    return ids;
  }

  /** The ids of those of the topics that exist. */
  public Map<String, String> topicIds(Collection<String> topics) {
    return describe(topics, KafkaClients.NO_TIMEOUT).values().stream()
        .collect(toMap(TopicDescription::name, topic -> id(topic.name(), topic.topicId())));
  }

  /** Without an id, a topic that was made again would pass for the old one, and be read in part. */
  static String id(String topic, @Nullable Uuid id) {
    if (id == null || id.equals(Uuid.ZERO_UUID)) {
      throw new SettingsException(
          "kafka.brokers: the cluster gives topic %s no id, so Firn could not tell it from a later one of the same name, and would skip that one's records. Upgrade the brokers to a release with topic ids, such as Kafka 3.0 with inter.broker.protocol.version at 2.8 or later."
              .formatted(topic));
    }
    return id.toString();
  }

  /** Those of a topic that is gone are left out. */
  public List<TopicPartition> partitions(Collection<String> topics) {
    List<TopicPartition> all = new ArrayList<>();
    for (TopicDescription topic : describe(topics, KafkaClients.NO_TIMEOUT).values()) {
      topic
          .partitions()
          .forEach(each -> all.add(new TopicPartition(topic.name(), each.partition())));
    }
    return all;
  }

  /** Those of the topics that exist. */
  public Map<String, TopicDescription> describe(Collection<String> topics, Duration timeout) {
    Map<String, TopicDescription> found = new HashMap<>();
    for (var answer : admin.describeTopics(topics).topicNameValues().entrySet()) {
      try {
        found.put(answer.getKey(), await(answer.getValue(), timeout));
      } catch (UnknownTopicOrPartitionException absent) {
        // It is left out.
      }
    }
    return found;
  }

  /** By topic. */
  Map<String, Config> configs(Collection<String> topics) {
    Map<String, Config> configs = new TreeMap<>();
    await(admin.describeConfigs(topics.stream().map(ClusterMetadata::resource).toList()).all())
        .forEach((topic, config) -> configs.put(topic.name(), config));
    return configs;
  }

  Config config(String topic) {
    return requireNonNull(configs(List.of(topic)).get(topic));
  }

  static ConfigResource resource(String topic) {
    return new ConfigResource(ConfigResource.Type.TOPIC, topic);
  }

  static Optional<String> value(Config config, String setting) {
    return Optional.ofNullable(config.get(setting)).map(ConfigEntry::value);
  }

  static Optional<Duration> duration(Config config, String setting) {
    return value(config, setting).map(Long::parseLong).map(Duration::ofMillis);
  }

  static String cleanupPolicy(Config config) {
    return value(config, TopicConfig.CLEANUP_POLICY_CONFIG)
        .orElse(TopicConfig.CLEANUP_POLICY_DELETE);
  }

  /** How long Kafka keeps a tombstone at least; empty if the topic is not compacted. */
  public Optional<Duration> tombstoneRetention(String topic) {
    try {
      Config config = config(topic);
      return cleanupPolicy(config).contains(TopicConfig.CLEANUP_POLICY_COMPACT)
          ? duration(config, TopicConfig.DELETE_RETENTION_MS_CONFIG)
              .or(() -> USUAL_TOMBSTONE_RETENTION)
          : Optional.empty();
    } catch (AuthorizationException untold) {
      return USUAL_TOMBSTONE_RETENTION;
    }
  }

  /** The first offset that each partition still has. */
  public Map<TopicPartition, Long> beginnings(Collection<TopicPartition> partitions) {
    return offsets(partitions, OffsetSpec.earliest());
  }

  /** The offset after the last that a reader of committed records can reach. */
  public Map<TopicPartition, Long> ends(Collection<TopicPartition> partitions) {
    return offsets(partitions, OffsetSpec.latest());
  }

  /** The first offset with this time or a later one, or else the end. */
  public Map<TopicPartition, Long> at(Collection<TopicPartition> partitions, Instant time) {
    Map<TopicPartition, Long> ends = ends(partitions);
    Map<TopicPartition, Long> found =
        offsets(partitions, OffsetSpec.forTimestamp(Math.max(0, time.toEpochMilli())));
    found.values().removeIf(offset -> offset < 0);
    ends.putAll(found);
    return ends;
  }

  /** The offsets that a consumer group has committed. */
  public Map<TopicPartition, Long> committed(String group) {
    return await(admin.listConsumerGroupOffsets(group).partitionsToOffsetAndMetadata())
        .entrySet()
        .stream()
        .filter(entry -> entry.getValue() != null)
        .collect(toMap(Map.Entry::getKey, entry -> entry.getValue().offset()));
  }

  public boolean hasMembers(String group) {
    try {
      return await(admin.describeConsumerGroups(List.of(group)).all()).values().stream()
          .anyMatch(description -> !description.members().isEmpty());
    } catch (GroupIdNotFoundException e) {
      return false;
    }
  }

  private Map<TopicPartition, Long> offsets(
      Collection<TopicPartition> partitions, OffsetSpec which) {
    Map<TopicPartition, OffsetSpec> asked = new HashMap<>();
    partitions.forEach(partition -> asked.put(partition, which));
    Map<TopicPartition, Long> offsets = new HashMap<>();
    ListOffsetsOptions options = new ListOffsetsOptions(IsolationLevel.READ_COMMITTED);
    await(admin.listOffsets(asked, options).all())
        .forEach((partition, found) -> offsets.put(partition, found.offset()));
    return offsets;
  }
}
