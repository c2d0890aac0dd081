package dev.firn.apply;

import static org.assertj.core.api.Assertions.assertThat;

import dev.firn.buffer.control.ControlEntry;
import dev.firn.change.BulkChange;
import dev.firn.change.CapturePhase;
import dev.firn.change.CaptureRequest;
import dev.firn.change.RowFilter;
import java.sql.SQLException;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/**
 * Records that set or remove all matching rows. {@link RandomChangesIT} mixes them with all else.
 */
class BulkChangesIT {
  private static final BulkChange REMOVAL = BulkChange.remove(new RowFilter.Equals("name", "old"));

  @ParameterizedTest
  @CsvSource({"merge", "task"})
  void aHistoryOfShardsIsFilledAndRelabelledInPlace(String method) throws SQLException {
    try (ApplyFixture fixture =
        new ApplyFixture(
            "apply.with=" + method,
            "table.all.mode=history",
            "table.all.shared=true",
            "table.all.name=T")) {
      FakeTable a = fixture.table("a", List.of(1, "calm"), List.of(2, "old"), List.of(3, "old"));
      fixture.table("b", List.of(8, "calm"), List.of(9, "old"));
      fixture.applyAll();

      a.update(1, "wild");
      fixture.capture.commit();
      a.update(2, "never committed");
      a.bulk(REMOVAL);
      a.add("region", FakeTable.TEXT).define();
      a.bulk(BulkChange.redefine(RowFilter.all(), Map.of("region", "north")));
      a.bulk(BulkChange.redefine(new RowFilter.Equals("name", "calm"), Map.of("name", "still")));
      a.update(2, "old", FakeTable.UNCHANGED);
      fixture.applyAll();

      assertThat(
              fixture.sql("SELECT ID, NAME, REGION, _FIRN_CURRENT FROM T ORDER BY ID, _FIRN_SEQ"))
          .map(String::toLowerCase)
          .containsExactly(
              "1 still null false",
              "1 wild north true",
              "2 old null false",
              "2 old north true",
              "3 old null false",
              "8 calm null true",
              "9 old null true");
    }
  }

  @Test
  void aRangeOfDatesHoldsTheOverflowsThatLieInIt() throws SQLException {
    try (ApplyFixture fixture = new ApplyFixture()) {
      FakeTable table =
          fixture.capture.table("t").add("id", FakeTable.INTEGER).add("day", FakeTable.DATE);
      table.key("id").define().snapshot();
      List<String> days =
          List.of(
              "-infinity",
              "0044-03-15 BC",
              "0000-00-00",
              "2024-02-30",
              "2024-03-01",
              "10000-01-01",
              "infinity");
      days.forEach(day -> table.insert(days.indexOf(day), day));
      table.insert(7, null);

      table.bulk(BulkChange.remove(new RowFilter.Range("day", "2024-02-01", "2024-03-01")));
      fixture.applyAll();
      assertThat(fixture.sql("SELECT ID FROM T ORDER BY 1"))
          .containsExactly("0", "1", "2", "4", "5", "6", "7");

      table.bulk(BulkChange.remove(new RowFilter.Range("day", null, "0001-01-01")));
      table.bulk(BulkChange.remove(new RowFilter.IsNull("day")));
      fixture.applyAll();
      assertThat(fixture.sql("SELECT ID FROM T ORDER BY 1")).containsExactly("4", "5", "6");

      table.bulk(BulkChange.remove(new RowFilter.Range("day", "9999-12-31", null)));
      fixture.applyAll();
      assertThat(fixture.sql("SELECT ID FROM T")).containsExactly("4");
    }
  }

  @Test
  void aPolicyThatExemptsFirnTakesAReplacedValueForNoMask() throws SQLException {
    try (ApplyFixture fixture = new ApplyFixture()) {
      FakeTable table = fixture.table("t", List.of(1, "old"));
      fixture.applyAll();
      fixture.sql(
          "CREATE MASKING POLICY HIDE AS (V VARCHAR) RETURNS VARCHAR -> IFF(IS_ROLE_IN_SESSION('%s'), V, '***')"
              .formatted(fixture.sql("SELECT CURRENT_ROLE()").get(0)));
      fixture.sql("ALTER TABLE T ALTER COLUMN NAME SET MASKING POLICY HIDE");

      table.insert(2, "old");
      table.bulk(BulkChange.redefine(REMOVAL.filter(), Map.of("name", "new")));
      fixture.applyAll();

      assertThat(fixture.sql("SELECT NAME FROM T")).containsExactly("new", "new");
    }
  }

  @Test
  void itSparesTheRowsThatAFirstLoadStagedAfterIt() throws SQLException {
    try (ApplyFixture fixture = new ApplyFixture()) {
      FakeTable table = fixture.table("t");
      table.beginSnapshot(CapturePhase.LOADING);
      table.readChunk(List.of(List.of(1, "old"), List.of(2, "new")));
      table.bulk(REMOVAL);
      table.readChunk(List.of(List.of(3, "old")));
      table.endSnapshot();
      fixture.applyAll();

      assertThat(fixture.sql("SELECT ID FROM T ORDER BY 1")).containsExactly("2", "3");
    }
  }

  @ParameterizedTest
  @CsvSource({"table.all.mode=soft-delete", "table.all.mode=log", "apply.with=dynamic-table"})
  void aTableThatCannotFollowIsHeldUntilTheSnapshotThatItAsksFor(String setting)
      throws SQLException {
    try (ApplyFixture fixture = new ApplyFixture(setting)) {
      FakeTable table = fixture.table("t", List.of(1, "old"), List.of(2, "new"));
      fixture.applyAll();
      long watermark = fixture.applied(table).watermark();

      table.bulkWithoutContents();
      fixture.apply();
      assertThat(fixture.applied(table).held()).contains("changed at once", "being resynced");
      assertThat(fixture.applied(table).watermark()).isEqualTo(watermark);
      assertThat(fixture.controlTopic.read(ControlEntry.REQUESTS).values())
          .extracting(CaptureRequest::tables)
          .containsExactly(List.of(table.id));

      table.snapshot(List.of(2, "new"));
      fixture.applyAll();
      assertThat(fixture.sql("SELECT ID FROM T WHERE _FIRN_OP = 'r' AND _FIRN_SEQ > " + watermark))
          .containsExactly("2");
    }
  }
}
