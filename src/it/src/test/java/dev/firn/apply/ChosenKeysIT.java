package dev.firn.apply;

import static org.assertj.core.api.Assertions.assertThat;

import java.sql.SQLException;
import java.util.List;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** A {@code table.*.key} that no constraint keeps unique. */
class ChosenKeysIT {
  private static final String NAMES = "SELECT NAME FROM PEOPLE ORDER BY ID";

  private final Rig rig = new Rig("table.all.key=id");

  @AfterEach
  void close() throws SQLException {
    rig.close();
  }

  @ParameterizedTest
  @ValueSource(strings = {"merge", "dynamic-table"})
  void aFirstLoadWithTwoRowsOfOneKeyIsHeld(String way) {
    rig.restart("apply.with=" + way);
    FakeTable people = rig.table("people", List.of(1, "Ada"), List.of(1, "Bo"));
    rig.apply();
    assertThat(rig.applied(people).held()).contains("(id) is not unique", "table.all.key");

    people.snapshot(List.of(1, "Ada"), List.of(2, "Bo"));
    rig.applyAll();
    assertThat(rig.sql(NAMES)).containsExactly("Ada", "Bo");
  }

  @Test
  void aNewRowDoesNotReplaceAnotherOfItsKey() {
    FakeTable people = rig.table("people", List.of(1, "Ada"), List.of(2, "Bo"));
    rig.applyAll();
    people.delete(2);
    people.insert(2, "Cy");
    // As capture sends a row that takes a key before its holder gives it up.
    people.insert(1, "Di");
    people.update(1, "Di");
    rig.applyAll();

    people.insert(2, "Ed");
    rig.apply();

    assertThat(rig.applied(people).held()).contains("not unique");
    assertThat(rig.sql(NAMES)).containsExactly("Di", "Cy");
  }
}
