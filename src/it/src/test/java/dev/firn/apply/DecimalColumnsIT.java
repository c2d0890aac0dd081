package dev.firn.apply;

import static dev.firn.apply.FakeTable.INTEGER;
import static dev.firn.apply.FakeTable.TEXT;
import static dev.firn.change.ValueType.BARE_DECIMAL;
import static org.assertj.core.api.Assertions.assertThat;

import dev.firn.change.ApproximateValue;
import dev.firn.change.ValueType;
import java.sql.SQLException;
import java.util.List;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

/** Decimals that are rounded, and columns that keep their type. */
class DecimalColumnsIT {

  private static final String A = "1.0000000001";
  private static final String B = "1.0000000002";

  private static FakeTable prices(ApplyFixture fixture, String name, ValueType type) {
    return fixture.capture.table(name).add("price", type).add("n", INTEGER).key("price").define();
  }

  @ParameterizedTest
  @CsvSource({
    "table.all.mode=replica, TRUE",
    "table.all.mode=soft-delete, NOT _FIRN_DELETED",
    "table.all.mode=history, _FIRN_CURRENT",
    "apply.with=task, TRUE",
    "apply.with=dynamic-table, TRUE"
  })
  void rowsThatRoundAlikeStayDistinct(String setting, String live) throws SQLException {
    try (ApplyFixture fixture = new ApplyFixture(setting)) {
      FakeTable keyed = prices(fixture, "keyed", BARE_DECIMAL);
      keyed.snapshot(List.of("1", 1), List.of(A, 2), List.of(B, 3), List.of("NaN", 4));
      FakeTable keyless = fixture.capture.table("keyless").add("price", BARE_DECIMAL).define();
      keyless.snapshot(List.of("1"), List.of(A), List.of(B), List.of(B));
      fixture.applyAll();
      keyed.update(A, 5);
      keyed.delete(B);
      keyed.insert("1.0000000003", 6);
      keyless.delete(A);
      fixture.applyAll();

      String rows =
          "SELECT PRICE, _FIRN_OVERFLOW:PRICE::VARCHAR%s WHERE " + live + " ORDER BY 2, 1";
      assertThat(fixture.sql(rows.formatted(", N FROM KEYED")))
          .containsExactly(
              "1.000000000 " + A + " 5",
              "1.000000000 1.0000000003 6",
              "null NaN 4",
              "1.000000000 null 1");
      assertThat(fixture.sql(rows.formatted(" FROM KEYLESS")))
          .containsExactly("1.000000000 " + B, "1.000000000 " + B, "1.000000000 null");
    }
  }

  @Test
  void aNewKeyThatRoundsAlikeClosesNoVersions() throws SQLException {
    try (ApplyFixture fixture = new ApplyFixture("table.all.mode=history")) {
      FakeTable table = prices(fixture, "t", BARE_DECIMAL).key("n").define();
      table.snapshot(List.of(A, 1), List.of(B, 2));
      fixture.applyAll();
      table.key("price").define().snapshot(List.of(A, 1), List.of(B, 2));
      fixture.applyAll();

      assertThat(fixture.sql("SELECT N, _FIRN_CURRENT FROM T ORDER BY N"))
          .containsExactly("1 TRUE", "2 TRUE");
    }
  }

  @Test
  void aKeyThatAnEarlierReleaseLeftNullStillFindsItsRow() throws SQLException {
    try (ApplyFixture fixture = new ApplyFixture()) {
      FakeTable table = prices(fixture, "t", ValueType.decimal(38, 9)).snapshot(List.of(A, 1));
      fixture.applyAll();
      fixture.sql("UPDATE T SET PRICE = NULL");
      table.update(A, 2);
      fixture.applyAll();

      assertThat(fixture.sql("SELECT PRICE, N FROM T")).containsExactly("1.000000000 2");
    }
  }

  @ParameterizedTest
  @ValueSource(strings = {"replica", "history"})
  void onlyOverflowsThatLeaveANullCountAndOnlyUntilTheyAreMended(String mode) throws SQLException {
    try (ApplyFixture fixture = new ApplyFixture("table.all.mode=" + mode)) {
      FakeTable table = prices(fixture, "t", BARE_DECIMAL).add("note", TEXT).key("n").define();
      table.snapshot(List.of(A, 1, new ApproximateValue("caf?", "\\x636166e9")));
      fixture.applyAll();
      assertThat(fixture.applied(table).overflows()).isZero();
      assertThat(fixture.sql("SELECT NOTE, _FIRN_OVERFLOW:NOTE::VARCHAR FROM T"))
          .containsExactly("caf? \\x636166e9");

      table.insert("NaN", 2, "");
      table.insert("1" + "0".repeat(29), 3, "");
      fixture.applyAll();
      assertThat(fixture.applied(table).overflows()).isEqualTo(2);

      table.update(B, 2, "");
      fixture.applyAll();
      assertThat(fixture.applied(table).overflows()).isOne();
      table.delete(null, 3);
      fixture.applyAll();
      assertThat(fixture.applied(table).overflows()).isZero();
    }
  }

  @ParameterizedTest
  @ValueSource(strings = {"apply.with=merge", "apply.with=dynamic-table", "table.all.mode=log"})
  void aTextColumnOutlastsCapturesState(String setting) throws SQLException {
    try (ApplyFixture fixture = new ApplyFixture(setting)) {
      prices(fixture, "t", TEXT).snapshot(List.of(A, 1));
      fixture.applyAll();
      fixture.capture.loseState(1_000_000);
      FakeTable table =
          prices(fixture, "t", BARE_DECIMAL).snapshot(List.of(A, 1), List.of("NaN", 2));
      fixture.applyAll();
      table.add("tax", BARE_DECIMAL).define().insert("2.50", 3, "0.5");
      fixture.applyAll();

      assertThat(fixture.columns("T")).containsExactly("PRICE", "N", "TAX");
      assertThat(fixture.sql("SELECT PRICE, TAX, _FIRN_OVERFLOW FROM T ORDER BY N"))
          .containsExactly(A + " null null", "NaN null null", "2.50 0.500000000 null");
    }
  }

  @Test
  void aNewShardWritesToTheTextColumnUntilTheUserAsksForANumber() throws SQLException {
    try (ApplyFixture fixture = new ApplyFixture("table.all.shared=true", "table.all.name=T")) {
      prices(fixture, "old", TEXT).snapshot(List.of(A, 1));
      fixture.applyAll();
      FakeTable late = prices(fixture, "late", BARE_DECIMAL).snapshot(List.of(B, 2));
      fixture.applyAll();
      late.update(B, 3);
      fixture.applyAll();
      assertThat(fixture.sql("SELECT PRICE, N FROM T ORDER BY N"))
          .containsExactly(A + " 1", B + " 3");

      late.retype("price", BARE_DECIMAL.requested()).define();
      fixture.apply();
      assertThat(fixture.applied(late).held()).contains("Rename that column");
    }
  }
}
