package dev.firn.apply;

import static dev.firn.apply.FakeTable.TEXT;
import static org.assertj.core.api.Assertions.assertThat;

import dev.firn.buffer.control.AppliedCheckpoint;
import dev.firn.buffer.control.ControlEntry;
import dev.firn.buffer.control.EpochConsent;
import dev.firn.change.CapturePhase;
import dev.firn.change.Checkpoint;
import dev.firn.snowflake.sql.Sql;
import dev.firn.standin.Meter;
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

  private final ApplyFixture fixture = new ApplyFixture();

  private final FakeTable orders = fixture.table("orders", List.of(1, "tea"));
  private final FakeTable people = fixture.table("people", List.of(1, "Ada"));

  @BeforeEach
  void loadFirst() {
    fixture.applyAll();
  }

  @AfterEach
  void close() throws SQLException {
    fixture.close();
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
    Checkpoint checkpoint = fixture.capture.commit();
    fixture.pass(Duration.ofMinutes(4));
    fixture.tick();
    assertThat(fixture.sql(PEOPLE)).containsExactly("1 Ada");

    fixture.pass(Duration.ofMinutes(1));
    fixture.tick();
    assertThat(fixture.sql(PEOPLE)).containsExactly("1 Ada", "2 Bo");
    assertThat(fixture.applied(people).watermark()).isEqualTo(checkpoint.seq());
    assertThat(fixture.applied(people).columns())
        .containsExactly(Map.entry("id", "ID"), Map.entry("name", "NAME"));
    assertThat(fixture.process.stage.applied()).isEqualTo(4);
  }

  @Test
  void theTargetStaysWhileLaterChangesLand() {
    changeBoth();
    Checkpoint target = fixture.capture.urge();
    fixture.process.poll();
    people.insert(3, "Cy");
    fixture.capture.commit();

    fixture.await(target);

    assertThat(fixture.sql(PEOPLE)).containsExactly("1 Ada", "2 Bo");
  }

  @Test
  void anIdleSourceWakesNoWarehouseEvenAfterARestart() {
    meter().reset();
    for (int run = 0; run < 2; run++) {
      fixture.pass(Duration.ofHours(30));
      fixture.apply();
      Checkpoint later = fixture.capture.commit();
      fixture.pass(Duration.ofSeconds(2));
      fixture.tick();
      assertThat(fixture.controlTopic.read(ControlEntry.APPLIED).values())
          .extracting(AppliedCheckpoint::sourceTime)
          .containsExactly(later.sourceTime());
      fixture.restart();
    }
    assertThat(meter().warehouseStatements()).isZero();
  }

  @Test
  void aRoundSendsOneCountAndOneTransaction() {
    people.update(1, "Bo");
    orders.update(1, "jam");
    fixture.loader.land();
    meter().reset();

    fixture.apply();

    assertThat(meter().recentStatements())
        .extracting(statement -> statement.text().split(" ", 2)[0])
        .containsExactly("SHOW", "SELECT", "EXECUTE");
    assertThat(meter().warehouseStatements()).as("with one look at the policies").isEqualTo(5);
  }

  @Test
  void aSkippedRowIsLandedAgain() {
    changeBoth();
    fixture.loader.skip(people.lastSeq(), 1);
    people.insert(3, "Cy");

    fixture.applyAll();

    assertThat(fixture.sql(PEOPLE)).containsExactly("1 Ada", "2 Bo", "3 Cy");
  }

  @Test
  void aRowThatLandedTwiceDoesNotHideOneThatIsMissing() {
    people.insert(2, "Bo");
    fixture.loader.skip(people.lastSeq(), 1);
    people.insert(3, "Cy");
    fixture.loader.repeat(people, 1);

    fixture.applyAll();

    assertThat(fixture.sql(PEOPLE)).containsExactly("1 Ada", "2 Bo", "3 Cy");
  }

  @Test
  void aDroppedLogIsLandedAgain() {
    changeBoth();
    fixture.loader.land();
    fixture.sql("DROP TABLE " + fixture.log(people));

    fixture.applyAll();

    assertThat(fixture.sql(PEOPLE)).containsExactly("1 Ada", "2 Bo");
  }

  @Test
  void aGapHoldsItsTableUntilASnapshot() {
    changeBoth();
    fixture.loader.skip(people.lastSeq(), Integer.MAX_VALUE);
    people.delete(1);
    fixture.apply();

    assertThat(fixture.applied(people).held())
        .contains("1 of 2 records", "`firn snapshot shop.public.people`");
    assertThat(fixture.sql(PEOPLE)).containsExactly("1 Ada");
    assertThat(fixture.sql(ORDERS)).containsExactly("1 tea", "2 jam");
    meter().reset();
    fixture.apply();
    assertThat(meter().warehouseStatements()).isZero();

    people.snapshot(List.of(2, "Bo"));
    fixture.applyAll();
    assertThat(fixture.sql(PEOPLE)).containsExactly("2 Bo");
  }

  @Test
  void aTableThatDoesNotLandIsLeftBehindAndCatchesUp() {
    fixture.loader.stick(people, true);
    changeBoth();
    fixture.apply();
    assertThat(fixture.applied(people).held()).contains("not reaching Snowflake");

    orders.insert(3, "oil");
    Checkpoint next = fixture.capture.urge();
    fixture.tick();
    assertThat(fixture.hasReached(next)).isTrue();
    assertThat(fixture.sql(ORDERS)).hasSize(3);

    fixture.loader.stick(people, false);
    fixture.loader.land();
    fixture.applyAll();
    assertThat(fixture.sql(PEOPLE)).containsExactly("1 Ada", "2 Bo");
  }

  @Test
  void noTableIsLeftBehindWhileTheLoadStageIsDown() {
    fixture.loader.stick(people, true);
    changeBoth();
    fixture.loader.land();
    fixture.capture.urge();

    for (int poll = 0; poll < 100; poll++) {
      fixture.pass(Duration.ofSeconds(10));
      fixture.process.poll();
    }

    assertThat(fixture.sql(ORDERS)).containsExactly("1 tea");
  }

  @Test
  void aReaderNeverSeesOneTableAheadOfTheOther() {
    changeBoth();
    Set<String> seen = new HashSet<>();
    String counts = "SELECT (SELECT COUNT(*) FROM ORDERS), (SELECT COUNT(*) FROM PEOPLE)";
    fixture.process.watcher = sql -> seen.addAll(fixture.sql(counts));

    fixture.applyAll();

    seen.addAll(fixture.sql(counts));
    assertThat(seen).containsExactlyInAnyOrder("1 1", "2 2");
  }

  @Test
  void aProcessThatWasOvertakenCommitsNothing() {
    FakeTable visits = fixture.capture.table("visits").add("page", TEXT).define().snapshot();
    fixture.applyAll();
    visits.insert("home");
    fixture.capture.urge();
    fixture.loader.land();

    try (ApplyProcess rival = new ApplyProcess(fixture, fixture.settings())) {
      fixture.process.watcher =
          sql -> {
            if (sql.contains("BEGIN TRANSACTION")) {
              rival.poll();
            }
          };
      fixture.process.poll();
      assertThat(rival.stage.applied()).isEqualTo(1);
    }

    assertThat(fixture.sql("SELECT PAGE FROM VISITS")).containsExactly("home");
    assertThat(fixture.process.stage.applied()).isEqualTo(2);
    assertThat(fixture.process.stage.problem()).isNull();
    fixture.process.watcher = sql -> {};
    visits.insert("shop");
    fixture.applyAll();
    assertThat(fixture.sql("SELECT PAGE FROM VISITS")).containsExactlyInAnyOrder("home", "shop");
  }

  @Test
  void aCommitWhoseReplyIsLostIsNotRepeated() {
    FakeTable visits = fixture.capture.table("visits").add("page", TEXT).define().snapshot();
    fixture.applyAll();
    visits.insert("home");
    fixture.loader.land();
    TestAccount.standIn().faults().loseNextCommitReply();

    fixture.applyAll();

    assertThat(fixture.sql("SELECT PAGE FROM VISITS")).containsExactly("home");
    assertThat(fixture.applied(visits).records()).isEqualTo(1);
  }

  @Test
  void anOutageIsNamedAndRetriedWithGrowingPauses() {
    changeBoth();
    Checkpoint target = fixture.capture.urge();
    AtomicInteger attempts = new AtomicInteger();
    fixture.process.watcher =
        sql -> {
          attempts.incrementAndGet();
          throw new SQLException("no route", "08006");
        };
    for (int second = 0; second < 30; second++) {
      fixture.tick();
    }
    assertThat(attempts.get()).isBetween(3, 10);
    assertThat(fixture.process.stage.problem()).contains("Snowflake cannot be reached");

    fixture.process.watcher = sql -> {};
    fixture.await(target);
    assertThat(fixture.process.stage.problem()).isNull();
    assertThat(fixture.sql(PEOPLE)).hasSize(2);
  }

  @Test
  void anErrorIsNamedWithItsStackAndRetried() {
    changeBoth();
    Checkpoint target = fixture.capture.urge();
    Error error = new NoClassDefFoundError("org/example/Missing");
    fixture.process.watcher =
        sql -> {
          throw error;
        };
    try (CapturedWarnings warnings = new CapturedWarnings(ApplyRetryState.class)) {
      fixture.tick();
      assertThat(warnings.causes).containsExactly(error);
    }
    assertThat(fixture.process.stage.problem())
        .isEqualTo("java.lang.NoClassDefFoundError: org/example/Missing.");

    fixture.process.watcher = sql -> {};
    fixture.await(target);
    assertThat(fixture.process.stage.problem()).isNull();
  }

  @Test
  void aRefusedStatementNamesTheSettingsToCheck() {
    fixture.restart();
    changeBoth();
    fixture.capture.urge();
    fixture.process.watcher =
        sql -> {
          if (sql.startsWith("SELECT")) {
            throw new SQLException("No active warehouse", "57P03", 606);
          }
        };
    fixture.tick();

    assertThat(fixture.process.stage.problem())
        .contains("No active warehouse", "snowflake.role", "snowflake.warehouse");
  }

  @Test
  void aFailingTableIsHeldWithoutItsValuesAndRetried() {
    fixture.sql("ALTER TABLE PEOPLE ALTER COLUMN NAME SET NOT NULL");
    changeBoth();
    people.insert(3, null);
    fixture.apply();

    assertThat(fixture.applied(people).held()).contains("could not be applied", "query history");
    assertThat(fixture.sql(PEOPLE)).containsExactly("1 Ada");
    assertThat(fixture.sql(ORDERS)).hasSize(2);

    fixture.sql("ALTER TABLE PEOPLE ALTER COLUMN NAME DROP NOT NULL");
    fixture.applyAll();
    assertThat(fixture.sql(PEOPLE)).hasSize(3);
  }

  @Test
  void aTableThatWasDroppedByHandIsHeldUntilASnapshot() {
    fixture.sql("DROP TABLE PEOPLE");
    fixture.apply();
    assertThat(fixture.applied(people).held())
        .contains("missing", "`firn snapshot shop.public.people`");
    fixture.restart();
    fixture.apply();
    assertThat(fixture.applied(people).held()).contains("missing");

    people.snapshot(List.of(1, "Ada"));
    fixture.applyAll();
    assertThat(fixture.sql(PEOPLE)).containsExactly("1 Ada");
  }

  @Test
  void aLoadingTableStaysAsItIs() {
    people.beginSnapshot(CapturePhase.LOADING);
    people.read(2, "Bo");
    fixture.applyAll();
    assertThat(fixture.sql(PEOPLE)).containsExactly("1 Ada");

    people.endSnapshot();
    fixture.applyAll();
    assertThat(fixture.sql(PEOPLE)).containsExactly("2 Bo");
  }

  @Test
  void aTableThatHasGoneKeepsItsLastChanges() {
    people.insert(2, "Bo");
    people.leave();

    fixture.applyAll();

    assertThat(fixture.sql(PEOPLE)).containsExactly("1 Ada", "2 Bo");
  }

  @Test
  void aNewEpochRebuildsTheTableInPlace() {
    fixture.capture.loseState(1_000_000);
    fixture.controlTopic.clear();
    fixture.restart();
    fixture
        .capture
        .table("people")
        .add("name", TEXT)
        .add("id", FakeTable.INTEGER)
        .key("id")
        .define()
        .snapshot(List.of("Bo", 2));

    fixture.applyAll();

    assertThat(fixture.sql(PEOPLE)).containsExactly("2 Bo");
    assertThat(fixture.columns("PEOPLE")).containsExactly("ID", "NAME");
    assertThat(
            fixture.sql("SELECT STATE FROM " + fixture.name + ".FRESHNESS ORDER BY SOURCE_TABLE"))
        .containsExactly("gone", "current");
  }

  @Test
  void aNewEpochWithoutASnapshotIsAGap() {
    fixture.capture.loseState(1_000_000);
    FakeTable again =
        fixture
            .capture
            .table("people")
            .add("id", FakeTable.INTEGER)
            .add("name", TEXT)
            .key("id")
            .define();
    EpochConsent.give(fixture.controlTopic, fixture.capture.commit().epoch());

    fixture.apply();

    assertThat(fixture.applied(again).held()).contains("lost its state", "firn snapshot");
  }

  @Test
  void anEpochBelowTheWatermarkIsRefusedWithStepsThatWork() {
    fixture.capture.loseState(-1_000_000);
    FakeTable again = fixture.table("people", List.of(2, "Bo"));
    fixture.apply();

    assertThat(fixture.applied(again).held())
        .contains("already applied", "past 2023-11-14T22:13:21Z", fixture.name + ".shop-state");
    assertThat(fixture.sql(PEOPLE)).containsExactly("1 Ada");

    fixture.capture.loseState(Duration.ofSeconds(2).toNanos());
    fixture.controlTopic.clear();
    fixture.restart();
    fixture.table("people", List.of(3, "Cy"));
    fixture.applyAll();
    assertThat(fixture.sql(PEOPLE)).containsExactly("3 Cy");
  }

  @Test
  void aLostStateTableNeedsASnapshot() {
    fixture.sql("DROP TABLE " + fixture.name + ".APPLY_STATE");
    fixture.restart();
    people.insert(2, "Bo");
    fixture.apply();
    assertThat(fixture.applied(people).held()).contains("no watermark", "firn snapshot");

    people.snapshot(List.of(2, "Bo"));
    fixture.apply();
    assertThat(fixture.sql(PEOPLE)).containsExactly("2 Bo");
  }

  @Test
  void aNewerFormatIsRefused() {
    fixture.sql("UPDATE " + fixture.name + ".APPLY_STATE SET FORMAT = 2");
    fixture.restart();
    changeBoth();
    fixture.capture.urge();

    fixture.tick();

    assertThat(fixture.process.stage.problem()).contains("format 2", "newer release");
  }

  @Test
  void freshnessMovesForATableWithoutNews() {
    fixture.capture.table("late").add("a", TEXT).define().beginSnapshot(CapturePhase.LOADING);
    people.insert(2, "Bo");
    fixture.applyAll();

    String time = Sql.text(fixture.capture.time().toString());
    assertThat(
            fixture.sql(
                "SELECT SOURCE_TABLE, STATE, SOURCE_TIME = %s::TIMESTAMP_TZ FROM %s.FRESHNESS ORDER BY 1"
                    .formatted(time, fixture.name)))
        .containsExactly(
            "shop.public.late loading null",
            "shop.public.orders current TRUE",
            "shop.public.people current TRUE");
  }

  @Test
  void appliedRecordsArePurgedAfterTheirRetentionAndNoOthers() {
    String count = "SELECT COUNT(*) FROM " + fixture.log(people);
    fixture.pass(Duration.ofHours(23));
    people.insert(2, "Bo");
    fixture.applyAll();
    assertThat(fixture.sql(count)).containsExactly("2");

    fixture.pass(Duration.ofHours(2));
    orders.insert(2, "jam");
    fixture.applyAll();
    assertThat(fixture.sql(count)).containsExactly("1");
  }
}
