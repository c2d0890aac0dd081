package dev.firn.e2e;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import dev.firn.demo.database.LocalEngine;
import dev.firn.snowflake.LoopbackProxy;
import dev.firn.standin.SharedStandIn;
import dev.firn.status.PipelineStage;
import dev.firn.testing.Database;
import dev.firn.testing.RawRig;
import dev.firn.testing.Rig;
import dev.firn.warehouse.changelog.ChangeLog;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardCopyOption;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.atomic.AtomicInteger;
import org.apache.kafka.clients.producer.ProducerRecord;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/**
 * One workload under each loader. The loader is stopped while a file is under way, or with {@code
 * -Dfirn.kills=N} killed so many times in a process of its own.
 */
class LoadersIT {
  private static final int KILLS = Integer.getInteger("firn.kills", 0);

  @TempDir Path dir;

  @ParameterizedTest
  @ValueSource(strings = {"streaming", "copy", "snowpipe"})
  void theTablesAreTheSame(String loader) throws Exception {
    try (LoopbackProxy proxy =
            new LoopbackProxy(SharedStandIn.get().settings().get("snowflake.url"));
        Rig rig =
            new Rig(LocalEngine.POSTGRES)
                .set("snowflake.loader", loader)
                .set("snowflake.proxy", proxy.address())
                .set("kafka.topic.partitions", "2")) {
      Database db = rig.source;
      db.execute(
          "CREATE TABLE t (id int PRIMARY KEY, v text, n numeric(30,10), b bytea, j jsonb, at timestamptz, f float8)",
          "INSERT INTO t (id, v) SELECT n, 'first' FROM " + db.numbers(300));
      rig.start(PipelineStage.CAPTURE, PipelineStage.APPLY);
      AutoCloseable load = startLoading(rig);
      try {
        rig.assertExact();
        for (int stop = 0; stop < Math.max(1, KILLS); stop++) {
          load = interrupt(rig, load, stop);
        }
        db.execute(
            "UPDATE t SET v = E'é\\n\"\\\\\\U0001F3D4', n = 12345678901234567890.0123456789, b = '\\x00ff', j = 'null', at = 'infinity', f = 'NaN' WHERE id = 1",
            "ALTER TABLE t ADD COLUMN extra int",
            "UPDATE t SET v = '', extra = 7 WHERE id = 2; DELETE FROM t WHERE id > 2");
        rig.assertExact();
      } finally {
        load.close();
      }

      assertThat(
              rig.warehouse("SELECT ID, V, N, HEX_ENCODE(B), J::VARCHAR, EXTRA FROM T ORDER BY ID"))
          .containsExactly(
              "1|é\n\"\\🏔|12345678901234567890.0123456789|00FF|null|null", "2||null|null|null|7");
      String log = ChangeLog.of(db.name(), rig.id("t")).sqlName();
      assertThat(rig.warehouse("SELECT COUNT(*), COUNT(DISTINCT SEQ) FROM " + log))
          .containsExactly("%s|%<s".formatted(rig.captured("t").records()));
      assertThat(proxy.requests()).anyMatch(request -> request.contains("query-request"));
    }
  }

  /** No MERGE hides a double here. */
  @ParameterizedTest
  @ValueSource(strings = {"copy", "snowpipe"})
  void aRawTopicLandsOnceAcrossARebalanceAndARestart(String loader) throws Exception {
    try (RawRig rig = new RawRig(dir)) {
      rig.block("all", "match", "@.in", "table", "@.OLD")
          .set("snowflake.loader", loader)
          .set("snowflake.file-interval", "200ms")
          .set("camel.component.snowflake.drain-timeout", "0");
      rig.sql("CREATE TABLE OLD (ORIGIN VARCHAR DEFAULT 'kafka')");
      rig.create("in", 2);
      AtomicInteger sent = new AtomicInteger();
      rig.start();
      try (Writer records =
          new Writer(
              Duration.ofMillis(10),
              turn -> {
                int n = sent.incrementAndGet();
                rig.send(
                    new ProducerRecord<>(rig.topic("in"), n % 2, null, ("" + n).getBytes(UTF_8)));
              })) {
        rig.await("SELECT DISTINCT ORIGIN FROM OLD", "kafka");
        rig.start();
        records.awaitTurns(120);
        rig.stop();
        for (int kill = 0; kill < KILLS; kill++) {
          try (FirnProcess run =
              new FirnProcess(
                  dir.resolve("raw.log"), "run", "--config", rig.settingsFile().toString())) {
            rig.await("SELECT COUNT(*) > " + sent.get() + " FROM OLD", "TRUE");
            records.awaitTurns(1 + kill * 7 % 23);
            assertThat(run.isAlive()).isTrue();
          }
        }
        rig.start();
      }
      rig.await("SELECT COUNT(DISTINCT RECORD_CONTENT::INT) FROM OLD", "" + sent);
      assertThat(rig.sql("SELECT COUNT(*) FROM OLD")).containsExactly("" + sent);

      rig.sql("ALTER TABLE OLD ADD COLUMN NEEDED INT");
      rig.sql("DELETE FROM OLD");
      rig.sql("ALTER TABLE OLD ALTER COLUMN NEEDED SET NOT NULL");
      rig.send("in", "0");
      Rig.eventually(
          () -> assertThat(rig.firn("status").out()).contains("loaded-0-of-1", "firn-failed"));
    }
  }

  private AutoCloseable interrupt(Rig rig, AutoCloseable load, int round) throws Exception {
    String log = ChangeLog.of(rig.source.name(), rig.id("t")).sqlName();
    try (Writer changes =
        new Writer(
            Duration.ofMillis(20),
            turn -> rig.source.execute("UPDATE t SET f = random() WHERE id % 50 = " + turn % 50))) {
      List<String> before = rig.warehouse("SELECT MAX(SEQ) FROM " + log);
      Rig.eventually(
          () -> assertThat(rig.warehouse("SELECT MAX(SEQ) FROM " + log)).isNotEqualTo(before));
      changes.awaitTurns(1 + round * 7 % 23);
      load.close();
    }
    return startLoading(rig);
  }

  private AutoCloseable startLoading(Rig rig) throws IOException {
    rig.set("camel.component.snowflake.drain-timeout", "0");
    if (KILLS == 0) {
      return rig.start(PipelineStage.LOAD);
    }
    Path settings =
        Files.copy(
            rig.settingsFile(), dir.resolve("run.properties"), StandardCopyOption.REPLACE_EXISTING);
    return new FirnProcess(
        dir.resolve("load.log"), "run", "--only", "load", "--config", settings.toString());
  }
}
