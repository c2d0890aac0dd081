package dev.firn.warehouse.layout;

import static org.assertj.core.api.Assertions.assertThat;

import dev.firn.change.ValueType;
import dev.firn.config.TableMode;
import dev.firn.snowflake.sql.QualifiedName;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.Random;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;

class ColumnRenamesTest {

  private static final QualifiedName TABLE = new QualifiedName("D", "S", "T");

  private static TableLayout layout(List<String> names) {
    List<TargetColumn> slots =
        IntStream.range(0, names.size())
            .mapToObj(
                id ->
                    new TargetColumn(
                        id, "", ValueType.of(ValueType.Kind.TEXT), names.get(id), null, 0, 0))
            .toList();
    return new TableLayout(TABLE, TableMode.REPLICA, false, 0, 0, slots, RowKey.NONE, null);
  }

  @Test
  void anyRenamingReachesItsEndAndKnowsWhatIsLeftAfterEachStep() {
    Random random = new Random(1);
    for (int run = 0; run < 500; run++) {
      List<String> pool = new ArrayList<>(List.of("A", "B", "C", "D", "E", "F"));
      Collections.shuffle(pool, random);
      List<String> wanted = pool.subList(0, 5);
      List<String> columns = new ArrayList<>(List.of("A", "B", "C", "D", "E"));
      ColumnRenames renames = ColumnRenames.between(layout(columns), layout(wanted), columns);

      int left = renames.steps().size();
      for (ColumnRenames.Step step : renames.steps()) {
        assertThat(renames.remaining(TABLE, columns)).hasSize(left--);
        assertThat(columns).doesNotContain(step.to());
        columns.set(columns.indexOf(step.from()), step.to());
      }
      assertThat(columns).isEqualTo(wanted);
      assertThat(renames.remaining(TABLE, columns)).isEmpty();
    }
  }
}
