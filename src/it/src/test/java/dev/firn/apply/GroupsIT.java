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

  private final Rig rig = new Rig("table.own.match=shop.public.people");

  @AfterEach
  void close() throws SQLException {
    rig.close();
  }

  private void changeADayLater(FakeTable table) {
    rig.pass(OVER_A_DAY);
    table.update(1, rig.now().toString());
    rig.applyAll();
  }

  private List<String> sizeOfLog(FakeTable table) {
    return rig.sql("SELECT COUNT(*) FROM " + rig.log(table));
  }

  @Test
  void aQuietGroupsLogIsPurgedAndAFailedPurgeIsRepeated() {
    rig.restart("table.own.apply-group=crm");
    FakeTable people = rig.table("people", List.of(1, "Ada"));
    FakeTable notes = rig.table("notes", List.of(1, "hello"));
    FakeTable orders = rig.table("orders", List.of(1, "tea"));
    rig.applyAll();

    String away = rig.name + ".AWAY";
    rig.sql("ALTER TABLE " + rig.log(notes) + " RENAME TO " + away);
    changeADayLater(orders);
    rig.sql("ALTER TABLE " + away + " RENAME TO " + rig.log(notes));
    List<String> ofPeople = sizeOfLog(people);

    rig.restart();
    changeADayLater(orders);
    assertThat(List.of(ofPeople, sizeOfLog(notes))).containsOnly(List.of("0"));
  }

  @Test
  void freshnessHasEachTableAsItIs() {
    rig.restart(
        "table.own.apply-group=crm",
        "table.events.match=shop.public.events",
        "table.events.mode=log",
        "table.events.apply-group=events");
    FakeTable people = rig.table("people", List.of(1, "Ada"));
    FakeTable orders = rig.table("orders", List.of(1, "tea"));
    rig.table("events", List.of(1, "click"));
    rig.applyAll();

    people.leave();
    orders.insert(2, "jam");
    rig.applyAll();
    assertThat(rig.sql("SELECT SOURCE_TABLE, STATE FROM " + rig.name + ".FRESHNESS"))
        .containsExactlyInAnyOrder(
            "shop.public.events current", "shop.public.orders current", "shop.public.people gone");
  }

  @Test
  void aDroppedTableIsNoticedBesideAShorterInterval() {
    rig.restart("apply.interval=1s", "table.own.apply-interval=1m");
    FakeTable people = rig.table("people", List.of(1, "Ada"));
    rig.table("orders", List.of(1, "tea"));
    rig.applyAll();

    rig.sql("DROP TABLE PEOPLE");
    rig.pass(Duration.ofSeconds(59 - rig.now().getEpochSecond() % 60));
    rig.tick();
    rig.tick();
    rig.tick();
    assertThat(rig.applied(people).held()).contains("missing");
  }
}
