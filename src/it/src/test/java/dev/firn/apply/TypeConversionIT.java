package dev.firn.apply;

import static dev.firn.apply.FakeTable.DATE;
import static dev.firn.apply.FakeTable.INTEGER;
import static dev.firn.apply.FakeTable.TEXT;
import static org.assertj.core.api.Assertions.assertThat;

import dev.firn.change.ValueType;
import java.sql.SQLException;
import java.util.List;
import java.util.Set;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** Columns that keep their ids under a new type, and are filled by no snapshot. */
class TypeConversionIT {

  private static FakeTable items(ApplyFixture fixture) {
    FakeTable items =
        fixture
            .capture
            .table("items")
            .add("id", INTEGER)
            .add("n", INTEGER)
            .add("due", DATE)
            .key("id")
            .define()
            .snapshot(List.of(1, 7, "2024-02-29"), List.of(2, -8, "0000-00-00"));
    fixture.applyAll();
    return items;
  }

  @ParameterizedTest
  @ValueSource(
      strings = {
        "table.all.mode=replica",
        "table.all.mode=history",
        "apply.with=task",
        "apply.with=dynamic-table"
      })
  void storedRowsAndPendingChangesAreConverted(String setting) throws SQLException {
    try (ApplyFixture fixture = new ApplyFixture(setting)) {
      FakeTable items = items(fixture);
      items.insert(3, 9, "2020-00-00");
      items.convert("n", ValueType.decimal(12, 2)).define();
      items.convert("due", ValueType.of(ValueType.Kind.TIMESTAMP)).rename("n", "price").define();
      items.insert(4, "1.25", "2024-03-01T10:00:00");
      fixture.applyAll();

      assertThat(
              fixture.sql(
                  "SELECT ID, PRICE, DUE = CAST('2024-02-29 00:00:00' AS TIMESTAMP_NTZ), _FIRN_OVERFLOW:DUE::VARCHAR FROM ITEMS ORDER BY 1"))
          .map(row -> row.replace("TRUE", "true").replace("FALSE", "false"))
          .containsExactly(
              "1 7.00 true null",
              "2 -8.00 null 0000-00-00 00:00:00",
              "3 9.00 null 2020-00-00 00:00:00",
              "4 1.25 false null");
      assertThat(fixture.columns("ITEMS")).containsExactlyInAnyOrder("ID", "PRICE", "DUE");
    }
  }

  @Test
  void aColumnThatIsConvertedAndThenDroppedKeepsItsValuesFromItsNamesake() throws SQLException {
    try (ApplyFixture fixture = new ApplyFixture()) {
      FakeTable items = items(fixture);
      items.convert("n", TEXT).define().insert(3, "three", "2024-03-01");
      items.drop("n").define();
      items.add("n", TEXT).define().insert(4, "2024-03-02", "four");
      fixture.applyAll();

      assertThat(fixture.sql("SELECT ID, N, N_OLD FROM ITEMS ORDER BY 1"))
          .containsExactly("1 null 7", "2 null -8", "3 null null", "4 four null");
    }
  }

  @Test
  void aConvertedColumnDoesNotWaitForAnotherToBeRead() throws SQLException {
    try (ApplyFixture fixture = new ApplyFixture()) {
      FakeTable items = items(fixture);
      items.retype("due", INTEGER).define().beginColumnRead(Set.of(4));
      items.convert("n", ValueType.decimal(12, 2)).define().insert(3, "1.25", 3);
      fixture.applyAll();
      assertThat(fixture.sql("SELECT ID, N, DUE FROM ITEMS ORDER BY 1"))
          .containsExactly("1 7.00 2024-02-29", "2 -8.00 null", "3 1.25 null");

      // The one that is being read does, whatever it is converted to.
      items.convert("due", TEXT).define();
      fixture.applyAll();
      assertThat(fixture.sql("SELECT DUE FROM ITEMS WHERE ID = 1")).containsExactly("2024-02-29");

      items.endColumnRead();
      fixture.applyAll();
      assertThat(fixture.sql("SELECT DUE FROM ITEMS WHERE ID = 3")).containsExactly("3");
      assertThat(fixture.columns("ITEMS")).containsExactlyInAnyOrder("ID", "N", "DUE", "DUE_OLD");
    }
  }

  @Test
  void aColumnThatIsRenamedTooKeepsItsMask() throws SQLException {
    try (ApplyFixture fixture = new ApplyFixture()) {
      FakeTable items = items(fixture);
      fixture.sql("CREATE MASKING POLICY NUMBERS AS (V NUMBER) RETURNS NUMBER -> V");
      fixture.sql("ALTER TABLE ITEMS ALTER COLUMN N SET MASKING POLICY NUMBERS");
      items.convert("n", ValueType.decimal(12, 2)).rename("n", "price").define();
      fixture.applyAll();

      assertThat(fixture.sql("DESCRIBE TABLE ITEMS"))
          .filteredOn(column -> column.startsWith("PRICE "))
          .singleElement()
          .asString()
          .contains("NUMBERS");
    }
  }
}
