package dev.firn.apply;

import static dev.firn.apply.FakeTable.INTEGER;
import static dev.firn.apply.FakeTable.UNCHANGED;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.awaitility.Awaitility.await;

import dev.firn.change.Checkpoint;
import dev.firn.config.Settings;
import dev.firn.config.properties.SettingsException;
import dev.firn.warehouse.changelog.ChangeLog;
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
class ApplyMethodsIT {

  private static final String PEOPLE = "SELECT ID, NAME FROM PEOPLE ORDER BY 1";

  @Test
  void oneWorkloadGivesTheSameTablesByEachMethodAcrossAbruptStops() throws SQLException {
    List<String> merged = workload("merge", "EXECUTE IMMEDIATE");
    assertThat(merged).hasSize(5);
    assertThat(workload("task", "SELECT NAME, ROOT_TASK_ID")).isEqualTo(merged);
    assertThat(workload("dynamic-table", "(ALTER|CREATE OR REPLACE) DYNAMIC")).isEqualTo(merged);
  }

  private static List<String> workload(String method, String fatal) throws SQLException {
    try (ApplyFixture fixture = new ApplyFixture("apply.with=" + method)) {
      FakeTable people = fixture.table("people", List.of(1, "gone"));
      FakeTable tags =
          fixture.capture.table("tags").add("n", INTEGER).define().snapshot(List.of(9));
      fixture.applyAll();
      people.truncate();
      people.insert(2, "swept");
      people.insert(3, "long");
      tags.truncate();
      tags.insert(1);
      stopAndGoOn(fixture, fatal);
      assertThat(fixture.sql(PEOPLE)).containsExactly("2 swept", "3 long");

      people.snapshot(List.of(3, "long"), List.of(4, "d"));
      people.add("age", INTEGER).rename("name", "title").define();
      people.update(3, UNCHANGED, 30);
      people.delete(4);
      people.insert(5, "e", 50);
      List.of(1, 1, 2).forEach(tags::insert);
      tags.delete(1);
      stopAndGoOn(fixture, fatal);
      List<String> rows =
          new ArrayList<>(
              fixture.sql(
                  "SELECT ID, TITLE, AGE, _FIRN_SEQ, _FIRN_OP, _FIRN_CHANGED_AT, _FIRN_OVERFLOW FROM PEOPLE ORDER BY 1"));
      assertThat(rows.get(0)).startsWith("3 long 30 ");
      rows.addAll(fixture.sql("SELECT N, _FIRN_KEY, _FIRN_COPY FROM TAGS ORDER BY 1, 3"));
      return rows;
    }
  }

  private static void stopAndGoOn(ApplyFixture fixture, String fatal) {
    fixture.process.dieAt(Pattern.compile("^" + fatal).asPredicate());
    Checkpoint checkpoint = fixture.capture.urge();
    fixture.tick();
    assertThat(fixture.hasReached(checkpoint)).isFalse();
    fixture.restart();
    fixture.applyAll();
  }

  @Test
  void theStreamWakesTheTaskAndUsersTasksFollowIt() throws SQLException {
    try (ApplyFixture fixture = new ApplyFixture("apply.with=task")) {
      FakeTable people = fixture.table("people", List.of(1, "a"));
      fixture.applyAll();
      fixture.sql("CREATE TABLE SEEN (N NUMBER NOT NULL)");
      fixture.sql(
          "CREATE TASK %1$s.MINE WAREHOUSE = %3$s AFTER %1$s.APPLY_SHOP AS INSERT INTO %2$s.SEEN SELECT MAX(ID) FROM %2$s.PEOPLE"
              .formatted(fixture.name, fixture.schema, fixture.account.warehouse()));
      fixture.sql("ALTER TASK " + fixture.name + ".MINE RESUME");

      fixture.restart();
      people.add("age", INTEGER).define().insert(2, "b", 20);
      Checkpoint checkpoint = fixture.capture.commit();
      people.insert(3, "not committed", 30);
      List<String> sent = watch(fixture);
      fixture.pass(Duration.ofMinutes(6));
      fixture.await(checkpoint);
      assertThat(sent)
          .noneMatch(
              sql ->
                  sql.startsWith("EXECUTE TASK")
                      || sql.matches("(?s)EXECUTE IMMEDIATE.*INTO \\S+\"PEOPLE.*"));
      assertThat(fixture.sql(PEOPLE)).containsExactly("1 a", "2 b");
      await()
          .untilAsserted(() -> assertThat(fixture.sql("SELECT N FROM SEEN")).containsExactly("2"));

      fixture.applyAll();
      assertThat(fixture.sql(PEOPLE)).as("a record that the stream no longer has").hasSize(3);
      await()
          .untilAsserted(
              () -> assertThat(fixture.sql("SELECT MAX(N) FROM SEEN")).containsExactly("3"));
      assertIdle(fixture);

      people.truncate();
      fixture.applyAll();
      people.insert(4, "d", 40);
      fixture.applyAll();
      people.insert(5, "e", 50);
      String problem = fixture.process.stage.problem();
      fixture.applyAll();
      assertThat(problem + fixture.process.stage.problem()).contains(".MINE failed");
    }
  }

  @Test
  void theWaitForFilesCountsTowardsTheInterval() throws SQLException {
    try (ApplyFixture fixture = new ApplyFixture("snowflake.loader=copy")) {
      FakeTable people = fixture.table("people", List.of(1, "a"));
      fixture.applyAll();
      fixture.loader.stick(people, true);
      people.insert(2, "b");
      Checkpoint waiting = fixture.capture.commit();
      fixture.pass(Duration.ofMinutes(5));
      fixture.tick();
      fixture.pass(Duration.ofMinutes(4));
      fixture.loader.stick(people, false);
      fixture.await(waiting);

      people.insert(3, "c");
      Checkpoint next = fixture.capture.commit();
      fixture.tick();
      assertThat(fixture.hasReached(next)).isFalse();
      fixture.pass(Duration.ofMinutes(1));
      fixture.tick();
      assertThat(fixture.hasReached(next)).isTrue();
    }
  }

  @Test
  void aTaskThatFailsHoldsOnlyTheTableToBlame() throws SQLException {
    try (ApplyFixture fixture = new ApplyFixture()) {
      fixture.sql("CREATE TABLE SHORT (ID NUMBER(38,0), NAME VARCHAR(3))");
      FakeTable tooShort = fixture.table("short", List.of(1, "a"));
      FakeTable people = fixture.table("people", List.of(1, "a"));
      fixture.applyAll();

      fixture.restart("apply.with=task");
      tooShort.insert(2, "a secret");
      people.insert(2, "b");
      fixture.apply();
      assertThat(fixture.applied(tooShort).held())
          .contains("APPLY_SHOP failed", "too short")
          .doesNotContain("secret");
      assertThat(fixture.sql(PEOPLE)).containsExactly("1 a", "2 b");

      fixture.sql("ALTER TABLE SHORT ALTER COLUMN NAME SET DATA TYPE VARCHAR(30)");
      fixture.sql("DROP TASK " + fixture.name + ".APPLY_SHOP");
      fixture.sql("DROP TABLE " + fixture.log(tooShort));
      fixture.sql(ChangeLog.of(fixture.name, tooShort.id).createTable());
      fixture.resume(tooShort);
      fixture.applyAll();
      assertThat(fixture.sql("SELECT COUNT(*) FROM SHORT")).containsExactly("2");
    }
  }

  @Test
  void aDynamicTableTakesThePlaceOfATableOnlyOnceThatIsGone() throws SQLException {
    try (ApplyFixture fixture = new ApplyFixture("apply.log-retention=0s")) {
      FakeTable people = fixture.table("people", List.of(1, "a"));
      fixture.applyAll();
      assertRefused(fixture, "dynamic-table", "these are ordinary tables");

      fixture.sql("DROP TABLE PEOPLE");
      fixture.restart();
      fixture.applyAll();
      assertThat(fixture.sql(PEOPLE))
          .as("from a purged log that landed again")
          .containsExactly("1 a");
      assertThat(fixture.rows("SHOW DYNAMIC TABLES LIKE 'PEOPLE'").get(0)).contains("INCREMENTAL");
      assertIdle(fixture);

      people.insert(2, "b");
      fixture.pass(Duration.ofMinutes(6));
      Checkpoint checkpoint = fixture.capture.commit();
      fixture.await(checkpoint);
      assertThat(fixture.applied(people).watermark())
          .as("before a refresh")
          .isLessThan(checkpoint.seq());
      fixture.sql("ALTER DYNAMIC TABLE PEOPLE REFRESH");
      fixture.pass(Duration.ofMinutes(6));
      fixture.tick();
      assertThat(fixture.applied(people).watermark()).isEqualTo(checkpoint.seq());
      assertThat(fixture.sql("SELECT COUNT(*) FROM " + fixture.log(people))).containsExactly("2");

      assertRefused(fixture, "merge", "these are dynamic tables");
    }
  }

  @ParameterizedTest
  @ValueSource(strings = {"task", "dynamic-table"})
  void aSourceWithoutAnyRowGetsItsTables(String method) throws SQLException {
    try (ApplyFixture fixture = new ApplyFixture("apply.with=" + method)) {
      fixture.table("people");
      fixture.applyAll();
      assertThat(fixture.sql(PEOPLE)).isEmpty();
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

  private static void assertRefused(ApplyFixture fixture, String method, String reason) {
    List<SettingsException> refusals = new ArrayList<>();
    fixture.restart("apply.with=" + method);
    fixture.process.stage.onRefusal(refusals::add);
    fixture.tick();
    assertThat(refusals).singleElement().asString().contains(reason, ".PEOPLE", "drop or rename");
  }

  private static void assertIdle(ApplyFixture fixture) {
    List<String> sent = watch(fixture);
    fixture.pass(Duration.ofMinutes(6));
    fixture.capture.commit();
    fixture.tick();
    assertThat(sent).allMatch(sql -> sql.startsWith("SHOW "));
    assertThat(fixture.rows("SHOW TASKS LIKE 'APPLY_SHOP' IN SCHEMA " + fixture.name))
        .allMatch(task -> task.contains("suspended"));
  }

  private static List<String> watch(ApplyFixture fixture) {
    List<String> sent = new ArrayList<>();
    fixture.process.watcher = sent::add;
    return sent;
  }
}
