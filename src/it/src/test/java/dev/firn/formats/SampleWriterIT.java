package dev.firn.formats;

import static dev.firn.status.PipelineStage.APPLY;
import static dev.firn.status.PipelineStage.CAPTURE;
import static dev.firn.status.PipelineStage.LOAD;
import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import dev.firn.broker.EmbeddedBroker;
import dev.firn.buffer.SourceBuffer;
import dev.firn.buffer.control.ControlEntry;
import dev.firn.buffer.control.IssuedCommand;
import dev.firn.change.TableId;
import dev.firn.config.Settings;
import dev.firn.demo.Sandbox;
import dev.firn.demo.database.LocalEngine;
import dev.firn.standin.StandIn;
import dev.firn.status.CommandHistoryEntry;
import dev.firn.status.PipelineStage;
import dev.firn.testing.Database;
import dev.firn.testing.Rig;
import dev.firn.testing.TestRegistry;
import dev.firn.warehouse.changelog.ChangeLog;
import dev.firn.wiring.Pipeline;
import dev.firn.wiring.PipelineRunner;
import dev.firn.wiring.userroutes.UserRoutes;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.sql.Connection;
import java.sql.Statement;
import java.time.Instant;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.TreeMap;
import java.util.UUID;
import java.util.function.UnaryOperator;
import java.util.stream.Stream;
import java.util.zip.ZipEntry;
import java.util.zip.ZipOutputStream;
import org.apache.kafka.clients.admin.Admin;
import org.apache.kafka.clients.admin.NewTopic;
import org.apache.kafka.clients.producer.KafkaProducer;
import org.apache.kafka.clients.producer.ProducerRecord;
import org.apache.kafka.common.serialization.ByteArraySerializer;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.condition.EnabledIfSystemProperty;
import org.junit.jupiter.api.io.TempDir;

/**
 * With {@code -Dfirn.sample=RELEASE}, runs a pipeline, stops it midway, and keeps all that it has
 * stored as that release's {@link Sample}. In the texts here, {@code @} is the pipeline's name.
 */
@EnabledIfSystemProperty(named = "firn.sample", matches = ".+")
class SampleWriterIT {

  private static final String COMMON =
      """
      name = @
      apply.interval = 300ms
      apply.log-retention = 0s
      kafka.topic.retention = 36500d
      """;

  private static final String STOCK =
      """
      source.stock.url = mysql://ADDRESS/depot
      source.stock.user = firn
      source.stock.tables = depot.items
      """;

  private static final Map<String, String> SETTINGS =
      Map.of(
          "databases",
          STOCK
              + """
              source.shop.url = postgresql://ADDRESS/shop
              source.shop.user = firn
              snowflake.database = @
              table.people.match = shop.public.people
              table.people.mode = history
              table.orders.match = shop.public.orders
              table.orders.mode = soft-delete
              table.events.match = shop.public.events
              table.events.mode = log
              table.sales.match = shop.public.sales_*
              table.sales.name = PUBLIC.SALES
              table.sales.shared = true
              table.sales.apply-group = sales
              """,
          "topics",
          """
          snowflake.database = @
          topic.erp.match = erp-@.plant.*
          topic.erp.as = debezium
          topic.clicks.match = web-@.clicks
          topic.clicks.table = RAW.CLICKS
          topic.memos.match = web-@.memos
          topic.memos.table = RAW.MEMOS
          topic.memos.value-format = text
          """,
          "task",
          STOCK
              + """
              destination = task
              snowflake.database = @_task
              apply.with = task
              """,
          "dynamic",
          STOCK
              + """
              destination = dynamic
              snowflake.database = @_dynamic
              snowflake.loader = copy
              apply.with = dynamic-table
              """);

  private static final String STEPS =
      """
      - from:
          uri: before-kafka:erp.plant.parts
          steps:
            - kamelet: {name: firn-mask-action, parameters: {columns: pin}}
      - from:
          uri: before-snowflake:erp.plant.parts
          steps:
            - setBody:
                jq: "if .name then .name |= ascii_upcase else . end"
      """;

  /** Worked out from the changes below, not taken from any run. */
  private static final String EXPECTED =
      """
      SELECT ID, PRICE, F, OK, HEX_ENCODE(RAW), D::VARCHAR, TO_CHAR(T, 'HH24:MI:SS.FF1'), TO_CHAR(TS, 'YYYY-MM-DD HH24:MI:SS.FF6'), TO_JSON(DOC), LENGTH(BIG), TITLE, EXTRA, _FIRN_OVERFLOW:D::VARCHAR FROM @.PUBLIC.THINGS ORDER BY 1
      1|2.50|0.1|TRUE|00FF|2024-02-29|13:14:15.5|1969-12-31 23:59:59.999999|{"a":null}|2500|雪|null|null
      3|3.00|-1.5|FALSE|AB|null|null|null|[1]|null|it's|null|infinity
      4|-4.25|null|null|01|2025-01-01|00:00:00.0|2025-01-01 01:02:03.000000|{"b":2}|null|json|null|null
      5|5.75|2.5|TRUE|02|2026-01-01|23:00:00.0|2026-01-01 01:02:03.000000|{"c":3}|3|avro|7|null

      SELECT ID, CITY, _FIRN_CURRENT FROM @.PUBLIC.PEOPLE ORDER BY ID, _FIRN_SEQ
      1|London|FALSE
      1|Paris|FALSE
      1|Rome|FALSE
      1|Oslo|TRUE
      2|Bern|FALSE

      SELECT ID, TOTAL, _FIRN_DELETED FROM @.PUBLIC.ORDERS ORDER BY 1
      1|10|TRUE
      2|20|TRUE
      3|30|TRUE
      4|41|FALSE

      SELECT WORD, WEIGHT FROM @.PUBLIC.TAGS ORDER BY 1
      a|0.5
      c|null

      SELECT ID, _FIRN_OP FROM @.PUBLIC.EVENTS ORDER BY _FIRN_SEQ
      1|r
      2|c
      1|d

      SELECT ID, N FROM @.PUBLIC.PRICES
      1|1

      SELECT ID, N FROM @.PUBLIC.SALES ORDER BY 1, 2
      1|11
      1|22

      SELECT ID, SIZE, N FROM @.DEPOT.ITEMS ORDER BY 1
      1|small|11
      3|large|31

      SELECT ID, SIZE, N FROM @_task.DEPOT.ITEMS ORDER BY 1
      1|small|11
      3|large|31

      SELECT ID, SIZE, N FROM @_dynamic.DEPOT.ITEMS ORDER BY 1
      1|small|11
      3|large|31

      SELECT COUNT(*) FROM @_dynamic.@.LOG_OF_ITEMS
      6

      SELECT ID, NAME, WEIGHT, PIN = '1234' FROM @.PLANT.PARTS ORDER BY 1
      1|BOLT M4|null|FALSE
      3|WASHER|null|FALSE
      4|RIVET|null|FALSE
      5|SCREW|0.5|FALSE

      SELECT RECORD_METADATA:offset::INT, RECORD_CONTENT:page::VARCHAR FROM @.RAW.CLICKS ORDER BY 1
      0|home
      1|cart
      2|pay

      SELECT RECORD_METADATA:offset::INT, RECORD_METADATA:key::VARCHAR, RECORD_CONTENT::VARCHAR FROM @.RAW.MEMOS ORDER BY 1
      0|first|fine
      1|second|{no JSON
      """;

  private final Sample sample = new Sample(Sample.ROOT.resolve(System.getProperty("firn.sample")));
  private final Map<String, List<String>> definitions = new TreeMap<>();
  private final Map<String, String> overrides = new HashMap<>();

  @TempDir Path dir;
  private Database postgres;
  private Database mysql;
  private StandIn standIn;
  private String broker;
  private KafkaProducer<byte[], byte[]> producer;

  @Test
  void write() throws Exception {
    assertThat(sample.dir()).as("a release's sample, which is never written again").doesNotExist();
    Files.createDirectories(sample.routes().getParent());
    Files.writeString(sample.routes(), STEPS);
    for (Map.Entry<String, String> process : SETTINGS.entrySet()) {
      Files.writeString(sample.settingsFile(process.getKey()), named(COMMON + process.getValue()));
    }
    try (Database shop = Database.of(LocalEngine.POSTGRES);
        Database stock = Database.of(LocalEngine.MYSQL);
        StandIn warehouse = StandIn.start(dir.resolve("snowflake"));
        TestRegistry registry = new TestRegistry(dir.resolve("registry"), null);
        EmbeddedBroker kafka = EmbeddedBroker.start(dir.resolve("data/kafka"));
        KafkaProducer<byte[], byte[]> sender =
            new KafkaProducer<>(
                Map.of("bootstrap.servers", kafka.address()),
                new ByteArraySerializer(),
                new ByteArraySerializer())) {
      postgres = shop;
      mysql = stock;
      standIn = warehouse;
      broker = kafka.address();
      producer = sender;
      prepare();
      applySome();
      List<TopicFile> early = TopicFile.fetchAll(broker);
      landSome();
      captureSome(registry);
      setProgressBack(early);
      for (TopicFile topic : TopicFile.fetchAll(broker)) {
        topic.write(sample.dir().resolve("topics"));
      }
      writeWarehouse();
    }
    zip(dir.resolve("data"), sample.dir().resolve("data.zip"));
  }

  private void prepare() throws Exception {
    postgres.execute(
        """
        CREATE TABLE things (id int PRIMARY KEY, price numeric(6,2), f float8, ok boolean, raw bytea,
          d date, t time, ts timestamp, doc jsonb, big text, label text);
        ALTER TABLE things ALTER big SET STORAGE EXTERNAL;
        INSERT INTO things VALUES (1, 1.5, 0.1, true, '\\x00ff', '2024-02-29', '13:14:15.5',
          '1969-12-31 23:59:59.999999', '{"a": null}', repeat('x', 2500), '雪');
        INSERT INTO things (id) VALUES (2);
        CREATE TABLE people (id int PRIMARY KEY, city text);
        INSERT INTO people VALUES (1, 'London'), (2, 'Bern');
        CREATE TABLE orders (id int PRIMARY KEY, total int);
        INSERT INTO orders VALUES (1, 10), (2, 20), (3, 30), (4, 40);
        CREATE TABLE tags (word text, weight float8);
        ALTER TABLE tags REPLICA IDENTITY FULL;
        INSERT INTO tags VALUES ('a', 0.5), ('a', 0.5), ('b', 0.1);
        CREATE TABLE prices (id int PRIMARY KEY, n int);
        INSERT INTO prices VALUES (1, 1);
        CREATE TABLE events (id int PRIMARY KEY);
        INSERT INTO events VALUES (1);
        CREATE TABLE sales_eu (id int PRIMARY KEY, n int);
        CREATE TABLE sales_us (id int PRIMARY KEY, n int);
        INSERT INTO sales_eu VALUES (1, 10);
        INSERT INTO sales_us VALUES (1, 20)""");
    mysql.execute(
        "CREATE DATABASE depot",
        "CREATE TABLE depot.items (id int unsigned PRIMARY KEY, size enum('small', 'large') NOT NULL, n int)",
        """
        CREATE TABLE depot.bins (code varchar(8) CHARACTER SET latin1 NOT NULL UNIQUE, item int unsigned,
          weight decimal(7,3), CONSTRAINT holds FOREIGN KEY (item) REFERENCES items (id) ON DELETE CASCADE)""",
        "INSERT INTO depot.items VALUES (1, 'small', 10), (2, 'small', 20)");
    try (Admin admin = Admin.create(Map.of("bootstrap.servers", broker))) {
      admin
          .createTopics(
              Stream.of("erp-@.plant.parts", "web-@.clicks", "web-@.memos")
                  .map(topic -> new NewTopic(named(topic), 1, (short) 1))
                  .map(topic -> topic.configs(Map.of("retention.ms", "-1")))
                  .toList())
          .all()
          .get();
    }
    try (Pipeline pipeline = new Pipeline(Settings.of(standIn.settings()));
        Connection session = pipeline.snowflake().connect("sample");
        Statement statement = session.createStatement()) {
      for (String database : List.of("@", "@_task", "@_dynamic")) {
        statement.execute(named("CREATE DATABASE " + database));
      }
    }
    standIn.meter().reset();
    // The sample's own setting is the one that lets its dead letter be replayed.
    overrides.put("topic.memos.value-format", "json");
  }

  private void applySome() throws Exception {
    part(1, "c", "'name':'bolt'");
    part(2, "c", "'name':'nut'");
    send("web-@.clicks", null, "{'page':'home'}");
    send("web-@.memos", "first", "'fine'");
    during(
        "topics", Set.of(CAPTURE, LOAD, APPLY), () -> succeed("topics", "verify", "--wait", "2m"));
    during(
        "databases",
        Set.of(CAPTURE),
        () -> {
          during(
              "databases",
              Set.of(LOAD, APPLY),
              () -> {
                succeed("databases", "verify", "--wait", "2m");
                postgres.execute(
                    "UPDATE people SET city = 'Paris' WHERE id = 1",
                    "DELETE FROM orders WHERE id = 1");
                succeed("databases", "verify", "--wait", "2m");
              });
          for (String way : List.of("task", "dynamic")) {
            during(way, Set.of(LOAD, APPLY), () -> succeed(way, "verify", "--wait", "2m"));
          }
        });
  }

  /** As `firn pause` does, but without this machine's names. */
  private void pause(TableId table) throws IOException {
    CommandHistoryEntry command =
        new CommandHistoryEntry(Instant.now(), "ada@example", "firn pause " + table, false);
    try (Pipeline view = pipeline("databases")) {
      view.journal()
          .post(
              new ControlEntry<>("command", CommandHistoryEntry.class),
              UUID.randomUUID().toString(),
              command);
      view.buffer(table.source())
          .controlTopic()
          .post(
              ControlEntry.PAUSED_TABLES,
              table.key(),
              new IssuedCommand(command.by(), command.at()));
    }
  }

  private void landSome() throws Exception {
    pause(new TableId("shop", "public", "prices"));
    postgres.execute(
        "UPDATE prices SET n = 2",
        "UPDATE things SET price = 2.5 WHERE id = 1",
        "INSERT INTO things (id, price, f, ok, raw, d, doc, label) VALUES (3, 3, -1.5, false, '\\xab', 'infinity', '[1]', 'it''s')",
        "UPDATE people SET city = 'Rome' WHERE id = 1",
        "DELETE FROM orders WHERE id = 2",
        "DELETE FROM tags WHERE word = 'b'",
        "INSERT INTO events VALUES (2)",
        "UPDATE sales_eu SET n = 11");
    mysql.execute(
        "UPDATE depot.items SET n = 11 WHERE id = 1",
        "INSERT INTO depot.items VALUES (3, 'large', 30)");
    send("@.shop.public.orders", null, "no change");
    part(3, "c", "'name':'washer'");
    send("erp-@.plant.parts", null, "no envelope");
    send("web-@.clicks", null, "{'page':'cart'}");
    send("web-@.memos", "second", "{no JSON");
    capture("databases", Map.of("shop", 25L, "stock", 4L));
    capture("topics", Map.of("erp", 3L));
    for (String process : SETTINGS.keySet()) {
      during(process, Set.of(LOAD), () -> awaitLanded(process));
    }
  }

  private void captureSome(TestRegistry registry) throws Exception {
    postgres.execute(
        "DELETE FROM things WHERE id = 2",
        "ALTER TABLE things RENAME label TO title",
        "INSERT INTO things VALUES (4, -4.25, NULL, NULL, '\\x01', '2025-01-01', '00:00', '2025-01-01 01:02:03', '{\"b\": 2}', NULL, 'json')",
        "UPDATE people SET city = 'Oslo' WHERE id = 1",
        "DELETE FROM orders WHERE id = 3",
        "DELETE FROM tags WHERE ctid = (SELECT min(ctid) FROM tags)",
        "DELETE FROM events WHERE id = 1");
    mysql.execute("DELETE FROM depot.items WHERE id = 2");
    part(4, "c", "'name':'rivet'");
    capture("databases", Map.of("shop", 31L, "stock", 5L));
    capture("topics", Map.of("erp", 4L));

    overrides.putAll(Map.of("kafka.format", "avro", "kafka.schema-registry", registry.url()));
    postgres.execute(
        "ALTER TABLE things ADD extra int",
        "INSERT INTO things VALUES (5, 5.75, 2.5, true, '\\x02', '2026-01-01', '23:00', '2026-01-01 01:02:03', '{\"c\": 3}', 'big', 'avro', 7)",
        "DELETE FROM people WHERE id = 2",
        "UPDATE orders SET total = 41",
        "INSERT INTO tags VALUES ('c', NULL)",
        "UPDATE sales_us SET n = 22");
    mysql.execute("UPDATE depot.items SET n = 31 WHERE id = 3");
    capture("databases", Map.of("shop", 36L, "stock", 6L));

    part(1, "u", "'name':'bolt m4'");
    send("erp-@.plant.parts", "{'id':2}", "{'op':'d','before':{'id':2}}");
    part(5, "c", "'name':'screw','weight':0.5");
    send("web-@.clicks", null, "{'page':'pay'}");
  }

  /**
   * Runs capture until each source has so many records. It leaves a wait unanswered, so that the
   * next apply begins at once, even where the clock is behind the sample's.
   */
  private void capture(String process, Map<String, Long> records) throws Exception {
    during(
        process,
        Set.of(CAPTURE),
        () -> {
          try (Pipeline view = pipeline(process)) {
            records.forEach(
                (source, count) -> {
                  SourceBuffer buffer = view.buffer(source);
                  Rig.eventually(
                      () -> {
                        var checkpoint = buffer.state().checkpoint().orElseThrow();
                        assertThat(
                                checkpoint.tables().values().stream()
                                    .mapToLong(table -> table.records())
                                    .sum())
                            .isEqualTo(count);
                      });
                  long seq = buffer.state().checkpoint().orElseThrow().seq();
                  Rig.eventually(
                      () -> {
                        firn(process, "verify", "--wait", "2s", source + ".*.*");
                        assertThat(buffer.state().checkpoint().orElseThrow().urgentSeq())
                            .isGreaterThanOrEqualTo(seq);
                      });
                });
          }
        });
  }

  private void awaitLanded(String process) throws IOException {
    try (Pipeline view = pipeline(process)) {
      for (var source : view.settings().sources()) {
        SourceBuffer buffer = view.buffer(source.name());
        Rig.eventually(
            () -> {
              var landed = buffer.controlTopic().read(ControlEntry.LANDED);
              for (var table : buffer.state().checkpoint().orElseThrow().tables().values()) {
                assertThat(landed.get(table.topic() + "/0").seq())
                    .isEqualTo(table.lastSeqs().get(0));
              }
            });
      }
    }
    if (process.equals("topics")) {
      Rig.eventually(
          () -> {
            assertThat(firn(process, "dead-letters", "list").out()).contains("memos/0/1");
            succeed(process, "verify", "--wait", "2m", named("web-@.clicks"));
          });
    }
  }

  /** As a crash leaves it: only the channels then know what has landed since. */
  private void setProgressBack(List<TopicFile> early) {
    for (TopicFile topic : early) {
      if (topic.head().topic().endsWith("-board") && !topic.head().topic().contains("memos")) {
        topic.records().stream()
            .filter(line -> line.key().matches("(landed|raw-progress)[/@].*"))
            .forEach(line -> send(line.toRecord(topic.head().topic(), UnaryOperator.identity())));
      }
    }
  }

  private void writeWarehouse() throws Exception {
    for (String process : List.of("databases", "task", "dynamic")) {
      String database = sample.settings(process).get("snowflake.database");
      try (Pipeline pipeline = pipeline(process);
          Connection session = pipeline.snowflake().connect("sample")) {
        new DatabaseFiles(sample.warehouse().resolve(database))
            .write(session, definitions.get(database));
      }
    }
    String log = ChangeLog.of(sample.name(), new TableId("stock", "depot", "items")).name();
    Files.writeString(
        sample.dir().resolve("expected.txt"), named(EXPECTED).replace("LOG_OF_ITEMS", log));
  }

  private static void zip(Path folder, Path archive) throws IOException {
    try (ZipOutputStream out = new ZipOutputStream(Files.newOutputStream(archive));
        Stream<Path> files = Files.walk(folder)) {
      for (Path file : files.filter(Files::isRegularFile).sorted().toList()) {
        out.putNextEntry(new ZipEntry(folder.relativize(file).toString()));
        Files.copy(file, out);
      }
    }
  }

  private interface Work {
    void run() throws Exception;
  }

  /** Only one process at a time may load or apply, so that each definition's database is known. */
  private void during(String process, Set<PipelineStage> stages, Work work) throws Exception {
    try (Pipeline pipeline = pipeline(process);
        PipelineRunner runner = PipelineRunner.start(pipeline, stages)) {
      work.run();
    }
    DatabaseFiles.addDefinitions(
        standIn.meter().recentStatements(),
        definitions.computeIfAbsent(
            sample.settings(process).get("snowflake.database"), first -> new ArrayList<>()));
    standIn.meter().reset();
  }

  private Pipeline pipeline(String process) throws IOException {
    return new Pipeline(
        Settings.of(settings(process)),
        process.equals("topics")
            ? UserRoutes.read(List.of(sample.routes()), List.of())
            : UserRoutes.NONE);
  }

  private Map<String, String> settings(String process) throws IOException {
    Map<String, String> settings = new TreeMap<>(standIn.settings());
    settings.putAll(sample.settings(process));
    overrides.forEach(
        (key, value) -> {
          if (settings.containsKey(key) || key.startsWith("kafka.")) {
            settings.put(key, value);
          }
        });
    settings.put("kafka.brokers", broker);
    settings.put("http.port", "0");
    point(settings, "shop", postgres, postgres.name());
    point(settings, "stock", mysql, "depot");
    return settings;
  }

  private static void point(
      Map<String, String> settings, String source, Database at, String database) {
    if (settings.replace("source." + source + ".url", at.server().url(database)) != null) {
      settings.put("source." + source + ".user", at.server().user());
      settings.put("source." + source + ".password", at.server().password());
    }
  }

  private Rig.Ended firn(String process, String... arguments) throws IOException {
    Path file = Sandbox.writeSettings(dir.resolve("firn.properties"), settings(process));
    return Rig.command(
        Stream.concat(Stream.of(arguments), Stream.of("--config", file.toString()))
            .toArray(String[]::new));
  }

  private void succeed(String process, String... arguments) throws IOException {
    Rig.Ended ended = firn(process, arguments);
    assertThat(ended.code()).as(ended.toString()).isZero();
  }

  private void part(int id, String op, String fields) {
    send(
        "erp-@.plant.parts",
        "{'id':" + id + "}",
        "{'op':'%s','after':{'id':%s,'pin':'1234',%s}}".formatted(op, id, fields));
  }

  /** JSON may be written with single quotes. */
  private void send(String topic, String key, String value) {
    send(
        new ProducerRecord<>(
            named(topic),
            0,
            key == null ? null : key.replace('\'', '"').getBytes(UTF_8),
            value.replace('\'', '"').getBytes(UTF_8)));
  }

  private void send(ProducerRecord<byte[], byte[]> record) {
    assertThat(producer.send(record)).succeedsWithin(Rig.PATIENCE);
  }

  private String named(String text) {
    return text.replace("@", sample.name());
  }
}
