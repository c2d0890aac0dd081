package dev.firn.load;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNull;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import com.fasterxml.jackson.databind.JsonNode;
import dev.firn.buffer.DeadLetter;
import dev.firn.buffer.DeadLetterTopic;
import dev.firn.buffer.control.ControlEntry;
import dev.firn.buffer.control.ControlTopic;
import dev.firn.buffer.control.InMemoryControlTopic;
import dev.firn.buffer.control.LastNullOverflow;
import dev.firn.buffer.control.RewindRequest;
import dev.firn.buffer.format.RandomEnvelopes;
import dev.firn.buffer.format.RecordFormat;
import dev.firn.buffer.state.CapturePosition;
import dev.firn.change.Column;
import dev.firn.change.ColumnErasure;
import dev.firn.change.Digests;
import dev.firn.change.TableId;
import dev.firn.change.TableSchema;
import dev.firn.change.ValueType;
import dev.firn.kafka.SourceTopics;
import dev.firn.snowflake.Append;
import dev.firn.transform.TransformHooks;
import dev.firn.warehouse.changelog.ChangeLog;
import dev.firn.warehouse.kind.TargetKind;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Instant;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.apache.camel.CamelContext;
import org.apache.camel.Endpoint;
import org.apache.camel.Exchange;
import org.apache.camel.Processor;
import org.apache.camel.impl.DefaultCamelContext;
import org.apache.camel.support.DefaultComponent;
import org.apache.camel.support.DefaultConsumer;
import org.apache.camel.support.DefaultEndpoint;
import org.apache.camel.support.DefaultExchange;
import org.apache.camel.support.DefaultProducer;
import org.apache.camel.support.PluginHelper;
import org.apache.camel.support.ResourceHelper;
import org.apache.kafka.clients.consumer.ConsumerRecord;
import org.apache.kafka.clients.producer.ProducerRecord;
import org.jspecify.annotations.Nullable;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

/** Runs the YAML of the load route, between a fake Kafka and a fake Snowflake. */
class LoadRouteTest {
  private static final String BUILT_IN = "routes/load.yaml";
  private static final String RELEASED_ROUTES = "src/core/src/test/resources/routes-0.1.0/";
  private static final String RELEASED = RELEASED_ROUTES + "load.yaml";
  private static final String TOPIC = "firn.shop.public.people";
  private static final TableId TABLE = new TableId("shop", "public", "people");
  private static final long EPOCH = 100;
  private static final TableSchema SCHEMA =
      new TableSchema(
          TABLE,
          EPOCH,
          EPOCH,
          List.of(
              new Column(1, "id", ValueType.of(ValueType.Kind.INTEGER), "int"),
              new Column(2, "name", ValueType.of(ValueType.Kind.TEXT), "text"),
              new Column(3, "born", ValueType.of(ValueType.Kind.DATE), "date")),
          List.of("id"),
          List.of("id"),
          ColumnErasure.NONE);

  private final CamelContext camel = new DefaultCamelContext();
  private final ControlTopic controlTopic = new InMemoryControlTopic();
  private final LandedOffsetRepository landedOffsets =
      new LandedOffsetRepository(controlTopic, topic -> Map.of(topic, "id"));
  private final List<Append> appends = new ArrayList<>();
  private final List<ProducerRecord<byte[], byte[]>> deadLetters = new ArrayList<>();
  private final List<String> seen = new ArrayList<>();
  private @Nullable Processor route;
  private boolean logMode;
  private boolean builtIn;
  private final Map<Long, TableSchema> schemas = new HashMap<>(Map.of(EPOCH, SCHEMA));

  @AfterEach
  void stop() {
    camel.stop();
  }

  @ParameterizedTest
  @ValueSource(strings = {BUILT_IN, RELEASED})
  void eachOperationLandsAsItsBranchHasMadeIt(String file) throws Exception {
    start(yaml(file));

    send(
        change(101, "r", null, "{'id':1,'name':'Ada'}"),
        change(102, "c", null, "{'id':2,'name':'Bo','born':'infinity'}"),
        change(103, "u", null, "{'id':1,'name':'Eve'}"),
        change(104, "u", null, "{'id':1,'name':null,'born':'1815-12-10'}"),
        change(105, "d", "{'id':2,'born':'infinity'}", null),
        change(106, "t", null, null));

    assertThat(appends)
        .singleElement()
        .satisfies(
            append -> {
              assertThat(append.table()).isEqualTo(ChangeLog.of("firn", TABLE).sqlName());
              assertThat(append.channel()).isEqualTo("PARTITION_0");
              assertThat(append.stream()).isEqualTo("seq0");
            });
    assertThat(landed("SEQ", "OP", "ROW_KEY", "DATA", "PARTIAL", "OVERFLOWS"))
        .containsExactly(
            "101 r 1:1 {c1:1,c2:Ada,c3:null} false 0",
            "102 c 1:2 {c1:2,c2:Bo,c3:[infinity]} false 1",
            "103 u 1:1 {c1:1,c2:Eve} true 0",
            "104 u 1:1 {c1:1,c2:null,c3:1815-12-10} false 0",
            "105 d 1:2 {c1:2,c3:[infinity]} false 0",
            "106 t   false 0");
    assertThat(deadLetters).isEmpty();
  }

  @ParameterizedTest
  @ValueSource(booleans = {false, true})
  void theShortWayLandsTheSameRowsAndDeadLettersAsTheSplit(boolean keepsBefore) throws Exception {
    logMode = keepsBefore;
    start(before(yaml(BUILT_IN), "- split:", look("${body.size()}")));
    List<ConsumerRecord<byte[], byte[]>> records = new ArrayList<>();
    for (int seed = 1; seed <= Integer.getInteger("firn.seeds", 40); seed++) {
      RandomEnvelopes table =
          new RandomEnvelopes(2L * seed + (keepsBefore ? 1 : 0), TABLE, EPOCH + seed);
      schemas.put(EPOCH + seed, table.schema());
      for (int i = 0; i < 100; i++) {
        records.add(record(EPOCH + 1 + records.size(), EPOCH + seed, table.next()));
      }
    }

    send(records.toArray(ConsumerRecord[]::new));
    List<String> causes = causes();
    var overflows = controlTopic.read(ControlEntry.LAST_NULL_OVERFLOWS);
    deadLetters.clear();
    builtIn = true;
    send(records.toArray(ConsumerRecord[]::new));

    assertThat(Integer.parseInt(seen.get(0))).isEqualTo(records.size());
    assertThat(Integer.parseInt(seen.get(1))).isLessThan(records.size() * 2 / 3);
    assertThat(causes()).isNotEmpty().isEqualTo(causes);
    assertThat(controlTopic.read(ControlEntry.LAST_NULL_OVERFLOWS)).isEqualTo(overflows);
    for (int i = 0; i < records.size(); i++) {
      assertThat(RecordFormat.read(appends.get(1).rows().get(i).json(), JsonNode.class))
          .as(new String(records.get(i).value(), UTF_8).replace("%", "%%"))
          .isEqualTo(RecordFormat.read(appends.get(0).rows().get(i).json(), JsonNode.class));
    }
  }

  @Test
  void onlyALogKeepsTheRowBefore() throws Exception {
    logMode = true;
    start(yaml(BUILT_IN));

    send(change(101, "u", "{'id':1,'name':'Ada'}", "{'id':1,'name':'Eve'}"));

    assertThat(landed("BEFORE", "DATA")).containsExactly("{c1:1,c2:Ada} {c1:1,c2:Eve}");
  }

  @ParameterizedTest
  @ValueSource(strings = {BUILT_IN, RELEASED})
  void aUsersStepInACopyGetsTheRowAsAMapAndEachPhaseOfTheBatch(String file) throws Exception {
    String copy = before(yaml(file), "- split:", look("${body.size()} records"));
    copy = before(copy, "- choice:", look("${header.FirnOp} ${header.FirnTable} ${body[name]}"));
    copy = before(copy, "- choice:", "- setBody: {jq: '.name |= ascii_upcase'}");
    copy = before(copy, "# Checks each value", look("${body.data[name]}"));
    copy = before(copy, "# Rows that a branch", look("${body.size()} rows"));
    start(copy);

    send(change(101, "c", null, "{'id':1,'name':'Ada'}"));

    assertThat(seen).containsExactly("1 records", "c people Ada", "ADA", "1 rows");
    assertThat(landed("DATA")).containsExactly("{c1:1,c2:ADA,c3:null}");
  }

  @Test
  void aStepInsideABranchGetsTheRowAsAMapAndMayEditIt() throws Exception {
    String edit = "- setBody: {jq: 'if .name then .name |= ascii_upcase else . end'}";
    String steps = "$1" + Matcher.quoteReplacement(look("${body[name]}")) + "\n$1" + edit + "\n$0";
    start(
        yaml(RELEASED)
            .replaceAll(
                "(?m)^( *)- process:\\s+ref: (wholeRow|presentColumns|deletion|truncation)",
                steps));

    send(
        change(101, "c", null, "{'id':1,'name':'Ada'}"),
        change(102, "u", null, "{'id':1,'name':'Bo'}"),
        change(103, "d", "{'id':1,'name':'Eve'}", null),
        change(104, "t", null, null));

    assertThat(seen).containsExactly("Ada", "Bo", "Eve", null);
    assertThat(landed("OP", "DATA"))
        .containsExactly("c {c1:1,c2:ADA,c3:null}", "u {c1:1,c2:BO}", "d {c1:1,c2:EVE}", "t ");
  }

  @ParameterizedTest
  @CsvSource({
    "presentColumns, '{c1:1} true'",
    "deletion, '{c1:1} true'",
    "wholeRow, '{c1:1,c2:null,c3:null} false'"
  })
  void aBranchForOneTableLandsEveryOperation(String step, String update) throws Exception {
    start(withBranchForTheTable(step));

    send(
        change(101, "c", null, "{'id':1}"),
        change(102, "u", null, "{'id':1}"),
        change(103, "d", "{'id':1,'born':'infinity'}", null),
        change(104, "t", null, null));

    assertThat(landed("OP", "ROW_KEY", "DATA", "PARTIAL", "OVERFLOWS"))
        .containsExactly(
            "c 1:1 {c1:1,c2:null,c3:null} false 0",
            "u 1:1 " + update + " 0",
            "d 1:1 {c1:1,c3:[infinity]} false 0",
            "t   false 0");
  }

  @Test
  void aRowThatIsGivenToTruncationIsADeadLetter() throws Exception {
    start(withBranchForTheTable("truncation"));

    send(change(101, "d", "{'id':1}", null));

    assertThat(landed("SEQ", "OP")).containsExactly("101 s");
    assertThat(causes()).containsExactly("the step truncation was given the change of a row");
  }

  private static String withBranchForTheTable(String step) throws IOException {
    return before(
        yaml(RELEASED),
        "# Read by a snapshot",
        "- {simple: \"${header.FirnTable} == 'people'\", steps: [{process: {ref: %s}}]}"
            .formatted(step));
  }

  @Test
  void theBodyIsStillAListAfterTheDeadLettersAreSent() throws Exception {
    start(before(yaml(RELEASED), "# Rows that a branch", look("${body.isEmpty()} ${body[1]}")));

    send(change(101, "c", null, "{'id':1}"), change(102, "c", null, "{'id':2}"));

    assertThat(seen).containsExactly("false " + TOPIC + "-0@102");
  }

  @ParameterizedTest
  @CsvSource({
    "'- split:', '- setBody: {constant: junk}'",
    "'- choice:', '- removeHeaders: {pattern: Firn*}'"
  })
  void aStepThatLosesTheRecordFailsTheBatchWithTheFix(String line, String step) throws Exception {
    start(before(yaml(BUILT_IN), line, step));

    assertThatThrownBy(() -> send(change(101, "c", null, "{'id':1}")))
        .hasMessageContainingAll("between findSchemas and decodeChange", "FirnRecord", "wireTap");
    assertThat(appends).isEmpty();
  }

  @Test
  void aUsersStepMayReplaceTheBodyAfterTheSplit() throws Exception {
    String copy = before(yaml(RELEASED), "# Before the batch lands", "- setBody: {constant: one}");
    start(before(copy, "# Rows that a branch", "- setBody: {constant: two}"));

    send(change(101, "c", null, "{'id':1}"));

    assertThat(landed("SEQ", "OP")).containsExactly("101 c");
  }

  @Test
  void theAuditExampleCopiesEachDeleteOnceBeforeTheBatchLands() throws Exception {
    start(yaml(RELEASED_ROUTES + "audit-deletes.yaml"));
    ConsumerRecord<byte[], byte[]> delete = change(102, "d", "{'id':1,'name':'Ada'}", null);

    send(change(101, "c", null, "{'id':1}"), delete, delete);

    assertThat(appends.get(0).table()).isEqualTo("PUBLIC.DELETES");
    assertThat(appends.get(0).channel()).isEqualTo("COPY_" + Digests.hex(TOPIC + "-0"));
    assertThat(landed("SOURCE_TABLE", "SEQ", "OP", "DATA"))
        .containsExactly(
            "shop.public.people 102 d {id:1,name:Ada}",
            " 101 c {c1:1,c2:null,c3:null}",
            " 102 d {c1:1,c2:Ada}");
  }

  @Test
  void aRecordThatCannotBeMappedIsADeadLetterAndLandsAsAStub() throws Exception {
    start(yaml(BUILT_IN));

    send(
        record(101, EPOCH, "{'after': secret"),
        change(102, "d", "{'name':'Ada'}", null),
        change(103, "c", null, "{'id':3}"));

    assertThat(landed("SEQ", "OP")).containsExactly("101 s", "102 s", "103 c");
    assertThat(causes())
        .containsExactly(
            "it is not the JSON of a change event",
            "the change has no value for id, which identifies its row");
    assertThat(deadLetters.get(0).value()).asString().endsWith("secret");
  }

  @Test
  void aRecordThatCaptureDidNotWriteIsOnlyADeadLetter() throws Exception {
    start(yaml(BUILT_IN));

    send(record(0, 0, "{}"), record(101, EPOCH + 1, "{}"));

    assertThat(appends).isEmpty();
    assertThat(causes())
        .hasSize(2)
        .containsOnly("it lacks a value, or headers that Firn's capture wrote");
  }

  @ParameterizedTest
  @ValueSource(strings = {BUILT_IN, RELEASED})
  void aChangeThatAStepBeforeSnowflakeSkipsLandsAsAStub(String file) throws Exception {
    start(
        yaml(file)
            + """
        - from:
            uri: before-snowflake:shop.public.people
            steps:
              - setBody: {jq: 'select(.id > 1)'}
        """);

    send(change(101, "c", null, "{'id':1}"), change(102, "c", null, "{'id':2}"));

    assertThat(landed("SEQ", "OP")).containsExactly("101 s", "102 c");
    assertThat(deadLetters).isEmpty();
    assertThat(controlTopic.read(ControlEntry.LOAD_STEPS).get(TABLE.key()).altered().rows())
        .isTrue();
  }

  @Test
  void aStopInACopyFailsTheBatchInsteadOfLosingIt() throws Exception {
    start(before(yaml(BUILT_IN), "- choice:", "- stop: {}"));

    assertThatThrownBy(() -> send(change(101, "c", null, "{'id':1}")))
        .hasMessageStartingWith("A stop step");

    assertThat(landedOffsets.failure()).hasMessageStartingWith("A stop step");
    assertThat(appends).isEmpty();
  }

  @Test
  void recordsOfAnEarlierEpochOrBeforeARewindAreLeftOut() throws Exception {
    controlTopic.post(ControlEntry.REWINDS, TABLE.key(), new RewindRequest(TOPIC, 3, 101));
    start(yaml(BUILT_IN));

    send(
        record(102, EPOCH - 1, "{}"),
        change(101, "c", null, "{'id':1}"),
        change(103, "c", null, "{'id':2}"));

    assertThat(landed("SEQ")).containsExactly("103");
    assertThat(appends.get(0).stream()).isEqualTo("seq3");
    assertThat(deadLetters).isEmpty();
  }

  @Test
  void theLastOverflowThatLeavesANullIsPosted() throws Exception {
    start(yaml(BUILT_IN));

    send(
        change(101, "c", null, "{'id':1,'born':'infinity'}"),
        change(102, "c", null, "{'id':2,'born':'infinity'}"),
        change(103, "c", null, "{'id':3,'born':'2024-02-29'}"));

    assertThat(controlTopic.read(ControlEntry.LAST_NULL_OVERFLOWS))
        .isEqualTo(Map.of(TOPIC + "/0", new LastNullOverflow(TOPIC, 102)));
  }

  private static String yaml(String file) throws IOException {
    return Files.readString(Path.of(file));
  }

  /** A step that adds the value of a simple expression to {@code seen}. */
  private static String look(String simple) {
    return "- step: {steps: [{setHeader: {name: Seen, simple: '%s'}}, {process: {ref: look}}]}"
        .formatted(simple);
  }

  /** Adds a step above the line that starts so. */
  private static String before(String yaml, String line, String step) {
    assertThat(yaml).contains(line);
    return yaml.replaceFirst(
        "(?m)^( *)" + Pattern.quote(line), "$1" + Matcher.quoteReplacement(step) + "\n$0");
  }

  private void start(String yaml) throws Exception {
    CapturePosition position =
        new CapturePosition(EPOCH, 1_000_000, 200, Instant.EPOCH, 0, Map.of(), null, null);
    RecordSchemaResolver resolver =
        new RecordSchemaResolver(
            () -> position, version -> Optional.ofNullable(schemas.get(version)), table -> logMode);
    BeforeSnowflakeSteps userSteps =
        new BeforeSnowflakeSteps(
            new SourceTopics("firn", "shop", Optional.empty()), controlTopic, Map::of);
    DeadLetterTopic sender = new DeadLetterTopic(null, "dead", deadLetters::addAll);
    Map<String, Object> beans = new HashMap<>(LoadRecordSteps.BY_NAME);
    beans.put(
        "batch-shop",
        new LoadBatchSteps(
            resolver,
            userSteps,
            new PlainRecordMapper(table -> !builtIn, 8),
            new BulkRecordMapper(
                new InMemoryControlTopic(),
                Optional.empty(),
                table -> TargetKind.MERGED_TABLE,
                table -> !builtIn),
            sender,
            table -> ChangeLog.of("firn", table),
            landedOffsets,
            new LargeRows(controlTopic),
            null));
    beans.put(
        "load-shop",
        new LoadRouteSupervisor("load", "shop", "", () -> true, landedOffsets, () -> {}));
    beans.put("beforeSnowflake-shop", (Processor) userSteps::run);
    beans.put(
        "look",
        (Processor) exchange -> seen.add(exchange.getMessage().getHeader("Seen", String.class)));
    camel.addComponent("fake", new FakeComponent());

    beans.forEach(camel.getRegistry()::bind);
    String faked = yaml.replaceAll("\"(kafka|snowflake):", "\"fake:");
    PluginHelper.getRoutesLoader(camel).loadRoutes(ResourceHelper.fromString("load.yaml", faked));
    TransformHooks hooks = new TransformHooks();
    hooks.install(camel, false);
    camel.start();
    camel.addRouteFromTemplate(
        "load-shop",
        "load",
        Map.of("source", "shop", "topics", "t", "brokers", "b", "group", "g", "database", "DB"));
    hooks.inspectRoutes(List.of("shop"));
  }

  /** As one batch, in the form in which camel-kafka hands it over. */
  private void send(ConsumerRecord<?, ?>... records) throws Exception {
    Exchange polled = new DefaultExchange(camel);
    polled.getMessage().setBody(List.of(records));
    Exchange batch = new DefaultExchange(camel);
    batch.getMessage().setBody(List.of(polled));
    requireNonNull(route).process(batch);
    if (batch.getException() != null) {
      throw batch.getException();
    }
  }

  private static ConsumerRecord<byte[], byte[]> change(
      long seq, String op, @Nullable String before, @Nullable String after) {
    return record(
        seq,
        EPOCH,
        "{'before':%s,'after':%s,'source':{'ts_us':0},'op':'%s'}".formatted(before, after, op));
  }

  private static ConsumerRecord<byte[], byte[]> record(long seq, long schemaVersion, String value) {
    return record(seq, schemaVersion, value.replace('\'', '"').getBytes(UTF_8));
  }

  private static ConsumerRecord<byte[], byte[]> record(long seq, long schemaVersion, byte[] value) {
    ConsumerRecord<byte[], byte[]> record = new ConsumerRecord<>(TOPIC, 0, seq, null, value);
    record
        .headers()
        .add(RecordFormat.header(RecordFormat.SEQ_HEADER, seq))
        .add(RecordFormat.header(RecordFormat.SCHEMA_HEADER, schemaVersion));
    return record;
  }

  /** The fields of each row that Snowflake got, without quotes. */
  private List<String> landed(String... fields) {
    return appends.stream()
        .flatMap(append -> append.rows().stream())
        .map(row -> RecordFormat.read(row.json(), JsonNode.class))
        .map(
            row ->
                Stream.of(fields)
                    .map(field -> row.path(field).toString())
                    .collect(Collectors.joining(" ")))
        .map(text -> text.replace("\"", ""))
        .toList();
  }

  private List<String> causes() {
    return deadLetters.stream()
        .map(
            record ->
                RecordFormat.read(
                        record.headers().lastHeader("firn.dead-letter").value(), DeadLetter.class)
                    .cause())
        .toList();
  }

  /** Takes any option. Its consumer is the route's start, and its producer collects appends. */
  private final class FakeComponent extends DefaultComponent {
    @Override
    protected Endpoint createEndpoint(String uri, String path, Map<String, Object> options) {
      options.clear();
      return new DefaultEndpoint(uri, this) {
        @Override
        public org.apache.camel.Consumer createConsumer(Processor processor) {
          route = processor;
          return new DefaultConsumer(this, processor);
        }

        @Override
        public org.apache.camel.Producer createProducer() {
          return new DefaultProducer(this) {
            @Override
            public void process(Exchange exchange) {
              for (Object append : exchange.getMessage().getBody(List.class)) {
                appends.add((Append) append);
              }
            }
          };
        }
      };
    }
  }
}
