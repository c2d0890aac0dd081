package dev.firn.apply;

import static dev.firn.apply.FakeTable.INTEGER;
import static dev.firn.apply.FakeTable.TEXT;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.tuple;

import dev.firn.buffer.state.Section;
import dev.firn.change.Request;
import java.sql.SQLException;
import java.util.List;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;

class RecoveryIT {

  private static final String PEOPLE = "SELECT ID, NAME FROM PEOPLE ORDER BY ID";

  enum Gap {
    RECORD_LOST,
    NOTHING_LANDS,
    TABLE_DROPPED,
    COLUMN_DROPPED,
    EPOCH_WITHOUT_SNAPSHOT,
    STATE_DROPPED
  }

  private final Rig rig = new Rig("source.shop.on-gap=snapshot");
  private FakeTable people = rig.table("people", List.of(1, "Ada"));

  @BeforeEach
  void loadFirst() {
    rig.applyAll();
  }

  @AfterEach
  void close() throws SQLException {
    rig.close();
  }

  /** Takes the requests off the control topic, as capture does. */
  private List<Request> requests() {
    List<Request> requests = List.copyOf(rig.board.read(Section.REQUESTS).values());
    requests.forEach(request -> rig.board.remove(Section.REQUESTS, request.id()));
    return requests;
  }

  private void cause(Gap gap) {
    switch (gap) {
      case RECORD_LOST -> {
        people.update(1, "Ava");
        rig.loader.skip(people.lastSeq(), Integer.MAX_VALUE);
      }
      case NOTHING_LANDS -> rig.loader.stick(people, true);
      case TABLE_DROPPED -> rig.sql("DROP TABLE PEOPLE");
      case COLUMN_DROPPED -> rig.sql("ALTER TABLE PEOPLE DROP COLUMN NAME");
      case EPOCH_WITHOUT_SNAPSHOT -> {
        rig.capture.loseState(1_000_000);
        people =
            rig.capture.table("people").add("id", INTEGER).add("name", TEXT).key("id").define();
      }
      case STATE_DROPPED -> {
        rig.sql("DROP TABLE " + rig.name + ".APPLY_STATE");
        rig.restart();
      }
    }
    people.insert(2, "Bo");
    rig.apply();
    rig.apply();
  }

  @ParameterizedTest
  @EnumSource
  void asksOnceForTheSnapshotThatEndsAHold(Gap gap) {
    cause(gap);
    assertThat(rig.applied(people).held()).contains("being read again");
    assertThat(requests())
        .extracting(Request::kind, Request::tables)
        .containsExactly(tuple(Request.Kind.SNAPSHOT, List.of(people.id)));

    rig.restart();
    rig.apply();
    rig.loader.stick(people, false);
    people.snapshot(List.of(2, "Bo"));
    rig.applyAll();

    assertThat(requests()).isEmpty();
    assertThat(rig.sql(PEOPLE)).containsExactly("2 Bo");
  }

  @Test
  void asksAgainOnlyOnceTheTableHasBeenApplied() {
    cause(Gap.TABLE_DROPPED);
    assertThat(requests()).hasSize(1);
    people.snapshot(List.of(2, "Bo"));
    rig.loader.skip(people.lastSeq(), Integer.MAX_VALUE);
    rig.apply();
    assertThat(rig.applied(people).held())
        .contains("did not help", "`firn snapshot shop.public.people`");
    assertThat(requests()).isEmpty();

    people.snapshot(List.of(2, "Bo"));
    rig.applyAll();
    cause(Gap.TABLE_DROPPED);
    assertThat(requests()).hasSize(1);
  }

  @Test
  void withoutTheSettingItOnlyNamesIt() {
    rig.restart("source.shop.on-gap=stop");
    cause(Gap.TABLE_DROPPED);

    assertThat(rig.applied(people).held())
        .contains("`firn snapshot shop.public.people`", "source.shop.on-gap = snapshot");
    assertThat(requests()).isEmpty();
  }

  @Test
  void aHoldThatNeedsAPersonAsksForNothing() {
    rig.restart("table.all.mode=history");
    rig.apply();

    assertThat(rig.applied(people).held()).contains("another mode");
    assertThat(requests()).isEmpty();
  }

  @Test
  void aNewEpochIsWarnedOfOnceWithWhatItCost() {
    rig.restart(
        "table.all.match=shop.public.people",
        "table.past.match=shop.public.prices",
        "table.past.mode=history",
        "table.events.match=shop.public.clicks",
        "table.events.mode=log");
    try (Warnings warnings = new Warnings(Epochs.class)) {
      List<String> tables = List.of("prices", "clicks");
      tables.forEach(name -> rig.table(name, List.of(1, "a")));
      rig.applyAll();
      assertThat(warnings.messages).isEmpty();

      rig.capture.loseState(1_000_000);
      rig.board.clear();
      rig.restart();
      tables.forEach(name -> rig.table(name, List.of(1, "b")));
      rig.applyAll();
      rig.restart();
      rig.table("people", List.of(1, "Ada"));
      rig.applyAll();

      assertThat(warnings.messages)
          .singleElement()
          .asString()
          .contains("new Kafka cluster", "after 2024-06-01T00:00:02Z")
          .containsSubsequence("versions", "shop.public.prices", "shop.public.clicks", "views")
          .doesNotContain("people");
    }
  }
}
