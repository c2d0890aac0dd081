package dev.firn.apply.progress;

import static org.assertj.core.api.Assertions.assertThat;

import dev.firn.apply.ApplyFixture;
import dev.firn.apply.FakeTable;
import dev.firn.buffer.DeadLetter;
import dev.firn.buffer.control.ControlEntry;
import dev.firn.change.CapturePhase;
import dev.firn.change.CaptureRequest;
import dev.firn.change.Checkpoint;
import dev.firn.change.ChunkTally;
import dev.firn.change.LostVersions;
import dev.firn.change.StepEffects;
import dev.firn.change.TableId;
import dev.firn.change.TableState;
import dev.firn.change.TableState.PartialReadProgress;
import dev.firn.change.TableState.RecentBulkChanges;
import dev.firn.change.TransformState;
import dev.firn.snowflake.sql.Sql;
import java.sql.SQLException;
import java.time.Instant;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.TreeMap;
import org.jspecify.annotations.Nullable;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** The time that the control topic and FRESHNESS give a table which lacks changes. */
class TableSourceTimesIT {

  @ParameterizedTest
  @ValueSource(strings = {"replica", "history", "log"})
  void aStaleTableStandsStillUntilItsSnapshotIsApplied(String mode) throws SQLException {
    try (ApplyFixture fixture =
        new ApplyFixture("table.lines.match=shop.public.lines", "table.lines.mode=" + mode)) {
      FakeTable orders = fixture.table("orders", List.of(1, "a"));
      FakeTable lines = fixture.table("lines", List.of(1, "a"));
      fixture.applyAll();
      Instant whole = fixture.capture.time();
      LostVersions open = new LostVersions(whole, null, "a cascade");

      orders.insert(2, "b");
      lines.insert(2, "b");
      Checkpoint later = applyWith(fixture, lines, CapturePhase.REPAIRING, true, whole, open);
      assertShows(fixture, orders, later.sourceTime());
      assertShows(fixture, lines, whole);

      lines.snapshot(List.of(2, "b"));
      LostVersions ended = new LostVersions(whole, fixture.capture.time(), "a cascade");
      fixture.capture.show(
          with(fixture.capture.commit(), lines, CapturePhase.STREAMING, true, null, ended));
      for (int second = 0; second < 5; second++) {
        fixture.tick();
      }
      assertShows(fixture, lines, whole);

      orders.insert(3, "c");
      Checkpoint mended = applyWith(fixture, lines, CapturePhase.STREAMING, true, null, ended);
      assertShows(fixture, lines, mended.sourceTime());
      boolean keepsVersions = !mode.equals("replica");
      assertThat(fixture.applied(lines).lostVersions()).isEqualTo(keepsVersions ? ended : null);
      assertThat(freshness(fixture, lines, "NOTE").contains("may lack versions"))
          .isEqualTo(keepsVersions);
    }
  }

  @Test
  void aLogThatSnapshotsKeepHasTheTimeOfItsLastRead() throws SQLException {
    try (ApplyFixture fixture =
        new ApplyFixture("table.lines.match=shop.public.lines", "table.lines.mode=log")) {
      fixture.table("orders", List.of(1, "a"));
      FakeTable lines = fixture.table("lines", List.of(1, "a"));
      Instant read = fixture.capture.time();
      applyWith(fixture, lines, CapturePhase.STREAMING, false, null, null);
      assertShows(fixture, lines, read);
    }
  }

  @Test
  void aTableThatIsReadAgainKeepsTheTimeThatItLastHad() throws SQLException {
    try (ApplyFixture fixture = new ApplyFixture()) {
      FakeTable orders = fixture.table("orders", List.of(1, "a"));
      FakeTable lines = fixture.table("lines", List.of(1, "a"));
      fixture.applyAll();
      orders.insert(2, "b");
      fixture.applyAll();
      Instant whole = fixture.capture.time();

      lines.beginSnapshot(CapturePhase.LOADING);
      orders.insert(3, "c");
      fixture.applyAll();
      assertShows(fixture, lines, whole);
    }
  }

  @Test
  void aDeadLetterStopsTheTimeUntilItsReplayIsApplied() throws SQLException {
    try (ApplyFixture fixture = new ApplyFixture()) {
      FakeTable orders = fixture.table("orders", List.of(1, "a"));
      fixture.applyAll();
      Instant whole = fixture.capture.time();

      orders.filtered();
      fixture.deadLetters.add(
          new DeadLetter("any", 0, 1, orders.id, orders.lastSeq(), null, "a step", fixture.now()));
      fixture.applyAll();
      assertShows(fixture, orders, whole);
      assertThat(freshness(fixture, orders, "STATE")).isEqualTo("incomplete");

      CaptureRequest replay = CaptureRequest.reread(orders.id, List.of(Map.of("id", 2)), "a test");
      fixture.controlTopic.post(ControlEntry.REQUESTS, replay.id(), replay);
      fixture.deadLetters.clear();
      fixture.restart();
      orders.insert(3, "c");
      fixture.applyAll();
      assertShows(fixture, orders, whole);

      orders.read(2, "b");
      fixture.controlTopic.remove(ControlEntry.REQUESTS, replay.id());
      fixture.applyAll();
      assertShows(fixture, orders, fixture.capture.time());
    }
  }

  @Test
  void aTableThatStepsMakeLacksWhatTheyFailedOn() throws SQLException {
    try (ApplyFixture fixture = new ApplyFixture()) {
      FakeTable orders = fixture.table("orders", List.of(1, "a"));
      FakeTable lines = fixture.table("lines", List.of(1, "a"));
      fixture.capture.stepped.put(
          lines.id,
          new TransformState(
              orders.id, "", List.of(), Map.of(), Map.of(), Set.of(), StepEffects.NOTHING, true));
      fixture.applyAll();
      String topic = orders.state().topic();

      orders.filtered();
      fixture.deadLetters.add(
          new DeadLetter(topic, 0, 1, orders.id, orders.lastSeq(), null, "by load", fixture.now()));
      fixture.applyAll();
      Instant whole = fixture.capture.time();
      assertShows(fixture, lines, whole);

      long seq = fixture.capture.nextSeq();
      fixture.deadLetters.add(
          new DeadLetter(
              topic, DeadLetter.NO_PARTITION, seq, orders.id, seq, null, "a step", fixture.now()));
      orders.insert(3, "c");
      fixture.applyAll();
      assertShows(fixture, lines, whole);
      assertThat(freshness(fixture, lines, "STATE")).isEqualTo("incomplete");

      CaptureRequest replay = CaptureRequest.reread(orders.id, List.of(Map.of("id", 2)), "a test");
      fixture.controlTopic.post(ControlEntry.REQUESTS, replay.id(), replay);
      fixture.deadLetters.clear();
      orders.insert(4, "d");
      fixture.applyAll();
      assertShows(fixture, lines, whole);

      fixture.controlTopic.remove(ControlEntry.REQUESTS, replay.id());
      lines.read(2, "b");
      fixture.applyAll();
      assertShows(fixture, lines, fixture.capture.time());
    }
  }

  @ParameterizedTest
  @ValueSource(strings = {"history", "log"})
  void aTableSaysWhatWasLostWithCapturesStateAndTheControlTopic(String mode) throws SQLException {
    try (ApplyFixture fixture =
        new ApplyFixture("table.orders.match=shop.public.orders", "table.orders.mode=" + mode)) {
      FakeTable orders = fixture.table("orders", List.of(1, "a"));
      fixture.table("lines", List.of(1, "a"));
      fixture.applyAll();
      assertThat(fixture.applied(orders).lostVersions()).isNull();

      fixture.capture.loseState(1_000_000);
      fixture.controlTopic.clear();
      fixture.restart();
      orders = fixture.table("orders", List.of(1, "c"));
      fixture.table("lines", List.of(1, "c"));
      fixture.applyAll();
      assertThat(fixture.applied(orders).lostVersions()).isNotNull();
      assertThat(freshness(fixture, orders, "NOTE")).contains("may lack versions");
    }
  }

  private static void assertShows(ApplyFixture fixture, FakeTable table, Instant time) {
    assertThat(fixture.applied(table).timeIn(fixture.controlTopic.read(ControlEntry.APPLIED)))
        .isEqualTo(time);
    assertThat(freshness(fixture, table, "SOURCE_TIME = '%s'::TIMESTAMP_TZ".formatted(time)))
        .isEqualToIgnoringCase("true");
  }

  private static String freshness(ApplyFixture fixture, FakeTable table, String expression) {
    return fixture
        .sql(
            "SELECT %s FROM %s.FRESHNESS WHERE SOURCE_TABLE = %s"
                .formatted(expression, fixture.name, Sql.text(table.id.toString())))
        .get(0);
  }

  private static Checkpoint applyWith(
      ApplyFixture fixture,
      FakeTable table,
      CapturePhase phase,
      boolean streamed,
      @Nullable Instant staleSince,
      @Nullable LostVersions lost) {
    Checkpoint checkpoint = with(fixture.capture.urge(), table, phase, streamed, staleSince, lost);
    fixture.capture.show(checkpoint);
    fixture.await(checkpoint);
    return checkpoint;
  }

  private static Checkpoint with(
      Checkpoint at,
      FakeTable table,
      CapturePhase phase,
      boolean streamed,
      @Nullable Instant staleSince,
      @Nullable LostVersions lost) {
    TableState state = table.state();
    Map<TableId, TableState> tables = new TreeMap<>(at.tables());
    tables.put(
        table.id,
        new TableState(
            table.id,
            state.topic(),
            phase,
            null,
            state.schemaVersion(),
            state.lastColumnId(),
            state.records(),
            state.lastSeqs(),
            null,
            state.baseline(),
            streamed,
            List.of(),
            staleSince,
            lost,
            ChunkTally.NONE,
            PartialReadProgress.NONE,
            RecentBulkChanges.NONE));
    return new Checkpoint(
        at.epoch(), at.seq(), at.sourceTime(), at.urgentSeq(), at.answers(), tables);
  }
}
