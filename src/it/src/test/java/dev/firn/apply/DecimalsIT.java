package dev.firn.apply;

import static dev.firn.apply.FakeTable.INTEGER;
import static dev.firn.apply.FakeTable.TEXT;
import static dev.firn.change.ValueType.BARE_DECIMAL;
import static org.assertj.core.api.Assertions.assertThat;

import dev.firn.change.Approximation;
import dev.firn.change.ValueType;
import java.sql.SQLException;
import java.util.List;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

/** Decimals that are rounded, and columns that keep their type. */
class DecimalsIT {

  private static final String A = "1.0000000001";
  private static final String B = "1.0000000002";

  private static FakeTable prices(Rig rig, String name, ValueType type) {
    return rig.capture.table(name).add("price", type).add("n", INTEGER).key("price").define();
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
    try (Rig rig = new Rig(setting)) {
      FakeTable keyed = prices(rig, "keyed", BARE_DECIMAL);
      keyed.snapshot(List.of("1", 1), List.of(A, 2), List.of(B, 3), List.of("NaN", 4));
      FakeTable keyless = rig.capture.table("keyless").add("price", BARE_DECIMAL).define();
      keyless.snapshot(List.of("1"), List.of(A), List.of(B), List.of(B));
      rig.applyAll();
      keyed.update(A, 5);
      keyed.delete(B);
      keyed.insert("1.0000000003", 6);
      keyless.delete(A);
      rig.applyAll();

      String rows =
          "SELECT PRICE, _FIRN_OVERFLOW:PRICE::VARCHAR%s WHERE " + live + " ORDER BY 2, 1";
      assertThat(rig.sql(rows.formatted(", N FROM KEYED")))
          .containsExactly(
              "1.000000000 " + A + " 5",
              "1.000000000 1.0000000003 6",
              "null NaN 4",
              "1.000000000 null 1");
      assertThat(rig.sql(rows.formatted(" FROM KEYLESS")))
          .containsExactly("1.000000000 " + B, "1.000000000 " + B, "1.000000000 null");
    }
  }

  @Test
  void aNewKeyThatRoundsAlikeClosesNoVersions() throws SQLException {
    try (Rig rig = new Rig("table.all.mode=history")) {
      FakeTable table = prices(rig, "t", BARE_DECIMAL).key("n").define();
      table.snapshot(List.of(A, 1), List.of(B, 2));
      rig.applyAll();
      table.key("price").define().snapshot(List.of(A, 1), List.of(B, 2));
      rig.applyAll();

      assertThat(rig.sql("SELECT N, _FIRN_CURRENT FROM T ORDER BY N"))
          .containsExactly("1 TRUE", "2 TRUE");
    }
  }

  @Test
  void aKeyThatAnEarlierReleaseLeftNullStillFindsItsRow() throws SQLException {
    try (Rig rig = new Rig()) {
      FakeTable table = prices(rig, "t", ValueType.decimal(38, 9)).snapshot(List.of(A, 1));
      rig.applyAll();
      rig.sql("UPDATE T SET PRICE = NULL");
      table.update(A, 2);
      rig.applyAll();

      assertThat(rig.sql("SELECT PRICE, N FROM T")).containsExactly("1.000000000 2");
    }
  }

  @ParameterizedTest
  @ValueSource(strings = {"replica", "history"})
  void onlyOverflowsThatLeaveANullCountAndOnlyUntilTheyAreMended(String mode) throws SQLException {
    try (Rig rig = new Rig("table.all.mode=" + mode)) {
      FakeTable table = prices(rig, "t", BARE_DECIMAL).add("note", TEXT).key("n").define();
      table.snapshot(List.of(A, 1, new Approximation("caf?", "\\x636166e9")));
      rig.applyAll();
      assertThat(rig.applied(table).overflows()).isZero();
      assertThat(rig.sql("SELECT NOTE, _FIRN_OVERFLOW:NOTE::VARCHAR FROM T"))
          .containsExactly("caf? \\x636166e9");

      table.insert("NaN", 2, "");
      table.insert("1" + "0".repeat(29), 3, "");
      rig.applyAll();
      assertThat(rig.applied(table).overflows()).isEqualTo(2);

      table.update(B, 2, "");
      rig.applyAll();
      assertThat(rig.applied(table).overflows()).isOne();
      table.delete(null, 3);
      rig.applyAll();
      assertThat(rig.applied(table).overflows()).isZero();
    }
  }

  @ParameterizedTest
  @ValueSource(strings = {"apply.with=merge", "apply.with=dynamic-table", "table.all.mode=log"})
  void aTextColumnOutlastsCapturesState(String setting) throws SQLException {
    try (Rig rig = new Rig(setting)) {
      prices(rig, "t", TEXT).snapshot(List.of(A, 1));
      rig.applyAll();
      rig.capture.loseState(1_000_000);
      FakeTable table = prices(rig, "t", BARE_DECIMAL).snapshot(List.of(A, 1), List.of("NaN", 2));
      rig.applyAll();
      table.add("tax", BARE_DECIMAL).define().insert("2.50", 3, "0.5");
      rig.applyAll();

      assertThat(rig.columns("T")).containsExactly("PRICE", "N", "TAX");
      assertThat(rig.sql("SELECT PRICE, TAX, _FIRN_OVERFLOW FROM T ORDER BY N"))
          .containsExactly(A + " null null", "NaN null null", "2.50 0.500000000 null");
    }
  }

  @Test
  void aNewShardWritesToTheTextColumnUntilTheUserAsksForANumber() throws SQLException {
    try (Rig rig = new Rig("table.all.shared=true", "table.all.name=T")) {
      prices(rig, "old", TEXT).snapshot(List.of(A, 1));
      rig.applyAll();
      FakeTable late = prices(rig, "late", BARE_DECIMAL).snapshot(List.of(B, 2));
      rig.applyAll();
      late.update(B, 3);
      rig.applyAll();
      assertThat(rig.sql("SELECT PRICE, N FROM T ORDER BY N")).containsExactly(A + " 1", B + " 3");

      late.retype("price", BARE_DECIMAL.requested()).define();
      rig.apply();
      assertThat(rig.applied(late).held()).contains("Rename that column");
    }
  }
}
