package dev.firn.buffer;

import static java.util.Objects.requireNonNull;

import dev.firn.config.IngestSettings;
import dev.firn.config.Settings;
import dev.firn.config.SettingsException;
import dev.firn.config.SourceSettings;
import dev.firn.config.TopicSettings;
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
import org.apache.kafka.clients.admin.CreateTopicsOptions;
import org.apache.kafka.clients.admin.CreateTopicsResult;
import org.apache.kafka.clients.admin.DescribeTopicsOptions;
import org.apache.kafka.clients.admin.NewTopic;
import org.apache.kafka.clients.admin.TopicDescription;
import org.apache.kafka.common.KafkaException;
import org.apache.kafka.common.acl.AclOperation;
import org.apache.kafka.common.config.ConfigResource;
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
  public record Flaw(boolean fault, String text, List<String> commands) {}

  private static final Pattern USER = Pattern.compile("username\\s*=\\s*[\"']?([^\"'\\s;]+)");

  private final Cluster cluster;
  private final Admin admin;
  private final Settings settings;
  private final List<Flaw> flaws = new ArrayList<>();
  private final List<Durability.Topic> kept = new ArrayList<>();

  private KafkaCheckup(Cluster cluster, Settings settings) {
    this.cluster = cluster;
    this.admin = cluster.admin();
    this.settings = settings;
  }

  /** Throws, with the fix, if the cluster cannot be reached or refuses the login. */
  public static List<Flaw> of(Cluster cluster, Settings settings) {
    KafkaCheckup checkup = new KafkaCheckup(cluster, settings);
    try {
      Set<String> visible = new TreeSet<>(SourceBuffer.await(checkup.admin.listTopics().names()));
      checkup.checkTopicIds();
      checkup.checkAccess(visible);
      checkup.checkForeignTopics(visible);
      checkup.checkIngest(visible);
      checkup.checkDurability();
    } catch (KafkaException e) {
      throw KafkaFaults.explain(e, cluster.brokers());
    }
    return checkup.flaws;
  }

  private void checkTopicIds() {
    try {
      new ClusterView(cluster).topics(topic -> true);
    } catch (SettingsException e) {
      flaws.add(new Flaw(true, String.valueOf(e.getMessage()), List.of()));
    }
  }

  private void checkAccess(Set<String> visible) {
    Set<String> denied = new TreeSet<>();
    List<String> sources =
        Stream.concat(
                settings.sources().stream().map(SourceSettings::name),
                settings.topics().stream().map(TopicSettings::name))
            .distinct()
            .toList();
    for (String source : sources) {
      Topics topics = cluster.source(source).topics();
      List<String> own = List.of(topics.state(), topics.board(), topics.deadLetters());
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
          () -> SourceBuffer.await(admin.listConsumerGroupOffsets(topics.loaderGroup()).all()));
      attempt(
          denied,
          "the transactional id " + topics.transactionalId(),
          () -> tryTransactions(topics.transactionalId()));
      if (!lacking(existing, Set.of(AclOperation.READ, AclOperation.WRITE)).isEmpty()) {
        denied.add("reading and writing the topics of " + source);
      }
      attempt(denied, "the topics' configuration", () -> checkConfiguration(existing, tables));
    }
    if (!settings.ingests().isEmpty()) {
      String id = settings.name() + ".ingest-";
      attempt(denied, "the transactional ids " + id + "*", () -> tryTransactions(id));
    }
    if (!denied.isEmpty()) {
      flaws.add(
          new Flaw(
              true,
              "Kafka denies Firn %s. As an administrator, run:"
                  .formatted(String.join(", ", denied)),
              KafkaAcls.own(cluster.brokers(), user(), settings.name())));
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
    NewTopic topic =
        new TopicCreation(cluster, SourceBuffer::await)
            .plan(
                name,
                1,
                Map.of(
                    TopicConfig.MAX_MESSAGE_BYTES_CONFIG,
                    Integer.toString(cluster.maxMessageBytes())));
    CreateTopicsResult trial =
        admin.createTopics(List.of(topic), new CreateTopicsOptions().validateOnly(true));
    SourceBuffer.await(trial.all());
    try {
      // A controller answers, and takes for a default what is only in the brokers' own files.
      List<ConfigEntry> known =
          SourceBuffer.await(trial.config(name)).entries().stream()
              .filter(entry -> !entry.isDefault())
              .toList();
      int replicas = SourceBuffer.await(trial.replicationFactor(name));
      kept.add(new Durability.Topic(name, replicas, new Config(known)));
    } catch (AuthorizationException | UnsupportedVersionException untold) {
      // The topic's settings show once it exists.
    }
  }

  private void tryTransactions(String id) {
    try {
      SourceBuffer.await(admin.describeTransactions(List.of(id)).all());
    } catch (TransactionalIdNotFoundException unused) {
      // Only someone who may use the id is told so.
    }
  }

  /** Those of the topics on which some of the operations are not allowed. */
  private List<String> lacking(List<String> topics, Set<AclOperation> operations) {
    return SourceBuffer.await(
            admin
                .describeTopics(
                    topics, new DescribeTopicsOptions().includeAuthorizedOperations(true))
                .allTopicNames())
        .values()
        .stream()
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
    List<String> brief = new ArrayList<>();
    List<String> forgetful = new ArrayList<>();
    List<String> narrow = new ArrayList<>();
    List<ConfigResource> resources =
        topics.stream().map(topic -> new ConfigResource(ConfigResource.Type.TOPIC, topic)).toList();
    Map<ConfigResource, Config> configs =
        SourceBuffer.await(admin.describeConfigs(resources).all());
    Map<String, TopicDescription> descriptions =
        SourceBuffer.await(admin.describeTopics(topics).allTopicNames());
    for (ConfigResource resource : resources) {
      Config config = requireNonNull(configs.get(resource));
      int replicas =
          requireNonNull(descriptions.get(resource.name())).partitions().stream()
              .mapToInt(partition -> partition.replicas().size())
              .min()
              .orElseThrow();
      kept.add(new Durability.Topic(resource.name(), replicas, config));
      String policy = config.get(TopicConfig.CLEANUP_POLICY_CONFIG).value();
      long millis = Long.parseLong(config.get(TopicConfig.RETENTION_MS_CONFIG).value());
      long bytes = Long.parseLong(config.get(TopicConfig.RETENTION_BYTES_CONFIG).value());
      if (Integer.parseInt(config.get(TopicConfig.MAX_MESSAGE_BYTES_CONFIG).value())
          < cluster.maxMessageBytes()) {
        narrow.add(alter(resource.name(), "max.message.bytes=" + cluster.maxMessageBytes()));
      }
      if (!tables.contains(resource.name())) {
        if (!policy.equals(TopicConfig.CLEANUP_POLICY_COMPACT)) {
          forgetful.add(alter(resource.name(), "cleanup.policy=compact"));
        }
      } else if ((millis >= 0 && millis < wanted)
          || bytes >= 0
          || !policy.equals(TopicConfig.CLEANUP_POLICY_DELETE)) {
        brief.add(
            alter(
                resource.name(),
                "cleanup.policy=delete,retention.bytes=-1,retention.ms=" + wanted));
      }
    }
    if (!forgetful.isEmpty()) {
      flaws.add(
          new Flaw(
              true,
              "Kafka would delete Firn's state, whose topics are not compacted. As an administrator, run:",
              forgetful));
    }
    if (!brief.isEmpty()) {
      flaws.add(
          new Flaw(
              false,
              "Kafka may drop changes sooner than kafka.topic.retention says. As an administrator, run:",
              brief));
    }
    if (!narrow.isEmpty()) {
      flaws.add(
          new Flaw(
              false,
              "A large row would stop its source, since topics take smaller records than Firn sends. Lower kafka.max.request.size, or as an administrator, run:",
              narrow));
    }
  }

  private void checkDurability() {
    int brokers = SourceBuffer.await(admin.describeCluster().nodes()).size();
    flaws.addAll(Durability.flaws(cluster.brokers(), brokers, kept));
  }

  private String alter(String topic, String config) {
    return KafkaAcls.alterTopic(cluster.brokers(), topic, config);
  }

  private void checkForeignTopics(Set<String> visible) {
    for (TopicSettings block : settings.topics()) {
      List<String> matching = visible.stream().filter(block::includes).toList();
      List<String> unreadable = lacking(matching, Set.of(AclOperation.READ));
      boolean awaited = settings.ingests().stream().anyMatch(in -> block.includes(in.topic()));
      if (matching.isEmpty() && awaited) {
        continue;
      }
      if (matching.isEmpty()) {
        flaws.add(
            new Flaw(
                false,
                "%s matches no topic that Firn may see. Correct it, or allow Firn's user to read those topics."
                    .formatted(block.settingName("match")),
                List.of()));
      } else if (!unreadable.isEmpty()) {
        flaws.add(
            new Flaw(
                true,
                "Kafka denies Firn reading topics of %s. As an administrator, run:"
                    .formatted(block.settingName("match")),
                unreadable.stream()
                    .map(topic -> KafkaAcls.reading(cluster.brokers(), user(), topic))
                    .toList()));
      }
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
        flaws.add(
            new Flaw(
                true,
                "Kafka denies Firn %s the topic %s of %s. As an administrator, run:"
                    .formatted(what, topic, block),
                List.of(KafkaAcls.ingesting(cluster.brokers(), user(), topic))));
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
