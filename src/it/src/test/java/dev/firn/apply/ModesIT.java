package dev.firn.apply;

import static dev.firn.apply.FakeTable.DATE;
import static dev.firn.apply.FakeTable.INTEGER;
import static dev.firn.apply.FakeTable.TEXT;
import static dev.firn.apply.FakeTable.UNCHANGED;
import static org.assertj.core.api.Assertions.assertThat;

import dev.firn.change.CapturePhase;
import dev.firn.change.ValueType;
import java.sql.SQLException;
import java.util.Arrays;
import java.util.List;
import org.junit.jupiter.api.Test;

class ModesIT {

  @Test
  void everyKindOfValueArrivesExactly() throws SQLException {
    try (ApplyFixture fixture = new ApplyFixture()) {
      FakeTable table = fixture.capture.table("kinds");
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
      fixture.applyAll();

      assertThat(
              fixture.sql(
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
    try (ApplyFixture fixture = new ApplyFixture()) {
      FakeTable days =
          fixture.capture.table("days").add("day", DATE).add("n", INTEGER).key("day").define();
      days.snapshot(List.of("infinity", 1), List.of("-infinity", 2), List.of("0044-03-15 BC", 3));
      fixture.applyAll();
      days.update("infinity", 4);
      days.delete("-infinity");
      days.filtered();
      fixture.applyAll();

      assertThat(fixture.sql("SELECT DAY, _FIRN_OVERFLOW:DAY::VARCHAR, N FROM DAYS ORDER BY N"))
          .containsExactly("null 0044-03-15 BC 3", "null infinity 4");
      assertThat(fixture.applied(days).overflows()).isEqualTo(2);
    }
  }

  @Test
  void softDeletedRowsKeepTheirLastValues() throws SQLException {
    try (ApplyFixture fixture = new ApplyFixture("table.all.mode=soft-delete")) {
      FakeTable people =
          fixture.table("people", List.of(1, "Ada"), List.of(2, "Bo"), List.of(3, "Cy"));
      fixture.applyAll();
      people.delete(1);
      people.update(2, "Bea");
      people.truncate();
      people.insert(3, "Cyd");
      people.insert(4, "Di");
      people.snapshot(List.of(3, "Cyd"));
      fixture.applyAll();

      assertThat(fixture.sql("SELECT ID, NAME, _FIRN_OP, _FIRN_DELETED FROM PEOPLE ORDER BY ID"))
          .containsExactly("1 Ada d TRUE", "2 Bea t TRUE", "3 Cyd r FALSE", "4 Di d TRUE");
    }
  }

  @Test
  void aColumnAddedWithoutAKeyMakesNoVersions() throws SQLException {
    try (ApplyFixture fixture = new ApplyFixture("table.all.mode=history")) {
      FakeTable visits = fixture.capture.table("visits").add("page", TEXT).define();
      visits.snapshot(List.of("a"), List.of("b"));
      fixture.applyAll();
      visits.add("n", INTEGER).define().delete("b", null);
      fixture.applyAll();
      visits.add("m", INTEGER).define().insert("c", 1, 2);
      fixture.capture.commit();
      visits.delete("c", 1, 2);
      visits.snapshot(Arrays.asList("a", null, null));
      fixture.applyAll();

      assertThat(fixture.sql("SELECT PAGE, _FIRN_CURRENT FROM VISITS"))
          .containsExactlyInAnyOrder("a TRUE", "b FALSE", "c FALSE");
    }
  }

  @Test
  void rowsWithoutAKeyAreMarkedAcrossChangesOfColumns() throws SQLException {
    try (ApplyFixture fixture = new ApplyFixture("table.all.mode=soft-delete")) {
      FakeTable visits = fixture.capture.table("visits").add("page", TEXT).define();
      visits.snapshot(List.of("a"), List.of("b"), List.of("c"), List.of("c"), List.of("d"));
      fixture.applyAll();
      visits.add("n", INTEGER).define().delete("b", null);
      fixture.applyAll();
      visits.add("filled", INTEGER).define().delete("c", null, 7);
      visits.snapshot(
          Arrays.asList("a", null, 7), Arrays.asList("c", null, 7), Arrays.asList("d", null, 7));
      fixture.applyAll();
      visits.drop("n").define().delete("d", 7);
      visits.snapshot(List.of("a", 7), List.of("c", 7));
      fixture.applyAll();

      assertThat(fixture.sql("SELECT PAGE, _FIRN_DELETED FROM VISITS"))
          .containsExactlyInAnyOrder("a FALSE", "b TRUE", "c FALSE", "c TRUE", "d TRUE");
    }
  }

  @Test
  void aDeletedCopyIsMarkedWhenADroppedColumnLeavesItsHashAlone() throws SQLException {
    try (ApplyFixture fixture = new ApplyFixture("table.all.mode=soft-delete")) {
      FakeTable visits =
          fixture.capture.table("visits").add("page", TEXT).add("n", INTEGER).define();
      visits.snapshot(Arrays.asList("a", null), Arrays.asList("a", null));
      fixture.applyAll();
      visits.drop("n").define().delete("a");
      visits.snapshot(List.of("a"));
      fixture.applyAll();

      assertThat(fixture.sql("SELECT PAGE, _FIRN_DELETED FROM VISITS"))
          .containsExactlyInAnyOrder("a FALSE", "a TRUE");
    }
  }

  @Test
  void onlyRowsDeletedJustAfterANewKeyAreMarked() throws SQLException {
    try (ApplyFixture fixture = new ApplyFixture("table.all.mode=soft-delete")) {
      List<?>[] rows = {List.of(1, "a"), List.of(2, "b"), List.of(3, "b")};
      FakeTable wider = fixture.table("wider", rows);
      FakeTable added = fixture.table("added", rows);
      FakeTable lost = fixture.table("lost", rows);
      FakeTable retyped = fixture.table("retyped", rows);
      FakeTable dropped = fixture.table("dropped", List.of(1, "a"), List.of(2, "b"));
      fixture.applyAll();
      wider.key("id", "name").define().snapshot(List.of(1, "z"), List.of(3, "b"));
      added.add("n", INTEGER).key("n").define().snapshot(List.of(1, "z", 7), List.of(3, "b", 9));
      lost.key().define().snapshot(List.of(1, "z"), List.of(3, "b"));
      retyped.retype("id", TEXT).define().snapshot(List.of("1", "z"), List.of("3", "b"));
      dropped.drop("id").add("n", INTEGER).key("n").define().snapshot(List.of("a", 7));
      fixture.applyAll();

      for (String table : List.of("WIDER", "ADDED", "LOST")) {
        assertThat(fixture.sql("SELECT ID, NAME, _FIRN_DELETED FROM " + table))
            .as(table)
            .containsExactlyInAnyOrder("1 z FALSE", "2 b TRUE", "3 b FALSE");
      }
      assertThat(fixture.sql("SELECT ID, ID_OLD, NAME, _FIRN_DELETED FROM RETYPED"))
          .containsExactlyInAnyOrder("1 null z FALSE", "null 2 b TRUE", "3 null b FALSE");
      assertThat(fixture.sql("SELECT NAME, _FIRN_OP, _FIRN_DELETED FROM DROPPED"))
          .containsExactlyInAnyOrder("a r FALSE", "b d TRUE");
    }
  }

  @Test
  void markedRowsThatShareTheNewKeyDoNotComeBack() throws SQLException {
    try (ApplyFixture fixture = new ApplyFixture("table.all.mode=soft-delete")) {
      FakeTable people = fixture.table("people", List.of(1, "a"), List.of(2, "a"));
      fixture.applyAll();
      people.key("name").define().snapshot();
      fixture.applyAll();
      people.insert(3, "a");
      fixture.applyAll();

      assertThat(fixture.sql("SELECT ID, _FIRN_DELETED FROM PEOPLE"))
          .containsExactlyInAnyOrder("1 TRUE", "2 TRUE", "3 FALSE");
    }
  }

  @Test
  void historyHasOneVersionForEachTransaction() throws SQLException {
    try (ApplyFixture fixture = new ApplyFixture("table.all.mode=history")) {
      FakeTable people = fixture.table("people", List.of(1, "Ada"));
      fixture.applyAll();
      people.update(1, "passing");
      people.update(1, "Ava");
      fixture.capture.commit();
      people.update(1, UNCHANGED);
      fixture.capture.commit();
      people.delete(1);
      fixture.applyAll();

      assertThat(
              fixture.sql(
                  "SELECT NAME, SECOND(_FIRN_VALID_FROM), SECOND(_FIRN_VALID_TO), _FIRN_CURRENT FROM PEOPLE ORDER BY _FIRN_SEQ"))
          .containsExactly("Ada 0 1 FALSE", "Ava 1 2 FALSE", "Ava 2 3 FALSE");
    }
  }

  @Test
  void historyKeepsWhatItCanOfAGap() throws SQLException {
    try (ApplyFixture fixture = new ApplyFixture("table.all.mode=history")) {
      FakeTable people = fixture.table("people", List.of(1, "a"));
      fixture.applyAll();
      people.update(1, "lost");
      fixture.loader.skip(people.lastSeq(), Integer.MAX_VALUE);
      fixture.capture.commit();
      people.update(1, "b");
      fixture.apply();
      people.snapshot(List.of(1, "c"));
      fixture.applyAll();

      assertThat(fixture.sql("SELECT NAME, _FIRN_CURRENT FROM PEOPLE ORDER BY _FIRN_SEQ"))
          .containsExactly("a FALSE", "b FALSE", "c TRUE");
    }
  }

  @Test
  void aSnapshotWithoutAKeyCountsBeforeTheChangesThatOvertookIt() throws SQLException {
    try (ApplyFixture fixture = new ApplyFixture()) {
      FakeTable visits = fixture.capture.table("visits").add("page", TEXT).define();
      visits.beginSnapshot(CapturePhase.LOADING);
      visits.delete("home");
      visits.read("home");
      visits.read("home");
      visits.read("home");
      visits.endSnapshot();
      fixture.applyAll();

      assertThat(fixture.sql("SELECT PAGE FROM VISITS")).containsExactly("home", "home");
    }
  }

  @Test
  void logModeIsATypedViewAndWakesNoWarehouse() throws SQLException {
    try (ApplyFixture fixture = new ApplyFixture("table.all.mode=log", "apply.log-retention=0s")) {
      FakeTable people = fixture.table("people", List.of(1, "Ada"));
      people.update(1, UNCHANGED);
      people.filtered();
      people.rename("name", "title").define();
      people.delete(1, "Ada");
      fixture.loader.repeat(people, 1);
      fixture.loader.land();
      TestAccount.standIn().meter().reset();
      fixture.applyAll();

      assertThat(TestAccount.standIn().meter().warehouseStatements()).isZero();
      assertThat(
              fixture.sql(
                  "SELECT _FIRN_OP, ID + 1, TITLE, _FIRN_UNCHANGED[0]::VARCHAR, _FIRN_BEFORE:TITLE::VARCHAR FROM PEOPLE ORDER BY _FIRN_SEQ"))
          .containsExactly("r 2 Ada null null", "u 2 null TITLE null", "d 2 Ada null Ada");

      fixture.sql("DROP VIEW PEOPLE");
      fixture.applyAll();
      assertThat(fixture.sql("SELECT COUNT(*) FROM PEOPLE")).containsExactly("3");
    }
  }

  @Test
  void aChangeToLogModeIsRefusedWithStepsThatWork() throws SQLException {
    try (ApplyFixture fixture = new ApplyFixture()) {
      FakeTable people = fixture.table("people", List.of(1, "Ada"));
      fixture.applyAll();
      fixture.restart("table.all.mode=log");
      fixture.apply();
      assertThat(fixture.applied(people).held()).contains("log mode needs a view", "firn resume");
      fixture.sql("DROP TABLE PEOPLE");
      fixture.resume(people);
      fixture.applyAll();
      assertThat(fixture.sql("SELECT _FIRN_OP FROM PEOPLE")).containsExactly("r");
    }
  }
}
