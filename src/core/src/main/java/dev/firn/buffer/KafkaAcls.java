package dev.firn.buffer;

import static java.util.stream.Collectors.joining;

import java.util.List;
import java.util.stream.Stream;

/** The rights that Firn needs on a cluster, as commands of Kafka's own tools. */
public final class KafkaAcls {
  private KafkaAcls() {}

  /**
   * Everything is under the pipeline's name. Delete is only for {@code firn teardown}, and the
   * cluster's Describe for the topics' sizes.
   */
  public static List<String> own(String brokers, String user, String pipelineName) {
    String prefix = quote(pipelineName + ".") + " --resource-pattern-type prefixed";
    return List.of(
        allow(
            brokers,
            user,
            "--topic " + prefix,
            "Create",
            "Read",
            "Write",
            "Delete",
            "DescribeConfigs"),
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
    return "%s --add --allow-principal %s %s%s"
        .formatted(
            tool("kafka-acls.sh", brokers),
            quote("User:" + user),
            resource,
            Stream.of(operations).map(operation -> " --operation " + operation).collect(joining()));
  }

  private static String quote(String word) {
    return word.matches("[\\w.,:-]+") ? word : "'" + word.replace("'", "'\\''") + "'";
  }
}
