package dev.firn.transform;

import static org.assertj.core.api.Assertions.assertThat;

import dev.firn.change.TableId;
import dev.firn.change.ValueType;
import dev.firn.change.ValueType.Natural;
import dev.firn.config.LetterCase;
import dev.firn.config.StorageSettings;
import dev.firn.config.TableMode;
import dev.firn.config.TableRule;
import dev.firn.config.TypedColumn;
import dev.firn.source.SourceColumn;
import dev.firn.source.SourceTable;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class NaturalTypeChoiceTest {
  private static final ValueType JSON = ValueType.of(ValueType.Kind.JSON);
  private static final SourceTable TABLE =
      new SourceTable(
          new TableId("shop", "public", "t"),
          List.of(
              new SourceColumn(
                  "id", ValueType.of(ValueType.Kind.INTEGER), "tinyint", true, true, null),
              new SourceColumn("name", ValueType.of(ValueType.Kind.TEXT), "point", true),
              new SourceColumn("earth", JSON, "extensions.geography(Point,4326)", true),
              new SourceColumn("map", JSON, "geometry(Point,3857)", true),
              new SourceColumn("maps", JSON, "geometry[]", true),
              new SourceColumn("small", ValueType.VECTOR, "halfvec(3)", true),
              new SourceColumn("large", ValueType.VECTOR, "vector(5000)", true),
              new SourceColumn("bare", ValueType.VECTOR, "vector", true)),
          List.of("id"),
          List.of("id"),
          SourceTable.RowImage.KEYS,
          null);

  @Test
  void wildcardsTakeOnlyWhatCanHaveTheType() {
    NaturalTypeChoice choice =
        choose(Stream.of(Natural.values()).map(type -> new TypedColumn("*", type, 0)).toList());
    assertThat(choice.fault()).isNull();
    assertThat(choice.types())
        .isEqualTo(
            Map.of(
                "earth",
                ValueType.of(Natural.GEOGRAPHY, 0),
                "map",
                ValueType.of(Natural.GEOMETRY, 0),
                "small",
                ValueType.of(Natural.VECTOR, 3)));
  }

  @ParameterizedTest
  @CsvSource({
    "id, BOOLEAN, part of the key",
    "name, GEOGRAPHY, cannot be GEOGRAPHY",
    "large, VECTOR, 4096 dimensions",
    "bare, VECTOR, bare(1536)"
  })
  void aNamedColumnThatCannotIsAFault(String column, Natural type, String reason) {
    assertThat(choose(List.of(new TypedColumn(column, type, 0))).fault())
        .contains("-columns names the column " + column, reason);
  }

  private static NaturalTypeChoice choose(List<TypedColumn> typed) {
    TableRule rule =
        new TableRule(
            TableMode.REPLICA,
            null,
            List.of(),
            List.of(),
            List.of(),
            typed,
            LetterCase.UPPER,
            true,
            false,
            false,
            false,
            false,
            false,
            false,
            null,
            null,
            null,
            StorageSettings.NONE,
            Map.of());
    return NaturalTypeChoice.of(TABLE, rule, List::of);
  }
}
