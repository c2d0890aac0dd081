package dev.firn.apply;

import static dev.firn.apply.FakeTable.INTEGER;
import static dev.firn.apply.FakeTable.TEXT;
import static org.assertj.core.api.Assertions.assertThat;

import dev.firn.buffer.control.ControlEntry;
import dev.firn.buffer.control.LongValue;
import dev.firn.change.ValueType;
import java.sql.SQLException;
import java.util.List;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** Columns for which a loader has reported a value that exceeds the default length. */
class LongColumnsIT {

  private static FakeTable outgrown(ApplyFixture fixture, String... ddl) throws SQLException {
    FakeTable docs =
        fixture
            .capture
            .table("docs")
            .add("id", INTEGER)
            .add("body", TEXT)
            .add("raw", ValueType.of(ValueType.Kind.BINARY))
            .add("title", TEXT)
            .key("id")
            .define()
            .snapshot(List.of(1, "old", "AP8=", "t"));
    fixture.applyAll();
    for (String statement : ddl) {
      fixture.sql(statement);
    }
    docs.insert(2, "new", "AQI=", "t");
    for (int column : List.of(2, 3)) {
      LongValue value = new LongValue(docs.id, column, docs.lastSeq());
      fixture.controlTopic.post(ControlEntry.LONG_VALUES, value.key(), value);
    }
    fixture.applyAll();
    return docs;
  }

  private static void assertLong(ApplyFixture fixture) throws SQLException {
    assertThat(fixture.sql("DESCRIBE TABLE DOCS"))
        .map(column -> column.replaceAll("^(\\S+ \\S+).*", "$1"))
        .filteredOn(column -> column.matches("(BODY|RAW|_FIRN_NEW).*"))
        .containsExactlyInAnyOrder("BODY VARCHAR(134217728)", "RAW BINARY(67108864)");
    assertThat(fixture.sql("SELECT BODY, BASE64_ENCODE(RAW) FROM DOCS WHERE ID < 3 ORDER BY ID"))
        .containsExactly("old AP8=", "new AQI=");
  }

  @ParameterizedTest
  @ValueSource(strings = {"apply.with=task", "apply.with=dynamic-table"})
  void theyGrowInEachWayToApply(String setting) throws SQLException {
    try (ApplyFixture fixture = new ApplyFixture(setting)) {
      outgrown(fixture);

      assertLong(fixture);
    }
  }

  @Test
  void aSharedTableHasThemToo() throws SQLException {
    try (ApplyFixture fixture = new ApplyFixture("table.all.shared=true")) {
      outgrown(fixture);

      assertLong(fixture);
    }
  }

  @Test
  void theyKeepTheirMasksAndStayLongWithoutTheReport() throws SQLException {
    try (ApplyFixture fixture = new ApplyFixture()) {
      FakeTable docs =
          outgrown(
              fixture,
              "CREATE MASKING POLICY BYTES AS (V BINARY) RETURNS BINARY -> V",
              "ALTER TABLE DOCS ALTER COLUMN RAW SET MASKING POLICY BYTES");
      for (String key : fixture.controlTopic.read(ControlEntry.LONG_VALUES).keySet()) {
        fixture.controlTopic.remove(ControlEntry.LONG_VALUES, key);
      }
      docs.add("n", INTEGER).define().insert(3, "x", "AA==", "t", 1);
      fixture.applyAll();

      assertLong(fixture);
      assertThat(fixture.sql("DESCRIBE TABLE DOCS"))
          .anyMatch(column -> column.startsWith("RAW ") && column.contains("BYTES"))
          .anyMatch(column -> column.startsWith("TITLE VARCHAR(16777216)"));
    }
  }
}
