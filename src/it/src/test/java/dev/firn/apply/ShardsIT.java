package dev.firn.apply;

import static dev.firn.apply.FakeTable.INTEGER;
import static dev.firn.apply.FakeTable.TEXT;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.firn.change.CapturePhase;
import dev.firn.config.Settings;
import dev.firn.config.properties.SettingsException;
import java.sql.SQLException;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** Several source tables in one warehouse table. */
class ShardsIT {

  private static final String ROWS =
      "SELECT SPLIT_PART(_FIRN_ORIGIN, '.', 3), %s FROM ALL_ROWS WHERE %s ORDER BY 1, 2";

  private static ApplyFixture fixtureIn(String mode) {
    return new ApplyFixture(
        "table.all.shared=true", "table.all.name=ALL_ROWS", "table.all.mode=" + mode);
  }

  @ParameterizedTest
  @CsvSource({"replica,TRUE", "soft-delete,NOT _FIRN_DELETED", "history,_FIRN_CURRENT"})
  void whatHappensToOneShardLeavesTheOthersRows(String mode, String live) throws SQLException {
    try (ApplyFixture fixture = fixtureIn(mode)) {
      FakeTable a = fixture.table("a", List.of(1, "a1"), List.of(2, "a2"));
      FakeTable b = fixture.table("b", List.of(1, "b1"), List.of(2, "b2"));
      FakeTable keyless = fixture.capture.table("c").add("id", INTEGER).add("name", TEXT).define();
      keyless.snapshot(List.of(1, "c"), List.of(1, "c"));
      fixture.applyAll();
      String rows = ROWS.formatted("ID, NAME", live);

      a.update(1, "new");
      b.delete(2);
      keyless.delete(1, "c");
      fixture.applyAll();
      assertThat(fixture.sql(rows)).containsExactly("a 1 new", "a 2 a2", "b 1 b1", "c 1 c");

      a.truncate();
      a.insert(3, "a3");
      fixture.applyAll();
      assertThat(fixture.sql(rows)).containsExactly("a 3 a3", "b 1 b1", "c 1 c");

      b.key("name").define().snapshot(List.of(5, "a3"));
      fixture.applyAll();
      assertThat(fixture.sql(rows)).containsExactly("a 3 a3", "b 5 a3", "c 1 c");
      assertThat(fixture.sql("SELECT COUNT(*) FROM ALL_ROWS"))
          .containsExactly(mode.equals("replica") ? "3" : mode.equals("history") ? "9" : "8");
    }
  }

  @Test
  void shardsChangeTheirSchemasAtDifferentTimes() throws SQLException {
    try (ApplyFixture fixture = fixtureIn("replica")) {
      FakeTable a = fixture.table("a", List.of(1, "7"));
      FakeTable b = fixture.table("b", List.of(1, "8"));
      fixture.applyAll();

      a.add("age", INTEGER).rename("name", "title").define().insert(2, "x", 30);
      b.insert(2, "y");
      fixture.applyAll();
      String rows = ROWS.formatted("ID, NAME, TITLE, AGE", "TRUE");
      assertThat(fixture.sql(rows))
          .containsExactly(
              "a 1 null 7 null", "a 2 null x 30", "b 1 8 null null", "b 2 y null null");

      b.rename("name", "title").add("age", INTEGER).define().update(2, "y", 40);
      a.drop("age").define().add("age", INTEGER).define();
      fixture.applyAll();
      assertThat(fixture.sql(rows))
          .containsExactly(
              "a 1 null 7 null", "a 2 null x null", "b 1 null 8 null", "b 2 null y 40");
      assertThat(fixture.sql("SELECT AGE_OLD FROM ALL_ROWS WHERE AGE_OLD IS NOT NULL"))
          .containsExactly("30");

      a.retype("age", TEXT).define().snapshot(List.of(1, "7", "old"));
      b.insert(3, "z", 50);
      fixture.apply();
      assertThat(fixture.applied(a).held())
          .contains("AGE is NUMBER(38,0), but must be VARCHAR", "rename the old column");
      assertThat(fixture.applied(b).held()).isNull();

      b.retype("age", TEXT).define().snapshot(List.of(3, "z", "young"));
      fixture.sql("ALTER TABLE ALL_ROWS RENAME COLUMN AGE TO YEARS");
      fixture.resume(a);
      fixture.applyAll();
      assertThat(fixture.sql(rows)).containsExactly("a 1 null 7 old", "b 3 null z young");
    }
  }

  @Test
  void aShardNoticesThatAnotherHasMadeTheTableAgain() throws SQLException {
    try (ApplyFixture fixture = fixtureIn("replica")) {
      FakeTable a = fixture.table("a", List.of(1, "a1"));
      FakeTable b = fixture.table("b", List.of(1, "b1"));
      fixture.applyAll();
      fixture.sql("DROP TABLE ALL_ROWS");
      a.snapshot(List.of(1, "a1"));
      b.beginSnapshot(CapturePhase.LOADING);
      fixture.apply();
      b.beginSnapshot(CapturePhase.REPAIRING);
      fixture.apply();
      assertThat(fixture.applied(b).held()).contains("was replaced", "firn snapshot shop.public.b");

      b.read(1, "b1");
      b.endSnapshot();
      fixture.applyAll();
      assertThat(fixture.sql(ROWS.formatted("NAME", "TRUE"))).containsExactly("a a1", "b b1");
    }
  }

  @Test
  void aTableIsSharedOnlyAmongThoseThatAskFor() throws SQLException {
    try (ApplyFixture fixture =
        new ApplyFixture(
            "table.all.name=ALL_ROWS",
            "table.some.match=shop.public.s*",
            "table.some.shared=true")) {
      fixture.table("s1", List.of(1, "s1"));
      FakeTable stranger = fixture.table("other", List.of(1, "other"));
      fixture.apply();
      assertThat(fixture.applied(stranger).held()).contains("is taken by");
      fixture.table("s2", List.of(1, "s2"));
      fixture.resume(stranger);
      fixture.apply();
      assertThat(fixture.applied(stranger).held()).contains("is taken by the shards");
      assertThat(fixture.sql(ROWS.formatted("NAME", "TRUE"))).containsExactly("s1 s1", "s2 s2");
    }
  }

  @ParameterizedTest
  @CsvSource({"table.all.mode,log", "table.all.dropped-columns,drop", "apply.with,dynamic-table"})
  void whatCannotBeSharedIsRefused(String key, String value) {
    assertThatThrownBy(
            () ->
                Settings.of(Map.of("table.all.match", "*", "table.all.shared", "true", key, value)))
        .isInstanceOf(SettingsException.class)
        .hasMessageContainingAll("table.all.shared", key + " is " + value);
  }
}
