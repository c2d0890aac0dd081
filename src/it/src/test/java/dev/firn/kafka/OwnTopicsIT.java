package dev.firn.kafka;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.firn.buffer.PipelineCluster;
import dev.firn.buffer.SourceBuffer;
import dev.firn.config.Settings;
import dev.firn.config.properties.SettingsException;
import dev.firn.standin.SharedStandIn;
import dev.firn.testing.Rig;
import dev.firn.testing.Servers;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.UUID;
import org.apache.kafka.clients.admin.ConfigEntry;
import org.apache.kafka.clients.admin.NewTopic;
import org.apache.kafka.clients.admin.RecordsToDelete;
import org.apache.kafka.clients.producer.ProducerRecord;
import org.apache.kafka.common.TopicPartition;
import org.apache.kafka.common.Uuid;
import org.apache.kafka.common.config.ConfigResource;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** The settings that Firn gives its topics, and demands of those that it finds. */
class OwnTopicsIT {

  private final String name = "x" + UUID.randomUUID().toString().substring(0, 8);
  private final Settings settings = settings();
  private final PipelineCluster cluster = new PipelineCluster(settings, Servers.kafka().address());
  private final SourceBuffer buffer = cluster.source("in");

  @AfterEach
  void close() {
    cluster.close();
  }

  @Test
  void noTopicOfFirnsLeavesUncleanElectionsToTheCluster() {
    buffer.takeOver().close();
    buffer.createTableTopics(Map.of(name + ".in.a.b", 1));

    for (String topic : List.of(buffer.topics().state(), name + ".in.a.b")) {
      Rig.eventually(
          () ->
              assertThat(config(topic, "unclean.leader.election.enable").source())
                  .isEqualTo(ConfigEntry.ConfigSource.DYNAMIC_TOPIC_CONFIG));
    }
  }

  @Test
  void theEmbeddedBrokersTopicsFollowAHigherLimit() {
    String topic = name + ".in.a.b";
    buffer.createTableTopics(Map.of(topic, 1));
    Settings raised = Settings.of(Map.of("name", name, "kafka.max.request.size", "140000000"));

    try (PipelineCluster restarted = new PipelineCluster(raised, Servers.kafka().address())) {
      Rig.eventually(
          () -> {
            restarted.source("in").takeOver().close();
            assertThat(config(topic, "max.message.bytes").value()).isEqualTo("140000000");
          });
    }
  }

  @ParameterizedTest
  @ValueSource(strings = {"delete", "compact,delete"})
  void topicsThatRetentionWouldEmptyAreMended(String policy) {
    SourceTopics own = buffer.topics();
    List<String> all = List.of(own.state(), own.control(), own.deadLetters(), name + ".journal");
    all.forEach(topic -> create(topic, policy));

    CompactionEnforcer.requireAll(cluster, settings);

    Rig.eventually(
        () ->
            assertThat(all)
                .map(topic -> config(topic, "cleanup.policy").value())
                .containsOnly("compact"));
  }

  @Test
  void aStateTopicThatHasLostRecordsIsRefusedEvenOnceItIsCompacted() {
    String state = buffer.topics().state();
    create(state, "delete");
    try (var producer = cluster.promptProducer()) {
      KafkaClients.await(producer.send(new ProducerRecord<>(state, new byte[1], new byte[1])));
    }
    KafkaClients.await(
        cluster
            .admin()
            .deleteRecords(Map.of(new TopicPartition(state, 0), RecordsToDelete.beforeOffset(1)))
            .all());

    assertThatThrownBy(buffer::takeOver).hasMessageContaining("deleted records of topic " + state);

    new CompactionEnforcer(cluster).require(state, false);
    Rig.eventually(() -> assertThat(config(state, "cleanup.policy").value()).isEqualTo("compact"));
    assertThatThrownBy(buffer::takeOver).hasMessageContaining("deleted records of topic " + state);
  }

  @Test
  void aClusterWithoutTopicIdsIsRefused() {
    assertThatThrownBy(() -> ClusterMetadata.id("orders", Uuid.ZERO_UUID))
        .isInstanceOf(SettingsException.class)
        .hasMessageContaining("gives topic orders no id");
  }

  private Settings settings() {
    Map<String, String> given = new HashMap<>(SharedStandIn.get().settings());
    given.putAll(Map.of("name", name, "topic.in.match", "other.*"));
    return Settings.of(given);
  }

  private void create(String topic, String policy) {
    NewTopic made = new NewTopic(topic, 1, (short) 1).configs(Map.of("cleanup.policy", policy));
    KafkaClients.await(cluster.admin().createTopics(List.of(made)).all());
    Rig.eventually(() -> assertThat(buffer.topicIds(List.of(topic))).isNotEmpty());
  }

  private ConfigEntry config(String topic, String setting) {
    ConfigResource resource = ClusterMetadata.resource(topic);
    return KafkaClients.await(cluster.admin().describeConfigs(List.of(resource)).all())
        .get(resource)
        .get(setting);
  }
}
