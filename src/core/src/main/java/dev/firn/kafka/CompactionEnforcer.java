package dev.firn.kafka;

import static dev.firn.kafka.KafkaClients.await;

import dev.firn.config.Settings;
import dev.firn.config.properties.SettingsException;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import org.apache.kafka.clients.admin.AlterConfigOp;
import org.apache.kafka.clients.admin.ConfigEntry;
import org.apache.kafka.common.TopicPartition;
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
public final class CompactionEnforcer {

  private static final Logger LOG = LoggerFactory.getLogger(CompactionEnforcer.class);
  private static final String COMPACT = TopicConfig.CLEANUP_POLICY_COMPACT;

  private final KafkaClients cluster;

  public CompactionEnforcer(KafkaClients cluster) {
    this.cluster = cluster;
  }

  /** Mends or refuses each such topic of the pipeline that exists already. */
  public static void requireAll(KafkaClients cluster, Settings settings) {
    Map<String, Boolean> vital =
        new HashMap<>(Map.of(SourceTopics.journal(settings.name()), false));
    for (SourceTopics own : SourceTopics.allOf(settings)) {
      own.compacted().forEach(topic -> vital.put(topic, topic.equals(own.state())));
    }
    CompactionEnforcer compaction = new CompactionEnforcer(cluster);
    for (String topic : cluster.metadata().topics(vital::containsKey).keySet()) {
      compaction.require(topic, vital.getOrDefault(topic, false));
    }
  }

  /**
   * Makes the topic compacted and nothing else, or refuses it.
   *
   * @param vital whether it is useless once it has lost a record. It is then left as it is, so that
   *     every later start finds the same
   */
  public void require(String topic, boolean vital) {
    String policy = policyOf(topic);
    if (policy.equals(COMPACT)) {
      return;
    }
    boolean lost = hasLostItsStart(topic);
    if (lost && vital) {
      throw lostState(topic);
    }
    makeCompacted(topic, policy);
    LOG.warn(
        "Topic {} had cleanup.policy={}, and is now compacted. {}",
        topic,
        policy,
        lost
            ? "Kafka has already deleted its oldest records, which may have been pauses or dead letters. Check `firn status`, and run `firn verify`."
            : "Nothing was lost.");
  }

  /** Compaction itself leaves a partition's first offset at 0. */
  public boolean hasLostItsStart(String topic) {
    TopicPartition only = new TopicPartition(topic, 0);
    try {
      return cluster.metadata().beginnings(List.of(only)).getOrDefault(only, 0L) > 0;
    } catch (UnknownTopicOrPartitionException justMade) {
      return false;
    }
  }

  public static SettingsException lostState(String topic) {
    return new SettingsException(
        "Kafka has deleted records of topic %s, which holds Firn's state and must only be compacted. Stop Firn and delete that topic. Firn makes it again, and starts the source afresh."
            .formatted(topic));
  }

  private String policyOf(String topic) {
    try {
      return ClusterMetadata.cleanupPolicy(cluster.metadata().config(topic));
    } catch (UnknownTopicOrPartitionException justMade) {
      return COMPACT;
    } catch (AuthorizationException e) {
      throw new SettingsException(
          "Kafka does not let Firn see whether topic %s is compacted. Allow it DescribeConfigs, as `firn doctor` shows."
              .formatted(topic));
    }
  }

  private void makeCompacted(String topic, String policy) {
    AlterConfigOp compact =
        new AlterConfigOp(
            new ConfigEntry(TopicConfig.CLEANUP_POLICY_CONFIG, COMPACT), AlterConfigOp.OpType.SET);
    try {
      await(
          cluster
              .admin()
              .incrementalAlterConfigs(Map.of(ClusterMetadata.resource(topic), List.of(compact)))
              .all());
    } catch (RetriableException outage) {
      throw outage;
    } catch (ApiException refused) {
      String command = KafkaAcls.alterTopic(cluster.brokers(), topic, "cleanup.policy=" + COMPACT);
      throw new SettingsException(
          "Kafka would delete Firn's state from topic %s, which has cleanup.policy=%s, and does not let Firn change that. As an administrator, run: %s"
              .formatted(topic, policy, command));
    }
  }
}
