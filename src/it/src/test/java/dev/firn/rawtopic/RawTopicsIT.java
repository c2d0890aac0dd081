package dev.firn.rawtopic;

import static dev.firn.testing.TestRegistry.message;
import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.junit.jupiter.api.Assertions.assertTimeoutPreemptively;
import static org.junit.jupiter.api.Assumptions.assumeTrue;

import com.fasterxml.jackson.databind.JsonNode;
import com.google.protobuf.ByteString;
import dev.firn.buffer.format.SchemaRegistryClient;
import dev.firn.rawtopic.table.ConnectorTableNames;
import dev.firn.rawtopic.table.VariantJson;
import dev.firn.standin.SharedStandIn;
import dev.firn.testing.RawRig;
import dev.firn.testing.Rig;
import dev.firn.testing.TestRegistry;
import java.io.IOException;
import java.io.InputStream;
import java.nio.ByteBuffer;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;
import java.util.zip.GZIPInputStream;
import org.apache.avro.Schema;
import org.apache.kafka.clients.producer.ProducerRecord;
import org.apache.kafka.common.header.internals.RecordHeader;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** One loader for all cases, each on topics of its own that appear while it runs. */
class RawTopicsIT {
  private static final Path EVENTS = Path.of("../shared/data/debezium-events");
  private static final String CONTENT =
      "SELECT TO_JSON(RECORD_CONTENT) FROM %s ORDER BY RECORD_METADATA:offset::INT";

  @TempDir static Path dir;
  private static RawRig rig;
  private static TestRegistry registry;

  @BeforeAll
  static void start() throws Exception {
    registry = new TestRegistry(dir.resolve("registry"), "ada:secret");
    rig = new RawRig(dir);
    rig.block("each", "match", "@.each.*, @.mistyped", "table", "@.\"{topic}\"")
        .block("each", "schema-registry", registry.url())
        .block("each", "schema-registry-user", "ada", "schema-registry-password", "secret")
        .block("all", "match", "@.all.*", "table", "@.OLD", "tombstones", "drop")
        .block("typed", "match", "@.typed.*", "table", "@.\"{topic}\"", "columns", "typed")
        .block("typed", "schema-registry", registry.url())
        .block("typed", "schema-registry-user", "ada", "schema-registry-password", "secret");
    rig.sql("CREATE TABLE OLD (NOTE VARCHAR, ORIGIN VARCHAR DEFAULT 'kafka')");
    rig.sql("INSERT INTO OLD (NOTE) VALUES ('mine')");
    rig.start();
  }

  @AfterAll
  static void stop() throws Exception {
    rig.close();
    registry.close();
  }

  private static String table(String suffix) {
    return "\"@." + suffix + "\"";
  }

  @Test
  void tablesAreNamedAsTheConnectorNamesThem() {
    assertThat(
            Stream.of("orders", "shop.public.orders", "1a")
                .map(ConnectorTableNames::asTheConnector))
        .containsExactly("ORDERS", "SHOP_PUBLIC_ORDERS_200135406", "_1A_1616");
  }

  @Test
  void aRecordLandsAsTheConnectorLandsItWithEveryDigit() throws Exception {
    rig.create("each.plain", 2);
    String value = "{\"a\":0.00000001,\"b\":12345678901234567890.123456789,\"c\":%s,\"d\":\"😀\"}";
    String wide = "1234567890123456789012345678901234567890.5";
    rig.send(
        new ProducerRecord<>(
            rig.topic("each.plain"),
            1,
            System.currentTimeMillis(),
            "k1".getBytes(UTF_8),
            ("\uFEFF" + value.formatted(wide).replace(",", ",\r\n ")).getBytes(UTF_8),
            List.of(
                new RecordHeader("trace", "t-6".getBytes(UTF_8)),
                new RecordHeader("trace", null),
                new RecordHeader("trace", "t-7".getBytes(UTF_8)))));
    rig.send(new ProducerRecord<>(rig.topic("each.plain"), 1, "{\"id\":7}".getBytes(UTF_8), null));

    rig.await(CONTENT.formatted(table("each.plain")), value.formatted('"' + wide + '"'), "{}");
    rig.await(
        """
        SELECT m:topic::VARCHAR, m:partition::INT, m:offset::INT, TO_JSON(m:key), m:headers:trace::VARCHAR
        FROM (SELECT RECORD_METADATA AS m FROM %s)
        WHERE m:CreateTime::INT <= m:SnowflakeConnectorPushTime::INT ORDER BY 3"""
            .formatted(table("each.plain")),
        rig.topic("each.plain") + "|1|0|\"k1\"|t-7",
        rig.topic("each.plain") + "|1|1|{\"id\":7}|null");
    rig.await(
        "SELECT TO_JSON(RECORD_METADATA:repeatedHeaders) FROM %s ORDER BY 1"
            .formatted(table("each.plain")),
        "{\"trace\":[\"t-6\",null,\"t-7\"]}",
        "null");
    rig.awaitState("each.plain", "current");
    assertThat(rig.firn("status").out())
        .containsPattern("each.plain\" +current +0 ")
        .containsPattern("mistyped +- +absent");
  }

  @Test
  void committedRecordsOfSeveralTopicsJoinATableThatWasThere() throws Exception {
    rig.create("all.a", 1);
    rig.create("all.b", 1);
    rig.send("all.a", "1", null);
    try (var producer = RawRig.producer(Map.of("transactional.id", rig.name))) {
      producer.initTransactions();
      for (String value : List.of("\"aborted\"", "2")) {
        producer.beginTransaction();
        producer.send(new ProducerRecord<>(rig.topic("all.b"), value.getBytes(UTF_8))).get();
        if (value.equals("2")) {
          producer.commitTransaction();
        } else {
          producer.abortTransaction();
        }
      }
    }
    var waited = rig.firn("verify", "--wait", "1m", rig.topic("all.*"));
    assertThat(waited.code()).as(waited.err()).isZero();
    assertThat(rig.sql("SELECT NOTE, ORIGIN, RECORD_CONTENT::VARCHAR FROM OLD ORDER BY 3"))
        .containsExactly("null|kafka|1", "null|kafka|2", "mine|kafka|null");
    rig.awaitState("all.b", "current");
  }

  @Test
  void aTopicThatIsMadeAgainSkipsNothingAndAReloadDoublesNothing() throws Exception {
    String rows = "SELECT RECORD_CONTENT::INT FROM " + table("each.again") + " ORDER BY 1";
    rig.create("each.again", 1);
    rig.send("each.again", "1", "2");
    rig.await(rows, "1", "2");
    rig.admin.deleteTopics(List.of(rig.topic("each.again"))).all().get();
    rig.create("each.again", 1);
    rig.send("each.again", "3", "4", "5");
    rig.await(rows, "1", "2", "3", "4", "5");
    rig.awaitState("each.again", "current");

    rig.sql(
        "UPDATE " + table("each.again") + " SET RECORD_CONTENT = TO_VARIANT(-RECORD_CONTENT::INT)");
    assertThat(rig.firn("reload", "each.*.again", "--from", "2").out()).contains("from offset 2");
    rig.await(rows, "-4", "-3", "-2", "-1", "5");
    assertThat(rig.firn("reload", rig.topic("each.again"), "--from", "2001-01-01").code()).isZero();
    assertThat(rig.firn("verify", "--wait", "1m", rig.topic("each.again")).code()).isZero();
    assertThat(rig.sql(rows)).containsExactly("-2", "-1", "3", "4", "5");
    assertThat(rig.firn("reload", "nothing", "--from", "start").err()).contains("No raw topic");
    assertThat(rig.firn("reload", "*", "--from", "noon").code()).isEqualTo(2);
  }

  @Test
  void aRowThatSnowflakeSkipsIsAGapAndAnUnfitTableHoldsOnlyItsTopic() throws Exception {
    rig.sql("CREATE TABLE " + table("each.unfit") + " (ID INT NOT NULL)");
    rig.create("each.unfit", 1);
    rig.send("each.unfit", "1");
    rig.awaitState("each.unfit", "held");
    assertThat(rig.status("each.unfit").get("notes").toString()).contains("DROP NOT NULL");

    SharedStandIn.get().faults().skipRowOfNextAppend();
    rig.sql("ALTER TABLE " + table("each.unfit") + " ALTER COLUMN ID DROP NOT NULL");
    rig.awaitState("each.unfit", "gap");
    assertThat(rig.firn("status").code()).isOne();
    assertThat(rig.status("each.unfit").get("notes").toString())
        .contains("skipped 1 of the rows", "offsets 0 to 0");
    rig.firn("reload", "*.unfit", "--from", "start");
    rig.await(CONTENT.formatted(table("each.unfit")), "1");
    rig.awaitState("each.unfit", "current");
  }

  @Test
  void aReloadThatAPolicyKeepsFromDeletingSaysSo() throws Exception {
    rig.create("each.guarded", 1);
    rig.send("each.guarded", "1");
    rig.awaitState("each.guarded", "current");
    rig.sql("CREATE ROW ACCESS POLICY NOBODY AS (M VARIANT) RETURNS BOOLEAN -> FALSE");
    rig.sql(
        "ALTER TABLE %s ADD ROW ACCESS POLICY NOBODY ON (RECORD_METADATA)"
            .formatted(table("each.guarded")));

    rig.firn("reload", "*.guarded", "--from", "start");
    rig.awaitState("each.guarded", "gap");
    assertThat(rig.status("each.guarded").get("notes").toString()).contains("twice", "NOBODY");
  }

  @Test
  void aSourcesTableIsLeftAlone() throws Exception {
    rig.sql("CREATE TABLE " + table("each.taken") + " (ID INT, _FIRN_SEQ INT)");
    rig.create("each.taken", 1);
    rig.awaitState("each.taken", "held");
    assertThat(rig.sql("DESCRIBE TABLE " + table("each.taken"))).hasSize(2);
  }

  @Test
  void typedColumnsAppearWithFieldsAndNoValueChangesSilently() throws Exception {
    rig.create("typed.json", 1);
    rig.send("typed.json", "{\"id\":1,\"tags\":[1],\"order date\":\"x\",\"none\":null}");
    rig.await("SELECT ID, \"ORDER DATE\" FROM " + table("typed.json"), "1.000000000|x");
    rig.send(
        "typed.json",
        "{\"id\":2.5,\"Id\":3,\"record_metadata\":4}",
        """
        {"schema":{"type":"struct","fields":[{"field":"id","type":"int32"},
          {"field":"price","type":"bytes","name":"org.apache.kafka.connect.data.Decimal","parameters":{"scale":"2"}},
          {"field":"day","type":"int32","name":"org.apache.kafka.connect.data.Date"}]},
         "payload":{"id":5,"price":"BNI=","day":19782}}""");
    rig.await(
        "SELECT ID, TO_JSON(TAGS), PRICE, DAY, TO_JSON(_FIRN_OVERFLOW) FROM %s ORDER BY RECORD_METADATA:offset::INT"
            .formatted(table("typed.json")),
        "1.000000000|[1]|null|null|null",
        "2.500000000|null|null|null|{\"Id\":\"3\",\"record_metadata\":\"4\"}",
        "5.000000000|null|12.34|2024-02-29|null");
    rig.awaitState("typed.json", "current");

    rig.send("typed.json", "{\"price\":1.005}", "{\"price\":\"free\"}");
    rig.await(
        "SELECT PRICE, _FIRN_OVERFLOW:PRICE::VARCHAR FROM %s WHERE ID IS NULL ORDER BY 1"
            .formatted(table("typed.json")),
        "1.01|1.005",
        "null|free");
    assertThat(rig.status("typed.json").get("notes").toString()).contains("PRICE", "offset 4");
    rig.firn("dead-letters", "discard", rig.topic("typed.json") + "/0/4");
    rig.awaitState("typed.json", "current");
  }

  @Test
  void debeziumsRecordsLandWithTheirValuesAfterTheRegistrysOutage() throws Exception {
    assumeTrue(Files.isDirectory(EVENTS), "the public Debezium events are not in " + EVENTS);
    Schema schema =
        new Schema.Parser().parse(new String(event("debezium-test-schema.json"), UTF_8));
    int id = new SchemaRegistryClient(registry.url(), "ada", "secret").register("events", schema);
    registry.close();
    rig.create("typed.avro", 1);
    for (String op : List.of("insert", "update", "delete")) {
      byte[] value = event("debezium-avro-" + op + ".avro");
      ByteBuffer.wrap(value).putInt(1, id);
      rig.send(new ProducerRecord<>(rig.topic("typed.avro"), value));
    }
    List<String> lines = new String(event("paimon-mysql-alltypes.txt"), UTF_8).lines().toList();
    String allTypes = lines.get(lines.size() - 1);
    rig.create("each.types", 1);
    rig.send("each.types", allTypes);

    Rig.eventually(() -> assertThat(rig.firn("status").out()).contains("cannot be reached"));
    registry.restart();
    rig.await(
        "SELECT OP, BEFORE:weight::FLOAT, AFTER:name::VARCHAR, RECORD_METADATA:schema_id::INT FROM %s ORDER BY TS_MS"
            .formatted(table("typed.avro")),
        "c|null|lisi|" + id,
        "u|21.799999237060547|zhangsan|" + id,
        "d|21.799999237060547|null|" + id);
    assertThat(rig.status("typed.avro").get("deadLetters").asInt()).isZero();
    rig.awaitState("each.types", "current");
    JsonNode landed = VariantJson.read(rig.sql(CONTENT.formatted(table("each.types"))).get(0));
    assertThat(landed.equals(RawTopicsIT::compareValues, VariantJson.read(allTypes))).isTrue();
  }

  @Test
  void protobufAndJsonSchemaLandAfterTheRegistrysOutageAndBadRecordsAreSetAside() throws Exception {
    String order =
        """
        syntax = "proto3";
        import "confluent/type/decimal.proto";
        import "google/protobuf/timestamp.proto";
        message Order { uint64 id = 1; optional string note = 2; %s }""";
    String wider =
        """
        google.protobuf.Timestamp placed = 3;
        confluent.type.Decimal price = 4 [(confluent.field_meta) = {params: {key: "scale", value: "2"}}];""";
    byte[] first = registry.protobuf("order", order.formatted(""), -1L, "a");
    ByteString price = message(ByteString.fromHex("04d2"), 4, 2);
    byte[] second = registry.protobuf("order", order.formatted(wider), 0, null, message(60), price);
    byte[] third =
        registry.json(
            "order-json",
            """
            {'type':'object','properties':{'id':{'type':'integer'},'note':{'type':'string','default':'none'},
             'due':{'type':'integer','title':'org.apache.kafka.connect.data.Date'}}}""",
            "{'id':3,'due':19782}");
    byte[] key = registry.json("order-key", "{'type':'object'}", "{'id':7}");
    byte[] wrongIndex = first.clone();
    wrongIndex[5] = 1;
    registry.close();
    for (String topic : List.of("each.framed", "typed.framed")) {
      rig.create(topic, 1);
      rig.send(new ProducerRecord<>(rig.topic(topic), key, first));
      rig.send(new ProducerRecord<>(rig.topic(topic), first, second));
      rig.send(new ProducerRecord<>(rig.topic(topic), third));
    }
    for (byte[] bad :
        List.of(
            Arrays.copyOf(first, first.length - 1),
            wrongIndex,
            ByteBuffer.wrap(first.clone()).putInt(1, 9999).array(),
            Arrays.copyOf(third, third.length - 1))) {
      rig.send(new ProducerRecord<>(rig.topic("each.framed"), bad));
    }
    Rig.eventually(() -> assertThat(rig.firn("status").out()).contains("cannot be reached"));
    registry.restart();

    String firstJson = "{\"id\":18446744073709551615,\"note\":\"a\"}";
    rig.await(
        CONTENT.formatted(table("each.framed")),
        firstJson,
        "{\"id\":0,\"note\":null,\"placed\":\"1970-01-01T00:01:00Z\",\"price\":12.34}",
        "{\"due\":\"2024-02-29\",\"id\":3,\"note\":\"none\"}");
    rig.await(
        """
        SELECT ID, NOTE, DATE_PART(EPOCH_SECOND, PLACED), PRICE, DUE, TO_JSON(RECORD_METADATA:key)
        FROM %s ORDER BY RECORD_METADATA:offset::INT"""
            .formatted(table("typed.framed")),
        "18446744073709551615|a|null|null|null|{\"id\":7}",
        "0|null|60|12.34|null|" + firstJson,
        "3|none|null|null|2024-02-29|null");
    Rig.eventually(
        () ->
            assertThat(rig.firn("dead-letters", "list").out())
                .contains("it is truncated", "name no message", "no schema 9999", "is not JSON"));
    for (int offset = 3; offset < 7; offset++) {
      rig.firn("dead-letters", "discard", rig.topic("each.framed") + "/0/" + offset);
    }
    rig.awaitState("each.framed", "current");
  }

  @Test
  void aRegistryThatRefusesTheLoginEndsTheRunAtItsStart(@TempDir Path own) throws Exception {
    try (RawRig other = new RawRig(own)) {
      other
          .block("in", "match", "@.in", "table", "@.IN_ROWS")
          .set("kafka.schema-registry", registry.url())
          .set("kafka.schema-registry-user", "ada")
          .set("kafka.schema-registry-password", "guess");
      assertRefused(other, "load", "kafka.schema-registry: ");
      other.block("in", "as", "debezium", "schema-registry", registry.url());
      assertRefused(other, "capture", "topic.in.schema-registry: ");
      other
          .set("kafka.format", "avro")
          .block("in", "schema-registry-user", "ada", "schema-registry-password", "secret");
      assertRefused(other, "capture", "kafka.schema-registry: ");
    }
  }

  @Test
  void aStopInACopyOfTheRouteIsNamedAndLosesNothing(@TempDir Path own) throws Exception {
    String reading = " ".repeat(26) + "# Now the body is";
    Files.writeString(
        own.resolve("topic.yaml"),
        Files.readString(Path.of("routes/topic.yaml"))
            .replace(
                reading,
                " ".repeat(26)
                    + "- filter: {simple: '${header[kafka.OFFSET]} == 0', steps: [stop: {}]}\n"
                    + reading));
    try (RawRig other = new RawRig(own)) {
      other.block("in", "match", "@.in", "table", "@.IN_ROWS").create("in", 1);
      other.send("in", "1", "2");
      other.start(own);
      Rig.eventually(() -> assertThat(other.firn("status").out()).contains("A stop step"));
      other.send("in", "3");
      other.stop();

      other.start();
      other.await(CONTENT.formatted("IN_ROWS"), "1", "2", "3");
    }
  }

  private static void assertRefused(RawRig rig, String stage, String setting) {
    Rig.Ended run = assertTimeoutPreemptively(Rig.PATIENCE, () -> rig.firn("run", "--only", stage));
    assertThat(run.code()).as(run.toString()).isEqualTo(2);
    assertThat(run.err()).contains(setting, "refused the login").doesNotContain("guess");
  }

  private static int compareValues(JsonNode one, JsonNode other) {
    if (one.isNumber() && other.isNumber()) {
      return one.decimalValue().compareTo(other.decimalValue());
    }
    return one.equals(other) ? 0 : 1;
  }

  private static byte[] event(String name) throws IOException {
    try (InputStream in = new GZIPInputStream(Files.newInputStream(EVENTS.resolve(name + ".gz")))) {
      return in.readAllBytes();
    }
  }
}
