package dev.firn.apply;

import static org.assertj.core.api.Assertions.assertThat;

import dev.firn.buffer.state.Section;
import dev.firn.change.Checkpoint;
import dev.firn.sandbox.Meter;
import dev.firn.warehouse.Sql;
import java.sql.SQLException;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;

class LogModeIT {

  private static final String CHANGES = "SELECT _FIRN_OP, ID FROM PEOPLE ORDER BY _FIRN_SEQ";

  private final Rig rig = new Rig("table.all.mode=log");
  private FakeTable people = rig.table("people", List.of(1, "Ada"));

  @BeforeEach
  void loadFirst() {
    rig.applyAll();
  }

  @AfterEach
  void close() throws SQLException {
    rig.close();
  }

  private void skipAnInsert(int id, int times) {
    people.insert(id, "skipped");
    rig.loader.skip(people.lastSeq(), times);
  }

  private void assertAppliedWithoutAWarehouse() {
    Meter meter = TestAccount.standIn().meter();
    rig.loader.land();
    meter.reset();
    rig.applyAll();
    assertThat(meter.warehouseStatements()).isZero();
  }

  @Test
  void aSkippedRowIsLandedAgainAndTheRepeatsHideNoLaterOne() {
    skipAnInsert(2, 1);
    people.insert(3, "Cy");
    rig.applyAll();
    rig.restart();
    skipAnInsert(4, 1);
    rig.applyAll();

    assertThat(rig.sql(CHANGES)).containsExactly("r 1", "c 2", "c 3", "c 4");
  }

  @Test
  void aRowThatLaterOnesMadeUpForIsMissedOnceTheTableIsAtRest() {
    skipAnInsert(2, 1);
    Checkpoint target = rig.capture.urge();
    rig.applier.poll();
    people.insert(3, "Cy");
    rig.capture.commit();
    rig.await(target);
    rig.applyAll();

    assertThat(rig.sql(CHANGES)).containsExactly("r 1", "c 2", "c 3");
  }

  @Test
  void aTableThatIsNeverAtRestIsCountedExactlyInTime() {
    skipAnInsert(2, 1);
    for (int id = 3; id <= 4; id++) {
      Checkpoint target = rig.capture.urge();
      rig.applier.poll();
      people.insert(id, "busy");
      rig.capture.commit();
      rig.await(target);
      rig.pass(Duration.ofHours(7));
      people.insert(id * 10, "busy");
    }

    assertThat(rig.sql(CHANGES)).contains("c 2");
  }

  @Test
  void anEarlierEpochsRowsHideNoLossFromTheFirstCount() {
    rig.capture.loseState(1_000_000);
    rig.board.clear();
    rig.restart();
    people = rig.table("people", List.of(2, "Bo"));
    skipAnInsert(3, 1);
    rig.applyAll();

    assertThat(rig.sql(CHANGES)).containsExactly("r 2", "c 3");
  }

  @Test
  void theViewOfTheLastReleaseGivesWayToOneThatFiltersReachInto() {
    rig.loader.repeat(people, 1);
    String comment =
        rig.rows("SHOW VIEWS LIKE 'PEOPLE'").get(0).stream()
            .filter(text -> text.startsWith("Firn's"))
            .findFirst()
            .orElseThrow();
    rig.sql(
        "CREATE OR REPLACE VIEW PEOPLE COMMENT = %s AS SELECT 1 AS N"
            .formatted(Sql.text(comment.replaceFirst(", query.*", ""))));
    Section<String> settings = new Section<>("applied-settings", String.class);
    rig.board.post(
        settings,
        people.id.key(),
        rig.board.read(settings).get(people.id.key()).replace(" query 2", ""));
    rig.restart();
    rig.applyAll();

    assertThat(rig.sql(CHANGES)).containsExactly("r 1");
    assertThat(rig.sql("SHOW VIEWS LIKE 'PEOPLE'").get(0))
        .contains("GROUP BY SEQ, OP, CHANGED_AT")
        .doesNotContain("QUALIFY");
  }

  @Test
  void aUsersDynamicTableCanReadTheViewIncrementally() {
    rig.loader.repeat(people, 1);
    rig.sql(
        "CREATE DYNAMIC TABLE MINE TARGET_LAG = '1 hour' WAREHOUSE = %s REFRESH_MODE = INCREMENTAL AS SELECT * FROM PEOPLE"
            .formatted(rig.account.warehouse()));

    assertThat(rig.sql("SELECT _FIRN_OP, ID FROM MINE")).containsExactly("r 1");
  }

  @Test
  void aGapHoldsItsTableAcrossARestartUntilASnapshot() {
    skipAnInsert(2, Integer.MAX_VALUE);
    people.insert(3, "Cy");
    rig.apply();
    rig.restart();
    rig.apply();
    assertThat(rig.applied(people).held())
        .contains("1 of 2 records", "`firn snapshot shop.public.people`");

    people.snapshot(List.of(2, "Bo"));
    rig.applyAll();
    assertThat(rig.sql(CHANGES)).containsExactly("r 1", "c 3", "r 2");
  }

  @Test
  void aMendedLogNeedsNoWarehouseAgain() {
    skipAnInsert(2, 1);
    people.insert(3, "Cy");
    rig.applyAll();
    rig.restart();
    people.insert(4, "Di");

    assertAppliedWithoutAWarehouse();
  }

  @Test
  void rowsOfAnOpenTransactionAreNoSurplus() {
    people.insert(2, "Bo");
    Checkpoint target = rig.capture.urge();
    people.insert(3, "Cy");
    rig.await(target);

    assertAppliedWithoutAWarehouse();
  }

  @Test
  void anEarlierEpochsRowsHideNoSkippedOne() {
    rig.capture.loseState(1_000_000);
    rig.board.clear();
    rig.restart();
    people = rig.table("people", List.of(2, "Bo"));
    try (Warnings warnings = new Warnings(Epochs.class)) {
      rig.applyAll();
      assertThat(warnings.messages).singleElement().asString().contains("shop.public.people");
    }
    skipAnInsert(3, 1);
    rig.applyAll();

    assertThat(rig.sql(CHANGES)).containsExactly("r 2", "c 3");
  }

  @Test
  void oldRowsMayBeDeletedByHand() {
    rig.sql("DELETE FROM " + rig.log(people));
    people.insert(2, "Bo");
    rig.applyAll();

    assertThat(rig.sql(CHANGES)).containsExactly("c 2");
  }

  @Test
  void onlyAViewThatIsReplacedCopiesGrants() {
    List<Boolean> copies = new ArrayList<>();
    rig.applier.watcher =
        sql -> {
          if (sql.contains(" VIEW ")) {
            copies.add(sql.contains("COPY GRANTS"));
          }
        };
    people.add("age", FakeTable.INTEGER).define();
    rig.table("orders");
    rig.applyAll();

    assertThat(copies).containsExactly(true, false);
  }
}
