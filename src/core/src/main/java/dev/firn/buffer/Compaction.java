package dev.firn.buffer;

import static dev.firn.buffer.SourceBuffer.await;
import static java.util.Objects.requireNonNull;

import dev.firn.config.Settings;
import dev.firn.config.SettingsException;
import dev.firn.config.SourceSettings;
import dev.firn.config.TopicSettings;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.Future;
import java.util.stream.Stream;
import org.apache.kafka.clients.admin.AlterConfigOp;
import org.apache.kafka.clients.admin.Config;
import org.apache.kafka.clients.admin.ConfigEntry;
import org.apache.kafka.clients.admin.OffsetSpec;
import org.apache.kafka.common.TopicPartition;
import org.apache.kafka.common.config.ConfigResource;
import org.apache.kafka.common.config.TopicConfig;
import org.apache.kafka.common.errors.ApiException;
import org.apache.kafka.common.errors.AuthorizationException;
import org.apache.kafka.common.errors.RetriableException;
import org.apache.kafka.common.errors.UnknownTopicOrPartitionException;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Sees to it that retention deletes nothing from the topics that hold Firn's state. One that a
 * broker made unasked, or an administrator by hand, has the cluster's usual cleanup policy.
 */
public final class Compaction {

  private static final Logger LOG = LoggerFactory.getLogger(Compaction.class);
  private static final String COMPACT = TopicConfig.CLEANUP_POLICY_COMPACT;

  private final Cluster cluster;

  Compaction(Cluster cluster) {
    this.cluster = cluster;
  }

  /** Mends or refuses each such topic of the pipeline that exists already. */
  public static void requireAll(Cluster cluster, Settings settings) {
    Map<String, Boolean> vital = new HashMap<>(Map.of(Journal.topicOf(settings.name()), false));
    Stream.concat(
            settings.sources().stream().map(SourceSettings::name),
            settings.topics().stream().map(TopicSettings::name))
        .map(name -> cluster.source(name).topics())
        .forEach(
            own ->
                vital.putAll(
                    Map.of(own.state(), true, own.board(), false, own.deadLetters(), false)));
    Compaction compaction = new Compaction(cluster);
    new ClusterView(cluster)
        .topics(vital::containsKey)
        .keySet()
        .forEach(topic -> compaction.require(topic, vital.getOrDefault(topic, false)));
  }

  /**
   * Makes the topic compacted and nothing else, or refuses it.
   *
   * @param vital whether it is useless once it has lost a record. It is then left as it is, so that
   *     every later start finds the same
   */
  void require(String topic, boolean vital) {
    String policy = policyOf(topic);
    if (policy.equals(COMPACT)) {
      return;
    }
    boolean lost = hasLostItsStart(topic);
    if (lost && vital) {
      throw lostState(topic);
    }
    mend(topic, policy);
    LOG.warn(
        "Topic {} had cleanup.policy={}, and is now compacted. {}",
        topic,
        policy,
        lost
            ? "Kafka has already deleted its oldest records, which may have been pauses or dead letters. Check `firn status`, and run `firn verify`."
            : "Nothing was lost.");
  }

  /** Compaction itself leaves a partition's first offset at 0. */
  boolean hasLostItsStart(String topic) {
    TopicPartition only = new TopicPartition(topic, 0);
    try {
      return await(
                  cluster
                      .admin()
                      .listOffsets(Map.of(only, OffsetSpec.earliest()))
                      .partitionResult(only))
              .offset()
          > 0;
    } catch (UnknownTopicOrPartitionException justMade) {
      return false;
    }
  }

  static SettingsException lostState(String topic) {
    return new SettingsException(
        "Kafka has deleted records of topic %s, which holds Firn's state and must only be compacted. Stop Firn and delete that topic. Firn makes it again, and starts the source afresh."
            .formatted(topic));
  }

  private String policyOf(String topic) {
    ConfigResource resource = resource(topic);
    Future<Config> answer =
        requireNonNull(cluster.admin().describeConfigs(List.of(resource)).values().get(resource));
    try {
      return policy(await(answer));
    } catch (UnknownTopicOrPartitionException justMade) {
      return COMPACT;
    } catch (AuthorizationException e) {
      throw new SettingsException(
          "Kafka does not let Firn see whether topic %s is compacted. Allow it DescribeConfigs, as `firn doctor` shows."
              .formatted(topic));
    }
  }

  private void mend(String topic, String policy) {
    AlterConfigOp compact =
        new AlterConfigOp(
            new ConfigEntry(TopicConfig.CLEANUP_POLICY_CONFIG, COMPACT), AlterConfigOp.OpType.SET);
    try {
      await(
          cluster.admin().incrementalAlterConfigs(Map.of(resource(topic), List.of(compact))).all());
    } catch (RetriableException outage) {
      throw outage;
    } catch (ApiException refused) {
      throw new SettingsException(
          "Kafka would delete Firn's state from topic %s, which has cleanup.policy=%s, and does not let Firn change that. As an administrator, run: %s"
              .formatted(
                  topic,
                  policy,
                  KafkaAcls.alterTopic(cluster.brokers(), topic, "cleanup.policy=" + COMPACT)));
    }
  }

  static ConfigResource resource(String topic) {
    return new ConfigResource(ConfigResource.Type.TOPIC, topic);
  }

  static String policy(Config config) {
    ConfigEntry entry = config.get(TopicConfig.CLEANUP_POLICY_CONFIG);
    return entry == null || entry.value() == null
        ? TopicConfig.CLEANUP_POLICY_DELETE
        : entry.value();
  }
}
