package dev.firn.apply.plan;

import static org.assertj.core.api.Assertions.assertThat;

import dev.firn.apply.ApplyFixture;
import dev.firn.apply.FakeTable;
import java.sql.SQLException;
import java.util.List;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** A {@code table.*.key} that no constraint keeps unique. */
class ConfiguredKeyCheckIT {
  private static final String NAMES = "SELECT NAME FROM PEOPLE ORDER BY ID";

  private final ApplyFixture fixture = new ApplyFixture("table.all.key=id");

  @AfterEach
  void close() throws SQLException {
    fixture.close();
  }

  @ParameterizedTest
  @ValueSource(strings = {"merge", "dynamic-table"})
  void aFirstLoadWithTwoRowsOfOneKeyIsHeld(String method) {
    fixture.restart("apply.with=" + method);
    FakeTable people = fixture.table("people", List.of(1, "Ada"), List.of(1, "Bo"));
    fixture.apply();
    assertThat(fixture.applied(people).held()).contains("(id) is not unique", "table.all.key");

    people.snapshot(List.of(1, "Ada"), List.of(2, "Bo"));
    fixture.applyAll();
    assertThat(fixture.sql(NAMES)).containsExactly("Ada", "Bo");
  }

  @Test
  void aNewRowDoesNotReplaceAnotherOfItsKey() {
    FakeTable people = fixture.table("people", List.of(1, "Ada"), List.of(2, "Bo"));
    fixture.applyAll();
    people.delete(2);
    people.insert(2, "Cy");
    // As capture sends a row that takes a key before its holder gives it up.
    people.insert(1, "Di");
    people.update(1, "Di");
    fixture.applyAll();

    people.insert(2, "Ed");
    fixture.apply();

    assertThat(fixture.applied(people).held()).contains("not unique");
    assertThat(fixture.sql(NAMES)).containsExactly("Di", "Cy");
  }
}
