package dev.firn.buffer.state;

import static org.assertj.core.api.Assertions.assertThat;

import dev.firn.buffer.PipelineCluster;
import dev.firn.buffer.format.RecordFormat;
import dev.firn.config.Settings;
import dev.firn.kafka.KafkaClients;
import dev.firn.testing.Rig;
import dev.firn.testing.Servers;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.UUID;
import org.apache.kafka.clients.admin.NewTopic;
import org.apache.kafka.clients.admin.RecordsToDelete;
import org.apache.kafka.clients.producer.KafkaProducer;
import org.apache.kafka.common.TopicPartition;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;

class CompactedTopicIT {
  private final String name = "x" + UUID.randomUUID().toString().substring(0, 8);
  private final PipelineCluster cluster =
      new PipelineCluster(Settings.of(Map.of("name", name)), Servers.kafka().address());
  private final TopicPartition partition = new TopicPartition(name, 0);
  private final List<String> keys = new ArrayList<>();
  private Instant now = Instant.now();

  @BeforeEach
  void createTopic() {
    KafkaClients.await(
        cluster.admin().createTopics(List.of(new NewTopic(name, 1, (short) 1))).all());
  }

  @AfterEach
  void close() {
    cluster.close();
  }

  @Test
  void aReaderThatWasIdleForLongDropsAKeyWhoseTombstoneHasExpired() {
    try (CompactedTopic topic = new CompactedTopic(cluster, name, () -> now);
        var producer = cluster.promptProducer()) {
      send(producer, "gone", "value");
      Rig.eventually(() -> assertThat(catchUp(topic)).containsExactly("gone"));
      send(producer, "gone", null);
      send(producer, "kept", "value");
      KafkaClients.await(
          cluster.admin().deleteRecords(Map.of(partition, RecordsToDelete.beforeOffset(2))).all());

      now = now.plus(Duration.ofDays(2));

      assertThat(catchUp(topic)).containsExactly("kept");
    }
  }

  @Test
  void onlyCommittedTransactionsAreRead() {
    try (CompactedTopic topic = new CompactedTopic(cluster, name);
        var producer = cluster.producer(name)) {
      producer.initTransactions();
      producer.beginTransaction();
      send(producer, "aborted", "value");
      producer.abortTransaction();
      producer.beginTransaction();
      send(producer, "first", "value");
      producer.commitTransaction();
      producer.beginTransaction();
      send(producer, "second", "value");
      Rig.eventually(() -> assertThat(catchUp(topic)).containsExactly("first"));

      producer.commitTransaction();

      Rig.eventually(() -> assertThat(catchUp(topic)).containsExactly("first", "second"));
    }
  }

  private void send(KafkaProducer<byte[], byte[]> producer, String key, String value) {
    KafkaClients.await(producer.send(RecordFormat.entry(name, key, value)));
  }

  private List<String> catchUp(CompactedTopic topic) {
    topic.catchUp(keys::clear, (key, record) -> keys.add(key));
    return keys;
  }
}
