package dev.firn.e2e;

import static dev.firn.status.PipelineStage.APPLY;
import static dev.firn.status.PipelineStage.CAPTURE;
import static dev.firn.status.PipelineStage.LOAD;
import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import dev.firn.buffer.control.ControlEntry;
import dev.firn.change.TableState;
import dev.firn.config.Settings;
import dev.firn.demo.database.LocalEngine;
import dev.firn.kafka.PartitionReader;
import dev.firn.snowflake.files.StageName;
import dev.firn.snowflake.sql.QualifiedName;
import dev.firn.testing.Accounts;
import dev.firn.testing.Database;
import dev.firn.testing.Rig;
import dev.firn.testing.TestRegistry;
import dev.firn.warehouse.changelog.ChangeLog;
import dev.firn.warehouse.chunk.ChunkFile;
import dev.firn.warehouse.chunk.StagingTable;
import dev.firn.wiring.Pipeline;
import dev.firn.wiring.PipelineRunner;
import java.io.IOException;
import java.io.InputStream;
import java.nio.ByteBuffer;
import java.nio.file.Files;
import java.nio.file.Path;
import java.sql.Connection;
import java.sql.SQLException;
import java.time.Duration;
import java.util.Collection;
import java.util.EnumSet;
import java.util.HashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import org.apache.commons.io.function.Uncheck;
import org.apache.kafka.common.TopicPartition;
import org.apache.kafka.common.compress.Compression;
import org.apache.kafka.common.utils.BufferSupplier;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** Snapshots whose rows go to Snowflake as files. */
class ChunksIT {
  private static final String STEPS =
      """
      - from:
          uri: before-kafka:src.public.people
          steps:
            - kamelet: {name: firn-mask-action, parameters: {columns: phone}}
            - kamelet: {name: firn-hash-action, parameters: {columns: login, secret: "0123456789abcdef"}}
            - kamelet: {name: firn-unroll-action, parameters: {column: tags, table: tags, type: text}}
            - kamelet:
                name: firn-route-action
                parameters: {table: elders, language: jq, condition: ".age > 50"}
      - from:
          uri: before-snowflake:src.public.notes
          steps:
            - setBody: {jq: {expression: '.v = "redacted"', resultType: java.util.Map}}
      """;

  private static final String FOLLOWER =
      """
      - from:
          uri: "kamelet:firn-changes-source?tables=src.public.t&group={{follower}}"
          steps:
            - setBody: {simple: "${body[id]} ${body[v]};"}
            - to: "file:{{data.dir}}?fileName={{follower}}.txt&fileExist=Append"
      """;

  @TempDir Path dir;

  /** Small records make many chunks of a small table. */
  static Rig chunked(Rig rig) {
    return rig.set("source.src.snapshot-records", "chunks")
        .set("source.src.snapshot-chunks-from", "100")
        .set("kafka.max.request.size", "200000");
  }

  @ParameterizedTest
  @CsvSource({"POSTGRES, streaming", "MYSQL, copy"})
  void firstLoadsWaitForRoomAndGoOnThroughWritesMigrationsAndARestart(
      LocalEngine engine, String loader) throws Exception {
    try (Rig rig = chunked(new Rig(engine))) {
      Database db = rig.source;
      rig.set("kafka.topic.partitions", "2")
          .set("snowflake.loader", loader)
          .set("snowflake.file-interval", "200ms")
          .set("source.src.exclude-tables", "*.t")
          .rule("versions", "mode", "history")
          .rule("emptied", "mode", "soft-delete");
      fill(db, "t", 12_000);
      fill(db, "versions", 2_000);
      fill(db, "emptied", 3_000);
      db.execute(
          "CREATE TABLE twins (a int, b varchar(99))"
              + (db.isPostgres() ? "; ALTER TABLE twins REPLICA IDENTITY FULL" : ""),
          "INSERT INTO twins SELECT n % 900, repeat('x', 90) FROM " + db.numbers(5_000));
      try (Writer writer = new Writer(Duration.ofMillis(50), turn -> write(db, turn))) {
        // The others come first, since they could take all the room before t has a chunk.
        List<String> others = List.of("versions", "emptied", "twins");
        rig.start(CAPTURE);
        Rig.eventually(
            () -> assertThat(others).allMatch(table -> rig.captured(table).baseline() != null));
        rig.stop();
        long taken = others.stream().mapToLong(table -> rig.captured(table).chunks().bytes()).sum();
        rig.set("source.src.exclude-tables", "")
            .set("source.src.snapshot-buffer-bytes", String.valueOf(taken + 20_000));
        rig.start(CAPTURE);
        Rig.eventually(
            () -> {
              assertThat(rig.captured("t").chunks().rows()).isPositive();
              assertThat(rig.captured("t").note()).contains("waits", "apply");
            });
        rig.stop();
        TableState stopped = rig.captured("t");
        assertThat(stopped.chunks().rows()).isLessThan(12_000);
        db.execute(
            "ALTER TABLE versions ADD extra int, DROP pad",
            "TRUNCATE emptied",
            "INSERT INTO emptied (id) VALUES (1)");

        rig.start();
        Rig.eventually(() -> assertThat(rig.captured("t").baseline()).isNotNull());
        assertThat(rig.captured("t").baseline().startSeq()).isEqualTo(stopped.running().startSeq());
        assertThat(rig.captured("t").note()).isNull();
        writer.awaitTurns(1);
      }
      rig.assertExact();
      for (String table : List.of("t", "versions", "twins")) {
        assertThat(
                rig.warehouse("SELECT SEQ FROM " + log(rig, table).sqlName() + " WHERE OP = 'r'"))
            .isEmpty();
      }
      assertNothingIsLeft(rig, "t", "versions", "twins");

      rig.warehouse("UPDATE VERSIONS SET ID = -1, V = -1 WHERE ID = 1000");
      rig.warehouse("DROP STAGE " + log(rig, "t").schema() + ".FIRN_FILES");
      long before = rig.captured("versions").baseline().startSeq();
      assertThat(rig.firn("snapshot", rig.name("versions")).code()).isZero();
      Rig.eventually(
          () -> assertThat(rig.captured("versions").baseline().startSeq()).isGreaterThan(before));
      rig.assertExact("versions");
      assertNothingIsLeft(rig, "versions");
    }
  }

  /** Each turn touches rows all over, and never again, so that an undone change stays undone. */
  private static void write(Database db, int turn) {
    db.execute(
        """
        UPDATE t SET v = %1$d, pad = repeat('y', 300) WHERE id IN (%1$d, 4000 + %1$d);
        UPDATE t SET id = id + 20000 WHERE id = 6000 + %1$d;
        DELETE FROM t WHERE id = 12000 - %1$d;
        INSERT INTO t (id) VALUES (-%1$d);
        UPDATE versions SET v = %1$d WHERE id = 2000 - %1$d;
        DELETE FROM twins WHERE a = %1$d;
        INSERT INTO twins VALUES (0, NULL)"""
            .formatted(turn));
  }

  @Test
  void whatRulesAndStepsHideIsInNoChunkOrLeavesWithIt() throws Exception {
    try (TestRegistry registry = new TestRegistry(dir, null);
        Rig rig = chunked(new Rig(LocalEngine.POSTGRES))) {
      rig.source.execute(
          "CREATE TABLE people (id int PRIMARY KEY, login text, phone text, ssn text, age int, tags text[])",
          "ALTER TABLE people REPLICA IDENTITY FULL",
          "INSERT INTO people SELECT n, 'CANARY' || n, 'CANARY', 'CANARY', n % 100, '{a,b}' FROM generate_series(1, 300) n");
      for (String table : List.of("notes", "later", "events")) {
        rig.source.execute(
            "CREATE TABLE %s (id int PRIMARY KEY, v text); INSERT INTO %1$s SELECT n, 'SECRET' FROM generate_series(1, 300) n"
                .formatted(table));
      }
      rig.set("kafka.format", "avro")
          .set("kafka.schema-registry", registry.url())
          .set("kafka.topic.partitions", "2")
          .rule("people", "exclude-columns", "ssn")
          .rule("events", "mode", "log")
          .routes(Files.writeString(dir.resolve("steps.yaml"), STEPS))
          .start(CAPTURE, LOAD);
      List<String> tables = List.of("people", "elders", "tags", "notes", "later", "events");
      Rig.eventually(
          () ->
              assertThat(rig.buffer().controlTopic().read(ControlEntry.CHUNKS_STAGED))
                  .hasSameSizeAs(tables));
      assertThat(chunksInKafka(rig)).contains("***", "SECRET").doesNotContain("CANARY");
      assertThat(staged(rig, "later")).isNotEmpty();
      assertThat(staged(rig, "notes")).isEmpty();

      rig.stop();
      rig.rule("later", "exclude-columns", "v")
          .rule("events", "exclude-columns", "v")
          .start(CAPTURE);
      Rig.eventually(() -> assertThat(rig.captured("events").schemaChanges()).isNotEmpty());
      rig.start(LOAD, APPLY);
      rig.assertExact("people", "elders", "tags", "later");

      assertThat(rig.warehouse("SELECT V, COUNT(*) FROM NOTES GROUP BY V"))
          .containsExactly("redacted|300");
      assertThat(rig.warehouse("SELECT COUNT(*) FROM EVENTS")).containsExactly("300");
      for (String table : tables) {
        assertThat(
                rig.warehouse("SELECT * FROM " + table).toString()
                    + rig.warehouse("SELECT DATA FROM " + log(rig, table).sqlName()))
            .as(table)
            .doesNotContain("CANARY", "SECRET");
      }
      assertNothingIsLeft(rig, "people", "elders", "tags", "later", "events");
    }
  }

  @Test
  void copiesOfTheCaptureAndLoadRoutesSeeEachRow() throws Exception {
    copy(
        "capture-postgres.yaml",
        "beforeKafka",
        "        ",
        "- split: {simple: '${body}', steps: [{setBody: {simple: \"${body.after.put('pad', 'captured')}\"}}]}");
    copy(
        "load.yaml",
        "decodeChange",
        " ".repeat(20),
        "- setBody: {jq: {expression: '.v = 7', resultType: java.util.Map}}");
    try (Rig rig = chunked(new Rig(LocalEngine.POSTGRES)).routes(dir)) {
      fill(rig.source, "t", 300);
      rig.set("snowflake.loader", "snowpipe").set("snowflake.file-interval", "200ms").start();

      rig.awaitWarehouse("SELECT V, PAD, COUNT(*) FROM T GROUP BY V, PAD", "7|captured|300");
      assertThat(rig.captured("t").chunks().rows()).isEqualTo(300);
    }
  }

  private void copy(String route, String after, String indent, String step) throws IOException {
    String line = "ref: " + after + "\n";
    String text = Files.readString(Path.of("routes", route));
    assertThat(text).containsOnlyOnce(line);
    Files.writeString(dir.resolve(route), text.replace(line, line + indent + step + "\n"));
  }

  @Test
  void aRoleThatMayMakeNoStageLandsTheRows() throws Exception {
    try (Rig rig = chunked(new Rig(LocalEngine.POSTGRES))) {
      fill(rig.source, "t", 300);
      Fixes.runInSnowflake(
          """
          CREATE ROLE %1$s; CREATE DATABASE %1$s; CREATE SCHEMA %1$s.%2$s;
          GRANT ROLE %1$s TO USER %3$s;
          GRANT USAGE ON WAREHOUSE %4$s TO ROLE %1$s;
          GRANT USAGE, CREATE SCHEMA ON DATABASE %1$s TO ROLE %1$s;
          GRANT USAGE, CREATE TABLE, CREATE VIEW ON SCHEMA %1$s.%2$s TO ROLE %1$s;"""
              .formatted(
                  "NO_STAGE",
                  log(rig, "t").schema(),
                  rig.settings().get("snowflake.user"),
                  rig.settings().get("snowflake.warehouse")));
      rig.set("snowflake.role", "no_stage").set("snowflake.database", "no_stage").load();

      assertThat(rig.captured("t").chunks().rows()).isEqualTo(300);
      assertThat(rig.warehouse("SELECT COUNT(*) FROM " + log(rig, "t").sqlName()))
          .containsExactly("300");
    }
  }

  @Test
  void aGroupThatBeginsAfterAChangeToManyRowsStillGetsThem() throws Exception {
    try (TestRegistry registry = new TestRegistry(dir, null);
        Rig rig = chunked(new Rig(LocalEngine.MYSQL))) {
      rig.source.execute("CREATE TABLE t (id int PRIMARY KEY)", "INSERT INTO t VALUES (1), (2)");
      rig.set("kafka.format", "avro").set("kafka.schema-registry", registry.url()).load();
      long first = rig.captured("t").baseline().startSeq();
      rig.source.execute("ALTER TABLE t ADD v varchar(9) DEFAULT 'eu'");
      rig.awaitWarehouse("SELECT ID, V FROM T ORDER BY 1", "1|eu", "2|eu");
      assertThat(rig.captured("t").baseline().startSeq()).isEqualTo(first);
      assertThat(rig.captured("t").records()).isEqualTo(3);

      rig.stop();
      Path follower = dir.resolve("follower.yaml");
      Files.writeString(follower, FOLLOWER.replace("src.public.t", "src.*.t"));
      rig.set("follower", "late").routes(follower).start();
      Rig.eventually(() -> assertThat(followed(rig, "late")).contains("1 eu", "2 eu"));

      long last = rig.captured("t").lastBulkSeq();
      rig.source.execute("ALTER TABLE t ADD w int DEFAULT 7");
      rig.awaitWarehouse("SELECT SUM(W) FROM T", "14");
      assertThat(rig.captured("t").lastBulkSeq()).isPositive().isEqualTo(last);
    }
  }

  @Test
  void destinationsAndGroupsGetEveryRowWheneverTheyBegin() throws Exception {
    try (Rig rig = chunked(new Rig(LocalEngine.POSTGRES))) {
      fill(rig.source, "t", 300);
      rig.set("kafka.topic.partitions", "3").set("snowflake.stage", "~").set("follower", "early");
      rig.routes(Files.writeString(dir.resolve("follower.yaml"), FOLLOWER)).start(CAPTURE, LOAD);
      Rig.eventually(() -> assertThat(rig.captured("t").baseline()).isNotNull());
      long first = rig.captured("t").baseline().startSeq();
      rig.source.execute("UPDATE t SET v = 1 WHERE id <= 50");

      Rig.eventually(() -> assertThat(followed(rig, "early")).hasSize(350));
      assertThat(lastValues(followed(rig, "early")))
          .containsExactlyInAnyOrderElementsOf(rig.source.query("SELECT id || ' ' || v FROM t"));
      Rig.eventually(() -> assertThat(staged(rig, "t")).isNotEmpty());
      runDestination(rig, "SECOND");
      assertThat(staged(rig, "t")).as("the first one's, on the same stage").isNotEmpty();
      rig.start(APPLY);
      rig.assertExact();
      assertNothingIsLeft(rig, "t");
      assertThat(rig.captured("t").baseline().startSeq()).isEqualTo(first);

      rig.stop();
      rig.set("follower", "late").start();
      Rig.eventually(
          () ->
              assertThat(lastValues(followed(rig, "late")))
                  .containsExactlyInAnyOrderElementsOf(
                      rig.source.query("SELECT id || ' ' || v FROM t")));
      assertThat(rig.captured("t").baseline().startSeq()).isGreaterThan(first);
    }
  }

  @Test
  void aDestinationThatComesAfterTheChunksHasTheTableReadAgain() throws Exception {
    try (Rig rig = chunked(new Rig(LocalEngine.POSTGRES)).rule("t", "mode", "history")) {
      fill(rig.source, "t", 300);
      assertNothingIsLeft(rig.load(), "t");

      runDestination(rig, "LATE");

      rig.assertExact();
      assertThat(rig.captured("t").chunks().rows()).isEqualTo(600);
      assertThat(rig.warehouse("SELECT COUNT(*) FROM T")).as("versions").containsExactly("300");
    }
  }

  /** Until it has all rows. */
  private static void runDestination(Rig rig, String database) throws Exception {
    rig.warehouse("CREATE DATABASE " + database);
    Map<String, String> values = new HashMap<>(rig.settings());
    values.remove("follower");
    values.put("destination", database.toLowerCase(Locale.ROOT));
    values.put("snowflake.database", database);
    try (Pipeline pipeline = new Pipeline(Settings.of(values));
        PipelineRunner runner = PipelineRunner.start(pipeline, EnumSet.of(LOAD, APPLY))) {

      rig.awaitWarehouse(
          "SELECT COUNT(*) FROM %s.%s.T".formatted(database, rig.schema()),
          rig.source.query("SELECT COUNT(*) FROM t").get(0));
    }
  }

  private static List<String> followed(Rig rig, String group) throws IOException {
    return List.of(
        Files.readString(Path.of(rig.settings().get("data.dir"), group + ".txt")).split(";"));
  }

  private static Collection<String> lastValues(List<String> changes) {
    Map<String, String> last = new HashMap<>();
    changes.forEach(change -> last.put(change.substring(0, change.indexOf(' ')), change));
    return last.values();
  }

  private static void fill(Database db, String table, int rows) {
    db.execute(
        "CREATE TABLE %s (id int PRIMARY KEY, v int, pad varchar(300))".formatted(table),
        "INSERT INTO %s SELECT n, 0, CONCAT(md5(CONCAT(n, '')), repeat('x', 100)) FROM %s"
            .formatted(table, db.numbers(rows)));
  }

  private static ChangeLog log(Rig rig, String table) {
    return ChangeLog.of(rig.settings().get("name"), rig.id(table));
  }

  private static List<String> staged(Rig rig, String table) throws SQLException {
    QualifiedName log = log(rig, table).in(rig.settings().get("snowflake.database"));
    StageName stage = StageName.of(rig.settings().get("snowflake.stage"), log);
    try (Connection session = Accounts.of(rig.settings()).connect("test")) {
      return Database.rows(session, "LIST " + stage.at(ChunkFile.folder(log)));
    }
  }

  private static TopicPartition chunkTopic(Rig rig) {
    return new TopicPartition(rig.buffer().topics().chunks(), 0);
  }

  private static String chunksInKafka(Rig rig) {
    StringBuilder csv = new StringBuilder();
    try (PartitionReader reader = new PartitionReader(rig.buffer().cluster())) {
      reader.findFirst(
          chunkTopic(rig),
          0,
          reader.endOffset(chunkTopic(rig)),
          chunk -> {
            InputStream text =
                Compression.zstd()
                    .build()
                    .wrapForInput(
                        ByteBuffer.wrap(chunk.value()), (byte) 0, BufferSupplier.NO_CACHING);
            csv.append(new String(Uncheck.get(text::readAllBytes), UTF_8));
            return false;
          });
    }
    return csv.toString();
  }

  private static void assertNothingIsLeft(Rig rig, String... tables) throws SQLException {
    for (String table : tables) {
      StagingTable staging =
          StagingTable.of(log(rig, table), rig.settings().get("snowflake.database"));
      assertThat(rig.warehouse("SELECT SEQ FROM " + staging.name().sql())).isEmpty();
      assertThat(staged(rig, table)).isEmpty();
      Rig.eventually(
          () ->
              assertThat(rig.buffer().cluster().metadata().beginnings(List.of(chunkTopic(rig))))
                  .allSatisfy(
                      (topic, oldest) ->
                          assertThat(oldest).isGreaterThan(rig.captured(table).chunks().offset())));
    }
  }
}
