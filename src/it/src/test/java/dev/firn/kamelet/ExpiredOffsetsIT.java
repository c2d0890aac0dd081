package dev.firn.kamelet;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import dev.firn.buffer.PipelineCluster;
import dev.firn.config.Settings;
import dev.firn.testing.Rig;
import dev.firn.testing.Servers;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.UUID;
import org.apache.camel.CamelContext;
import org.apache.camel.Message;
import org.apache.camel.impl.DefaultCamelContext;
import org.apache.kafka.clients.admin.Admin;
import org.apache.kafka.clients.admin.NewTopic;
import org.apache.kafka.clients.admin.RecordsToDelete;
import org.apache.kafka.clients.producer.ProducerRecord;
import org.apache.kafka.common.TopicPartition;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;

/** A source kamelet's route that comes back after Kafka has forgotten its group. */
class ExpiredOffsetsIT {

  private final String name = "x" + UUID.randomUUID().toString().substring(0, 8);
  private final String address = Servers.kafka().address();
  private final PipelineCluster cluster =
      new PipelineCluster(Settings.of(Map.of("name", name)), address);
  private final Admin admin = Admin.create(Map.of("bootstrap.servers", address));
  private final CamelContext camel = new DefaultCamelContext();

  @BeforeEach
  void readOneRecordAndLoseTheOffsets() throws Exception {
    create();
    send("gone before the group began", "first");
    expire(1);
    assertThat(run()).containsExactly("first");
    Rig.eventually(
        () -> admin.deleteConsumerGroups(List.of(cluster.kameletGroup("g"))).all().get());
  }

  @AfterEach
  void close() throws Exception {
    try (cluster;
        admin) {
      camel.close();
    }
  }

  @Test
  void itGoesOnWhereItWas() throws Exception {
    send("second");

    assertThat(run()).containsExactly("second");
  }

  @Test
  void itReportsWhatRetentionHasRemoved() throws Exception {
    send("lost", "third");
    expire(3);

    assertThat(run()).singleElement().asString().contains("no longer has the next records");
  }

  @Test
  void itReportsATopicThatWasMadeAgain() throws Exception {
    admin.deleteTopics(List.of(name)).all().get();
    create();
    send("a", "b", "c");

    assertThat(run()).singleElement().asString().contains("was deleted and made again");
  }

  /** The first batch's bodies, or the failure's message. */
  private List<String> run() throws Exception {
    List<String> seen = new ArrayList<>();
    KameletKafkaComponent component = new KameletKafkaComponent(() -> cluster);
    component.setCamelContext(camel);
    KameletKafkaConsumer consumer =
        (KameletKafkaConsumer)
            component
                .createEndpoint("feed:topic?group=g&names=" + name)
                .createConsumer(
                    batch -> {
                      for (Object message : batch.getMessage().getBody(List.class)) {
                        seen.add(((Message) message).getBody().toString());
                      }
                    });
    camel.start();
    consumer.setStartScheduler(false);
    consumer.start();
    try {
      Rig.eventually(
          () -> {
            try {
              consumer.poll();
            } catch (IllegalStateException gap) {
              seen.add(gap.getMessage());
            }
            assertThat(seen).isNotEmpty();
          });
    } finally {
      consumer.stop();
    }
    return seen;
  }

  private void create() {
    Rig.eventually(() -> admin.createTopics(List.of(new NewTopic(name, 1, (short) 1))).all().get());
  }

  private void send(String... values) throws Exception {
    try (var producer = cluster.promptProducer()) {
      for (String value : values) {
        producer.send(new ProducerRecord<>(name, value.getBytes(UTF_8))).get();
      }
    }
  }

  private void expire(long before) throws Exception {
    admin
        .deleteRecords(Map.of(new TopicPartition(name, 0), RecordsToDelete.beforeOffset(before)))
        .all()
        .get();
  }
}
