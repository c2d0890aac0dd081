package dev.firn.apply;

import static org.assertj.core.api.Assertions.assertThat;

import java.sql.SQLException;
import java.time.Duration;
import java.util.List;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;

/** What a table is still owed while its own group has nothing to merge. */
class GroupsIT {
  private static final Duration OVER_A_DAY = Duration.ofHours(25);

  private final ApplyFixture fixture = new ApplyFixture("table.own.match=shop.public.people");

  @AfterEach
  void close() throws SQLException {
    fixture.close();
  }

  private void changeADayLater(FakeTable table) {
    fixture.pass(OVER_A_DAY);
    table.update(1, fixture.now().toString());
    fixture.applyAll();
  }

  private List<String> sizeOfLog(FakeTable table) {
    return fixture.sql("SELECT COUNT(*) FROM " + fixture.log(table));
  }

  @Test
  void aQuietGroupsLogIsPurgedAndAFailedPurgeIsRepeated() {
    fixture.restart("table.own.apply-group=crm");
    FakeTable people = fixture.table("people", List.of(1, "Ada"));
    FakeTable notes = fixture.table("notes", List.of(1, "hello"));
    FakeTable orders = fixture.table("orders", List.of(1, "tea"));
    fixture.applyAll();

    String away = fixture.name + ".AWAY";
    fixture.sql("ALTER TABLE " + fixture.log(notes) + " RENAME TO " + away);
    changeADayLater(orders);
    fixture.sql("ALTER TABLE " + away + " RENAME TO " + fixture.log(notes));
    List<String> ofPeople = sizeOfLog(people);

    fixture.restart();
    changeADayLater(orders);
    assertThat(List.of(ofPeople, sizeOfLog(notes))).containsOnly(List.of("0"));
  }

  @Test
  void freshnessHasEachTableAsItIs() {
    fixture.restart(
        "table.own.apply-group=crm",
        "table.events.match=shop.public.events",
        "table.events.mode=log",
        "table.events.apply-group=events");
    FakeTable people = fixture.table("people", List.of(1, "Ada"));
    FakeTable orders = fixture.table("orders", List.of(1, "tea"));
    fixture.table("events", List.of(1, "click"));
    fixture.applyAll();

    people.leave();
    orders.insert(2, "jam");
    fixture.applyAll();
    assertThat(fixture.sql("SELECT SOURCE_TABLE, STATE FROM " + fixture.name + ".FRESHNESS"))
        .containsExactlyInAnyOrder(
            "shop.public.events current", "shop.public.orders current", "shop.public.people gone");
  }

  @Test
  void aDroppedTableIsNoticedBesideAShorterInterval() {
    fixture.restart("apply.interval=1s", "table.own.apply-interval=1m");
    FakeTable people = fixture.table("people", List.of(1, "Ada"));
    fixture.table("orders", List.of(1, "tea"));
    fixture.applyAll();

    fixture.sql("DROP TABLE PEOPLE");
    fixture.pass(Duration.ofSeconds(59 - fixture.now().getEpochSecond() % 60));
    fixture.tick();
    fixture.tick();
    fixture.tick();
    assertThat(fixture.applied(people).held()).contains("missing");
  }
}
