package dev.firn.kafka;

import java.util.List;

/** The rights that Firn needs on a cluster, as commands of Kafka's own tools. */
public final class KafkaAcls {
  private static final String[] OWN_TOPIC_OPERATIONS = {
    "Create", "Read", "Write", "Delete", "DescribeConfigs"
  };

  private KafkaAcls() {}

  /**
   * Everything is under the pipeline's name. Delete is only for {@code firn teardown}, and the
   * cluster's Describe for the topics' sizes.
   */
  public static List<String> own(String brokers, String user, String pipelineName) {
    String prefix = quote(pipelineName + ".") + " --resource-pattern-type prefixed";
    return List.of(
        allow(brokers, user, "--topic " + prefix, OWN_TOPIC_OPERATIONS),
        allow(brokers, user, "--group " + prefix, "Read", "Delete"),
        allow(brokers, user, "--transactional-id " + prefix, "Write"),
        allow(brokers, user, "--cluster", "Describe"));
  }

  /** For an {@code ingest.*} block, which makes its topic where that is missing. */
  public static String ingesting(String brokers, String user, String topic) {
    return allow(brokers, user, "--topic " + quote(topic), "Create", "Write");
  }

  static String reading(String brokers, String user, String topic) {
    return allow(brokers, user, "--topic " + quote(topic), "Read");
  }

  static String alterTopic(String brokers, String topic, String config) {
    return "%s --alter --topic %s --add-config %s"
        .formatted(tool("kafka-configs.sh", brokers), topic, config);
  }

  /** The start of a command. The file holds an administrator's login. */
  static String tool(String name, String brokers) {
    return "%s --bootstrap-server %s --command-config admin.properties"
        .formatted(name, quote(brokers));
  }

  private static String allow(String brokers, String user, String resource, String... operations) {
    String allowed = String.join(" --operation ", operations);
    return "%s --add --allow-principal %s %s --operation %s"
        .formatted(tool("kafka-acls.sh", brokers), quote("User:" + user), resource, allowed);
  }

  private static String quote(String word) {
    return word.matches("[\\w.,:-]+") ? word : "'" + word.replace("'", "'\\''") + "'";
  }
}
