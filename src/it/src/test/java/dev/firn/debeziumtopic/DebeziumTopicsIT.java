package dev.firn.debeziumtopic;

import static dev.firn.testing.TestRegistry.message;
import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.junit.jupiter.api.Assumptions.assumeTrue;

import com.google.protobuf.ByteString;
import dev.firn.buffer.DeadLetter;
import dev.firn.status.SourceStatus;
import dev.firn.status.TableStatus;
import dev.firn.testing.Rig;
import dev.firn.testing.TestRegistry;
import dev.firn.wiring.userroutes.UserRoutes;
import java.io.IOException;
import java.io.InputStream;
import java.nio.ByteBuffer;
import java.nio.file.Files;
import java.nio.file.Path;
import java.sql.SQLException;
import java.time.Instant;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.zip.GZIPInputStream;
import org.apache.avro.Schema;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.MethodOrderer;
import org.junit.jupiter.api.Order;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.TestInstance;
import org.junit.jupiter.api.TestMethodOrder;
import org.junit.jupiter.api.io.TempDir;

/** One pipeline, and a table for each case. */
@TestInstance(TestInstance.Lifecycle.PER_CLASS)
@TestMethodOrder(MethodOrderer.OrderAnnotation.class)
class DebeziumTopicsIT {
  private static final Path SAMPLES = Path.of("../shared/data/debezium-events");
  private static final String ITEM =
      """
      {"type":"record","name":"Envelope","fields":[{"name":"op","type":"string"},
       {"name":"after","type":{"type":"record","name":"Value","fields":[{"name":"id","type":"int"},%s]}}]}""";

  private ExternalDebezium external;
  private TestRegistry registry;
  private Path steps;

  @BeforeAll
  void start(@TempDir Path dir) throws Exception {
    registry = new TestRegistry(dir.resolve("registry"), "ada:secret");
    external = new ExternalDebezium(dir);
    external.settings.put("topic.feed.schema-registry", registry.url());
    external.settings.put("topic.feed.schema-registry-user", "ada");
    external.settings.put("topic.feed.schema-registry-password", "secret");
    external.rule("person", "key", "ID");
    external.rule("person", "mode", "history");
    external.rule("padded", "key", "code");
    external.rule("docs", "mode", "soft-delete");
    external.rule("events", "mode", "log");
    external.rule("codes", "mode", "history");
    external.rule("places", "letter-case", "snake");
    external.rule("places", "boolean-columns", "isOpen");
    external.rule("places", "geography-columns", "*");
    external.rule("places", "vector-columns", "v(2)");
    external.settings.putAll(
        Map.of("table.all.match", "feed.*.*", "table.all.exclude-columns", "ssn"));
    for (String rule : List.of("all", "person", "padded", "docs", "events", "codes", "places")) {
      external.settings.put("table." + rule + ".optional", "true");
    }
    steps =
        Files.writeString(
            dir.resolve("steps.yaml"),
            """
            - from:
                uri: before-kafka:feed.*.kept?optional=true
                steps:
                  - kamelet: {name: firn-filter-action, parameters: {condition: "${body[n]} > 0"}}
                  - kamelet: {name: firn-mask-action, parameters: {columns: pin}}
            - from:
                uri: before-kafka:feed.*.logins?optional=true
                steps:
                  - kamelet: {name: firn-hash-action, parameters: {columns: login, secret: "0123456789abcdef"}}
            - from:
                uri: before-kafka:feed.*.carts?optional=true
                steps:
                  - kamelet:
                      name: firn-unroll-action
                      parameters: {column: items, table: cart_items, type: text}
            """);
    external.routes = UserRoutes.read(List.of(steps), List.of());
    sendFirstRecords();
    sendProtobuf();
    sendJsonSchema();
    if (Files.isDirectory(SAMPLES)) {
      sendSamples();
    }
    external.start();
    external.settle();
    sendLaterRecords();
    external.settle();
  }

  @AfterAll
  void stop() throws SQLException {
    registry.close();
    external.close();
  }

  private void sendFirstRecords() throws IOException {
    create("late", 1, "'n':5,'gap':null,'big':9007199254740993,'word':7");
    create("late", 2, "'n':-123456789012345,'gap':null,'big':1,'word':8");
    create("events", 1, "'n':5");
    external.send(
        "places",
        "{'id':1}",
        """
        {'schema':{'type':'struct','fields':[{'field':'op','type':'string'},
          {'field':'after','type':'struct','fields':[{'field':'id','type':'int32'},
            {'field':'isOpen','type':'int16'},{'field':'v','type':'array','items':{'type':'float'}},
            {'field':'at','type':'struct','name':'io.debezium.data.geometry.Geometry','fields':[
              {'field':'wkb','type':'bytes'},{'field':'srid','type':'int32'}]}]}]},
         'payload':{'op':'c','after':{'id':1,'isOpen':1,'v':[0.1,2],
           'at':{'wkb':'AQEAAAAAAAAAAADwPwAAAAAAAABA','srid':4326}}}}""");
    external.send("logins", "{'login':7}", "{'op':'c','after':{'login':7,'visits':5}}");
    for (int id = 0; id < 4; id++) {
      create("kept", id, "'pin':'1234','n':" + id);
    }
    create("codes", 1, "'n':0.5,'ssn':'hidden'");
    create("codes", 2, "'n':0.1234567890123456789012");
    external.send("bag", null, "{'op':'r','after':{'n':5}}");
    external.send("bag", null, "{'op':'r','after':{'n':5}}");
    create("docs", 1, "'body':'long','v':1");
    create("docs", 2, "'body':'longer','v':1");
    create("docs", 3, "'body':'gone','v':1");
    external.send("docs", null, "{'ts_ms':1}");
    external.send(
        "printed", "Struct{id=1,part=a,b=c}", "{'op':'c','after':{'id':1,'part':'a,b=c','v':1}}");
    external.send("printed", "Struct{id=1,part=b}", "{'op':'c','after':{'id':1,'part':'b','v':1}}");
    external.send("printed", "Struct{id=1,part=b}", "{'op':'u','after':{'id':1,'part':'b','v':2}}");
    external.send(
        "printed", "Struct{id=1,part=a,b=c}", "{'op':'d','before':{'id':1,'part':'a,b=c','v':0}}");
    external.create("wide", 3);
    for (int id = 0; id < 30; id++) {
      String change = id == 20 ? "'op':'t'" : "'op':'c','after':{'id':" + id + "}";
      external.send(
          "wide",
          id % 3,
          ExternalDebezium.bytes("{'id':" + id + "}"),
          ExternalDebezium.bytes("{" + change + ",'ts_ms':" + (1000 + id) + "}"));
    }
    sendItem(
        "{'name':'price','type':{'type':'bytes','logicalType':'decimal','precision':4,'scale':1}}",
        "'id':1,'price':'\\u00ff'");
  }

  private void sendLaterRecords() throws IOException {
    create("late", 3, "'n':0.1,'gap':true,'big':0.5,'word':'seven','more':{'a':1.10}");
    create("events", 2, "'n':0.25");
    external.send("kept", "{'id':1}", "{'op':'d','before':{'id':1,'pin':null,'n':0}}");
    external.send("kept", "{'id':2}", "{'op':'u','after':{'id':2,'pin':'1','n':0}}");
    external.send("codes", "{'id':'A'}", "{'op':'c','after':{'id':'A','n':'none'}}");
    external.send("codes", "{'id':1}", "{'op':'u','after':{'id':1,'n':2}}");
    external.send("bag", null, "{'op':'u','before':{'n':5},'after':{'n':5.5}}");
    external.send(
        "docs",
        "{'id':1}",
        "{'op':'u','after':{'id':1,'body':'__debezium_unavailable_value','v':2}}");
    external.send("docs", "{'id':2}", "{'op':'d'}");
    external.send("docs", "{'id':2}", null);
    create("docs", 4, "'body':'__debezium_unavailable_value','v':1");
    external.send("docs", "{'id':3}", null);
    sendItem(
        "{'name':'price','type':{'type':'bytes','logicalType':'decimal','precision':5,'scale':3}}",
        "'id':2,'price':'\\u0001'");
  }

  private void create(String table, int id, String values) {
    external.send(
        table, "{'id':" + id + "}", "{'op':'c','after':{'id':" + id + "," + values + "}}");
  }

  private void sendItem(String field, String values) throws IOException {
    external.send(
        "items", 0, ExternalDebezium.bytes("{'id':" + values.charAt(5) + "}"), item(field, values));
  }

  private byte[] item(String field, String values) throws IOException {
    return registry.encode(
        "item" + field.hashCode(),
        ITEM.formatted(field.replace('\'', '"')),
        ("{'op':'c','after':{" + values + "}}").replace('\'', '"'));
  }

  /** As Confluent's converter writes it, with both of its ways to mark a nullable column. */
  private void sendProtobuf() throws Exception {
    String envelope =
        """
        syntax = "proto3";
        package erp.shop.parts;
        import "confluent/meta.proto";
        import "confluent/type/decimal.proto";
        import "google/protobuf/timestamp.proto";
        import "google/protobuf/wrappers.proto";
        message Envelope {
          optional Value before = 1; optional Value after = 2; Source source = 3; string op = 4;
          message Value {
            int32 id = 1;
            optional string note = 2;
            google.protobuf.Int32Value stock = 3;
            .confluent.type.Decimal price = 4 [(confluent.field_meta) = {
              params: [{value: "6", key: "precision"}, {value: "2", key: "scale"}]
            }];
            VariableScaleDecimal ratio = 5;
            .google.protobuf.Timestamp made = 6;
            repeated ConnectDefault1Entry tags = 7;
            %s
            message VariableScaleDecimal { int32 scale = 1; bytes value = 2; }
            message ConnectDefault1Entry { string key = 1; optional string value = 2; }
          }
          message Source { string table = 1; }
        }""";
    String first = envelope.formatted("");
    ByteString digits = ByteString.fromHex("04d2");
    ByteString full =
        message(
            0, "", message(), message(digits, 4, 2), message(3, digits), message(60), message("k"));
    ByteString source = message("parts");
    ByteString update =
        message(1, "__debezium_unavailable_value", null, null, null, null, null, true);
    sendPart(0, registry.protobuf("parts", first, null, full, source, "r"));
    for (int id = 1; id <= 3; id++) {
      sendPart(id, registry.protobuf("parts", first, null, message(id, "long"), source, "c"));
    }
    String second = envelope.formatted("optional bool sold = 8;");
    sendPart(1, registry.protobuf("parts", second, null, update, source, "u"));
    sendPart(2, registry.protobuf("parts", second, message(2), null, source, "d"));
    sendPart(3, null);
  }

  private void sendPart(int id, byte[] value) throws Exception {
    String key = "syntax = 'proto3'; message Key { int32 id = 1; }";
    external.send("parts", 0, registry.protobuf("parts-key", key, id == 0 ? null : id), value);
  }

  private void sendJsonSchema() throws Exception {
    String row =
        """
        {'oneOf':[{'type':'null'},{'type':'object','title':'erp.shop.bills.Value','properties':{
          'paid':{'connect.index':2,'oneOf':[{'type':'null'},
            {'type':'integer','title':'io.debezium.time.MicroTimestamp','connect.type':'int64'}]},
          'total':{'type':'string','title':'org.apache.kafka.connect.data.Decimal','connect.index':1,
            'connect.type':'bytes','connect.parameters':{'scale':'2','connect.decimal.precision':'6'}},
          'id':{'type':'integer','connect.index':0,'connect.type':'int32'}}}]}""";
    String envelope =
        "{'type':'object','properties':{'before':%1$s,'after':%1$s,'op':{'type':'string'}}}"
            .formatted(row);
    String key = "{'type':'object','properties':{'id':{'type':'integer','connect.type':'int32'}}}";
    for (String change :
        List.of(
            "1 'op':'c','after':{'id':1,'total':'AA==','paid':null}",
            "2 'op':'c','after':{'id':2,'total':'AA==','paid':null}",
            "1 'op':'u','after':{'id':1,'total':'BNI=','paid':1000001}",
            "2 'op':'d','before':{'id':2,'total':'AA==','paid':null}")) {
      external.send(
          "bills",
          0,
          registry.json("bills-key", key, "{'id':" + change.charAt(0) + "}"),
          registry.json("bills", envelope, "{" + change.substring(2) + "}"));
    }
  }

  private void sendSamples() throws IOException {
    Schema schema =
        new Schema.Parser().parse(new String(sample("debezium-test-schema.json"), UTF_8));
    int id = registry.client().register("person-value", schema);
    for (String op : List.of("insert", "update", "delete")) {
      external.send(
          "person",
          0,
          null,
          ByteBuffer.wrap(sample("debezium-avro-" + op + ".avro")).putInt(1, id).array());
    }
    new String(sample("paimon-mysql-alltypes.txt"), UTF_8)
        .lines()
        .filter(line -> line.startsWith("{"))
        .forEach(
            line ->
                external.send(
                    "types", 0, ExternalDebezium.bytes("{'_id':1}"), line.getBytes(UTF_8)));
  }

  private static byte[] sample(String name) throws IOException {
    try (InputStream in =
        new GZIPInputStream(Files.newInputStream(SAMPLES.resolve(name + ".gz")))) {
      return in.readAllBytes();
    }
  }

  @Test
  @Order(1)
  void protobufAndJsonSchemaGiveTypedTables() throws Exception {
    assertThat(external.columns("PARTS"))
        .containsExactly(
            "ID NUMBER(38,0)",
            "NOTE VARCHAR",
            "STOCK NUMBER(38,0)",
            "PRICE NUMBER(6,2)",
            "RATIO NUMBER(38,9)",
            "MADE TIMESTAMP_NTZ(6)",
            "TAGS VARIANT",
            "SOLD BOOLEAN");
    assertThat(
            external.rows(
                "SELECT ID, NOTE, STOCK, PRICE, RATIO, DATE_PART(EPOCH_SECOND, MADE), TO_JSON(TAGS), SOLD FROM PARTS ORDER BY 1"))
        .containsExactly(
            "0||0|12.34|1.234000000|60|{\"k\":null}|null", "1|long|null|null|null|null|{}|TRUE");
    assertThat(external.columns("BILLS"))
        .containsExactly("ID NUMBER(38,0)", "TOTAL NUMBER(6,2)", "PAID TIMESTAMP_NTZ(6)");
    assertThat(external.rows("SELECT ID, TOTAL, DATE_PART(EPOCH_MICROSECOND, PAID) FROM BILLS"))
        .containsExactly("1|12.34|1000001");
  }

  @Test
  @Order(1)
  void rulesGiveNaturalTypesAndSnakeCase() throws Exception {
    assertThat(external.columns("PLACES"))
        .containsExactly(
            "ID NUMBER(38,0)", "IS_OPEN BOOLEAN", "V VECTOR(FLOAT, 2)", "AT GEOGRAPHY");
    assertThat(
            external.rows(
                "SELECT IS_OPEN::VARCHAR, CAST(V AS ARRAY)[1]::INT, ST_ASWKT(\"AT\"), _FIRN_OVERFLOW FROM PLACES"))
        .containsExactly("true|2|POINT(1 2)|null");
  }

  @Test
  @Order(1)
  void aColumnFollowsLaterValuesAndKeepsTheEarlierOnes() throws Exception {
    assertThat(external.columns("LATE"))
        .containsExactlyInAnyOrder(
            "ID NUMBER(38,0)",
            "N FLOAT",
            "GAP BOOLEAN",
            "BIG VARCHAR",
            "WORD VARCHAR",
            "MORE VARIANT");
    assertThat(
            external.rows(
                "SELECT ID, N::NUMBER(20,1), GAP, BIG, WORD, MORE:a::FLOAT, _FIRN_OVERFLOW FROM LATE ORDER BY 1"))
        .containsExactly(
            "1|5.0|null|9007199254740993|7|null|null",
            "2|-123456789012345.0|null|1|8|null|null",
            "3|0.1|TRUE|0.5|seven|1.1|null");
    assertThat(external.rows("SELECT N::NUMBER(3,2) FROM EVENTS ORDER BY _FIRN_SEQ"))
        .containsExactly("5.00", "0.25");
    assertThat(external.rows("SELECT N::NUMBER(2,1) FROM BAG ORDER BY 1"))
        .containsExactly("5.0", "5.5");
    assertThat(external.columns("ITEMS")).containsExactly("ID NUMBER(38,0)", "PRICE NUMBER(6,3)");
    assertThat(external.rows("SELECT PRICE FROM ITEMS ORDER BY ID"))
        .containsExactly("-0.100", "0.001");
  }

  @Test
  @Order(1)
  void aKeyThatTurnsToTextStillFindsItsRows() throws SQLException {
    assertThat(external.rows("SELECT ID, PART, V FROM PRINTED")).containsExactly("1|b|2");
    assertThat(external.columns("CODES"))
        .containsExactlyInAnyOrder("ID VARCHAR", "N VARCHAR", "N_OLD FLOAT");
    assertThat(
            external.rows(
                "SELECT ID, N, _FIRN_CURRENT, _FIRN_OVERFLOW:N::VARCHAR FROM CODES ORDER BY _FIRN_SEQ"))
        .containsExactly(
            "1|0.5|FALSE|null",
            "2|null|TRUE|0.1234567890123456789012",
            "A|none|TRUE|null",
            "1|2|TRUE|null");
  }

  @Test
  @Order(1)
  void placeholdersKeepValuesAndTombstonesDelete() throws SQLException {
    assertThat(
            external.rows(
                "SELECT ID, BODY, V, _FIRN_DELETED, _FIRN_OVERFLOW IS NULL FROM DOCS ORDER BY 1"))
        .containsExactly(
            "1|long|2|FALSE|TRUE",
            "2|longer|1|TRUE|TRUE",
            "3|gone|1|TRUE|TRUE",
            "4|null|1|FALSE|FALSE");
  }

  @Test
  @Order(1)
  void aTruncationTakesItsPlaceAmongThePartitions() throws SQLException {
    assertThat(external.rows("SELECT MIN(ID), COUNT(*) FROM WIDE")).containsExactly("21|9");
  }

  @Test
  @Order(1)
  void loadsOtherPeoplesAvroAndEveryMySqlType() throws Exception {
    assumeTrue(Files.isDirectory(SAMPLES), "the samples are not at " + SAMPLES);
    assertThat(
            external.rows(
                "SELECT ID, NAME, WEIGHT = 21.799999237060547::FLOAT, _FIRN_CURRENT FROM PERSON ORDER BY _FIRN_SEQ"))
        .containsExactly("1|lisi|TRUE|FALSE", "1|zhangsan|TRUE|FALSE");
    assertThat(external.columns("ALL_TYPES_TABLE"))
        .contains(
            "PT NUMBER(2,1)",
            "_SERIAL NUMBER(38,0)",
            "_FIXED NUMBER(38,3)",
            "_BIG_DECIMAL NUMBER(38,10)",
            "_DATE DATE",
            "_TIME TIME(6)",
            "_DATETIME6 TIMESTAMP_NTZ(6)",
            "_TIMESTAMP TIMESTAMP_TZ(6)",
            "_JSON VARIANT",
            "_BLOB BINARY");
    assertThat(external.json("SELECT * FROM %s.ALL_TYPES_TABLE"))
        .contains(
            "\"PT\":1.1,",
            "\"_BIT1\":true",
            "\"_BIT\":1991,",
            "\"_SERIAL\":40000000000,",
            "\"_REAL\":1.000001,",
            "\"_NUMERIC\":12345.11",
            "\"_FIXED\":123456789876543212345678987654321.11",
            "\"_BIG_DECIMAL\":2222222222222222300000001111.1234567890",
            "\"_DATE\":\"2023-03-23\"",
            "\"_DATETIME3\":\"2023-03-23T14:30:05.123",
            "\"_DATETIME6\":\"2023-03-23T14:30:05.123456\"",
            "\"_TIMESTAMP\":\"2023-03-23T22:00:10.123456",
            "\"_TIME\":\"10:13:23",
            "\"_YEAR\":2023",
            "\"_JSON\":{\"a\":\"b\"}",
            "\"_BIN\":\"62797465730000000000\"",
            "\"wkb\":\"0101000000000000000000f03f000000000000f03f\"",
            "\"_SET\":\"a,b\"",
            "\"_FIRN_OVERFLOW\":null");
  }

  @Test
  @Order(1)
  void aFilterDeletesRowsWhoseOldImageIsPaddedOrAbsent() throws SQLException {
    assertThat(external.rows("SELECT ID, PIN FROM KEPT")).containsExactly("3|***");
  }

  @Test
  @Order(2)
  void aRowIsTracedWithoutItsSource() throws IOException {
    assertThat(external.firn("trace", "kept", "3").out())
        .contains("not looked up at the source, and is in Snowflake")
        .containsPattern("applied +pin = \\*\\*\\*, n = 3");
    assertThat(external.firn("trace", "logins", "7", "--routes", steps.toString()).out())
        .containsPattern("login = [0-9a-f]{64}")
        .containsPattern("applied +visits = 5");
  }

  @Test
  @Order(2)
  void commandsSayThatThereIsNoDatabase() throws IOException {
    assertThat(external.firn("verify"))
        .matches(ended -> ended.code() == 2 && ended.err().contains("no database behind"));
    assertThat(external.firn("snapshot", "feed.shop.late"))
        .matches(ended -> ended.code() == 2 && ended.err().contains("Have its Debezium"));
    assertThat(external.firn("status").out()).contains("feed.shop.late");
  }

  @Test
  @Order(3)
  void anOutageOfTheRegistryIsWaitedOut() throws Exception {
    byte[] record = item("{'name':'note','type':'string'}", "'id':3,'note':'new'");
    registry.close();
    external.send("items", 0, ExternalDebezium.bytes("{'id':3}"), record);
    awaitProblem("schema registry");
    registry.restart();
    external.settle();
    assertThat(external.rows("SELECT NOTE FROM ITEMS WHERE ID = 3")).containsExactly("new");
    assertThat(external.buffer().deadLetters().list()).isEmpty();
  }

  @Test
  @Order(4)
  void aReplayNeverOverwritesANewerChange() throws Exception {
    String field = "{'name':'word','type':'string'}";
    int unknown = ByteBuffer.wrap(item(field, "'id':0,'word':''")).getInt(1) + 1;
    for (int id = 1; id <= 2; id++) {
      external.send(
          "tries",
          0,
          ExternalDebezium.bytes("{'id':" + id + "}"),
          ByteBuffer.wrap(item(field, "'id':" + id + ",'word':'old'")).putInt(1, unknown).array());
    }
    for (int copy = 1; copy <= 2; copy++) {
      external.send(
          "twins",
          0,
          null,
          ByteBuffer.wrap(item(field, "'id':1,'word':'twin'")).putInt(1, unknown).array());
    }
    external.send("tries", null, "not JSON");
    create("tries", 1, "'word':'newer'");
    Rig.eventually(() -> assertThat(external.buffer().deadLetters().list()).hasSize(5));

    item("{'name':'word','type':'string','doc':'registered late'}", "'id':0,'word':''");
    assertThat(external.firn("dead-letters", "replay").code()).isZero();
    Rig.eventually(
        () ->
            assertThat(external.buffer().deadLetters().list())
                .map(DeadLetter::cause)
                .containsExactly("it is neither JSON nor in a schema registry's framing"));
    external.settle();
    assertThat(external.rows("SELECT ID, WORD FROM TRIES ORDER BY 1"))
        .containsExactly("1|newer", "2|old");
    assertThat(external.rows("SELECT WORD FROM TWINS")).containsExactly("twin", "twin");
  }

  @Test
  @Order(5)
  void gapsStopItUntilAPersonDecidesAndNoTableIsEmptied() throws Exception {
    external.stop();
    create("events", 3, "'n':1");
    create("events", 4, "'n':1");
    external.expire("events", 3);
    external.start();
    awaitProblem("no longer has offset 2");
    assertThat(external.firn("snapshot", "feed.*.*").code()).isZero();
    external.settle();

    external.delete("late");
    create("late", 4, "'n':1");
    awaitProblem("was deleted and made again");
    external.firn("snapshot", "feed.*.*");
    external.settle();
    assertThat(external.rows("SELECT ID FROM EVENTS ORDER BY 1")).containsExactly("1", "2", "4");
    assertThat(external.rows("SELECT ID FROM LATE ORDER BY 1")).containsExactly("1", "2", "3", "4");
    assertThat(external.rows("SELECT COUNT(*) FROM BAG")).containsExactly("2");
  }

  @Test
  @Order(6)
  void withoutAKeyOnlyAWholeRowBeforeCounts() throws Exception {
    external.send("bare", "1", "{'op':'c','after':{'id':1,'name':'a','note':null}}");
    external.send("bare", "2", "{'op':'c','after':{'id':2,'name':'b','note':'x'}}");
    external.send("bare", "3", "{'op':'c','after':{'id':3,'name':'c','note':'y','late':1}}");
    external.send("bare", "1", "{'op':'d','before':{'id':1,'name':'a','note':null,'late':null}}");
    external.send("bare", "2", "{'op':'d','before':{'id':2,'name':null,'note':null,'late':null}}");
    external.send("bare", "3", "{'op':'u','before':{'id':3},'after':{'id':3,'name':'d'}}");
    external.send("bare", "3", "{'op':'u','before':null,'after':{'id':3,'name':'d'}}");
    external.send("bare", "3", "{'op':'d','before':null}");
    external.settle();
    assertThat(external.buffer().deadLetters().list())
        .filteredOn(deadLetter -> deadLetter.topic().equals(external.topic("bare")))
        .hasSize(4)
        .allSatisfy(deadLetter -> assertThat(deadLetter.cause()).contains("Set table.all.key"));
    assertThat(external.rows("SELECT ID, NAME FROM BARE ORDER BY 1")).containsExactly("2|b", "3|c");
  }

  @Test
  @Order(7)
  void paddingInARowBeforeIsTakenNeitherForAValueNorForAKey() throws Exception {
    create("padded", 1, "'code':0,'body':'zero'");
    create("padded", 2, "'code':20,'body':'long'");
    create("padded", 3, "'code':30,'body':'whole'");
    String from = "{'source':{'connector':'postgresql'},";
    external.send(
        "padded",
        "{'id':2}",
        from
            + "'op':'u','before':{'id':2,'code':0,'body':''},"
            + "'after':{'id':2,'code':20,'body':'__debezium_unavailable_value'}}");
    external.send(
        "padded", "{'id':2}", from + "'op':'d','before':{'id':2,'code':0,'body':'default'}}");
    external.send(
        "padded", "{'id':3}", from + "'op':'d','before':{'id':3,'code':30,'body':'whole'}}");
    external.settle();
    assertThat(external.rows("SELECT CODE, BODY FROM PADDED ORDER BY 1"))
        .containsExactly("0|zero", "20|long");
    assertThat(external.buffer().deadLetters().list())
        .filteredOn(deadLetter -> deadLetter.topic().equals(external.topic("padded")))
        .singleElement()
        .satisfies(deadLetter -> assertThat(deadLetter.cause()).contains("REPLICA IDENTITY FULL"));
  }

  @Test
  @Order(8)
  void aDeadLetterHasNothingOfItsRecord() throws Exception {
    external.send("secrets", "CANARY", "{'op':'c','after':{'n':1,'ssn':'CANARY'}}");
    external.send("secrets", "CANARY", "{'op':'u','after':{'n':2,'ssn':'CANARY'}}");
    external.send("secrets", "CANARY", "{'op':'c','after':{'n':3,'ssn':'CANARY'");
    external.settle();

    assertThat(external.buffer().deadLetters().list())
        .filteredOn(deadLetter -> deadLetter.topic().equals(external.topic("secrets")))
        .map(deadLetter -> deadLetter.table().table())
        .containsExactly("secrets", "secrets");
    assertThat(external.ownRecords()).isNotEmpty().noneMatch(record -> record.contains("CANARY"));
  }

  @Test
  @Order(9)
  void whatDebeziumSendsAgainAfterACrashCountsOnce() throws Exception {
    for (int lsn : List.of(1, 2, 1, 2, 3)) {
      external.send(
          "again",
          null,
          "{'op':'c','source':{'connector':'postgresql','lsn':%d},'after':{'n':5}}".formatted(lsn));
    }
    for (String snapshot : List.of("first", "true", "first", "true", "last")) {
      external.send(
          "reread",
          null,
          "{'op':'r','source':{'snapshot':'%s'},'after':{'n':5}}".formatted(snapshot));
    }
    external.settle();

    assertThat(external.rows("SELECT COUNT(*) FROM AGAIN")).containsExactly("3");
    assertThat(external.rows("SELECT COUNT(*) FROM REREAD")).containsExactly("3");
  }

  @Test
  @Order(10)
  void anUnrollLeavesNoElementBehindWithoutTheRowBefore() throws Exception {
    create("carts", 1, "'items':['a','b','c']");
    create("carts", 2, "'items':['d','e']");
    create("carts", 3, "'items':['f']");
    external.settle();
    external.stop();
    external.send("carts", "{'id':1}", "{'op':'u','after':{'id':1,'items':['b']}}");
    external.send("carts", "{'id':2}", "{'op':'d','before':{'id':2,'items':null}}");
    external.send("carts", "{'id':3}", "{'op':'d','before':{'id':3,'items':[]}}");
    external.start();
    external.settle();

    assertThat(external.rows("SELECT ID, POSITION, VALUE FROM CART_ITEMS"))
        .containsExactly("1|0|b");
  }

  @Test
  @Order(11)
  void aChangeThatAStepFailedOnStaysADeadLetterUntilAReplayGetsItThrough() throws Exception {
    create("carts", 4, "'items':{'not':'an array'}");
    external.settle();
    Instant first = letterOfCarts().orElseThrow().at();
    assertIncomplete("cart_items");

    external.firn("dead-letters", "replay", "feed.shop.carts");
    external.settle();
    assertThat(letterOfCarts().orElseThrow().at()).isAfter(first);

    external.stop();
    Files.writeString(
        steps,
        Files.readString(steps)
            .replace("firn-unroll-action", "firn-filter-action")
            .replace(
                "column: items, table: cart_items, type: text", "condition: '${body[id]} > 0'"));
    external.routes = UserRoutes.read(List.of(steps), List.of());
    external.firn("dead-letters", "replay", "feed.shop.carts");
    external.start();
    external.settle();
    assertThat(external.rows("SELECT ID FROM CARTS ORDER BY 1")).containsExactly("1", "4");
    assertThat(letterOfCarts()).isEmpty();
  }

  @Test
  @Order(12)
  void aDeadLetterThatNamesNoTableStopsAllThatItsTopicFeeds() throws Exception {
    for (String table : List.of("one", "two", "three")) {
      external.send(
          "mixed",
          "{'id':1}",
          "{'op':'c','source':{'db':'shop','table':'%s'},'after':{'id':1}}".formatted(table));
    }
    external.send("mixed", "{'id':2}", "no envelope");
    external.settle();

    assertIncomplete("one");
    assertIncomplete("three");
    assertThat(statusOf("again").state()).hasToString("current");
  }

  private void assertIncomplete(String table) throws Exception {
    assertThat(statusOf(table).state()).hasToString("incomplete");
    assertThat(external.firn("verify", "--wait", "60s", "feed.shop." + table).err())
        .contains(table + " has not caught up: it has changes that went to the dead-letter queue");
  }

  private TableStatus statusOf(String table) {
    return SourceStatus.read(external.buffer()).tables().stream()
        .filter(status -> status.table().equals("feed.shop." + table))
        .findAny()
        .orElseThrow();
  }

  private Optional<DeadLetter> letterOfCarts() {
    return external.buffer().deadLetters().list().stream()
        .filter(deadLetter -> deadLetter.topic().equals(external.topic("carts")))
        .findAny();
  }

  private void awaitProblem(String text) {
    Rig.eventually(
        () -> assertThat(SourceStatus.read(external.buffer()).stages().toString()).contains(text));
  }
}
