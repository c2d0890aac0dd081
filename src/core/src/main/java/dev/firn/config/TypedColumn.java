package dev.firn.config;

import dev.firn.change.ValueType;
import dev.firn.config.properties.SettingKey;
import dev.firn.config.properties.SettingValue;
import dev.firn.config.properties.SettingValues;
import java.util.ArrayList;
import java.util.Collections;
import java.util.EnumMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/**
 * A column that a rule gives its natural type.
 *
 * @param name or {@code *} for every column that is evidently of that type
 * @param dimension of a vector; 0 where the source is to say
 */
public record TypedColumn(String name, ValueType.Natural type, int dimension) {
  public static final int MOST_DIMENSIONS = 4096;

  public static final Map<ValueType.Natural, SettingKey> KEYS =
      Collections.unmodifiableMap(
          new EnumMap<>(
              Map.of(
                  ValueType.Natural.BOOLEAN, SettingKey.TABLE_BOOLEAN_COLUMNS,
                  ValueType.Natural.GEOGRAPHY, SettingKey.TABLE_GEOGRAPHY_COLUMNS,
                  ValueType.Natural.GEOMETRY, SettingKey.TABLE_GEOMETRY_COLUMNS,
                  ValueType.Natural.VECTOR, SettingKey.TABLE_VECTOR_COLUMNS)));

  private static final Pattern SIZED = Pattern.compile("(.+?) *\\((.*)\\)");

  static List<TypedColumn> read(SettingValues rule) {
    List<TypedColumn> columns = new ArrayList<>();
    KEYS.forEach(
        (type, key) ->
            rule.list(key).forEach(item -> columns.add(parse(item, type, rule.get(key)))));
    return List.copyOf(columns);
  }

  private static TypedColumn parse(String item, ValueType.Natural type, SettingValue setting) {
    Matcher sized = SIZED.matcher(item);
    if (type != ValueType.Natural.VECTOR || !sized.matches()) {
      return new TypedColumn(item, type, 0);
    }
    int dimension = sized.group(2).matches("\\d{1,4}") ? Integer.parseInt(sized.group(2)) : 0;
    if (dimension < 1 || dimension > MOST_DIMENSIONS) {
      throw setting.mustBe(
          "columns such as embedding or embedding(1536), with 1 to %d dimensions"
              .formatted(MOST_DIMENSIONS));
    }
    return new TypedColumn(sized.group(1), type, dimension);
  }

  public boolean isWildcard() {
    return name.equals("*");
  }

  /** The last part of its setting's name. */
  public String setting() {
    return type.name().toLowerCase(Locale.ROOT) + "-columns";
  }
}
