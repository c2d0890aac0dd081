package dev.firn.apply;

import static org.assertj.core.api.Assertions.assertThat;

import dev.firn.change.Erasure;
import dev.firn.change.TableSchema;
import java.sql.SQLException;
import java.util.List;
import java.util.Set;
import org.junit.jupiter.api.Test;

class UpgradeErasureIT {
  @Test
  void theHoldOnASchemaChangeDoesNotTakeThePlaceOfTheOneThatNamesTheValues() throws SQLException {
    try (Rig rig = new Rig("table.all.on-schema-change=hold")) {
      FakeTable people = rig.table("people", List.of(1, "Ada"));
      rig.applyAll();
      int nameId = people.schema().column("name").orElseThrow().id();
      TableSchema next = people.drop("name").define().schema();
      people.schemas.set(
          people.schemas.size() - 1, next.with(new Erasure(Set.of(nameId), Set.of("name"), true)));

      rig.apply();
      assertThat(rig.applied(people).held()).contains("still has values of NAME");
      assertThat(rig.sql("SELECT NAME FROM PEOPLE")).containsExactly("Ada");

      rig.resume(people);
      rig.applyAll();
      assertThat(rig.columns("PEOPLE")).containsExactly("ID");
    }
  }
}
