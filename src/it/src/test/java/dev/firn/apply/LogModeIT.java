package dev.firn.apply;

import static org.assertj.core.api.Assertions.assertThat;

import dev.firn.apply.progress.NewEpochWarning;
import dev.firn.buffer.control.ControlEntry;
import dev.firn.change.Checkpoint;
import dev.firn.snowflake.sql.Sql;
import dev.firn.standin.Meter;
import java.sql.SQLException;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;

class LogModeIT {

  private static final String CHANGES = "SELECT _FIRN_OP, ID FROM PEOPLE ORDER BY _FIRN_SEQ";

  private final ApplyFixture fixture = new ApplyFixture("table.all.mode=log");
  private FakeTable people = fixture.table("people", List.of(1, "Ada"));

  @BeforeEach
  void loadFirst() {
    fixture.applyAll();
  }

  @AfterEach
  void close() throws SQLException {
    fixture.close();
  }

  private void skipAnInsert(int id, int times) {
    people.insert(id, "skipped");
    fixture.loader.skip(people.lastSeq(), times);
  }

  private void assertAppliedWithoutAWarehouse() {
    Meter meter = TestAccount.standIn().meter();
    fixture.loader.land();
    meter.reset();
    fixture.applyAll();
    assertThat(meter.warehouseStatements()).isZero();
  }

  @Test
  void aSkippedRowIsLandedAgainAndTheRepeatsHideNoLaterOne() {
    skipAnInsert(2, 1);
    people.insert(3, "Cy");
    fixture.applyAll();
    fixture.restart();
    skipAnInsert(4, 1);
    fixture.applyAll();

    assertThat(fixture.sql(CHANGES)).containsExactly("r 1", "c 2", "c 3", "c 4");
  }

  @Test
  void aRowThatLaterOnesMadeUpForIsMissedOnceTheTableIsAtRest() {
    skipAnInsert(2, 1);
    Checkpoint target = fixture.capture.urge();
    fixture.process.poll();
    people.insert(3, "Cy");
    fixture.capture.commit();
    fixture.await(target);
    fixture.applyAll();

    assertThat(fixture.sql(CHANGES)).containsExactly("r 1", "c 2", "c 3");
  }

  @Test
  void aTableThatIsNeverAtRestIsCountedExactlyInTime() {
    skipAnInsert(2, 1);
    for (int id = 3; id <= 4; id++) {
      Checkpoint target = fixture.capture.urge();
      fixture.process.poll();
      people.insert(id, "busy");
      fixture.capture.commit();
      fixture.await(target);
      fixture.pass(Duration.ofHours(7));
      people.insert(id * 10, "busy");
    }

    assertThat(fixture.sql(CHANGES)).contains("c 2");
  }

  @Test
  void anEarlierEpochsRowsHideNoLossFromTheFirstCount() {
    fixture.capture.loseState(1_000_000);
    fixture.controlTopic.clear();
    fixture.restart();
    people = fixture.table("people", List.of(2, "Bo"));
    skipAnInsert(3, 1);
    fixture.applyAll();

    assertThat(fixture.sql(CHANGES)).containsExactly("r 2", "c 3");
  }

  @Test
  void theViewOfTheLastReleaseGivesWayToOneThatFiltersReachInto() {
    fixture.loader.repeat(people, 1);
    String comment =
        fixture.rows("SHOW VIEWS LIKE 'PEOPLE'").get(0).stream()
            .filter(text -> text.startsWith("Firn's"))
            .findFirst()
            .orElseThrow();
    fixture.sql(
        "CREATE OR REPLACE VIEW PEOPLE COMMENT = %s AS SELECT 1 AS N"
            .formatted(Sql.text(comment.replaceFirst(", query.*", ""))));
    ControlEntry<String> settings = new ControlEntry<>("applied-settings", String.class);
    fixture.controlTopic.post(
        settings,
        people.id.key(),
        fixture.controlTopic.read(settings).get(people.id.key()).replace(" query 2", ""));
    fixture.restart();
    fixture.applyAll();

    assertThat(fixture.sql(CHANGES)).containsExactly("r 1");
    assertThat(fixture.sql("SHOW VIEWS LIKE 'PEOPLE'").get(0))
        .contains("GROUP BY SEQ, OP, CHANGED_AT")
        .doesNotContain("QUALIFY");
  }

  @Test
  void aUsersDynamicTableCanReadTheViewIncrementally() {
    fixture.loader.repeat(people, 1);
    fixture.sql(
        "CREATE DYNAMIC TABLE MINE TARGET_LAG = '1 hour' WAREHOUSE = %s REFRESH_MODE = INCREMENTAL AS SELECT * FROM PEOPLE"
            .formatted(fixture.account.warehouse()));

    assertThat(fixture.sql("SELECT _FIRN_OP, ID FROM MINE")).containsExactly("r 1");
  }

  @Test
  void aGapHoldsItsTableAcrossARestartUntilASnapshot() {
    skipAnInsert(2, Integer.MAX_VALUE);
    people.insert(3, "Cy");
    fixture.apply();
    fixture.restart();
    fixture.apply();
    assertThat(fixture.applied(people).held())
        .contains("1 of 2 records", "`firn snapshot shop.public.people`");

    people.snapshot(List.of(2, "Bo"));
    fixture.applyAll();
    assertThat(fixture.sql(CHANGES)).containsExactly("r 1", "c 3", "r 2");
  }

  @Test
  void aMendedLogNeedsNoWarehouseAgain() {
    skipAnInsert(2, 1);
    people.insert(3, "Cy");
    fixture.applyAll();
    fixture.restart();
    people.insert(4, "Di");

    assertAppliedWithoutAWarehouse();
  }

  @Test
  void rowsOfAnOpenTransactionAreNoSurplus() {
    people.insert(2, "Bo");
    Checkpoint target = fixture.capture.urge();
    people.insert(3, "Cy");
    fixture.await(target);

    assertAppliedWithoutAWarehouse();
  }

  @Test
  void anEarlierEpochsRowsHideNoSkippedOne() {
    fixture.capture.loseState(1_000_000);
    fixture.controlTopic.clear();
    fixture.restart();
    people = fixture.table("people", List.of(2, "Bo"));
    try (CapturedWarnings warnings = new CapturedWarnings(NewEpochWarning.class)) {
      fixture.applyAll();
      assertThat(warnings.messages).singleElement().asString().contains("shop.public.people");
    }
    skipAnInsert(3, 1);
    fixture.applyAll();

    assertThat(fixture.sql(CHANGES)).containsExactly("r 2", "c 3");
  }

  @Test
  void oldRowsMayBeDeletedByHand() {
    fixture.sql("DELETE FROM " + fixture.log(people));
    people.insert(2, "Bo");
    fixture.applyAll();

    assertThat(fixture.sql(CHANGES)).containsExactly("c 2");
  }

  @Test
  void onlyAViewThatIsReplacedCopiesGrants() {
    List<Boolean> copies = new ArrayList<>();
    fixture.process.watcher =
        sql -> {
          if (sql.contains(" VIEW ")) {
            copies.add(sql.contains("COPY GRANTS"));
          }
        };
    people.add("age", FakeTable.INTEGER).define();
    fixture.table("orders");
    fixture.applyAll();

    assertThat(copies).containsExactly(true, false);
  }
}
