package dev.firn.kafka;

import static dev.firn.kafka.KafkaClients.await;
import static java.util.Objects.requireNonNull;

import dev.firn.config.IngestSettings;
import dev.firn.config.Settings;
import dev.firn.config.TopicSettings;
import dev.firn.config.properties.SettingsException;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.TreeSet;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import org.apache.kafka.clients.admin.Admin;
import org.apache.kafka.clients.admin.Config;
import org.apache.kafka.clients.admin.ConfigEntry;
import org.apache.kafka.clients.admin.CreateTopicsResult;
import org.apache.kafka.clients.admin.DescribeTopicsOptions;
import org.apache.kafka.clients.admin.TopicDescription;
import org.apache.kafka.common.KafkaException;
import org.apache.kafka.common.acl.AclOperation;
import org.apache.kafka.common.config.TopicConfig;
import org.apache.kafka.common.errors.AuthorizationException;
import org.apache.kafka.common.errors.TransactionalIdNotFoundException;
import org.apache.kafka.common.errors.UnsupportedVersionException;

/** Asks a cluster what it would allow and how well it keeps changes. It changes nothing. */
public final class KafkaCheckup {
  /**
   * What is wrong, and the commands that mend it.
   *
   * @param fault false for a warning
   */
  public record Problem(boolean fault, String text, List<String> commands) {}

  private static final Pattern USER = Pattern.compile("username\\s*=\\s*[\"']?([^\"'\\s;]+)");

  private final KafkaClients cluster;
  private final Admin admin;
  private final Settings settings;
  private final List<Problem> problems = new ArrayList<>();
  private final List<TopicDurability.Topic> ownTopics = new ArrayList<>();

  private KafkaCheckup(KafkaClients cluster, Settings settings) {
    this.cluster = cluster;
    this.admin = cluster.admin();
    this.settings = settings;
  }

  /** Throws, with the fix, if the cluster cannot be reached or refuses the login. */
  public static List<Problem> of(KafkaClients cluster, Settings settings) {
    KafkaCheckup checkup = new KafkaCheckup(cluster, settings);
    try {
      Set<String> visible = new TreeSet<>(await(checkup.admin.listTopics().names()));
      checkup.checkTopicIds();
      checkup.checkAccess(visible);
      checkup.checkMatchedTopics(visible);
      checkup.checkIngest(visible);
      checkup.checkDurability();
    } catch (KafkaException e) {
      throw KafkaFaults.explain(e, cluster.brokers());
    }
    return checkup.problems;
  }

  private void checkTopicIds() {
    try {
      cluster.metadata().topics(topic -> true);
    } catch (SettingsException e) {
      problems.add(new Problem(true, String.valueOf(e.getMessage()), List.of()));
    }
  }

  private void checkAccess(Set<String> visible) {
    Set<String> denied = new TreeSet<>();
    for (SourceTopics topics : SourceTopics.allOf(settings)) {
      List<String> own = topics.compacted();
      List<String> tables =
          visible.stream().filter(topic -> topic.matches(topics.tablePattern())).toList();
      List<String> existing =
          Stream.concat(own.stream().filter(visible::contains), tables.stream()).toList();
      if (!visible.containsAll(own)) {
        attempt(denied, "making topics", () -> tryCreating(topics.state() + "-trial"));
      }
      attempt(
          denied,
          "the group " + topics.loaderGroup(),
          () -> await(admin.listConsumerGroupOffsets(topics.loaderGroup()).all()));
      attempt(
          denied,
          "the transactional id " + topics.transactionalId(),
          () -> tryTransactions(topics.transactionalId()));
      if (!lacking(existing, Set.of(AclOperation.READ, AclOperation.WRITE)).isEmpty()) {
        denied.add("reading and writing the topics of " + topics.source());
      }
      attempt(denied, "the topics' configuration", () -> checkConfiguration(existing, tables));
    }
    if (!settings.ingests().isEmpty()) {
      String id = settings.name() + ".ingest-";
      attempt(denied, "the transactional ids " + id + "*", () -> tryTransactions(id));
    }
    if (!denied.isEmpty()) {
      addIfFixable(
          true,
          "Kafka denies Firn " + String.join(", ", denied) + ".",
          KafkaAcls.own(cluster.brokers(), user(), settings.name()));
    }
  }

  /** Adds a problem, unless there is nothing to mend. */
  private void addIfFixable(boolean fault, String text, List<String> commands) {
    if (!commands.isEmpty()) {
      problems.add(new Problem(fault, text + " As an administrator, run:", commands));
    }
  }

  private static void attempt(Set<String> denied, String what, Runnable question) {
    try {
      question.run();
    } catch (AuthorizationException e) {
      denied.add(what);
    }
  }

  private void tryCreating(String name) {
    Map<String, String> config =
        Map.of(TopicConfig.MAX_MESSAGE_BYTES_CONFIG, Integer.toString(cluster.maxMessageBytes()));
    CreateTopicsResult trial =
        new TopicCreator(cluster, KafkaClients.NO_TIMEOUT).dryRun(name, config);
    await(trial.all());
    try {
      // A controller answers, and takes for a default what is only in the brokers' own files.
      List<ConfigEntry> known =
          await(trial.config(name)).entries().stream().filter(entry -> !entry.isDefault()).toList();
      int replicas = await(trial.replicationFactor(name));
      ownTopics.add(new TopicDurability.Topic(name, replicas, new Config(known)));
    } catch (AuthorizationException | UnsupportedVersionException untold) {
      // The topic's settings show once it exists.
    }
  }

  private void tryTransactions(String id) {
    try {
      await(admin.describeTransactions(List.of(id)).all());
    } catch (TransactionalIdNotFoundException unused) {
      // Only someone who may use the id is told so.
    }
  }

  /** Those of the topics on which some of the operations are not allowed. */
  private List<String> lacking(List<String> topics, Set<AclOperation> operations) {
    DescribeTopicsOptions options = new DescribeTopicsOptions().includeAuthorizedOperations(true);
    return await(admin.describeTopics(topics, options).allTopicNames()).values().stream()
        .filter(
            topic ->
                topic.authorizedOperations() != null
                    && !topic.authorizedOperations().containsAll(operations))
        .map(TopicDescription::name)
        .sorted()
        .toList();
  }

  private void checkConfiguration(List<String> topics, List<String> tables) {
    long wanted = settings.kafka().retention().toMillis();
    List<String> shortRetention = new ArrayList<>();
    List<String> uncompacted = new ArrayList<>();
    List<String> smallMessages = new ArrayList<>();
    Map<String, Config> configs = cluster.metadata().configs(topics);
    Map<String, TopicDescription> descriptions =
        await(admin.describeTopics(topics).allTopicNames());
    for (String topic : topics) {
      Config config = requireNonNull(configs.get(topic));
      int replicas =
          requireNonNull(descriptions.get(topic)).partitions().stream()
              .mapToInt(partition -> partition.replicas().size())
              .min()
              .orElseThrow();
      ownTopics.add(new TopicDurability.Topic(topic, replicas, config));
      String policy = config.get(TopicConfig.CLEANUP_POLICY_CONFIG).value();
      long millis = Long.parseLong(config.get(TopicConfig.RETENTION_MS_CONFIG).value());
      long bytes = Long.parseLong(config.get(TopicConfig.RETENTION_BYTES_CONFIG).value());
      if (Integer.parseInt(config.get(TopicConfig.MAX_MESSAGE_BYTES_CONFIG).value())
          < cluster.maxMessageBytes()) {
        smallMessages.add(alter(topic, "max.message.bytes=" + cluster.maxMessageBytes()));
      }
      if (!tables.contains(topic)) {
        if (!policy.equals(TopicConfig.CLEANUP_POLICY_COMPACT)) {
          uncompacted.add(alter(topic, "cleanup.policy=compact"));
        }
      } else if ((millis >= 0 && millis < wanted)
          || bytes >= 0
          || !policy.equals(TopicConfig.CLEANUP_POLICY_DELETE)) {
        shortRetention.add(
            alter(topic, "cleanup.policy=delete,retention.bytes=-1,retention.ms=" + wanted));
      }
    }
    addIfFixable(
        true, "Kafka would delete Firn's state, whose topics are not compacted.", uncompacted);
    addIfFixable(
        false, "Kafka may drop changes sooner than kafka.topic.retention says.", shortRetention);
    // Capture raises the embedded broker's own.
    if (!smallMessages.isEmpty() && !settings.kafka().embedded()) {
      problems.add(
          new Problem(
              false,
              "A large row would stop its source, since topics take smaller records than Firn sends. Lower kafka.max.request.size, or as an administrator, run:",
              smallMessages));
    }
  }

  private void checkDurability() {
    int brokers = await(admin.describeCluster().nodes()).size();
    problems.addAll(TopicDurability.problems(cluster.brokers(), brokers, ownTopics));
  }

  private String alter(String topic, String config) {
    return KafkaAcls.alterTopic(cluster.brokers(), topic, config);
  }

  private void checkMatchedTopics(Set<String> visible) {
    for (TopicSettings block : settings.topics()) {
      List<String> matching = visible.stream().filter(block::includes).toList();

      boolean awaited = settings.ingests().stream().anyMatch(in -> block.includes(in.topic()));
      if (matching.isEmpty() && !awaited) {
        problems.add(
            new Problem(
                false,
                "%s matches no topic that Firn may see. Correct it, or allow Firn's user to read those topics."
                    .formatted(block.settingName("match")),
                List.of()));
      }
      addIfFixable(
          true,
          "Kafka denies Firn reading topics of " + block.settingName("match") + ".",
          lacking(matching, Set.of(AclOperation.READ)).stream()
              .map(topic -> KafkaAcls.reading(cluster.brokers(), user(), topic))
              .toList());
    }
  }

  private void checkIngest(Set<String> visible) {
    for (IngestSettings block : settings.ingests()) {
      String topic = block.topic();
      Set<String> denied = new TreeSet<>();
      if (!visible.contains(topic)) {
        attempt(denied, "making", () -> tryCreating(topic));
      } else if (!lacking(List.of(topic), Set.of(AclOperation.WRITE)).isEmpty()) {
        denied.add("writing");
      }
      for (String what : denied) {
        addIfFixable(
            true,
            "Kafka denies Firn %s the topic %s of %s.".formatted(what, topic, block),
            List.of(KafkaAcls.ingesting(cluster.brokers(), user(), topic)));
      }
    }
  }

  /** With a certificate or a token, only the administrator knows the principal. */
  private String user() {
    Map<String, String> client = settings.kafka().client();
    Matcher named = USER.matcher(client.getOrDefault("sasl.jaas.config", ""));
    if (named.find()) {
      return named.group(1);
    }
    return client.getOrDefault("security.protocol", "PLAINTEXT").equalsIgnoreCase("PLAINTEXT")
        ? "ANONYMOUS"
        : "FIRNS_PRINCIPAL";
  }
}
