package dev.firn.change;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Random;
import org.junit.jupiter.api.Test;

class ArrayRowTest {
  @Test
  void behavesLikeAnyMapUnderRandomEdits() {
    Random random = new Random(8);
    List<String> names = List.of("id", "Id", "name", "", "not in the index", "nor this");
    ArrayRow.ColumnIndex index = new ArrayRow.ColumnIndex(names.subList(0, 4));
    for (int round = 0; round < 200; round++) {
      ArrayRow row = index.newRow("abc".getBytes(UTF_8));
      row.setLazily(round % 4, new TextAtDecoder(), 1);
      Map<String, Object> expected = new HashMap<>(Map.of(names.get(round % 4), "bc"));
      for (int step = 0; step < 20; step++) {
        String name = names.get(random.nextInt(names.size()));
        Object value = random.nextInt(3) == 0 ? null : (Object) random.nextLong(5);
        switch (random.nextInt(5)) {
          case 0 -> assertThat(row.remove(name)).isEqualTo(expected.remove(name));
          case 1 -> {
            row.replaceAll((key, old) -> key.equals(name) ? value : old);
            expected.replaceAll((key, old) -> key.equals(name) ? value : old);
          }
          case 2 ->
              assertThat(row.values().removeIf(Objects::isNull))
                  .isEqualTo(expected.values().removeIf(Objects::isNull));
          default -> assertThat(row.put(name, value)).isEqualTo(expected.put(name, value));
        }
        assertThat(row).isEqualTo(expected).hasSameHashCodeAs(expected).hasSameSizeAs(expected);
        assertThat(expected).isEqualTo(row);
      }
    }
    assertThat(index.newRow()).isEmpty();
  }

  @Test
  void keepsTheOrderOfItsColumns() {
    ArrayRow row = new ArrayRow.ColumnIndex(List.of("b", "a", "c")).newRow();
    row.put("later", 1L);
    row.set(2, null);
    row.set(0, "x");
    assertThat(row.keySet()).containsExactly("b", "c", "later");
  }
}
