package dev.firn.kafka;

import static dev.firn.kafka.KafkaClients.await;
import static java.util.Objects.requireNonNull;

import java.time.Duration;
import java.util.ArrayList;
import java.util.Collection;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.TreeMap;
import java.util.concurrent.Future;
import java.util.function.Predicate;
import org.apache.kafka.clients.admin.AlterConfigOp;
import org.apache.kafka.clients.admin.Config;
import org.apache.kafka.clients.admin.ConfigEntry;
import org.apache.kafka.clients.admin.CreateTopicsOptions;
import org.apache.kafka.clients.admin.CreateTopicsResult;
import org.apache.kafka.clients.admin.NewTopic;
import org.apache.kafka.common.KafkaException;
import org.apache.kafka.common.KafkaFuture;
import org.apache.kafka.common.config.ConfigResource;
import org.apache.kafka.common.config.TopicConfig;
import org.apache.kafka.common.errors.AuthorizationException;
import org.apache.kafka.common.errors.InvalidReplicationFactorException;
import org.apache.kafka.common.errors.InvalidRequestException;
import org.apache.kafka.common.errors.TopicExistsException;
import org.apache.kafka.common.errors.UnsupportedVersionException;

/**
 * Makes topics that keep what Kafka has acknowledged; see {@link TopicDurability}. Hosted services
 * fix or limit some settings, so each that Firn can do without is left out where it is refused.
 */
public record TopicCreator(KafkaClients cluster, Duration timeout) {

  /** Hosted services set a least value, or, as MSK Serverless does, take none at all. */
  private static final String HOSTED_SEGMENT_MS = Long.toString(Duration.ofHours(4).toMillis());

  public static Map<String, String> compacted(Duration segment) {
    return Map.of(
        TopicConfig.CLEANUP_POLICY_CONFIG,
        TopicConfig.CLEANUP_POLICY_COMPACT,
        TopicConfig.SEGMENT_MS_CONFIG,
        Long.toString(segment.toMillis()));
  }

  public static Map<String, String> retained(Duration retention) {
    return Map.of(
        TopicConfig.CLEANUP_POLICY_CONFIG,
        TopicConfig.CLEANUP_POLICY_DELETE,
        TopicConfig.RETENTION_MS_CONFIG,
        Long.toString(retention.toMillis()));
  }

  /**
   * Makes those of the topics that do not exist.
   *
   * @param config what the topics must have, apart from the segments' age and size, which are
   *     optional
   */
  public void createMissing(Map<String, Integer> partitionsByTopic, Map<String, String> config) {
    TreeMap<String, Integer> missing = new TreeMap<>(partitionsByTopic);
    // Asking first lets Firn work with topics that an administrator made, without the right to.
    missing.keySet().removeAll(cluster.metadata().describe(missing.keySet(), timeout).keySet());
    // Another round is for those to which the cluster has other rules than for the first.
    while (!missing.isEmpty()) {
      String first = missing.firstKey();
      NewTopic agreed = negotiate(first, missing.firstEntry().getValue(), config);
      List<NewTopic> topics = new ArrayList<>();
      missing.forEach((name, partitions) -> topics.add(like(agreed, name, partitions)));
      Map<String, KafkaFuture<Void>> creations = cluster.admin().createTopics(topics).values();
      for (String name : List.copyOf(missing.keySet())) {
        try {
          await(requireNonNull(creations.get(name)));
          missing.remove(name);
        } catch (TopicExistsException madeMeanwhile) {
          missing.remove(name);
        } catch (KafkaException e) {
          if (name.equals(first) || !isRefusal(e)) {
            throw e;
          }
        }
      }
    }
  }

  /** Lets those that exist take the largest record that Firn may now send. */
  public void raiseMessageSize(Predicate<String> topics) {
    String setting = TopicConfig.MAX_MESSAGE_BYTES_CONFIG;
    ConfigEntry wanted = new ConfigEntry(setting, Integer.toString(cluster.maxMessageBytes()));
    Map<ConfigResource, Collection<AlterConfigOp>> changes = new HashMap<>();
    ClusterMetadata metadata = cluster.metadata();
    for (var topic : metadata.configs(metadata.topics(topics).keySet()).entrySet()) {
      if (Integer.parseInt(topic.getValue().get(setting).value()) < cluster.maxMessageBytes()) {
        changes.put(
            ClusterMetadata.resource(topic.getKey()),
            List.of(new AlterConfigOp(wanted, AlterConfigOp.OpType.SET)));
      }
    }
    await(cluster.admin().incrementalAlterConfigs(changes).all());
  }

  /** Has the cluster validate the topic that {@link #createMissing} would ask for. */
  CreateTopicsResult dryRun(String name, Map<String, String> config) {
    return trial(negotiate(name, 1, config));
  }

  private NewTopic negotiate(String name, int partitions, Map<String, String> config) {
    Map<String, String> required = new HashMap<>(config);
    String segment = required.remove(TopicConfig.SEGMENT_MS_CONFIG);
    String segmentBytes = required.remove(TopicConfig.SEGMENT_BYTES_CONFIG);
    Optional<Short> chosen = cluster.settings().replication();
    NewTopic topic = new NewTopic(name, Optional.of(partitions), chosen).configs(required);
    TopicDurability.Topic unaided = describeTrial(topic);
    int replicas = chosen.map(Short::intValue).orElse(unaided.replicas());
    if (chosen.isEmpty() && replicas < TopicDurability.SAFE_REPLICAS) {
      int brokers = await(cluster.admin().describeCluster().nodes()).size();
      short safe = (short) Math.min(brokers, TopicDurability.SAFE_REPLICAS);
      NewTopic replicated = new NewTopic(name, partitions, safe).configs(required);
      if (safe > replicas && accepts(replicated)) {
        topic = replicated;
        replicas = safe;
      }
    }
    Map<String, String> optional = new TreeMap<>(safeSettings(replicas, unaided.config()));
    if (segment != null) {
      optional.put(TopicConfig.SEGMENT_MS_CONFIG, segment);
    }
    if (segmentBytes != null) {
      optional.put(TopicConfig.SEGMENT_BYTES_CONFIG, segmentBytes);
    }
    for (var setting : optional.entrySet()) {
      topic = withIfAccepted(topic, setting.getKey(), setting.getValue());
    }
    if (segment != null && !topic.configs().containsKey(TopicConfig.SEGMENT_MS_CONFIG)) {
      topic = withIfAccepted(topic, TopicConfig.SEGMENT_MS_CONFIG, HOSTED_SEGMENT_MS);
    }
    return topic;
  }

  /**
   * @param inherited what the topic would get from the cluster, as far as that tells
   */
  static Map<String, String> safeSettings(int replicas, Config inherited) {
    Map<String, String> safe = new HashMap<>();
    safe.put(TopicConfig.UNCLEAN_LEADER_ELECTION_ENABLE_CONFIG, "false");
    ConfigEntry inSync = inherited.get(TopicConfig.MIN_IN_SYNC_REPLICAS_CONFIG);
    // With two replicas, this would stop capture whenever a broker restarts.
    if (replicas >= TopicDurability.SAFE_REPLICAS
        && (inSync == null || "1".equals(inSync.value()))) {
      safe.put(TopicConfig.MIN_IN_SYNC_REPLICAS_CONFIG, "2");
    }
    ConfigEntry flush = inherited.get(TopicConfig.FLUSH_MESSAGES_INTERVAL_CONFIG);
    // Only the disk can back the acknowledgement. Firn writes in batches, so it syncs seldom.
    if (replicas == 1 && (flush == null || flush.isDefault())) {
      safe.put(TopicConfig.FLUSH_MESSAGES_INTERVAL_CONFIG, "1");
    }
    return safe;
  }

  private NewTopic withIfAccepted(NewTopic topic, String setting, String value) {
    NewTopic extended = like(topic, topic.name(), topic.numPartitions());
    extended.configs().put(setting, value);
    return accepts(extended) ? extended : topic;
  }

  private static NewTopic like(NewTopic model, String name, int partitions) {
    return new NewTopic(name, partitions, model.replicationFactor())
        .configs(new HashMap<>(model.configs()));
  }

  /** With no replicas and no settings where the cluster refuses the topic, or does not tell. */
  private TopicDurability.Topic describeTrial(NewTopic topic) {
    CreateTopicsResult trial = trial(topic);
    try {
      return new TopicDurability.Topic(
          topic.name(),
          await(trial.replicationFactor(topic.name())),
          await(trial.config(topic.name())));
    } catch (KafkaException e) {
      if (!isRefusal(e)
          && !(e instanceof AuthorizationException
              || e instanceof UnsupportedVersionException
              || e instanceof TopicExistsException)) {
        throw e;
      }
      return new TopicDurability.Topic(topic.name(), 0, new Config(List.of()));
    }
  }

  private boolean accepts(NewTopic topic) {
    try {
      await(trial(topic).all());
      return true;
    } catch (TopicExistsException madeMeanwhile) {
      return true;
    } catch (KafkaException e) {
      if (!isRefusal(e)) {
        throw e;
      }
      return false;
    }
  }

  private CreateTopicsResult trial(NewTopic topic) {
    return cluster
        .admin()
        .createTopics(List.of(topic), new CreateTopicsOptions().validateOnly(true));
  }

  private <T> T await(Future<T> answer) {
    return KafkaClients.await(answer, timeout);
  }

  private static boolean isRefusal(KafkaException failure) {
    return KafkaFaults.refusesTopic(failure)
        || failure instanceof InvalidReplicationFactorException
        || failure instanceof InvalidRequestException;
  }
}
