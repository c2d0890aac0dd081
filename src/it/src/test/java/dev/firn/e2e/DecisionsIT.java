package dev.firn.e2e;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import dev.firn.broker.EmbeddedBroker;
import dev.firn.buffer.control.ControlEntry;
import dev.firn.buffer.format.RecordFormat;
import dev.firn.change.TableState;
import dev.firn.demo.database.LocalEngine;
import dev.firn.status.PipelineStage;
import dev.firn.testing.Rig;
import dev.firn.testing.Servers;
import java.io.IOException;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import org.apache.kafka.clients.admin.Admin;
import org.apache.kafka.clients.admin.RecordsToDelete;
import org.apache.kafka.clients.consumer.ConsumerRecord;
import org.apache.kafka.clients.consumer.KafkaConsumer;
import org.apache.kafka.clients.producer.KafkaProducer;
import org.apache.kafka.clients.producer.ProducerRecord;
import org.apache.kafka.common.TopicPartition;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** Faults at which Firn stops and names a command, and that the command recovers. */
class DecisionsIT {
  private final Rig rig = new Rig(LocalEngine.POSTGRES);

  DecisionsIT() throws IOException {}

  @BeforeEach
  void fill() {
    rig.source.execute(
        "CREATE TABLE t (id int PRIMARY KEY, v int); INSERT INTO t VALUES (1, 1), (2, 2)",
        "CREATE TABLE other (id int PRIMARY KEY); INSERT INTO other VALUES (1)");
  }

  @AfterEach
  void close() throws IOException {
    rig.close();
  }

  @Test
  void aDroppedSlotStopsCaptureUntilASnapshotIsAskedFor() {
    rig.load().stop();
    rig.source.dropSlots();
    rig.source.execute("DELETE FROM t WHERE id = 1; INSERT INTO t VALUES (3, 3)");
    rig.start();
    Rig.eventually(
        () ->
            assertThat(rig.problem(PipelineStage.CAPTURE))
                .contains("slot", "firn snapshot 'src.*.*'"));
    assertThat(rig.warehouse("SELECT ID FROM T ORDER BY ID")).containsExactly("1", "2");

    rig.firn("snapshot", "src.*.*");
    rig.assertExact();

    rig.stop();
    rig.source.execute(
        "DROP PUBLICATION " + rig.source.name() + "_src; DELETE FROM t WHERE id = 2");
    rig.set("source.src.on-gap", "snapshot").load();
  }

  @Test
  void recordsLostToRetentionHoldTheirTableWhileTheOthersGoOn() throws Exception {
    rig.load().stop();
    rig.start(PipelineStage.CAPTURE);
    rig.source.execute("UPDATE t SET v = 5");
    Rig.eventually(() -> assertThat(rig.captured("t").records()).isEqualTo(4));
    try (Admin admin = admin()) {
      admin
          .deleteRecords(
              Map.of(
                  new TopicPartition(rig.captured("t").topic(), 0),
                  RecordsToDelete.beforeOffset(-1)))
          .all()
          .get();
    }
    rig.source.execute("INSERT INTO t VALUES (3, 3); INSERT INTO other VALUES (2)");
    rig.start(PipelineStage.LOAD, PipelineStage.APPLY);
    assertHeldUntilASnapshot();
  }

  @Test
  void aWarehouseTableDroppedByHandIsHeld() {
    rig.load();
    rig.warehouse("DROP TABLE T");
    rig.source.execute("INSERT INTO t VALUES (3, 3); INSERT INTO other VALUES (2)");
    assertHeldUntilASnapshot();
  }

  @Test
  void aTopicMadeAgainSkipsNoNewRow() throws Exception {
    rig.load();
    try (Admin admin = admin()) {
      admin.deleteTopics(List.of(rig.captured("t").topic())).all().get();
    }
    rig.source.execute("INSERT INTO t VALUES (3, 3)");
    rig.assertExact();
  }

  @Test
  void aNewKafkaClusterIsAGap(@TempDir Path dir) throws IOException {
    rig.load().stop();
    rig.source.execute("DELETE FROM t WHERE id = 1; INSERT INTO t VALUES (3, 3)");
    try (EmbeddedBroker other = EmbeddedBroker.start(dir)) {
      rig.set("kafka.brokers", other.address()).start();
      Rig.eventually(
          () -> assertThat(rig.firn("status").out()).contains("firn snapshot 'src.*.*'"));
      assertThat(rig.warehouse("SELECT ID FROM T ORDER BY ID")).containsExactly("1", "2");

      rig.firn("snapshot", "src.*.*");
      rig.assertExact();
      assertThat(rig.warehouse("SELECT ID FROM T ORDER BY ID")).containsExactly("2", "3");
      rig.stop();
    }
  }

  @Test
  void anUnreadableRecordIsSetAsideAndItsReplayUndoesNothing() throws Exception {
    rig.load().stop();
    rig.start(PipelineStage.CAPTURE);
    rig.source.execute("UPDATE t SET v = 5");
    Rig.eventually(() -> assertThat(rig.captured("t").records()).isEqualTo(4));
    rig.stop();
    spoilLastTwoRecords();
    rig.source.execute("UPDATE t SET v = 6 WHERE id = 2; INSERT INTO other VALUES (2)");
    rig.start();

    rig.awaitWarehouse("SELECT ID, V FROM T ORDER BY ID", "1|1", "2|6");
    assertThat(rig.status("t").state()).hasToString("incomplete");
    assertThat(rig.firn("dead-letters", "list").out())
        .contains(rig.name("t"), "{\"id\":1}", "not the JSON of a change event");
    assertThat(rig.firn("dead-letters", "replay").code()).isZero();
    rig.awaitWarehouse("SELECT ID, V FROM T ORDER BY ID", "1|5", "2|6");
    assertThat(rig.status("t").state()).hasToString("current");
  }

  @Test
  void recordsThatCaptureDidNotWriteStopNothing() throws Exception {
    rig.load();
    TableState table = rig.captured("t");
    try (KafkaProducer<byte[], byte[]> writer = rig.buffer().cluster().producer(null)) {
      var headers =
          List.of(
              RecordFormat.header(RecordFormat.SCHEMA_HEADER, table.schemaVersion()),
              RecordFormat.header(RecordFormat.SEQ_HEADER, Long.MAX_VALUE));
      writer
          .send(
              new ProducerRecord<>(
                  table.topic(),
                  0,
                  "{\"id\":\"abc\"}".getBytes(UTF_8),
                  "junk".getBytes(UTF_8),
                  headers))
          .get();
      writer
          .send(
              new ProducerRecord<>(
                  table.topic(),
                  0,
                  "{\"id\":1}".getBytes(UTF_8),
                  "junk".getBytes(UTF_8),
                  List.of(
                      RecordFormat.header(
                          RecordFormat.SCHEMA_HEADER,
                          rig.buffer().state().checkpoint().orElseThrow().seq()))))
          .get();
    }
    rig.source.execute("INSERT INTO t VALUES (3, 3)");
    rig.assertExact();
    assertThat(rig.status("t").deadLetters()).isEqualTo(2);

    rig.firn("dead-letters", "replay");
    Rig.eventually(
        () -> assertThat(rig.buffer().controlTopic().read(ControlEntry.REQUESTS)).isEmpty());
    rig.assertExact();
    assertThat(rig.status("t").state()).hasToString("current");
  }

  /** Replaces them with copies whose values are not JSON. */
  private void spoilLastTwoRecords() throws Exception {
    TopicPartition partition = new TopicPartition(rig.captured("t").topic(), 0);
    List<ConsumerRecord<byte[], byte[]>> records = new ArrayList<>();
    try (Admin admin = admin();
        KafkaConsumer<byte[], byte[]> reader = rig.buffer().cluster().reader();
        KafkaProducer<byte[], byte[]> writer = rig.buffer().cluster().producer(null)) {
      reader.assign(List.of(partition));
      Rig.eventually(
          () -> {
            reader.poll(Duration.ofMillis(100)).forEach(records::add);
            assertThat(records).hasSize(4);
          });
      admin.deleteRecords(Map.of(partition, RecordsToDelete.beforeOffset(-1))).all().get();
      for (ConsumerRecord<byte[], byte[]> record : records.subList(2, 4)) {
        writer
            .send(
                new ProducerRecord<>(
                    partition.topic(),
                    0,
                    record.key(),
                    "{spoilt".getBytes(UTF_8),
                    record.headers()))
            .get();
      }
    }
  }

  private void assertHeldUntilASnapshot() {
    Rig.eventually(() -> assertThat(rig.status("t").note()).contains("firn snapshot"));
    assertThat(rig.status("t").state()).hasToString("held");
    rig.awaitWarehouse("SELECT COUNT(*) FROM OTHER", "2");
    rig.firn("snapshot", rig.name("t"));
    rig.assertExact();
    assertThat(rig.status("t").state()).hasToString("current");
  }

  private static Admin admin() {
    return Admin.create(
        Map.of("bootstrap.servers", Servers.kafka().address(), "enable.metrics.push", "false"));
  }
}
