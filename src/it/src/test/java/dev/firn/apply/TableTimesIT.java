package dev.firn.apply;

import static org.assertj.core.api.Assertions.assertThat;

import dev.firn.buffer.state.DeadLetter;
import dev.firn.buffer.state.Section;
import dev.firn.change.Altered;
import dev.firn.change.Checkpoint;
import dev.firn.change.LostVersions;
import dev.firn.change.Phase;
import dev.firn.change.Request;
import dev.firn.change.Stepped;
import dev.firn.change.TableId;
import dev.firn.change.TableState;
import dev.firn.warehouse.Sql;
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
class TableTimesIT {

  @ParameterizedTest
  @ValueSource(strings = {"replica", "history", "log"})
  void aStaleTableStandsStillUntilItsSnapshotIsApplied(String mode) throws SQLException {
    try (Rig rig = new Rig("table.lines.match=shop.public.lines", "table.lines.mode=" + mode)) {
      FakeTable orders = rig.table("orders", List.of(1, "a"));
      FakeTable lines = rig.table("lines", List.of(1, "a"));
      rig.applyAll();
      Instant whole = rig.capture.time();
      LostVersions open = new LostVersions(whole, null, "a cascade");

      orders.insert(2, "b");
      lines.insert(2, "b");
      Checkpoint later = applyWith(rig, lines, Phase.REPAIRING, true, whole, open);
      assertShows(rig, orders, later.sourceTime());
      assertShows(rig, lines, whole);

      lines.snapshot(List.of(2, "b"));
      LostVersions ended = new LostVersions(whole, rig.capture.time(), "a cascade");
      rig.capture.show(with(rig.capture.commit(), lines, Phase.STREAMING, true, null, ended));
      for (int second = 0; second < 5; second++) {
        rig.tick();
      }
      assertShows(rig, lines, whole);

      orders.insert(3, "c");
      Checkpoint mended = applyWith(rig, lines, Phase.STREAMING, true, null, ended);
      assertShows(rig, lines, mended.sourceTime());
      boolean keepsVersions = !mode.equals("replica");
      assertThat(rig.applied(lines).lostVersions()).isEqualTo(keepsVersions ? ended : null);
      assertThat(freshness(rig, lines, "NOTE").contains("may lack versions"))
          .isEqualTo(keepsVersions);
    }
  }

  @Test
  void aLogThatSnapshotsKeepHasTheTimeOfItsLastRead() throws SQLException {
    try (Rig rig = new Rig("table.lines.match=shop.public.lines", "table.lines.mode=log")) {
      rig.table("orders", List.of(1, "a"));
      FakeTable lines = rig.table("lines", List.of(1, "a"));
      Instant read = rig.capture.time();
      applyWith(rig, lines, Phase.STREAMING, false, null, null);
      assertShows(rig, lines, read);
    }
  }

  @Test
  void aTableThatIsReadAgainKeepsTheTimeThatItLastHad() throws SQLException {
    try (Rig rig = new Rig()) {
      FakeTable orders = rig.table("orders", List.of(1, "a"));
      FakeTable lines = rig.table("lines", List.of(1, "a"));
      rig.applyAll();
      orders.insert(2, "b");
      rig.applyAll();
      Instant whole = rig.capture.time();

      lines.beginSnapshot(Phase.LOADING);
      orders.insert(3, "c");
      rig.applyAll();
      assertShows(rig, lines, whole);
    }
  }

  @Test
  void aDeadLetterStopsTheTimeUntilItsReplayIsApplied() throws SQLException {
    try (Rig rig = new Rig()) {
      FakeTable orders = rig.table("orders", List.of(1, "a"));
      rig.applyAll();
      Instant whole = rig.capture.time();

      orders.filtered();
      rig.deadLetters.add(
          new DeadLetter("any", 0, 1, orders.id, orders.lastSeq(), null, "a step", rig.now()));
      rig.applyAll();
      assertShows(rig, orders, whole);
      assertThat(freshness(rig, orders, "STATE")).isEqualTo("incomplete");

      Request replay = Request.reread(orders.id, List.of(Map.of("id", 2)), "a test");
      rig.board.post(Section.REQUESTS, replay.id(), replay);
      rig.deadLetters.clear();
      rig.restart();
      orders.insert(3, "c");
      rig.applyAll();
      assertShows(rig, orders, whole);

      orders.read(2, "b");
      rig.board.remove(Section.REQUESTS, replay.id());
      rig.applyAll();
      assertShows(rig, orders, rig.capture.time());
    }
  }

  @Test
  void aTableThatStepsMakeLacksWhatTheyFailedOn() throws SQLException {
    try (Rig rig = new Rig()) {
      FakeTable orders = rig.table("orders", List.of(1, "a"));
      FakeTable lines = rig.table("lines", List.of(1, "a"));
      rig.capture.stepped.put(
          lines.id,
          new Stepped(orders.id, "", List.of(), Map.of(), Map.of(), Set.of(), Altered.NOTHING));
      rig.applyAll();
      String topic = orders.state().topic();

      orders.filtered();
      rig.deadLetters.add(
          new DeadLetter(topic, 0, 1, orders.id, orders.lastSeq(), null, "by load", rig.now()));
      rig.applyAll();
      Instant whole = rig.capture.time();
      assertShows(rig, lines, whole);

      long seq = rig.capture.nextSeq();
      rig.deadLetters.add(
          new DeadLetter(
              topic, DeadLetter.NO_PARTITION, seq, orders.id, seq, null, "a step", rig.now()));
      orders.insert(3, "c");
      rig.applyAll();
      assertShows(rig, lines, whole);
      assertThat(freshness(rig, lines, "STATE")).isEqualTo("incomplete");

      Request replay = Request.reread(orders.id, List.of(Map.of("id", 2)), "a test");
      rig.board.post(Section.REQUESTS, replay.id(), replay);
      rig.deadLetters.clear();
      orders.insert(4, "d");
      rig.applyAll();
      assertShows(rig, lines, whole);

      rig.board.remove(Section.REQUESTS, replay.id());
      lines.read(2, "b");
      rig.applyAll();
      assertShows(rig, lines, rig.capture.time());
    }
  }

  @ParameterizedTest
  @ValueSource(strings = {"history", "log"})
  void aTableSaysWhatWasLostWithCapturesStateAndTheBoard(String mode) throws SQLException {
    try (Rig rig = new Rig("table.orders.match=shop.public.orders", "table.orders.mode=" + mode)) {
      FakeTable orders = rig.table("orders", List.of(1, "a"));
      rig.table("lines", List.of(1, "a"));
      rig.applyAll();
      assertThat(rig.applied(orders).lostVersions()).isNull();

      rig.capture.loseState(1_000_000);
      rig.board.clear();
      rig.restart();
      orders = rig.table("orders", List.of(1, "c"));
      rig.table("lines", List.of(1, "c"));
      rig.applyAll();
      assertThat(rig.applied(orders).lostVersions()).isNotNull();
      assertThat(freshness(rig, orders, "NOTE")).contains("may lack versions");
    }
  }

  private static void assertShows(Rig rig, FakeTable table, Instant time) {
    assertThat(rig.applied(table).timeIn(rig.board.read(Section.APPLIED))).isEqualTo(time);
    assertThat(freshness(rig, table, "SOURCE_TIME = '%s'::TIMESTAMP_TZ".formatted(time)))
        .isEqualToIgnoringCase("true");
  }

  private static String freshness(Rig rig, FakeTable table, String expression) {
    return rig.sql(
            "SELECT %s FROM %s.FRESHNESS WHERE SOURCE_TABLE = %s"
                .formatted(expression, rig.name, Sql.text(table.id.toString())))
        .get(0);
  }

  private static Checkpoint applyWith(
      Rig rig,
      FakeTable table,
      Phase phase,
      boolean streamed,
      @Nullable Instant staleSince,
      @Nullable LostVersions lost) {
    Checkpoint checkpoint = with(rig.capture.urge(), table, phase, streamed, staleSince, lost);
    rig.capture.show(checkpoint);
    rig.await(checkpoint);
    return checkpoint;
  }

  private static Checkpoint with(
      Checkpoint at,
      FakeTable table,
      Phase phase,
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
            lost));
    return new Checkpoint(
        at.epoch(), at.seq(), at.sourceTime(), at.urgentSeq(), at.answers(), tables);
  }
}
