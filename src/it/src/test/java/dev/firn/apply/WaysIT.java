package dev.firn.apply;

import static dev.firn.apply.FakeTable.INTEGER;
import static dev.firn.apply.FakeTable.UNCHANGED;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.awaitility.Awaitility.await;

import dev.firn.change.Checkpoint;
import dev.firn.config.Settings;
import dev.firn.config.SettingsException;
import dev.firn.warehouse.ChangeLog;
import java.sql.SQLException;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.regex.Pattern;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** {@code apply.with = task} and {@code dynamic-table}. */
class WaysIT {

  private static final String PEOPLE = "SELECT ID, NAME FROM PEOPLE ORDER BY 1";

  @Test
  void oneWorkloadGivesTheSameTablesEachWayAcrossAbruptStops() throws SQLException {
    List<String> merged = workload("merge", "EXECUTE IMMEDIATE");
    assertThat(merged).hasSize(5);
    assertThat(workload("task", "SELECT NAME, ROOT_TASK_ID")).isEqualTo(merged);
    assertThat(workload("dynamic-table", "(ALTER|CREATE OR REPLACE) DYNAMIC")).isEqualTo(merged);
  }

  private static List<String> workload(String way, String fatal) throws SQLException {
    try (Rig rig = new Rig("apply.with=" + way)) {
      FakeTable people = rig.table("people", List.of(1, "gone"));
      FakeTable tags = rig.capture.table("tags").add("n", INTEGER).define().snapshot(List.of(9));
      rig.applyAll();
      people.truncate();
      people.insert(2, "swept");
      people.insert(3, "long");
      tags.truncate();
      tags.insert(1);
      stopAndGoOn(rig, fatal);
      assertThat(rig.sql(PEOPLE)).containsExactly("2 swept", "3 long");

      people.snapshot(List.of(3, "long"), List.of(4, "d"));
      people.add("age", INTEGER).rename("name", "title").define();
      people.update(3, UNCHANGED, 30);
      people.delete(4);
      people.insert(5, "e", 50);
      List.of(1, 1, 2).forEach(tags::insert);
      tags.delete(1);
      stopAndGoOn(rig, fatal);
      List<String> rows =
          new ArrayList<>(
              rig.sql(
                  "SELECT ID, TITLE, AGE, _FIRN_SEQ, _FIRN_OP, _FIRN_CHANGED_AT, _FIRN_OVERFLOW FROM PEOPLE ORDER BY 1"));
      assertThat(rows.get(0)).startsWith("3 long 30 ");
      rows.addAll(rig.sql("SELECT N, _FIRN_KEY, _FIRN_COPY FROM TAGS ORDER BY 1, 3"));
      return rows;
    }
  }

  private static void stopAndGoOn(Rig rig, String fatal) {
    rig.applier.dieAt(Pattern.compile("^" + fatal).asPredicate());
    Checkpoint checkpoint = rig.capture.urge();
    rig.tick();
    assertThat(rig.hasReached(checkpoint)).isFalse();
    rig.restart();
    rig.applyAll();
  }

  @Test
  void theStreamWakesTheTaskAndUsersTasksFollowIt() throws SQLException {
    try (Rig rig = new Rig("apply.with=task")) {
      FakeTable people = rig.table("people", List.of(1, "a"));
      rig.applyAll();
      rig.sql("CREATE TABLE SEEN (N NUMBER NOT NULL)");
      rig.sql(
          "CREATE TASK %1$s.MINE WAREHOUSE = %3$s AFTER %1$s.APPLY_SHOP AS INSERT INTO %2$s.SEEN SELECT MAX(ID) FROM %2$s.PEOPLE"
              .formatted(rig.name, rig.schema, rig.account.warehouse()));
      rig.sql("ALTER TASK " + rig.name + ".MINE RESUME");

      rig.restart();
      people.add("age", INTEGER).define().insert(2, "b", 20);
      Checkpoint checkpoint = rig.capture.commit();
      people.insert(3, "not committed", 30);
      List<String> sent = watch(rig);
      rig.pass(Duration.ofMinutes(6));
      rig.await(checkpoint);
      assertThat(sent)
          .noneMatch(
              sql ->
                  sql.startsWith("EXECUTE TASK")
                      || sql.matches("(?s)EXECUTE IMMEDIATE.*INTO \\S+\"PEOPLE.*"));
      assertThat(rig.sql(PEOPLE)).containsExactly("1 a", "2 b");
      await().untilAsserted(() -> assertThat(rig.sql("SELECT N FROM SEEN")).containsExactly("2"));

      rig.applyAll();
      assertThat(rig.sql(PEOPLE)).as("a record that the stream no longer has").hasSize(3);
      await()
          .untilAsserted(() -> assertThat(rig.sql("SELECT MAX(N) FROM SEEN")).containsExactly("3"));
      assertIdle(rig);

      people.truncate();
      rig.applyAll();
      people.insert(4, "d", 40);
      rig.applyAll();
      people.insert(5, "e", 50);
      String problem = rig.applier.stage.problem();
      rig.applyAll();
      assertThat(problem + rig.applier.stage.problem()).contains(".MINE failed");
    }
  }

  @Test
  void theWaitForFilesCountsTowardsTheInterval() throws SQLException {
    try (Rig rig = new Rig("snowflake.loader=copy")) {
      FakeTable people = rig.table("people", List.of(1, "a"));
      rig.applyAll();
      rig.loader.stick(people, true);
      people.insert(2, "b");
      Checkpoint waiting = rig.capture.commit();
      rig.pass(Duration.ofMinutes(5));
      rig.tick();
      rig.pass(Duration.ofMinutes(4));
      rig.loader.stick(people, false);
      rig.await(waiting);

      people.insert(3, "c");
      Checkpoint next = rig.capture.commit();
      rig.tick();
      assertThat(rig.hasReached(next)).isFalse();
      rig.pass(Duration.ofMinutes(1));
      rig.tick();
      assertThat(rig.hasReached(next)).isTrue();
    }
  }

  @Test
  void aTaskThatFailsHoldsOnlyTheTableToBlame() throws SQLException {
    try (Rig rig = new Rig()) {
      rig.sql("CREATE TABLE SHORT (ID NUMBER(38,0), NAME VARCHAR(3))");
      FakeTable tooShort = rig.table("short", List.of(1, "a"));
      FakeTable people = rig.table("people", List.of(1, "a"));
      rig.applyAll();

      rig.restart("apply.with=task");
      tooShort.insert(2, "a secret");
      people.insert(2, "b");
      rig.apply();
      assertThat(rig.applied(tooShort).held())
          .contains("APPLY_SHOP failed", "too short")
          .doesNotContain("secret");
      assertThat(rig.sql(PEOPLE)).containsExactly("1 a", "2 b");

      rig.sql("ALTER TABLE SHORT ALTER COLUMN NAME SET DATA TYPE VARCHAR(30)");
      rig.sql("DROP TASK " + rig.name + ".APPLY_SHOP");
      rig.sql("DROP TABLE " + rig.log(tooShort));
      rig.sql(ChangeLog.of(rig.name, tooShort.id).createTable());
      rig.resume(tooShort);
      rig.applyAll();
      assertThat(rig.sql("SELECT COUNT(*) FROM SHORT")).containsExactly("2");
    }
  }

  @Test
  void aDynamicTableTakesThePlaceOfATableOnlyOnceThatIsGone() throws SQLException {
    try (Rig rig = new Rig("apply.log-retention=0s")) {
      FakeTable people = rig.table("people", List.of(1, "a"));
      rig.applyAll();
      assertRefused(rig, "dynamic-table", "these are ordinary tables");

      rig.sql("DROP TABLE PEOPLE");
      rig.restart();
      rig.applyAll();
      assertThat(rig.sql(PEOPLE)).as("from a purged log that landed again").containsExactly("1 a");
      assertThat(rig.rows("SHOW DYNAMIC TABLES LIKE 'PEOPLE'").get(0)).contains("INCREMENTAL");
      assertIdle(rig);

      people.insert(2, "b");
      rig.pass(Duration.ofMinutes(6));
      Checkpoint checkpoint = rig.capture.commit();
      rig.await(checkpoint);
      assertThat(rig.applied(people).watermark())
          .as("before a refresh")
          .isLessThan(checkpoint.seq());
      rig.sql("ALTER DYNAMIC TABLE PEOPLE REFRESH");
      rig.pass(Duration.ofMinutes(6));
      rig.tick();
      assertThat(rig.applied(people).watermark()).isEqualTo(checkpoint.seq());
      assertThat(rig.sql("SELECT COUNT(*) FROM " + rig.log(people))).containsExactly("2");

      assertRefused(rig, "merge", "these are dynamic tables");
    }
  }

  @ParameterizedTest
  @ValueSource(strings = {"task", "dynamic-table"})
  void aSourceWithoutAnyRowGetsItsTables(String way) throws SQLException {
    try (Rig rig = new Rig("apply.with=" + way)) {
      rig.table("people");
      rig.applyAll();
      assertThat(rig.sql(PEOPLE)).isEmpty();
    }
  }

  @ParameterizedTest
  @ValueSource(strings = {"soft-delete", "history"})
  void aDynamicTableKeepsNoPast(String mode) {
    assertThatThrownBy(
            () ->
                Settings.of(
                    Map.of(
                        "apply.with", "Dynamic_Table", "table.t.match", "*", "table.t.mode", mode)))
        .isInstanceOf(SettingsException.class)
        .hasMessageContainingAll("table.t.mode is " + mode, "Set apply.with to merge or task");
  }

  private static void assertRefused(Rig rig, String way, String reason) {
    List<SettingsException> refusals = new ArrayList<>();
    rig.restart("apply.with=" + way);
    rig.applier.stage.onRefusal(refusals::add);
    rig.tick();
    assertThat(refusals).singleElement().asString().contains(reason, ".PEOPLE", "drop or rename");
  }

  private static void assertIdle(Rig rig) {
    List<String> sent = watch(rig);
    rig.pass(Duration.ofMinutes(6));
    rig.capture.commit();
    rig.tick();
    assertThat(sent).allMatch(sql -> sql.startsWith("SHOW "));
    assertThat(rig.rows("SHOW TASKS LIKE 'APPLY_SHOP' IN SCHEMA " + rig.name))
        .allMatch(task -> task.contains("suspended"));
  }

  private static List<String> watch(Rig rig) {
    List<String> sent = new ArrayList<>();
    rig.applier.watcher = sent::add;
    return sent;
  }
}
