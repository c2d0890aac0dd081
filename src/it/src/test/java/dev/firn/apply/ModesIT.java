package dev.firn.apply;

import static dev.firn.apply.FakeTable.DATE;
import static dev.firn.apply.FakeTable.INTEGER;
import static dev.firn.apply.FakeTable.TEXT;
import static dev.firn.apply.FakeTable.UNCHANGED;
import static org.assertj.core.api.Assertions.assertThat;

import dev.firn.change.Phase;
import dev.firn.change.ValueType;
import java.sql.SQLException;
import java.util.Arrays;
import java.util.List;
import org.junit.jupiter.api.Test;

class ModesIT {

  @Test
  void everyKindOfValueArrivesExactly() throws SQLException {
    try (Rig rig = new Rig()) {
      FakeTable table = rig.capture.table("kinds");
      for (ValueType.Kind kind : ValueType.Kind.values()) {
        table.add(
            "a_" + kind,
            kind == ValueType.Kind.DECIMAL ? ValueType.decimal(38, 9) : ValueType.of(kind));
      }
      table.key("a_INTEGER").define();
      table.insert(
          Long.MIN_VALUE,
          "12345678901234567890123456789.123456789",
          0.1,
          true,
          "it's \\ 雪",
          "AP8=",
          "0001-01-01",
          "23:59:59.999999",
          "9999-12-31T23:59:59.999999",
          "1969-12-31T23:59:59.5Z",
          "null");
      rig.applyAll();

      assertThat(
              rig.sql(
                  """
                  SELECT COUNT(*) FROM KINDS WHERE A_INTEGER = -9223372036854775808
                    AND A_DECIMAL = 12345678901234567890123456789.123456789 AND A_FLOAT = 0.1 AND A_BOOLEAN
                    AND A_TEXT = 'it''s \\\\ 雪' AND A_BINARY = TO_BINARY('00FF', 'HEX') AND A_DATE = '0001-01-01'
                    AND A_TIME = '23:59:59.999999' AND A_TIMESTAMP = '9999-12-31 23:59:59.999999'
                    AND A_INSTANT = '1969-12-31T23:59:59.5Z' AND IS_NULL_VALUE(A_JSON) AND _FIRN_OVERFLOW IS NULL"""))
          .containsExactly("1");
    }
  }

  @Test
  void rowsWhoseKeyOverflowsStayDistinct() throws SQLException {
    try (Rig rig = new Rig()) {
      FakeTable days =
          rig.capture.table("days").add("day", DATE).add("n", INTEGER).key("day").define();
      days.snapshot(List.of("infinity", 1), List.of("-infinity", 2), List.of("0044-03-15 BC", 3));
      rig.applyAll();
      days.update("infinity", 4);
      days.delete("-infinity");
      days.filtered();
      rig.applyAll();

      assertThat(rig.sql("SELECT DAY, _FIRN_OVERFLOW:DAY::VARCHAR, N FROM DAYS ORDER BY N"))
          .containsExactly("null 0044-03-15 BC 3", "null infinity 4");
      assertThat(rig.applied(days).overflows()).isEqualTo(2);
    }
  }

  @Test
  void softDeletedRowsKeepTheirLastValues() throws SQLException {
    try (Rig rig = new Rig("table.all.mode=soft-delete")) {
      FakeTable people = rig.table("people", List.of(1, "Ada"), List.of(2, "Bo"), List.of(3, "Cy"));
      rig.applyAll();
      people.delete(1);
      people.update(2, "Bea");
      people.truncate();
      people.insert(3, "Cyd");
      people.insert(4, "Di");
      people.snapshot(List.of(3, "Cyd"));
      rig.applyAll();

      assertThat(rig.sql("SELECT ID, NAME, _FIRN_OP, _FIRN_DELETED FROM PEOPLE ORDER BY ID"))
          .containsExactly("1 Ada d TRUE", "2 Bea t TRUE", "3 Cyd r FALSE", "4 Di d TRUE");
    }
  }

  @Test
  void aColumnAddedWithoutAKeyMakesNoVersions() throws SQLException {
    try (Rig rig = new Rig("table.all.mode=history")) {
      FakeTable visits = rig.capture.table("visits").add("page", TEXT).define();
      visits.snapshot(List.of("a"), List.of("b"));
      rig.applyAll();
      visits.add("n", INTEGER).define().delete("b", null);
      rig.applyAll();
      visits.add("m", INTEGER).define().insert("c", 1, 2);
      rig.capture.commit();
      visits.delete("c", 1, 2);
      visits.snapshot(Arrays.asList("a", null, null));
      rig.applyAll();

      assertThat(rig.sql("SELECT PAGE, _FIRN_CURRENT FROM VISITS"))
          .containsExactlyInAnyOrder("a TRUE", "b FALSE", "c FALSE");
    }
  }

  @Test
  void rowsWithoutAKeyAreMarkedAcrossChangesOfColumns() throws SQLException {
    try (Rig rig = new Rig("table.all.mode=soft-delete")) {
      FakeTable visits = rig.capture.table("visits").add("page", TEXT).define();
      visits.snapshot(List.of("a"), List.of("b"), List.of("c"), List.of("c"), List.of("d"));
      rig.applyAll();
      visits.add("n", INTEGER).define().delete("b", null);
      rig.applyAll();
      visits.add("filled", INTEGER).define().delete("c", null, 7);
      visits.snapshot(
          Arrays.asList("a", null, 7), Arrays.asList("c", null, 7), Arrays.asList("d", null, 7));
      rig.applyAll();
      visits.drop("n").define().delete("d", 7);
      visits.snapshot(List.of("a", 7), List.of("c", 7));
      rig.applyAll();

      assertThat(rig.sql("SELECT PAGE, _FIRN_DELETED FROM VISITS"))
          .containsExactlyInAnyOrder("a FALSE", "b TRUE", "c FALSE", "c TRUE", "d TRUE");
    }
  }

  @Test
  void aDeletedCopyIsMarkedWhenADroppedColumnLeavesItsHashAlone() throws SQLException {
    try (Rig rig = new Rig("table.all.mode=soft-delete")) {
      FakeTable visits = rig.capture.table("visits").add("page", TEXT).add("n", INTEGER).define();
      visits.snapshot(Arrays.asList("a", null), Arrays.asList("a", null));
      rig.applyAll();
      visits.drop("n").define().delete("a");
      visits.snapshot(List.of("a"));
      rig.applyAll();

      assertThat(rig.sql("SELECT PAGE, _FIRN_DELETED FROM VISITS"))
          .containsExactlyInAnyOrder("a FALSE", "a TRUE");
    }
  }

  @Test
  void onlyRowsDeletedJustAfterANewKeyAreMarked() throws SQLException {
    try (Rig rig = new Rig("table.all.mode=soft-delete")) {
      List<?>[] rows = {List.of(1, "a"), List.of(2, "b"), List.of(3, "b")};
      FakeTable wider = rig.table("wider", rows);
      FakeTable added = rig.table("added", rows);
      FakeTable lost = rig.table("lost", rows);
      FakeTable retyped = rig.table("retyped", rows);
      FakeTable dropped = rig.table("dropped", List.of(1, "a"), List.of(2, "b"));
      rig.applyAll();
      wider.key("id", "name").define().snapshot(List.of(1, "z"), List.of(3, "b"));
      added.add("n", INTEGER).key("n").define().snapshot(List.of(1, "z", 7), List.of(3, "b", 9));
      lost.key().define().snapshot(List.of(1, "z"), List.of(3, "b"));
      retyped.retype("id", TEXT).define().snapshot(List.of("1", "z"), List.of("3", "b"));
      dropped.drop("id").add("n", INTEGER).key("n").define().snapshot(List.of("a", 7));
      rig.applyAll();

      for (String table : List.of("WIDER", "ADDED", "LOST")) {
        assertThat(rig.sql("SELECT ID, NAME, _FIRN_DELETED FROM " + table))
            .as(table)
            .containsExactlyInAnyOrder("1 z FALSE", "2 b TRUE", "3 b FALSE");
      }
      assertThat(rig.sql("SELECT ID, ID_OLD, NAME, _FIRN_DELETED FROM RETYPED"))
          .containsExactlyInAnyOrder("1 null z FALSE", "null 2 b TRUE", "3 null b FALSE");
      assertThat(rig.sql("SELECT NAME, _FIRN_OP, _FIRN_DELETED FROM DROPPED"))
          .containsExactlyInAnyOrder("a r FALSE", "b d TRUE");
    }
  }

  @Test
  void markedRowsThatShareTheNewKeyDoNotComeBack() throws SQLException {
    try (Rig rig = new Rig("table.all.mode=soft-delete")) {
      FakeTable people = rig.table("people", List.of(1, "a"), List.of(2, "a"));
      rig.applyAll();
      people.key("name").define().snapshot();
      rig.applyAll();
      people.insert(3, "a");
      rig.applyAll();

      assertThat(rig.sql("SELECT ID, _FIRN_DELETED FROM PEOPLE"))
          .containsExactlyInAnyOrder("1 TRUE", "2 TRUE", "3 FALSE");
    }
  }

  @Test
  void historyHasOneVersionForEachTransaction() throws SQLException {
    try (Rig rig = new Rig("table.all.mode=history")) {
      FakeTable people = rig.table("people", List.of(1, "Ada"));
      rig.applyAll();
      people.update(1, "passing");
      people.update(1, "Ava");
      rig.capture.commit();
      people.update(1, UNCHANGED);
      rig.capture.commit();
      people.delete(1);
      rig.applyAll();

      assertThat(
              rig.sql(
                  "SELECT NAME, SECOND(_FIRN_VALID_FROM), SECOND(_FIRN_VALID_TO), _FIRN_CURRENT FROM PEOPLE ORDER BY _FIRN_SEQ"))
          .containsExactly("Ada 0 1 FALSE", "Ava 1 2 FALSE", "Ava 2 3 FALSE");
    }
  }

  @Test
  void historyKeepsWhatItCanOfAGap() throws SQLException {
    try (Rig rig = new Rig("table.all.mode=history")) {
      FakeTable people = rig.table("people", List.of(1, "a"));
      rig.applyAll();
      people.update(1, "lost");
      rig.loader.skip(people.lastSeq(), Integer.MAX_VALUE);
      rig.capture.commit();
      people.update(1, "b");
      rig.apply();
      people.snapshot(List.of(1, "c"));
      rig.applyAll();

      assertThat(rig.sql("SELECT NAME, _FIRN_CURRENT FROM PEOPLE ORDER BY _FIRN_SEQ"))
          .containsExactly("a FALSE", "b FALSE", "c TRUE");
    }
  }

  @Test
  void aSnapshotWithoutAKeyCountsBeforeTheChangesThatOvertookIt() throws SQLException {
    try (Rig rig = new Rig()) {
      FakeTable visits = rig.capture.table("visits").add("page", TEXT).define();
      visits.beginSnapshot(Phase.LOADING);
      visits.delete("home");
      visits.read("home");
      visits.read("home");
      visits.read("home");
      visits.endSnapshot();
      rig.applyAll();

      assertThat(rig.sql("SELECT PAGE FROM VISITS")).containsExactly("home", "home");
    }
  }

  @Test
  void logModeIsATypedViewAndWakesNoWarehouse() throws SQLException {
    try (Rig rig = new Rig("table.all.mode=log", "apply.log-retention=0s")) {
      FakeTable people = rig.table("people", List.of(1, "Ada"));
      people.update(1, UNCHANGED);
      people.filtered();
      people.rename("name", "title").define();
      people.delete(1, "Ada");
      rig.loader.repeat(people, 1);
      rig.loader.land();
      TestAccount.standIn().meter().reset();
      rig.applyAll();

      assertThat(TestAccount.standIn().meter().warehouseStatements()).isZero();
      assertThat(
              rig.sql(
                  "SELECT _FIRN_OP, ID + 1, TITLE, _FIRN_UNCHANGED[0]::VARCHAR, _FIRN_BEFORE:TITLE::VARCHAR FROM PEOPLE ORDER BY _FIRN_SEQ"))
          .containsExactly("r 2 Ada null null", "u 2 null TITLE null", "d 2 Ada null Ada");

      rig.sql("DROP VIEW PEOPLE");
      rig.applyAll();
      assertThat(rig.sql("SELECT COUNT(*) FROM PEOPLE")).containsExactly("3");
    }
  }

  @Test
  void aChangedModeIsRefusedWithStepsThatWork() throws SQLException {
    try (Rig rig = new Rig()) {
      FakeTable people = rig.table("people", List.of(1, "Ada"));
      rig.applyAll();
      rig.restart("table.all.mode=history");
      rig.apply();
      assertThat(rig.applied(people).held())
          .contains("table.all.mode", "rename or drop", "firn snapshot");

      rig.sql("ALTER TABLE PEOPLE RENAME TO PEOPLE_BEFORE");
      people.snapshot(List.of(1, "Ada"));
      rig.applyAll();
      assertThat(rig.sql("SELECT NAME, _FIRN_CURRENT FROM PEOPLE")).containsExactly("Ada TRUE");

      rig.restart("table.all.mode=log");
      rig.apply();
      assertThat(rig.applied(people).held()).contains("log mode needs a view", "firn resume");
      rig.sql("DROP TABLE PEOPLE");
      rig.resume(people);
      rig.applyAll();
      assertThat(rig.sql("SELECT _FIRN_OP FROM PEOPLE")).containsExactly("r", "r");
    }
  }
}
