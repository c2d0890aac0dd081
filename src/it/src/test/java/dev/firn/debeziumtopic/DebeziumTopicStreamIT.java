package dev.firn.debeziumtopic;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.firn.buffer.DeadLetter;
import dev.firn.buffer.control.ControlEntry;
import dev.firn.change.TableId;
import dev.firn.config.Settings;
import dev.firn.source.ChangeStream;
import dev.firn.source.LogBatch;
import dev.firn.source.SourceEvent;
import dev.firn.source.SourceException;
import dev.firn.testing.Rig;
import dev.firn.testing.TestRegistry;
import java.nio.file.Path;
import java.sql.SQLException;
import java.time.Instant;
import java.util.ArrayList;
import java.util.Collection;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/**
 * Streams one after another, with no pipeline behind them. An aborted transaction stands in for
 * compaction: to a reader, both leave offsets unused.
 */
class DebeziumTopicStreamIT {

  private static final TableId A = new TableId("feed", "erp", "a");

  private final Map<String, String> state = new HashMap<>();
  private ExternalDebezium external;
  private DebeziumTopicSource source;

  @BeforeEach
  void open(@TempDir Path dir) throws SQLException {
    external = new ExternalDebezium(dir);
    makeSource();
  }

  private void makeSource() {
    Settings settings = Settings.of(external.settings);
    source = new DebeziumTopicSource(settings.topics().get(0), settings.tables(), external::buffer);
  }

  @AfterEach
  void close() throws SQLException {
    external.close();
  }

  @Test
  void missingOffsetsAreAGapOnceTombstonesMayHaveExpired() throws Exception {
    external.create("t", 1, Map.of("cleanup.policy", "compact", "delete.retention.ms", "1"));
    external.leaveHole("t");
    send("t", 0, "east", "a", 1);
    assertThat(read()).as("a first read loses nothing").containsExactly("a1");

    external.leaveHole("t");
    send("t", 0, "east", "a", 2);

    assertGap("delete.retention.ms");
    assertThat(read(source.streamAfterGap(Map.of(), state), Set.of())).containsExactly("a2");
  }

  @Test
  void aTombstoneThatLostItsDeleteAndNamesNoTableIsSetAside() throws Exception {
    send("t", 0, "east", "a", 1);
    send("t", 0, "east", "b", 1);
    read();
    external.leaveHole("t");
    external.send("t", "{'id':1}", null);

    assertThat(read()).isEmpty();
    assertThat(external.buffer().deadLetters().list())
        .map(DeadLetter::cause)
        .singleElement()
        .asString()
        .contains("several tables");
  }

  @Test
  void aTableThatIsHeldLaterGetsEachPartitionsRecordsOnce() {
    external.create("t", 2);
    send("t", 0, "east", "a", 1);
    assertThat(read()).containsExactly("a1");

    send("t", 0, "east", "a", 2);
    send("t", 1, "east", "b", 3);
    send("t", 1, "east", "a", 4);
    send("t", 0, "east", "b", 5);
    assertThat(read(source.stream(Map.of(), state), Set.of(A))).containsExactly("b3", "b5");

    send("t", 1, "east", "a", 6);
    assertThat(read()).containsExactly("a2", "a4", "a6");
    assertThat(read()).isEmpty();
  }

  @Test
  void recordsThatExpireWhileTheyWaitAreAGap() throws Exception {
    send("t", 0, "east", "a", 1);
    send("t", 0, "east", "a", 2);
    assertThat(read(source.stream(Map.of(), state), Set.of(A))).isEmpty();
    external.expire("t", 1);

    assertGap("no longer has offset 0");
    assertThat(read(source.streamAfterGap(Map.of(), state), Set.of())).containsExactly("a2");
  }

  @Test
  void aTableWithNoStoredDatabaseKeepsTheOneThatItWasLoadedFrom() {
    send("t", 0, "east", "a", 1);
    read();
    state.remove("database/" + A.key());

    send("other", 0, "west", "a", 2);
    assertThat(read()).isEmpty();
    send("t", 0, "east", "a", 3);
    assertThat(read()).containsExactly("a3");
  }

  @Test
  void aResendInAnotherPartitionCountsOnce() {
    external.create("t", 2);
    sendKeyless(0, 1, 1000);
    sendKeyless(1, 2, 1001);
    assertThat(read()).containsExactly("a1", "a2");

    sendKeyless(1, 1, 9000);
    sendKeyless(0, 2, 9001);
    sendKeyless(0, 3, 9002);
    assertThat(read()).containsExactly("a3");
    assertThat(faults()).isEmpty();
  }

  @Test
  void aSuspectedResendIsAppliedAndIsAFaultUntilASnapshot() {
    sendKeyless(0, 2, 1000);
    sendKeyless(0, 1, 9000);
    assertThat(read()).containsExactly("a2", "a1");
    read();
    assertThat(faults()).singleElement().asString().contains("feed.erp.a may have rows twice");

    sendRead(0, 1, "last", 9500);
    assertThat(read()).as("a table's only row").containsExactly("truncated", "a1");
    read();
    assertThat(faults()).isEmpty();
  }

  @Test
  void protobufThatCannotTellNullIsAFaultUntilASnapshotThatCan(@TempDir Path dir) throws Exception {
    try (TestRegistry registry = new TestRegistry(dir, null)) {
      external.settings.put("topic.feed.schema-registry", registry.url());
      makeSource();
      sendProtobuf(registry, "", "c", "set");
      sendProtobuf(registry, "optional", "c", "");
      assertThat(read()).hasSize(2);
      assertThat(faults()).isEmpty();

      sendProtobuf(registry, "", "u", null);
      sendProtobuf(registry, "", "r", "set");
      sendProtobuf(registry, "optional", "u", "set");
      assertThat(read()).hasSize(3);
      read();
      assertThat(faults()).singleElement().asString().contains("NULL", "/0/2 on", "for.nullables");

      sendProtobuf(registry, "optional", "r", null);
      assertThat(read()).hasSize(1);
      assertThat(faults()).isEmpty();
    }
  }

  private void sendProtobuf(TestRegistry registry, String label, String op, String note)
      throws Exception {
    String envelope =
        """
        syntax = "proto3";
        message Envelope { Value after = 1; string op = 2; %1$s int64 ts_ms = 3;
          message Value { int32 id = 1; %1$s string note = 2; } }"""
            .formatted(label);
    external.send(
        "t",
        0,
        ExternalDebezium.bytes("{'id':0}"),
        registry.protobuf("t" + label, envelope, TestRegistry.message(null, note), op));
  }

  @Test
  void aSnapshotKeepsTheRowsThatOvertookItsFirst() {
    external.create("t", 2);
    sendKeyless(1, 9, 1000);
    sendRead(1, 2, "true", 2001);
    assertThat(read()).containsExactly("a9", "a2");

    sendRead(0, 1, "first", 2000);
    sendRead(1, 3, "last", 2002);
    assertThat(read()).containsExactly("truncated", "a1", "a2", "a3");
  }

  @Test
  void aResendDoesNotOvertakeADeadLetter() {
    send("t", 0, "east", "a", 1);
    send("t", 0, "east", "a", 2);
    send("t", 0, "east", "a", 1);
    assertThat(read()).containsExactly("a1", "a2");

    DeadLetterReplayer.request(
        external.buffer(),
        List.of(new DeadLetter(external.topic("t"), 0, 0, A, 0, null, "a step", Instant.now())));
    assertThat(read()).containsExactly("a1");
  }

  private Collection<String> faults() {
    return external.buffer().controlTopic().read(ControlEntry.RULE_FAULTS).values();
  }

  private void sendKeyless(int partition, int id, long sentAt) {
    sendKeyless(partition, "c", id, "'lsn':" + id, sentAt);
  }

  private void sendRead(int partition, int id, String mark, long sentAt) {
    sendKeyless(partition, "r", id, "'snapshot':'%s'".formatted(mark), sentAt);
  }

  private void sendKeyless(int partition, String op, int id, String place, long sentAt) {
    external.send(
        "t",
        partition,
        null,
        ExternalDebezium.bytes(
            "{'op':'%s','ts_ms':%d,'after':{'id':%d},'source':{'connector':'postgresql',%s,'db':'erp','table':'a'}}"
                .formatted(op, sentAt, id, place)));
  }

  private void assertGap(String cause) {
    assertThatThrownBy(this::read)
        .isInstanceOfSatisfying(
            SourceException.class, e -> assertThat(e.kind()).isEqualTo(SourceException.Kind.GAP))
        .hasMessageContaining(cause);
  }

  private void send(String topic, int partition, String server, String table, int id) {
    external.send(
        topic,
        partition,
        ExternalDebezium.bytes("{'id':%d}".formatted(id)),
        ExternalDebezium.bytes(
            "{'op':'c','ts_ms':%1$d,'after':{'id':%1$d},'source':{'connector':'postgresql','lsn':%1$d,'name':'%2$s','db':'erp','table':'%3$s'}}"
                .formatted(id, server, table)));
  }

  private List<String> read() {
    return read(source.stream(Map.of(), state), Set.of());
  }

  /** Reads to the end as capture would, which holds those tables once a row of theirs comes. */
  private List<String> read(ChangeStream opened, Set<TableId> holds) {
    List<String> rows = new ArrayList<>();
    Instant deadline = Instant.now().plus(Rig.PATIENCE);
    try (ChangeStream stream = opened) {
      long mark = stream.mark();
      LogBatch batch;
      do {
        assertThat(Instant.now()).isBefore(deadline);
        batch = stream.poll();
        state.putAll(batch.sourceState());
        state.values().removeIf(Objects::isNull);
        for (SourceEvent event : batch.events()) {
          if (event instanceof SourceEvent.RowChanged row && holds.contains(row.table())) {
            state.putAll(stream.withhold(holds));
          } else if (event instanceof SourceEvent.RowChanged row) {
            rows.add(row.table().table() + row.after().get("id"));
          } else if (event instanceof SourceEvent.Truncated) {
            rows.add("truncated");
          }
        }
      } while (batch.passedMark() < mark);
    }
    return rows;
  }
}
