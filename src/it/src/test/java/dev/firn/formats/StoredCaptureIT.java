package dev.firn.formats;

import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.node.ObjectNode;
import com.fasterxml.jackson.databind.node.TextNode;
import dev.firn.buffer.state.StateTopic;
import dev.firn.change.Checkpoint;
import dev.firn.change.TableId;
import dev.firn.change.TableSchema;
import dev.firn.change.TableState;
import dev.firn.config.Settings;
import dev.firn.demo.database.LocalEngine;
import dev.firn.status.PipelineStage;
import dev.firn.testing.Database;
import dev.firn.testing.RawRig;
import dev.firn.testing.Rig;
import dev.firn.testing.Servers;
import dev.firn.wiring.Pipeline;
import dev.firn.wiring.PipelineRunner;
import java.util.List;
import java.util.Map;
import java.util.Set;
import org.apache.kafka.clients.admin.Admin;
import org.apache.kafka.clients.producer.KafkaProducer;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.MethodSource;

/**
 * Capture goes on from each release's state, without reading the table again. The sample's servers
 * are gone, so its notes get a test server's identifiers and place in the log.
 */
class StoredCaptureIT {

  private static final String SAMPLES = "dev.firn.formats.Sample#all";

  private static final String POSTGRES_POSITION =
      """
      SELECT json_build_object('system', system_identifier::text, 'lsn', lsn - '0/0', 'last', null)
      FROM pg_control_system(),
        pg_create_logical_replication_slot(current_database() || '_shop', 'pgoutput')""";

  private static final String POSTGRES_TABLE =
      """
      SELECT json_build_object('oid', c.oid::bigint, 'storage', json_build_object(
        'membership', concat_ws(':', p.oid, p.xmin, r.oid),
        'columnVersions', (SELECT json_object_agg(attnum, xmin::text::bigint)
          FROM pg_attribute WHERE attrelid = c.oid AND attnum > 0),
        'leaves', json_build_object(c.oid,
          json_build_object('file', relfilenode::bigint, 'attached', 0, 'cameEmpty', false))))
      FROM pg_publication p
        JOIN pg_publication_rel r ON prpubid = p.oid JOIN pg_class c ON c.oid = prrelid""";

  private static final String MYSQL_POSITION =
      """
      SELECT JSON_OBJECT('server', @@server_uuid, 'position', JSON_OBJECT('file', '%s', 'offset', %s),
        'fileCreated', 0, 'gtids', @@global.gtid_executed)""";

  @ParameterizedTest
  @MethodSource(SAMPLES)
  void postgresGoesOn(Sample sample) throws Exception {
    try (Database shop = Database.of(LocalEngine.POSTGRES)) {
      shop.execute(
          "CREATE TABLE people (id int PRIMARY KEY, city text)",
          "INSERT INTO people VALUES (1, 'Oslo')",
          "CREATE PUBLICATION %s_shop FOR TABLE people WITH (publish_via_partition_root)"
              .formatted(shop.name()));
      restore(
          sample,
          "shop",
          shop,
          Map.of(
              "note/postgres/1/position", POSTGRES_POSITION,
              "note/postgres/1/table/shop.public.people", POSTGRES_TABLE));

      assertGoesOn(shop, new TableId("shop", "public", "people"), "(3, 'Riga')");
    }
  }

  @ParameterizedTest
  @MethodSource(SAMPLES)
  void mySqlGoesOn(Sample sample) throws Exception {
    try (Database stock = Database.of(LocalEngine.MYSQL)) {
      stock.execute(
          "CREATE TABLE items (id int unsigned PRIMARY KEY, size enum('small', 'large') NOT NULL, n int)",
          "INSERT INTO items VALUES (1, 'small', 11), (3, 'large', 31)");
      List<String> binlogs = stock.query("SHOW BINARY LOGS");
      String[] end = binlogs.get(binlogs.size() - 1).split("\\|", -1);
      restore(
          sample,
          "stock",
          stock,
          Map.of("note/mysql/position", MYSQL_POSITION.formatted(end[0], end[1])));

      assertGoesOn(stock, new TableId("stock", stock.name(), "items"), "(4, 'large', 40)");
    }
  }

  private static void assertGoesOn(Database database, TableId table, String row) {
    database.execute("INSERT INTO " + table.table() + " VALUES " + row);
    String source = "source." + table.source();
    Map<String, String> settings =
        Map.ofEntries(
            Map.entry("name", database.name()),
            Map.entry("kafka.brokers", Servers.kafka().address()),
            Map.entry(source + ".url", database.server().url(database.name())),
            Map.entry(source + ".password", database.server().password()),
            Map.entry(source + ".tables", table.schema() + "." + table.table()));
    try (Pipeline pipeline = new Pipeline(Settings.of(settings))) {
      StateTopic state = pipeline.buffer(table.source()).state();
      Checkpoint stored = state.checkpoint().orElseThrow();
      TableState before = stored.tables().get(table);
      TableSchema schema = state.schema(before.schemaVersion()).orElseThrow();

      try (PipelineRunner capture = PipelineRunner.start(pipeline, Set.of(PipelineStage.CAPTURE))) {
        Rig.eventually(
            () -> assertThat(now(state, table).records()).isNotEqualTo(before.records()));
        // Once capture has this column, it has also compared the stored table with the server's.
        database.execute("ALTER TABLE " + table.table() + " ADD more int");
        Rig.eventually(
            () -> assertThat(now(state, table).lastColumnId()).isNotEqualTo(before.lastColumnId()));
      }

      TableState after = now(state, table);
      assertThat(state.checkpoint().orElseThrow().epoch()).isEqualTo(stored.epoch());
      assertThat(after.records()).isEqualTo(before.records() + 1);
      assertThat(after.lastSeqs().get(0)).isBetween(stored.seq() + 1, stored.seq() + 1000);
      assertThat(after.phase()).isEqualTo(before.phase());
      assertThat(after.running()).isNull();
      assertThat(after.baseline()).isEqualTo(before.baseline());
      TableSchema widened = state.schema(after.schemaVersion()).orElseThrow();
      assertThat(widened.lineage()).isEqualTo(schema.lineage());
      assertThat(widened.columns())
          .hasSize(schema.columns().size() + 1)
          .containsAll(schema.columns());
    }
  }

  private static TableState now(StateTopic state, TableId table) {
    return state.checkpoint().orElseThrow().tables().get(table);
  }

  /**
   * The pipeline and MySQL's database take the test database's name.
   *
   * @param patches for a note's key, the query whose JSON replaces some of its fields
   */
  private static void restore(
      Sample sample, String source, Database database, Map<String, String> patches)
      throws Exception {
    TopicFile stored = sample.state(source);
    assertThat(stored.records()).extracting(TopicFile.Line::key).containsAll(patches.keySet());
    TopicFile topic =
        new TopicFile(
            new TopicFile.Head(database.name() + "." + source + "-state", "", true),
            stored.records().stream()
                .map(
                    line ->
                        patches.containsKey(line.key())
                            ? patch(line, database.query(patches.get(line.key())).get(0))
                            : line)
                .toList());
    try (Admin admin = Admin.create(RawRig.clients());
        KafkaProducer<byte[], byte[]> producer =
            RawRig.producer(Map.of("transactional.id", "restore-" + database.name()))) {
      admin.createTopics(List.of(Restored.newTopic(topic))).all().get();
      producer.initTransactions();
      topic.send(
          producer,
          text -> text.replace(sample.name(), database.name()).replace("depot", database.name()));
    }
  }

  private static TopicFile.Line patch(TopicFile.Line line, String fields) {
    ObjectNode note = (ObjectNode) TopicFile.parse(line.value().asText());
    note.setAll((ObjectNode) TopicFile.parse(fields));
    return new TopicFile.Line(
        line.offset(), line.key(), line.headers(), new TextNode(note.toString()), null);
  }
}
