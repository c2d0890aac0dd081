package dev.firn.kafka;

import dev.firn.kafka.KafkaCheckup.Problem;
import java.util.ArrayList;
import java.util.List;
import java.util.function.Predicate;
import org.apache.kafka.clients.admin.Config;
import org.apache.kafka.clients.admin.ConfigEntry;
import org.apache.kafka.common.config.TopicConfig;

/**
 * Whether a cluster can lose what it has acknowledged. By then the source has been told that it may
 * drop those changes. And if the state loses its end, numbers that Snowflake has seen are given out
 * again, to changes that its channels then skip.
 */
final class TopicDurability {
  static final int SAFE_REPLICAS = 3;
  private static final String OF_CLUSTER = "--entity-type brokers --entity-default";

  /** One of Firn's topics, as it is or as it would be made. */
  record Topic(String name, int replicas, Config config) {
    /** False where the cluster does not tell. */
    boolean has(String setting, String value) {
      return ClusterMetadata.value(config, setting).filter(value::equals).isPresent();
    }
  }

  private final String address;
  private final List<Topic> topics;
  private final List<Problem> problems = new ArrayList<>();

  private TopicDurability(String address, List<Topic> topics) {
    this.address = address;
    this.topics = topics;
  }

  static List<Problem> problems(String address, int brokers, List<Topic> topics) {
    TopicDurability check = new TopicDurability(address, topics);
    check.replicas(Math.min(brokers, SAFE_REPLICAS));
    check.setting(
        "Kafka may make a leader of a replica that lacks Firn's latest changes.",
        topic -> topic.has(TopicConfig.UNCLEAN_LEADER_ELECTION_ENABLE_CONFIG, "true"),
        "unclean.leader.election.enable=false");
    // With two replicas, this would stop capture whenever a broker restarts.
    check.setting(
        "Kafka may acknowledge a change that only one broker has.",
        topic ->
            topic.replicas() >= SAFE_REPLICAS
                && topic.has(TopicConfig.MIN_IN_SYNC_REPLICAS_CONFIG, "1"),
        "min.insync.replicas=2");
    return check.problems;
  }

  private void replicas(int wanted) {
    if (topics.stream().anyMatch(topic -> topic.replicas() < wanted)) {
      problems.add(
          new Problem(
              false,
              "Firn's topics have fewer than %d replicas, so a broker's failure can lose changes. Set kafka.topic.replication = %d, and add replicas to those that exist with kafka-reassign-partitions.sh."
                  .formatted(wanted, wanted),
              List.of()));
    }
  }

  /** A value that a topic has from the brokers is mended there, since new topics get it too. */
  private void setting(String risk, Predicate<Topic> unsafe, String mend) {
    String setting = mend.substring(0, mend.indexOf('='));
    String alter = KafkaAcls.tool("kafka-configs.sh", address) + " --alter ";
    List<String> commands =
        topics.stream()
            .filter(unsafe)
            .map(
                topic ->
                    isOwn(topic.config().get(setting)) ? "--topic " + topic.name() : OF_CLUSTER)
            .map(where -> alter + where + " --add-config " + mend)
            .distinct()
            .toList();
    if (!commands.isEmpty()) {
      String reach =
          commands.stream().anyMatch(command -> command.contains(OF_CLUSTER))
              ? " That is the cluster's default, so the fix also reaches other topics."
              : "";
      problems.add(new Problem(false, risk + reach + " As an administrator, run:", commands));
    }
  }

  private static boolean isOwn(ConfigEntry entry) {
    return entry.source() == ConfigEntry.ConfigSource.DYNAMIC_TOPIC_CONFIG;
  }
}
