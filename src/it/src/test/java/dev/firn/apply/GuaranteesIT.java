package dev.firn.apply;

import static dev.firn.apply.FakeTable.TEXT;
import static org.assertj.core.api.Assertions.assertThat;

import dev.firn.buffer.state.AppliedCheckpoint;
import dev.firn.buffer.state.EpochConsent;
import dev.firn.buffer.state.Section;
import dev.firn.change.Checkpoint;
import dev.firn.change.Phase;
import dev.firn.sandbox.Meter;
import dev.firn.warehouse.Sql;
import java.sql.SQLException;
import java.time.Duration;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.atomic.AtomicInteger;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;

class GuaranteesIT {

  private static final String PEOPLE = "SELECT ID, NAME FROM PEOPLE ORDER BY ID";
  private static final String ORDERS = "SELECT ID, NAME FROM ORDERS ORDER BY ID";

  private final Rig rig = new Rig();

  private final FakeTable orders = rig.table("orders", List.of(1, "tea"));
  private final FakeTable people = rig.table("people", List.of(1, "Ada"));

  @BeforeEach
  void loadFirst() {
    rig.applyAll();
  }

  @AfterEach
  void close() throws SQLException {
    rig.close();
  }

  private static Meter meter() {
    return TestAccount.standIn().meter();
  }

  private void changeBoth() {
    orders.insert(2, "jam");
    people.insert(2, "Bo");
  }

  @Test
  void changesWaitForTheInterval() {
    changeBoth();
    Checkpoint checkpoint = rig.capture.commit();
    rig.pass(Duration.ofMinutes(4));
    rig.tick();
    assertThat(rig.sql(PEOPLE)).containsExactly("1 Ada");

    rig.pass(Duration.ofMinutes(1));
    rig.tick();
    assertThat(rig.sql(PEOPLE)).containsExactly("1 Ada", "2 Bo");
    assertThat(rig.applied(people).watermark()).isEqualTo(checkpoint.seq());
    assertThat(rig.applied(people).columns())
        .containsExactly(Map.entry("id", "ID"), Map.entry("name", "NAME"));
    assertThat(rig.applier.stage.applied()).isEqualTo(4);
  }

  @Test
  void theTargetStaysWhileLaterChangesLand() {
    changeBoth();
    Checkpoint target = rig.capture.urge();
    rig.applier.poll();
    people.insert(3, "Cy");
    rig.capture.commit();

    rig.await(target);

    assertThat(rig.sql(PEOPLE)).containsExactly("1 Ada", "2 Bo");
  }

  @Test
  void anIdleSourceWakesNoWarehouseEvenAfterARestart() {
    meter().reset();
    for (int run = 0; run < 2; run++) {
      rig.pass(Duration.ofHours(30));
      rig.apply();
      Checkpoint later = rig.capture.commit();
      rig.pass(Duration.ofSeconds(2));
      rig.tick();
      assertThat(rig.board.read(Section.APPLIED).values())
          .extracting(AppliedCheckpoint::sourceTime)
          .containsExactly(later.sourceTime());
      rig.restart();
    }
    assertThat(meter().warehouseStatements()).isZero();
  }

  @Test
  void aRoundSendsOneCountAndOneTransaction() {
    people.update(1, "Bo");
    orders.update(1, "jam");
    rig.loader.land();
    meter().reset();

    rig.apply();

    assertThat(meter().recentStatements())
        .extracting(statement -> statement.text().split(" ", 2)[0])
        .containsExactly("SHOW", "SELECT", "EXECUTE");
    assertThat(meter().warehouseStatements()).as("with one look at the policies").isEqualTo(5);
  }

  @Test
  void aSkippedRowIsLandedAgain() {
    changeBoth();
    rig.loader.skip(people.lastSeq(), 1);
    people.insert(3, "Cy");

    rig.applyAll();

    assertThat(rig.sql(PEOPLE)).containsExactly("1 Ada", "2 Bo", "3 Cy");
  }

  @Test
  void aRowThatLandedTwiceDoesNotHideOneThatIsMissing() {
    people.insert(2, "Bo");
    rig.loader.skip(people.lastSeq(), 1);
    people.insert(3, "Cy");
    rig.loader.repeat(people, 1);

    rig.applyAll();

    assertThat(rig.sql(PEOPLE)).containsExactly("1 Ada", "2 Bo", "3 Cy");
  }

  @Test
  void aDroppedLogIsLandedAgain() {
    changeBoth();
    rig.loader.land();
    rig.sql("DROP TABLE " + rig.log(people));

    rig.applyAll();

    assertThat(rig.sql(PEOPLE)).containsExactly("1 Ada", "2 Bo");
  }

  @Test
  void aGapHoldsItsTableUntilASnapshot() {
    changeBoth();
    rig.loader.skip(people.lastSeq(), Integer.MAX_VALUE);
    people.delete(1);
    rig.apply();

    assertThat(rig.applied(people).held())
        .contains("1 of 2 records", "`firn snapshot shop.public.people`");
    assertThat(rig.sql(PEOPLE)).containsExactly("1 Ada");
    assertThat(rig.sql(ORDERS)).containsExactly("1 tea", "2 jam");
    meter().reset();
    rig.apply();
    assertThat(meter().warehouseStatements()).isZero();

    people.snapshot(List.of(2, "Bo"));
    rig.applyAll();
    assertThat(rig.sql(PEOPLE)).containsExactly("2 Bo");
  }

  @Test
  void aTableThatDoesNotLandIsLeftBehindAndCatchesUp() {
    rig.loader.stick(people, true);
    changeBoth();
    rig.apply();
    assertThat(rig.applied(people).held()).contains("not reaching Snowflake");

    orders.insert(3, "oil");
    Checkpoint next = rig.capture.urge();
    rig.tick();
    assertThat(rig.hasReached(next)).isTrue();
    assertThat(rig.sql(ORDERS)).hasSize(3);

    rig.loader.stick(people, false);
    rig.loader.land();
    rig.applyAll();
    assertThat(rig.sql(PEOPLE)).containsExactly("1 Ada", "2 Bo");
  }

  @Test
  void noTableIsLeftBehindWhileTheLoadStageIsDown() {
    rig.loader.stick(people, true);
    changeBoth();
    rig.loader.land();
    rig.capture.urge();

    for (int poll = 0; poll < 100; poll++) {
      rig.pass(Duration.ofSeconds(10));
      rig.applier.poll();
    }

    assertThat(rig.sql(ORDERS)).containsExactly("1 tea");
  }

  @Test
  void aReaderNeverSeesOneTableAheadOfTheOther() {
    changeBoth();
    Set<String> seen = new HashSet<>();
    String counts = "SELECT (SELECT COUNT(*) FROM ORDERS), (SELECT COUNT(*) FROM PEOPLE)";
    rig.applier.watcher = sql -> seen.addAll(rig.sql(counts));

    rig.applyAll();

    seen.addAll(rig.sql(counts));
    assertThat(seen).containsExactlyInAnyOrder("1 1", "2 2");
  }

  @Test
  void aProcessThatWasOvertakenCommitsNothing() {
    FakeTable visits = rig.capture.table("visits").add("page", TEXT).define().snapshot();
    rig.applyAll();
    visits.insert("home");
    rig.capture.urge();
    rig.loader.land();

    try (Applier rival = new Applier(rig, rig.settings())) {
      rig.applier.watcher =
          sql -> {
            if (sql.contains("BEGIN TRANSACTION")) {
              rival.poll();
            }
          };
      rig.applier.poll();
      assertThat(rival.stage.applied()).isEqualTo(1);
    }

    assertThat(rig.sql("SELECT PAGE FROM VISITS")).containsExactly("home");
    assertThat(rig.applier.stage.applied()).isEqualTo(2);
    assertThat(rig.applier.stage.problem()).isNull();
    rig.applier.watcher = sql -> {};
    visits.insert("shop");
    rig.applyAll();
    assertThat(rig.sql("SELECT PAGE FROM VISITS")).containsExactlyInAnyOrder("home", "shop");
  }

  @Test
  void aCommitWhoseReplyIsLostIsNotRepeated() {
    FakeTable visits = rig.capture.table("visits").add("page", TEXT).define().snapshot();
    rig.applyAll();
    visits.insert("home");
    rig.loader.land();
    TestAccount.standIn().faults().loseNextCommitReply();

    rig.applyAll();

    assertThat(rig.sql("SELECT PAGE FROM VISITS")).containsExactly("home");
    assertThat(rig.applied(visits).records()).isEqualTo(1);
  }

  @Test
  void anOutageIsNamedAndRetriedWithGrowingPauses() {
    changeBoth();
    Checkpoint target = rig.capture.urge();
    AtomicInteger attempts = new AtomicInteger();
    rig.applier.watcher =
        sql -> {
          attempts.incrementAndGet();
          throw new SQLException("no route", "08006");
        };
    for (int second = 0; second < 30; second++) {
      rig.tick();
    }
    assertThat(attempts.get()).isBetween(3, 10);
    assertThat(rig.applier.stage.problem()).contains("Snowflake cannot be reached");

    rig.applier.watcher = sql -> {};
    rig.await(target);
    assertThat(rig.applier.stage.problem()).isNull();
    assertThat(rig.sql(PEOPLE)).hasSize(2);
  }

  @Test
  void aRefusedStatementNamesTheSettingsToCheck() {
    rig.restart();
    changeBoth();
    rig.capture.urge();
    rig.applier.watcher =
        sql -> {
          if (sql.startsWith("SELECT")) {
            throw new SQLException("No active warehouse", "57P03", 606);
          }
        };
    rig.tick();

    assertThat(rig.applier.stage.problem())
        .contains("No active warehouse", "snowflake.role", "snowflake.warehouse");
  }

  @Test
  void aFailingTableIsHeldWithoutItsValuesAndRetried() {
    rig.sql("ALTER TABLE PEOPLE ALTER COLUMN NAME SET NOT NULL");
    changeBoth();
    people.insert(3, null);
    rig.apply();

    assertThat(rig.applied(people).held()).contains("could not be applied", "query history");
    assertThat(rig.sql(PEOPLE)).containsExactly("1 Ada");
    assertThat(rig.sql(ORDERS)).hasSize(2);

    rig.sql("ALTER TABLE PEOPLE ALTER COLUMN NAME DROP NOT NULL");
    rig.applyAll();
    assertThat(rig.sql(PEOPLE)).hasSize(3);
  }

  @Test
  void aTableThatWasDroppedByHandIsHeldUntilASnapshot() {
    rig.sql("DROP TABLE PEOPLE");
    rig.apply();
    assertThat(rig.applied(people).held())
        .contains("missing", "`firn snapshot shop.public.people`");
    rig.restart();
    rig.apply();
    assertThat(rig.applied(people).held()).contains("missing");

    people.snapshot(List.of(1, "Ada"));
    rig.applyAll();
    assertThat(rig.sql(PEOPLE)).containsExactly("1 Ada");
  }

  @Test
  void aLoadingTableStaysAsItIs() {
    people.beginSnapshot(Phase.LOADING);
    people.read(2, "Bo");
    rig.applyAll();
    assertThat(rig.sql(PEOPLE)).containsExactly("1 Ada");

    people.endSnapshot();
    rig.applyAll();
    assertThat(rig.sql(PEOPLE)).containsExactly("2 Bo");
  }

  @Test
  void aTableThatHasGoneKeepsItsLastChanges() {
    people.insert(2, "Bo");
    people.leave();

    rig.applyAll();

    assertThat(rig.sql(PEOPLE)).containsExactly("1 Ada", "2 Bo");
  }

  @Test
  void aNewEpochRebuildsTheTableInPlace() {
    rig.capture.loseState(1_000_000);
    rig.board.clear();
    rig.restart();
    rig.capture
        .table("people")
        .add("name", TEXT)
        .add("id", FakeTable.INTEGER)
        .key("id")
        .define()
        .snapshot(List.of("Bo", 2));

    rig.applyAll();

    assertThat(rig.sql(PEOPLE)).containsExactly("2 Bo");
    assertThat(rig.columns("PEOPLE")).containsExactly("ID", "NAME");
    assertThat(rig.sql("SELECT STATE FROM " + rig.name + ".FRESHNESS ORDER BY SOURCE_TABLE"))
        .containsExactly("gone", "current");
  }

  @Test
  void aNewEpochWithoutASnapshotIsAGap() {
    rig.capture.loseState(1_000_000);
    FakeTable again =
        rig.capture
            .table("people")
            .add("id", FakeTable.INTEGER)
            .add("name", TEXT)
            .key("id")
            .define();
    EpochConsent.give(rig.board, rig.capture.commit().epoch());

    rig.apply();

    assertThat(rig.applied(again).held()).contains("lost its state", "firn snapshot");
  }

  @Test
  void anEpochBelowTheWatermarkIsRefusedWithStepsThatWork() {
    rig.capture.loseState(-1_000_000);
    FakeTable again = rig.table("people", List.of(2, "Bo"));
    rig.apply();

    assertThat(rig.applied(again).held())
        .contains("already applied", "past 2023-11-14T22:13:21Z", rig.name + ".shop-state");
    assertThat(rig.sql(PEOPLE)).containsExactly("1 Ada");

    rig.capture.loseState(Duration.ofSeconds(2).toNanos());
    rig.board.clear();
    rig.restart();
    rig.table("people", List.of(3, "Cy"));
    rig.applyAll();
    assertThat(rig.sql(PEOPLE)).containsExactly("3 Cy");
  }

  @Test
  void aLostStateTableNeedsASnapshot() {
    rig.sql("DROP TABLE " + rig.name + ".APPLY_STATE");
    rig.restart();
    people.insert(2, "Bo");
    rig.apply();
    assertThat(rig.applied(people).held()).contains("no watermark", "firn snapshot");

    people.snapshot(List.of(2, "Bo"));
    rig.apply();
    assertThat(rig.sql(PEOPLE)).containsExactly("2 Bo");
  }

  @Test
  void aNewerFormatIsRefused() {
    rig.sql("UPDATE " + rig.name + ".APPLY_STATE SET FORMAT = 2");
    rig.restart();
    changeBoth();
    rig.capture.urge();

    rig.tick();

    assertThat(rig.applier.stage.problem()).contains("format 2", "newer release");
  }

  @Test
  void freshnessMovesForATableWithoutNews() {
    rig.capture.table("late").add("a", TEXT).define().beginSnapshot(Phase.LOADING);
    people.insert(2, "Bo");
    rig.applyAll();

    String time = Sql.text(rig.capture.time().toString());
    assertThat(
            rig.sql(
                "SELECT SOURCE_TABLE, STATE, SOURCE_TIME = %s::TIMESTAMP_TZ FROM %s.FRESHNESS ORDER BY 1"
                    .formatted(time, rig.name)))
        .containsExactly(
            "shop.public.late loading null",
            "shop.public.orders current TRUE",
            "shop.public.people current TRUE");
  }

  @Test
  void appliedRecordsArePurgedAfterTheirRetentionAndNoOthers() {
    String count = "SELECT COUNT(*) FROM " + rig.log(people);
    rig.pass(Duration.ofHours(23));
    people.insert(2, "Bo");
    rig.applyAll();
    assertThat(rig.sql(count)).containsExactly("2");

    rig.pass(Duration.ofHours(2));
    orders.insert(2, "jam");
    rig.applyAll();
    assertThat(rig.sql(count)).containsExactly("1");
  }
}
