package dev.firn.e2e;

import static org.assertj.core.api.Assertions.assertThat;

import dev.firn.broker.EmbeddedBroker;
import dev.firn.buffer.ChangeTopicScan;
import dev.firn.buffer.control.ControlEntry;
import dev.firn.buffer.control.ControlTopic;
import dev.firn.change.CapturePhase;
import dev.firn.demo.database.LocalEngine;
import dev.firn.standin.Meter;
import dev.firn.standin.SharedStandIn;
import dev.firn.status.PipelineStage;
import dev.firn.testing.RawRig;
import dev.firn.testing.Rig;
import dev.firn.warehouse.changelog.ChangeLog;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Instant;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import org.apache.kafka.clients.admin.Admin;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;

/** The guarantees that take more than one stage. Apply's own are in its package. */
class PipelineGuaranteesIT {
  private static final String SLOT =
      "SELECT confirmed_flush_lsn - '0/0' FROM pg_replication_slots WHERE database = current_database()";

  @Test
  void withoutKafkaTheSlotStaysWhereItIs(@TempDir Path dir) throws IOException {
    EmbeddedBroker broker = EmbeddedBroker.start(dir);
    try (Rig rig =
        new Rig(LocalEngine.POSTGRES)
            .set("kafka.brokers", broker.address())
            .set("kafka.delivery.timeout.ms", "3000")
            .set("kafka.request.timeout.ms", "2000")
            .set("kafka.max.block.ms", "3000")
            .set("kafka.default.api.timeout.ms", "3000")) {
      rig.source.execute("CREATE TABLE t (id int PRIMARY KEY)");
      rig.start(PipelineStage.CAPTURE);
      Rig.eventually(() -> assertThat(rig.captured("t").phase()).isEqualTo(CapturePhase.STREAMING));

      broker.close();
      long before = endOfLog(rig);
      rig.source.execute("INSERT INTO t VALUES (1)");
      Rig.eventually(() -> assertThat(rig.isHealthy()).isFalse());
      assertThat(Long.parseLong(rig.source.query(SLOT).get(0))).isLessThanOrEqualTo(before);

      try (EmbeddedBroker again = EmbeddedBroker.start(dir)) {
        Rig.eventually(() -> assertThat(rig.captured("t").records()).isOne());
        Rig.eventually(() -> assertThat(rig.isHealthy()).isTrue());
        rig.stop();
      }
    }
  }

  @Test
  void aRowTooLargeForItsTopicWaitsUntilTheTopicTakesIt() throws Exception {
    try (Rig rig = new Rig(LocalEngine.POSTGRES);
        Admin admin = Admin.create(RawRig.clients())) {
      rig.source.execute("CREATE TABLE t (id int PRIMARY KEY, v text)");
      rig.load();
      String limit = "kafka-configs.sh --topic %s --add-config max.message.bytes=%d";
      String topic = rig.captured("t").topic();
      Fixes.runKafkaTools(admin, limit.formatted(topic, 50_000));
      Rig.eventually(
          () ->
              assertThat(rig.firn("doctor", "--no-trial").out())
                  .contains(topic + " --add-config max.message.bytes"));

      rig.source.execute(
          "INSERT INTO t SELECT 1, string_agg(md5(n::text), '') FROM generate_series(1, 10000) n");
      Rig.eventually(
          () -> assertThat(rig.problem(PipelineStage.CAPTURE)).contains("Raise max.message.bytes"));

      Fixes.runKafkaTools(admin, limit.formatted(topic, 1_000_000));
      rig.awaitWarehouse("SELECT ID, LENGTH(V) FROM T", "1|320000");
    }
  }

  @Test
  void aBatchThatFailsIsNotConfirmedToTheSource(@TempDir Path dir) throws IOException {
    // It fails slowly, so that a confirmation sent too early has time to reach the server.
    String refusal =
        "- filter: {simple: '${body.size()} > 0', steps: [delay: {constant: 1000, asyncDelayed: false}, validate: {simple: 'false'}]}";
    Files.writeString(
        dir.resolve("refusing.yaml"),
        Files.readString(Path.of("routes/capture-postgres.yaml"))
            .replace("\n      steps:\n", "\n      steps:\n        " + refusal + "\n"));
    try (Rig rig = new Rig(LocalEngine.POSTGRES)) {
      rig.source.execute("CREATE TABLE t (id int PRIMARY KEY)");
      rig.load().stop();
      rig.source.execute("INSERT INTO t VALUES (1)");
      long after = endOfLog(rig);

      rig.routes(dir).start(PipelineStage.CAPTURE);
      Rig.eventually(() -> assertThat(rig.problem(PipelineStage.CAPTURE)).contains("Validation"));
      rig.stop();

      assertThat(Long.parseLong(rig.source.query(SLOT).get(0))).isLessThan(after);
      rig.routes().start();
      rig.awaitWarehouse("SELECT ID, _FIRN_OP FROM T", "1|c");
    }
  }

  @Test
  void aPipelineThatStartsWithoutKafkaWorksOnceItIsBack(@TempDir Path dir) throws Exception {
    EmbeddedBroker broker = EmbeddedBroker.start(dir);
    try (Rig rig =
        new Rig(LocalEngine.POSTGRES)
            .set("kafka.brokers", broker.address())
            .set("kafka.request.timeout.ms", "2000")
            .set("kafka.default.api.timeout.ms", "3000")) {
      rig.source.execute("CREATE TABLE t (id int PRIMARY KEY); INSERT INTO t VALUES (1)");
      rig.load().stop();
      broker.close();
      rig.source.execute("INSERT INTO t VALUES (2)");
      rig.start();
      Rig.eventually(() -> assertThat(rig.isHealthy()).isFalse());

      try (EmbeddedBroker again = EmbeddedBroker.start(dir);
          Admin admin =
              Admin.create(
                  Map.of("bootstrap.servers", again.address(), "enable.metrics.push", "false"))) {
        rig.awaitWarehouse("SELECT ID FROM T ORDER BY ID", "1", "2");
        var topic =
            new org.apache.kafka.common.config.ConfigResource(
                org.apache.kafka.common.config.ConfigResource.Type.TOPIC,
                rig.captured("t").topic());
        assertThat(
                admin
                    .describeConfigs(List.of(topic))
                    .all()
                    .get()
                    .get(topic)
                    .get("flush.messages")
                    .value())
            .as("the embedded broker syncs each write")
            .isEqualTo("1");
        rig.stop();
      }
    }
  }

  @Test
  void withoutSnowflakeCaptureGoesOnAndTheSourcesLogDoesNotGrow() throws IOException {
    try (Rig rig = new Rig(LocalEngine.POSTGRES)) {
      rig.source.execute("CREATE TABLE t (id int PRIMARY KEY)");
      rig.load();
      SharedStandIn.get().faults().outage(true);
      rig.source.execute("INSERT INTO t SELECT generate_series(1, 1000)");
      long end = endOfLog(rig);
      Rig.eventually(
          () ->
              assertThat(Long.parseLong(rig.source.query(SLOT).get(0)))
                  .isGreaterThanOrEqualTo(end));
      Rig.eventually(() -> assertThat(rig.problem(PipelineStage.LOAD)).contains("Snowflake"));

      SharedStandIn.get().faults().outage(false);
      rig.assertExact();
      assertThat(rig.status().deadLetters()).isZero();
    }
  }

  @ParameterizedTest
  @EnumSource(names = {"POSTGRES", "MYSQL"})
  void aReaderOfTheLogThatDiesTurnsHealthRedAndIsRestarted(LocalEngine engine) throws IOException {
    try (Rig rig = new Rig(engine);
        Relay relay = new Relay(rig.source.server().port())) {
      rig.set(
          "source.src.url",
          rig.source
              .server()
              .url(rig.source.name())
              .replace(":" + rig.source.server().port(), ":" + relay.port()));
      rig.source.execute("CREATE TABLE t (id int PRIMARY KEY)");
      rig.start(PipelineStage.CAPTURE);
      Rig.eventually(() -> assertThat(rig.captured("t").phase()).isEqualTo(CapturePhase.STREAMING));
      assertThat(rig.isHealthy()).isTrue();

      Rig.eventually(
          () -> {
            relay.cut();
            assertThat(rig.isHealthy()).isFalse();
          });
      rig.source.execute("INSERT INTO t VALUES (1)");
      Rig.eventually(() -> assertThat(rig.isHealthy()).isTrue());
      Rig.eventually(() -> assertThat(rig.captured("t").records()).isOne());
    }
  }

  /** On MySQL no slot keeps two captures apart, so this is Kafka's fencing alone. */
  @Test
  void aSecondCaptureFencesTheFirst() throws IOException {
    try (Rig rig = new Rig(LocalEngine.MYSQL)) {
      rig.source.execute("CREATE TABLE t (id int)");
      rig.start(PipelineStage.CAPTURE);
      Rig.eventually(() -> assertThat(rig.captured("t").phase()).isEqualTo(CapturePhase.STREAMING));
      try (Writer writer =
          new Writer(turn -> rig.source.execute("INSERT INTO t VALUES (" + turn + ")"))) {
        rig.start(PipelineStage.CAPTURE);
        Rig.eventually(() -> assertThat(rig.problem(PipelineStage.CAPTURE)).contains("taken over"));
        writer.awaitTurns(10);
      }
      long rows = Long.parseLong(rig.source.query("SELECT COUNT(*) FROM t").get(0));
      Rig.eventually(() -> assertThat(rig.captured("t").records()).isEqualTo(rows));
      List<Object> ids = new ArrayList<>();
      new ChangeTopicScan(rig.buffer(), rig.captured("t"))
          .after(0, change -> ids.add(change.row().get("id")));
      assertThat(ids).hasSize((int) rows).doesNotHaveDuplicates();
    }
  }

  @ParameterizedTest
  @EnumSource(names = {"POSTGRES", "MYSQL"})
  void aTransactionOfManyBatchesAppearsWholeWithSeveralLoaders(LocalEngine engine)
      throws IOException {
    try (Rig rig =
        new Rig(engine)
            .set("source.src.debezium.max.batch.size", "50")
            .set("kafka.topic.partitions", "2")
            .set("apply.interval", "1ms")) {
      rig.source.execute(
          "CREATE TABLE a (id int PRIMARY KEY); CREATE TABLE b (id int PRIMARY KEY)");
      rig.load().start(PipelineStage.LOAD);
      rig.source.execute(
          "BEGIN; INSERT INTO a SELECT n FROM %1$s; INSERT INTO b SELECT n FROM %1$s; COMMIT"
              .formatted(rig.source.numbers(3000)));

      Set<String> seen = new HashSet<>();
      Set<Long> checkpoints = new HashSet<>();
      Rig.eventually(
          () -> {
            checkpoints.add(rig.captured("a").records());
            seen.addAll(rig.warehouse("SELECT (SELECT COUNT(*) FROM A), (SELECT COUNT(*) FROM B)"));
            assertThat(seen).contains("3000|3000");
          });
      assertThat(seen).isSubsetOf("0|0", "3000|3000");
      assertThat(checkpoints).isSubsetOf(0L, 3000L);
    }
  }

  @Test
  void aRestartLandsNothingTwiceAndAnIdlePipelineWakesNoWarehouse() throws IOException {
    try (Rig rig = new Rig(LocalEngine.POSTGRES)) {
      rig.source.execute(
          "CREATE TABLE t (id int PRIMARY KEY); INSERT INTO t SELECT generate_series(1, 100)");
      rig.load().stop();
      // As after a crash between Snowflake's commit and the loader's note of it.
      ControlTopic controlTopic = rig.buffer().controlTopic();
      controlTopic
          .read(ControlEntry.LANDED)
          .keySet()
          .forEach(key -> controlTopic.remove(ControlEntry.LANDED, key));

      Meter meter = SharedStandIn.get().meter();
      meter.reset();
      Instant restart = Instant.now();
      rig.start();
      Rig.eventually(() -> assertThat(controlTopic.read(ControlEntry.LANDED)).isNotEmpty());
      Rig.eventually(() -> assertThat(rig.status("t").sourceTime()).isAfter(restart));
      assertThat(meter.warehouseStatements()).isZero();
      assertThat(
              rig.warehouse(
                  "SELECT COUNT(*) FROM " + ChangeLog.of(rig.source.name(), rig.id("t")).sqlName()))
          .containsExactly("100");
    }
  }

  private static long endOfLog(Rig rig) {
    return Long.parseLong(rig.source.query("SELECT pg_current_wal_flush_lsn() - '0/0'").get(0));
  }
}
