package dev.firn.apply;

import static dev.firn.apply.FakeTable.INTEGER;
import static org.assertj.core.api.Assertions.assertThat;

import dev.firn.change.BulkChange;
import dev.firn.change.RowFilter;
import java.sql.SQLException;
import java.util.List;
import java.util.Set;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** What the warehouse makes of rows that were read with only some of their columns. */
class ColumnReadsIT {

  @ParameterizedTest
  @CsvSource({"replica, TRUE, 2", "soft-delete, NOT _FIRN_DELETED, 3", "history, _FIRN_CURRENT, 4"})
  void theyChangeNoOtherColumnAndMakeNoRow(String mode, String live, String stored)
      throws SQLException {
    try (ApplyFixture fixture = new ApplyFixture("table.all.mode=" + mode)) {
      FakeTable table =
          fixture
              .capture
              .table("t")
              .add("id", INTEGER)
              .add("n", INTEGER)
              .add("code", FakeTable.TEXT);
      table.key("id").define().snapshot(List.of(1, 1, "a"), List.of(2, 2, "b"), List.of(3, 3, "c"));
      fixture.applyAll();
      String rows = "SELECT ID, N, CODE FROM T WHERE %s ORDER BY ID".formatted(live);

      table.retype("code", INTEGER).define().beginColumnRead(Set.of(4));
      table.read(1, -1, 10);
      table.update(2, 22, 20);
      // It is at the source, but capture has yet to learn that it has come.
      table.read(9, -1, 90);
      fixture.applyAll();
      assertThat(fixture.sql(rows + " LIMIT 1")).containsExactly("1 1 a");
      assertThat(fixture.sql("SELECT N FROM T WHERE ID = 2 AND " + live)).containsExactly("22");

      table.readChunk(List.of(List.of(3, -1, 30)));
      fixture.applyAll();
      // Its end brings no record, and must still swap the column in.
      table.endColumnRead();
      fixture.applyAll();
      assertThat(fixture.sql(rows)).containsExactly("1 1 10", "2 22 20", "3 3 30");

      long start = fixture.capture.nextSeq();
      table.beginColumnRead(Set.of());
      table.read(1);
      table.readChunk(List.of(List.of(2), List.of(9)));
      table.bulk(BulkChange.remove(new RowFilter.UntouchedSince(start)));
      table.endColumnRead();
      fixture.applyAll();
      assertThat(fixture.sql(rows)).containsExactly("1 1 10", "2 22 20");
      assertThat(fixture.sql("SELECT COUNT(*) FROM T")).containsExactly(stored);
    }
  }
}
