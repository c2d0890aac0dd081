package dev.firn.apply;

import static dev.firn.apply.FakeTable.INTEGER;
import static dev.firn.apply.FakeTable.TEXT;
import static org.assertj.core.api.Assertions.assertThat;

import dev.firn.buffer.control.ControlEntry;
import java.sql.SQLException;
import java.util.List;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.concurrent.atomic.AtomicInteger;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** A table's mode is changed in place. */
class ModeConversionIT {

  private final ApplyFixture fixture = new ApplyFixture();

  @AfterEach
  void close() throws SQLException {
    assertThat(fixture.controlTopic.read(ControlEntry.REQUESTS)).as("snapshots").isEmpty();
    fixture.close();
  }

  private void restartIn(String mode) {
    fixture.restart("table.all.mode=" + mode, "source.shop.on-gap=snapshot");
  }

  private FakeTable keyless(String name, List<?>... rows) {
    return fixture.capture.table(name).add("id", INTEGER).add("name", TEXT).define().snapshot(rows);
  }

  /** Each row's name, with a minus if the source no longer has it. */
  private String rows(String table, String mode) {
    String live =
        switch (mode) {
          case "history" -> "_FIRN_CURRENT";
          case "soft-delete" -> "NOT _FIRN_DELETED";
          default -> "TRUE";
        };
    String name = "NAME || CASE WHEN %1$s THEN '' WHEN NOT %1$s THEN '-' END".formatted(live);
    return String.join(" ", fixture.sql("SELECT %s FROM %s ORDER BY 1".formatted(name, table)));
  }

  private void assertColumnsOf(String mode, String table) {
    List<List<String>> columns = fixture.rows("DESCRIBE TABLE " + table);
    assertThat(columns.stream().map(column -> column.get(0)))
        .filteredOn(name -> name.matches(".*(DELETED|VALID|CURRENT).*"))
        .containsExactlyInAnyOrderElementsOf(
            switch (mode) {
              case "history" -> List.of("_FIRN_VALID_FROM", "_FIRN_VALID_TO", "_FIRN_CURRENT");
              case "soft-delete" -> List.of("_FIRN_DELETED");
              default -> List.of();
            });
    assertThat(columns.stream().filter(column -> column.get(5).equals("Y")))
        .extracting(column -> column.get(0))
        .isEqualTo(mode.equals("history") ? List.of("ID", "_FIRN_SEQ") : List.of("ID"));
  }

  /** Ada has become Ava, and Bo has become Bob and was deleted. */
  private FakeTable peopleWithAPast(String name) {
    FakeTable people = fixture.table(name, List.of(1, "Ada"), List.of(2, "Bo"));
    fixture.capture.commit();
    people.update(1, "Ava");
    people.update(2, "Bob");
    fixture.capture.commit();
    people.delete(2);
    return people;
  }

  @ParameterizedTest
  @CsvSource({
    "merge, replica,     soft-delete, , Ava, x, Al Cy, x x",
    "task,  replica,     history,     , Ava, x, Al Ava- Cy, x x",
    "merge, soft-delete, history,     , Ava Bob-, x x-, Al Ava- Bob- Cy, x x x-",
    "merge, soft-delete, replica,     deleted rows (1), Ava, x, Al Cy, x x",
    "task,  history,     replica,     closed versions (3), Ava, x, Al Cy, x x",
    "merge, history,     soft-delete, earlier versions (2), Ava Bob-, x x-, Al Cy, x x"
  })
  void anIdleTableIsConvertedAndGoesOnInItsNewMode(
      String method,
      String from,
      String to,
      String lost,
      String converted,
      String convertedBag,
      String later,
      String laterBag) {
    fixture.restart("apply.with=" + method, "table.all.mode=" + from);
    FakeTable people = peopleWithAPast("people");
    FakeTable bag = keyless("bag", List.of(1, "x"), List.of(1, "x"));
    fixture.capture.commit();
    bag.delete(1, "x");
    fixture.applyAll();
    fixture.sql("CREATE MASKING POLICY CLEAR AS (V VARCHAR) RETURNS VARCHAR -> V");
    fixture.sql("ALTER TABLE PEOPLE ALTER COLUMN NAME SET MASKING POLICY CLEAR");
    String before = rows("PEOPLE", from);

    // A resume that was given before the message is no consent.
    fixture.resume(people);
    restartIn(to);
    fixture.apply();
    if (lost != null) {
      assertThat(fixture.applied(people).held()).contains(lost, "firn resume shop.public.people");
      assertThat(rows("PEOPLE", from)).isEqualTo(before);
      // Its one closed version is its row's last.
      assertThat(fixture.applied(bag).held() == null).isEqualTo(to.equals("soft-delete"));
      fixture.restart();
      fixture.resume(people);
      fixture.resume(bag);
    }
    fixture.applyAll();

    assertThat(rows("PEOPLE", to)).isEqualTo(converted);
    assertThat(rows("BAG", to)).isEqualTo(convertedBag);
    assertColumnsOf(to, "PEOPLE");
    assertThat(fixture.sql("DESCRIBE TABLE PEOPLE").get(1)).contains("CLEAR");
    if (to.equals("soft-delete")) {
      assertThat(fixture.sql("SELECT NAME FROM PEOPLE WHERE _FIRN_DELETED <> (_FIRN_OP = 'd')"))
          .isEmpty();
    }

    people.update(1, "Al");
    people.insert(2, "Cy");
    bag.insert(1, "x");
    fixture.applyAll();
    assertThat(rows("PEOPLE", to)).isEqualTo(later);
    assertThat(rows("BAG", to)).isEqualTo(laterBag);
    if (to.equals("history")) {
      assertThat(
              fixture.sql(
                  "SELECT NAME FROM PEOPLE WHERE _FIRN_VALID_FROM IS NULL OR _FIRN_CURRENT <> (_FIRN_VALID_TO IS NULL)"))
          .isEmpty();
    }
  }

  @Test
  void aTableWithNothingToLoseDoesNotWaitAndOneThatWaitsCanBeSetBack() {
    restartIn("history");
    FakeTable people = peopleWithAPast("people");
    FakeTable fresh = fixture.table("fresh", List.of(1, "new"));
    fixture.applyAll();

    restartIn("replica");
    people.insert(3, "Cy");
    fixture.apply();
    assertThat(fixture.applied(people).held()).isNotNull();
    assertThat(fixture.applied(fresh).held()).isNull();
    assertColumnsOf("replica", "FRESH");

    restartIn("history");
    fixture.applyAll();
    assertThat(rows("PEOPLE", "history")).isEqualTo("Ada- Ava Bo- Bob- Cy");
    assertThat(rows("FRESH", "history")).isEqualTo("new");
  }

  /** The rows are such that neither mode loses any, so each can be gone to at any time. */
  @ParameterizedTest
  @CsvSource({"soft-delete,history", "history,soft-delete"})
  void aKillAfterAnyStatementCanBeFinishedOrSetBack(String from, String to) {
    restartIn(from);
    FakeTable people = fixture.table("people", List.of(1, "Ada"), List.of(2, "Bo"));
    fixture.capture.commit();
    people.delete(2);
    fixture.applyAll();

    int writes = 0;
    while (isKilledOnTheWayTo(to, ++writes)) {
      assertThat(writes).isLessThan(15);
      restartIn(from);
      fixture.applyAll();
      assertThat(rows("PEOPLE", from)).as("set back after %s", writes).isEqualTo("Ada Bo-");
      assertColumnsOf(from, "PEOPLE");
    }
    assertThat(writes).isGreaterThan(4);

    for (int survived = 1; survived < writes; survived++) {
      restartIn(from);
      fixture.applyAll();
      isKilledOnTheWayTo(to, survived);
      restartIn(to);
      fixture.applyAll();
      assertThat(rows("PEOPLE", to)).as("finished after %s", survived).isEqualTo("Ada Bo-");
      assertColumnsOf(to, "PEOPLE");
    }
  }

  private boolean isKilledOnTheWayTo(String mode, int writes) {
    restartIn(mode);
    AtomicInteger sent = new AtomicInteger();
    AtomicBoolean killed = new AtomicBoolean();
    fixture.process.dieAt(
        sql -> {
          killed.set(sent.get() == writes);
          sent.addAndGet(sql.matches("(?s)(ALTER TABLE|EXECUTE).*") ? 1 : 0);
          return killed.get();
        });
    fixture.capture.urge();
    fixture.tick();
    return killed.get();
  }

  @Test
  void shardsAreConvertedTogetherOnceAllAgree() {
    fixture.restart("table.all.shared=true", "table.all.name=ALL_ROWS", "table.all.mode=history");
    FakeTable a = peopleWithAPast("a");
    FakeTable b = keyless("b", List.of(1, "x"), List.of(2, "y"));
    FakeTable gone = peopleWithAPast("gone");
    fixture.applyAll();
    gone.leave();
    fixture.applyAll();

    fixture.restart("table.a.match=shop.public.a", "table.a.mode=soft-delete");
    b.delete(1, "x");
    fixture.apply();
    assertThat(fixture.applied(a).held()).contains("must have one mode");
    assertThat(fixture.applied(b).held()).isNull();

    // A shard of another source, whose process still runs in the old mode.
    String state = fixture.name + ".APPLY_STATE";
    fixture.sql(
        """
        INSERT INTO %1$s (SOURCE, TABLE_KEY, FORMAT, REVISION, DETAIL)
        SELECT 'eu', 'eu.public.b', FORMAT, 1, REPLACE(DETAIL, '"shop', '"eu')
        FROM %1$s WHERE TABLE_KEY = 'shop.public.b'"""
            .formatted(state));
    restartIn("soft-delete");
    fixture.apply();
    assertThat(fixture.applied(a).held()).contains("eu.public.b has yet to");

    fixture.sql(
        "UPDATE %s SET DETAIL = REPLACE(DETAIL, 'HISTORY', 'SOFT_DELETE') WHERE SOURCE = 'eu'"
            .formatted(state));
    fixture.restart();
    fixture.apply();
    assertThat(fixture.applied(a).held()).contains("earlier versions (4)");

    fixture.resume(a);
    fixture.resume(b);
    a.insert(2, "Cy");
    b.delete(2, "y");
    fixture.applyAll();
    assertThat(rows("ALL_ROWS", "soft-delete")).isEqualTo("Ava Ava Bob- Cy x- y-");
  }
}
