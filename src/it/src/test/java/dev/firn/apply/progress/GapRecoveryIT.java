package dev.firn.apply.progress;

import static dev.firn.apply.FakeTable.INTEGER;
import static dev.firn.apply.FakeTable.TEXT;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.tuple;

import dev.firn.apply.ApplyFixture;
import dev.firn.apply.CapturedWarnings;
import dev.firn.apply.FakeTable;
import dev.firn.buffer.control.ControlEntry;
import dev.firn.change.CaptureRequest;
import java.sql.SQLException;
import java.util.List;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;

class GapRecoveryIT {

  private static final String PEOPLE = "SELECT ID, NAME FROM PEOPLE ORDER BY ID";

  enum Gap {
    RECORD_LOST,
    NOTHING_LANDS,
    TABLE_DROPPED,
    COLUMN_DROPPED,
    EPOCH_WITHOUT_SNAPSHOT,
    STATE_DROPPED
  }

  private final ApplyFixture fixture = new ApplyFixture("source.shop.on-gap=snapshot");
  private FakeTable people = fixture.table("people", List.of(1, "Ada"));

  @BeforeEach
  void loadFirst() {
    fixture.applyAll();
  }

  @AfterEach
  void close() throws SQLException {
    fixture.close();
  }

  /** Takes the requests off the control topic, as capture does. */
  private List<CaptureRequest> requests() {
    List<CaptureRequest> requests =
        List.copyOf(fixture.controlTopic.read(ControlEntry.REQUESTS).values());
    requests.forEach(request -> fixture.controlTopic.remove(ControlEntry.REQUESTS, request.id()));
    return requests;
  }

  private void cause(Gap gap) {
    switch (gap) {
      case RECORD_LOST -> {
        people.update(1, "Ava");
        fixture.loader.skip(people.lastSeq(), Integer.MAX_VALUE);
      }
      case NOTHING_LANDS -> fixture.loader.stick(people, true);
      case TABLE_DROPPED -> fixture.sql("DROP TABLE PEOPLE");
      case COLUMN_DROPPED -> fixture.sql("ALTER TABLE PEOPLE DROP COLUMN NAME");
      case EPOCH_WITHOUT_SNAPSHOT -> {
        fixture.capture.loseState(1_000_000);
        people =
            fixture.capture.table("people").add("id", INTEGER).add("name", TEXT).key("id").define();
      }
      case STATE_DROPPED -> {
        fixture.sql("DROP TABLE " + fixture.name + ".APPLY_STATE");
        fixture.restart();
      }
    }
    people.insert(2, "Bo");
    fixture.apply();
    fixture.apply();
  }

  @ParameterizedTest
  @EnumSource
  void asksOnceForTheSnapshotThatEndsAHold(Gap gap) {
    cause(gap);
    assertThat(fixture.applied(people).held()).contains("being resynced");
    assertThat(requests())
        .extracting(CaptureRequest::kind, CaptureRequest::tables)
        .containsExactly(tuple(CaptureRequest.Kind.SNAPSHOT, List.of(people.id)));

    fixture.restart();
    fixture.apply();
    fixture.loader.stick(people, false);
    people.snapshot(List.of(2, "Bo"));
    fixture.applyAll();

    assertThat(requests()).isEmpty();
    assertThat(fixture.sql(PEOPLE)).containsExactly("2 Bo");
  }

  @Test
  void asksAgainOnlyOnceTheTableHasBeenApplied() {
    cause(Gap.TABLE_DROPPED);
    assertThat(requests()).hasSize(1);
    people.snapshot(List.of(2, "Bo"));
    fixture.loader.skip(people.lastSeq(), Integer.MAX_VALUE);
    fixture.apply();
    assertThat(fixture.applied(people).held())
        .contains("did not help", "`firn snapshot shop.public.people`");
    assertThat(requests()).isEmpty();

    people.snapshot(List.of(2, "Bo"));
    fixture.applyAll();
    cause(Gap.TABLE_DROPPED);
    assertThat(requests()).hasSize(1);
  }

  @Test
  void aLargeRowThatTakesMinutesToLandIsNoGap() {
    fixture.loader.stick(people, true);
    people.insert(2, "Bo");
    fixture.controlTopic.post(ControlEntry.LAST_LARGE_ROWS, people.id.key(), people.lastSeq());
    fixture.capture.urge();
    for (int second = 0; second < 120; second++) {
      fixture.tick();
    }
    fixture.loader.stick(people, false);
    fixture.applyAll();

    assertThat(requests()).isEmpty();
    assertThat(fixture.sql(PEOPLE)).containsExactly("1 Ada", "2 Bo");
  }

  @Test
  void withoutTheSettingItOnlyNamesIt() {
    fixture.restart("source.shop.on-gap=stop");
    cause(Gap.TABLE_DROPPED);

    assertThat(fixture.applied(people).held())
        .contains("`firn snapshot shop.public.people`", "source.shop.on-gap = snapshot");
    assertThat(requests()).isEmpty();
  }

  @Test
  void aHoldThatNeedsAPersonAsksForNothing() {
    fixture.restart("table.all.on-schema-change=hold");
    people.add("age", FakeTable.INTEGER).define();
    fixture.apply();

    assertThat(fixture.applied(people).held()).contains("Its schema has changed");
    assertThat(requests()).isEmpty();
  }

  @Test
  void aNewEpochIsWarnedOfOnceWithWhatItCost() {
    fixture.restart(
        "table.all.match=shop.public.people",
        "table.past.match=shop.public.prices",
        "table.past.mode=history",
        "table.events.match=shop.public.clicks",
        "table.events.mode=log");
    try (CapturedWarnings warnings = new CapturedWarnings(NewEpochWarning.class)) {
      List<String> tables = List.of("prices", "clicks");
      tables.forEach(name -> fixture.table(name, List.of(1, "a")));
      fixture.applyAll();
      assertThat(warnings.messages).isEmpty();

      fixture.capture.loseState(1_000_000);
      fixture.controlTopic.clear();
      fixture.restart();
      tables.forEach(name -> fixture.table(name, List.of(1, "b")));
      fixture.applyAll();
      fixture.restart();
      fixture.table("people", List.of(1, "Ada"));
      fixture.applyAll();

      assertThat(warnings.messages)
          .singleElement()
          .asString()
          .contains("new Kafka cluster", "after 2024-06-01T00:00:02Z")
          .containsSubsequence("versions", "shop.public.prices", "shop.public.clicks", "views")
          .doesNotContain("people");
    }
  }
}
