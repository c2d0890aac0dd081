package dev.firn.apply;

import static dev.firn.apply.FakeTable.DATE;
import static dev.firn.apply.FakeTable.INTEGER;
import static dev.firn.apply.FakeTable.TEXT;
import static dev.firn.change.CapturePhase.LOADING;
import static dev.firn.change.CapturePhase.REPAIRING;
import static org.assertj.core.api.Assertions.assertThat;

import dev.firn.buffer.control.ControlEntry;
import dev.firn.change.CapturePhase;
import dev.firn.change.CaptureRequest;
import dev.firn.change.ValueType;
import dev.firn.standin.Meter;
import dev.firn.warehouse.changelog.ChangeLog;
import dev.firn.warehouse.chunk.StagingTable;
import java.sql.SQLException;
import java.time.Duration;
import java.util.ArrayDeque;
import java.util.Arrays;
import java.util.Deque;
import java.util.List;
import java.util.Map;
import java.util.function.Consumer;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

/** Chunks from the stage to the tables. */
class StagedRowsIT {
  private static final List<List<?>> TWO = List.of(List.of(1, "a"), List.of(2, "b"));

  private final ApplyFixture fixture = new ApplyFixture();

  @AfterEach
  void close() throws SQLException {
    fixture.close();
  }

  @ParameterizedTest
  @CsvSource({
    "replica, merge, _FIRN_OVERFLOW",
    "soft-delete, task, _FIRN_DELETED",
    "history, merge, '_FIRN_VALID_FROM, _FIRN_VALID_TO, _FIRN_CURRENT'"
  })
  void aFirstLoadAmongChangesEndsAsItDoesWithRows(String mode, String method, String metadata) {
    fixture.restart("table.all.mode=" + mode, "apply.with=" + method);
    List<FakeTable> keyed = List.of(loading("rows_keyed", "id"), loading("chunks_keyed", "id"));
    step(keyed, table -> table.update(1, "changed before it was read"));
    step(keyed, table -> table.delete(2));
    read(keyed, List.of(1, "changed before it was read"), List.of(3, "c"), List.of(4, "d"));
    step(keyed, table -> table.update(3, "moved ahead"));
    step(keyed, table -> table.delete(4));
    step(keyed, table -> table.insert(4, "back"));
    read(keyed, List.of(3, "moved ahead"), List.of(4, "back"), List.of(5, "e"), List.of(6, "f"));
    read(keyed, List.of(5, "e"));
    step(keyed, FakeTable::endSnapshot);
    step(keyed, table -> table.delete(6));

    List<FakeTable> bags = List.of(loading("rows_bag"), loading("chunks_bag"));
    step(bags, table -> table.delete(1, "twin"));
    read(bags, List.of(1, "twin"), List.of(2, "b"), List.of(1, "twin"));
    step(bags, table -> table.read(1, "twin"));
    step(bags, table -> table.insert(2, "b"));
    step(bags, FakeTable::endSnapshot);
    fixture.applyAll();

    assertSameRows("KEYED", metadata);
    assertSameRows("BAG", metadata.contains("VALID") ? "_FIRN_CURRENT" : metadata);
    assertThat(loggedReads(keyed.get(1))).isZero();
    assertThat(loggedReads(bags.get(1))).as("the one that came as a record").isOne();
  }

  @Test
  void rowsOfASecondSnapshotThatIsStillRunningOutlastItsSweep() {
    FakeTable table = loaded("t");
    table.beginSnapshot(REPAIRING);
    table.readChunk(List.of(List.of(1, "mended")));
    fixture.applyAll();
    table.readChunk(List.of(List.of(2, "b")));
    table.endSnapshot();
    fixture.applyAll();

    assertThat(rows("T")).containsExactly("1 mended", "2 b");
    assertThat(loggedReads(table)).as("only the second one's").isEqualTo(2);
    assertNothingIsLeft(table);
  }

  @Test
  void anEmptyTableThatIsThereAlreadyGetsTheColumnsThatItLacks() {
    FakeTable table = fixture.table("t");
    fixture.applyAll();
    table.add("day", DATE).define().beginSnapshot(LOADING);
    table.readChunk(List.of(List.of(1, "a", "2024-01-02")));
    table.endSnapshot();
    fixture.applyAll();

    assertThat(fixture.sql("SELECT ID, DAY::VARCHAR FROM T")).containsExactly("1 2024-01-02");
    assertThat(loggedReads(table)).isZero();
  }

  @Test
  void columnsComeGoAndWidenWhileItLoads() {
    FakeTable table = loading("t", "id");
    table.readChunk(TWO);
    table.drop("name").add("price", ValueType.decimal(4, 1)).define();
    table.readChunk(List.of(List.of(3, "1.5")));
    table.retype("price", ValueType.decimal(8, 1)).define();
    table.readChunk(List.of(List.of(4, "12345.5")));
    table.endSnapshot();
    fixture.applyAll();

    assertThat(fixture.sql("SELECT ID, PRICE FROM T ORDER BY ID"))
        .containsExactly("1 null", "2 null", "3 1.5", "4 12345.5");
  }

  @Test
  void overflowsAreKeptAndCountedOnBothWays() {
    FakeTable table = fixture.capture.table("t").add("id", INTEGER).add("day", DATE);
    table.add("price", ValueType.decimal(4, 1)).key("id").define();
    for (CapturePhase phase : List.of(LOADING, REPAIRING)) {
      table.beginSnapshot(phase);
      table.readChunk(List.of(List.of(1, "infinity", "1.25"), List.of(2, "2024-01-02", "1.5")));
      table.endSnapshot();
      fixture.applyAll();

      assertThat(
              fixture.sql(
                  "SELECT DAY::VARCHAR, PRICE, _FIRN_OVERFLOW:DAY::VARCHAR, _FIRN_OVERFLOW:PRICE::VARCHAR FROM T ORDER BY ID"))
          .containsExactly("null 1.3 infinity 1.25", "2024-01-02 1.5 null null");
      assertThat(fixture.applied(table).overflows()).isOne();
    }
  }

  @Test
  void aSnapshotThatWasGivenUpAndATruncationLeaveNothing() {
    FakeTable table = loading("t", "id");
    table.readChunk(List.of(List.of(9, "from before")));
    table.beginSnapshot(LOADING);
    table.readChunk(TWO);
    table.endSnapshot();
    table.truncate();
    table.insert(3, "c");
    fixture.applyAll();

    assertThat(rows("T")).containsExactly("3 c");
    assertNothingIsLeft(table);
  }

  @Test
  void aSnapshotMendsAFilledTableAndShardsLoadBesideEachOther() {
    fixture.restart("table.all.shared=true", "table.all.name=" + fixture.schema + ".T");
    FakeTable east = loaded("east");
    fixture.applyAll();
    FakeTable west = loaded("west");
    east.beginSnapshot(REPAIRING);
    east.readChunk(List.of(List.of(2, "mended"), List.of(3, "c")));
    east.endSnapshot();
    fixture.applyAll();

    assertThat(rows("T")).containsExactly("1 a", "2 b", "2 mended", "3 c");
    assertThat(loggedReads(west)).isZero();
  }

  @ParameterizedTest
  @ValueSource(strings = {"table.all.mode=log", "apply.with=dynamic-table", "table.all.key=id"})
  void whatIsComputedFromTheChangeLogFindsTheRowsThere(String setting) {
    fixture.restart(setting);
    FakeTable table = loaded("t");
    fixture.applyAll();

    assertThat(rows("T")).containsExactly("1 a", "2 b");
    assertThat(loggedReads(table)).isEqualTo(2);
    assertNothingIsLeft(table);
  }

  @ParameterizedTest
  @ValueSource(strings = {"COPY INTO", "REMOVE", "WITH keyed"})
  void aProcessThatDiesOnTheWayDoublesNothing(String statement) {
    FakeTable table = loading("t");
    table.readChunk(TWO);
    table.endSnapshot();
    fixture.process.dieAt(sql -> sql.contains(statement));
    fixture.capture.urge();
    fixture.tick();
    assertThat(fixture.process.stage.problem()).isNotNull();
    fixture.restart();
    fixture.applyAll();

    assertThat(rows("T")).containsExactly("1 a", "2 b");
    assertNothingIsLeft(table);
  }

  @Test
  void aFileThatIsMissingIsStagedAgainAndOneThatKafkaLacksIsReadAgain() {
    FakeTable once = loaded("once");
    FakeTable gone = loaded("gone");
    fixture.loader.skip(once.lastSeq(), 1);
    fixture.loader.skip(gone.lastSeq(), 99);
    fixture.apply();

    assertThat(rows("ONCE")).containsExactly("1 a", "2 b");
    assertThat(fixture.applied(gone).held()).contains("It is being resynced");
    assertThat(fixture.controlTopic.read(ControlEntry.REQUESTS).values())
        .flatExtracting(CaptureRequest::tables)
        .containsExactly(gone.id);

    gone.beginSnapshot(REPAIRING);
    gone.readChunk(TWO);
    gone.endSnapshot();
    fixture.applyAll();
    assertThat(rows("GONE")).containsExactly("1 a", "2 b");
  }

  @Test
  void aWarehouseIsWokenForChunksOnlyOnceEnoughWaitAndNotAfterThem() throws SQLException {
    Meter meter = TestAccount.standIn().meter();
    fixture.restart("source.shop.snapshot-buffer-bytes=200");
    ChunkSteps steps = (ChunkSteps) fixture.process.stage.beans().get("chunks-shop");
    FakeTable table = loading("t", "id");
    table.readChunk(TWO);
    fixture.capture.commit();
    fixture.tick();
    assertThat(steps.isStageFilling()).isFalse();

    table.readChunk(List.of(List.of(3, "c"), List.of(4, "d")));
    fixture.capture.commit();
    fixture.tick();
    assertThat(steps.isStageFilling()).isTrue();
    steps.copyStagedChunks();
    assertThat(fixture.sql("SELECT SEQ FROM " + staging(table))).hasSize(4);
    table.readChunk(List.of(List.of(5, "e".repeat(9)), List.of(6, "f")));
    table.endSnapshot();
    fixture.applyAll();
    assertThat(rows("T")).hasSize(6);

    meter.reset();
    fixture.pass(Duration.ofDays(1));
    fixture.apply();
    assertThat(steps.isStageFilling()).isFalse();
    assertThat(meter.warehouseStatements()).isZero();
  }

  @Test
  void aFileThatFailsHoldsOnlyItsTableAndIsTriedAgain() {
    FakeTable table = loaded("t");
    fixture.table("other", List.of(1, "a"));
    TestAccount.standIn().faults().failNextFile();
    fixture.apply();
    assertThat(fixture.applied(table).held()).contains("tries again");
    assertThat(rows("OTHER")).containsExactly("1 a");

    fixture.pass(Duration.ofMinutes(2));
    fixture.applyAll();
    assertThat(rows("T")).containsExactly("1 a", "2 b");
  }

  @Test
  void aFileThatLacksRowsHoldsItsTableUntilASnapshotRepairsIt() {
    fixture.restart("table.all.mode=history");
    FakeTable table = loading("t", "id");
    table.readChunk(TWO);
    table.readChunk(List.of(List.of(3, "c")));
    table.endSnapshot();
    FakeTable.SentChunk first = table.chunks.get(0);
    table.chunks.set(
        0, new FakeTable.SentChunk(first.file(), table.chunks.get(1).content(), first.tally()));
    fixture.apply();
    assertThat(fixture.applied(table).held())
        .contains("COPY loaded 2 rows from chunks that have 3");

    table.beginSnapshot(REPAIRING);
    table.readChunk(TWO);
    table.endSnapshot();
    fixture.applyAll();
    assertThat(rows("T")).containsExactly("1 a", "2 b");
    assertNothingIsLeft(table);
  }

  @Test
  void aTargetThatWasDroppedIsFilledAgainAndOneThatIsAdoptedIsSwept() {
    FakeTable table = loaded("t");
    fixture.applyAll();
    fixture.sql("DROP TABLE T");
    table.beginSnapshot(REPAIRING);
    table.readChunk(TWO);
    table.endSnapshot();
    fixture.sql("CREATE TABLE THEIRS (ID NUMBER(38,0), NAME VARCHAR)");
    fixture.sql("INSERT INTO THEIRS VALUES (1, 'old'), (9, 'gone')");
    loaded("theirs");
    fixture.applyAll();

    assertThat(rows("T")).containsExactly("1 a", "2 b").isEqualTo(rows("THEIRS"));
  }

  @Test
  void aStagingTableOrALogThatIsDroppedIsFilledAgain() {
    FakeTable table = loaded("t");
    table.update(1, "newer");
    Deque<String> drops = new ArrayDeque<>(List.of(staging(table), fixture.log(table)));
    fixture.process.watcher =
        sql -> {
          while (sql.startsWith("REMOVE") && !drops.isEmpty()) {
            fixture.sql("DROP TABLE " + drops.remove());
          }
        };
    fixture.applyAll();

    assertThat(drops).isEmpty();
    assertThat(rows("T")).containsExactly("1 newer", "2 b");
  }

  @Test
  void aFirstLoadThatRunsOutOfTimeUndoesNoOther() {
    loaded("before");
    FakeTable slow = loaded("slow");
    loaded("then");
    fixture.table("small", List.of(1, "a"));
    fixture.process.watcher =
        sql -> {
          if (sql.contains("WITH keyed") && sql.contains("\"SLOW\"")) {
            assertThat(rows("BEFORE")).as("committed by now").hasSize(2);
            throw new SQLException("Statement reached its timeout", "57014", 630);
          }
        };
    fixture.apply();

    assertThat(fixture.applied(slow).held()).contains("STATEMENT_TIMEOUT_IN_SECONDS");
    assertThat(rows("THEN")).hasSize(2);
    assertThat(rows("SMALL")).hasSize(1);

    fixture.process.watcher = sql -> {};
    fixture.resume(slow);
    fixture.applyAll();
    assertThat(rows("SLOW")).hasSize(2);
  }

  @ParameterizedTest
  @CsvSource({
    "staging, ALTER COLUMN C2 SET MASKING POLICY HIDE, ALTER COLUMN C2 UNSET MASKING POLICY",
    "staging, ADD ROW ACCESS POLICY FEW ON (SEQ), DROP ROW ACCESS POLICY FEW",
    "log, ADD ROW ACCESS POLICY FEW ON (SEQ), DROP ROW ACCESS POLICY FEW",
    "target, ADD ROW ACCESS POLICY FEW ON (ID), DROP ROW ACCESS POLICY FEW"
  })
  void aPolicyThatComesMeanwhileHoldsTheTableAndAltersNothing(String on, String add, String drop) {
    fixture.sql("CREATE MASKING POLICY HIDE AS (V VARCHAR) RETURNS VARCHAR -> '***'");
    fixture.sql("CREATE ROW ACCESS POLICY FEW AS (A NUMBER) RETURNS BOOLEAN -> FALSE");
    FakeTable table = loaded("t");
    table.update(1, "newer");
    String alter =
        "ALTER TABLE %s "
            .formatted(
                Map.of("staging", staging(table), "log", fixture.log(table), "target", "T")
                    .get(on));
    fixture.process.watcher =
        sql -> {
          if (sql.contains("WITH keyed")) {
            fixture.process.watcher = later -> {};
            fixture.sql(alter + add);
          }
        };
    fixture.apply();
    assertThat(fixture.applied(table).held()).containsAnyOf("HIDE", "FEW");

    fixture.sql(alter + drop);
    fixture.resume(table);
    fixture.applyAll();
    assertThat(rows("T")).containsExactly("1 newer", "2 b");
  }

  private FakeTable loading(String name, String... key) {
    FakeTable table = fixture.capture.table(name).add("id", INTEGER).add("name", TEXT);
    table.key(key).define().beginSnapshot(LOADING);
    return table;
  }

  private FakeTable loaded(String name) {
    FakeTable table = loading(name, "id");
    table.readChunk(TWO);
    table.endSnapshot();
    return table;
  }

  private void step(List<FakeTable> tables, Consumer<FakeTable> change) {
    tables.forEach(change);
    fixture.capture.commit();
  }

  /** As records for the first table, and as a chunk for the second. */
  private void read(List<FakeTable> pair, List<?>... rows) {
    Arrays.stream(rows).forEach(row -> pair.get(0).read(row.toArray()));
    pair.get(1).readChunk(List.of(rows));
    fixture.capture.commit();
  }

  private void assertSameRows(String suffix, String metadata) {
    String query = "SELECT ID, NAME, " + metadata + " FROM ";
    assertThat(fixture.sql(query + "CHUNKS_" + suffix))
        .isNotEmpty()
        .containsExactlyInAnyOrderElementsOf(fixture.sql(query + "ROWS_" + suffix));
  }

  private List<String> rows(String table) {
    return fixture.sql("SELECT ID, NAME FROM \"" + table + "\" ORDER BY 1, 2");
  }

  private int loggedReads(FakeTable table) {
    return fixture.sql("SELECT SEQ FROM " + fixture.log(table) + " WHERE OP = 'r'").size();
  }

  private String staging(FakeTable table) {
    return StagingTable.of(ChangeLog.of(fixture.name, table.id), fixture.account.database())
        .name()
        .sql();
  }

  private void assertNothingIsLeft(FakeTable table) {
    assertThat(fixture.sql("SELECT SEQ FROM " + staging(table))).isEmpty();
    assertThat(fixture.sql("LIST @" + fixture.name + ".FIRN_FILES")).isEmpty();
  }
}
