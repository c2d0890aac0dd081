package dev.firn.apply;

import static org.assertj.core.api.Assertions.assertThat;

import dev.firn.change.ColumnErasure;
import dev.firn.change.TableSchema;
import java.sql.SQLException;
import java.util.List;
import java.util.Set;
import org.junit.jupiter.api.Test;

class UpgradeErasureIT {
  @Test
  void theHoldOnASchemaChangeDoesNotTakeThePlaceOfTheOneThatNamesTheValues() throws SQLException {
    try (ApplyFixture fixture = new ApplyFixture("table.all.on-schema-change=hold")) {
      FakeTable people = fixture.table("people", List.of(1, "Ada"));
      fixture.applyAll();
      int nameId = people.schema().column("name").orElseThrow().id();
      TableSchema next = people.drop("name").define().schema();
      people.schemas.set(
          people.schemas.size() - 1,
          next.with(new ColumnErasure(Set.of(nameId), Set.of("name"), true)));

      fixture.apply();
      assertThat(fixture.applied(people).held()).contains("still has values of NAME");
      assertThat(fixture.sql("SELECT NAME FROM PEOPLE")).containsExactly("Ada");

      fixture.resume(people);
      fixture.applyAll();
      assertThat(fixture.columns("PEOPLE")).containsExactly("ID");
    }
  }
}
