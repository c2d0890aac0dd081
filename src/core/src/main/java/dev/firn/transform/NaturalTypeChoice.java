package dev.firn.transform;

import dev.firn.change.ValueType;
import dev.firn.change.ValueType.Natural;
import dev.firn.config.TableRule;
import dev.firn.config.TypedColumn;
import dev.firn.source.SourceColumn;
import dev.firn.source.SourceTable;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.function.Function;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/**
 * The columns that a rule gives their natural types. A key's keep theirs: Snowflake cannot join on
 * shapes, and a value that overflows would leave a NULL there.
 *
 * @param fault why a column that the rule names cannot have its type, with the fix
 */
record NaturalTypeChoice(Map<String, ValueType> types, @Nullable String fault) {
  private static final Pattern VECTOR = Pattern.compile("(?:.*\\.)?(?:vector|halfvec)\\((\\d+)\\)");
  private static final Pattern SHAPE =
      Pattern.compile(
          "(?i)(?:.*\\.)?(geography|geometry|geomcollection|(?:multi)?(?:point|linestring|polygon))(?:\\(\\w+(?:,(\\d+))?\\))?");

  /**
   * @param resolve gives the present name of a column that the rule names, if the table has it
   */
  static NaturalTypeChoice of(
      SourceTable table, TableRule rule, Function<String, List<String>> resolve) {
    Map<String, ValueType> types = new HashMap<>();
    String fault = null;
    for (TypedColumn typed : rule.typedColumns()) {
      List<String> named = typed.isWildcard() ? List.of() : resolve.apply(typed.name());
      for (SourceColumn column : table.only(named::contains).columns()) {
        ValueType type = typeOf(column, typed);
        String obstacle =
            types.containsKey(column.name()) ? "is named twice" : obstacle(table, column, type);
        if (obstacle == null) {
          types.put(column.name(), type);
        } else if (column.type().kind() != ValueType.Kind.BOOLEAN
            || typed.type() != Natural.BOOLEAN) {
          fault =
              "%s names the column %s, which %s. Change that setting, and restart."
                  .formatted(rule.settingName(typed.setting()), column.name(), obstacle);
        }
      }
    }
    List<TypedColumn> wildcards =
        rule.typedColumns().stream().filter(TypedColumn::isWildcard).toList();
    boolean takesGeometry = wildcards.stream().anyMatch(typed -> typed.type() == Natural.GEOMETRY);
    for (TypedColumn typed : wildcards) {
      for (SourceColumn column : table.columns()) {
        ValueType type = typeOf(column, typed);
        if (isEvidently(typed.type(), column, takesGeometry)
            && obstacle(table, column, type) == null) {
          types.putIfAbsent(column.name(), type);
        }
      }
    }
    return new NaturalTypeChoice(types, fault);
  }

  static boolean isInKey(SourceTable table, String column) {
    return table.key().contains(column) || table.primaryKey().contains(column);
  }

  private static ValueType typeOf(SourceColumn column, TypedColumn typed) {
    Matcher declared = VECTOR.matcher(column.sourceType());
    boolean asDeclared =
        typed.type() == Natural.VECTOR
            && (typed.dimension() == 0 || typed.isWildcard())
            && declared.matches();
    return ValueType.of(
        typed.type(), asDeclared ? Integer.parseInt(declared.group(1)) : typed.dimension());
  }

  private static @Nullable String obstacle(SourceTable table, SourceColumn column, ValueType type) {
    if (column.type().kind() != type.kind()) {
      return "is %s, and so cannot be %s".formatted(column.sourceType(), type.natural());
    } else if (isInKey(table, column.name())) {
      return "is part of the key";
    } else if (type.natural() == Natural.VECTOR && type.precision() == 0) {
      return "declares no dimension, so give one as in %s(1536)".formatted(column.name());
    }
    return type.precision() > TypedColumn.MOST_DIMENSIONS
        ? "has more than the %d dimensions that Snowflake allows"
            .formatted(TypedColumn.MOST_DIMENSIONS)
        : null;
  }

  /** Where both kinds of shape are wanted, only PostGIS's own geography is one. */
  private static boolean isEvidently(Natural type, SourceColumn column, boolean takesGeometry) {
    Matcher shape = SHAPE.matcher(column.sourceType());
    return switch (type) {
      case BOOLEAN -> column.isFlag();
      case VECTOR -> column.type().equals(ValueType.VECTOR);
      case GEOMETRY -> shape.matches();
      case GEOGRAPHY ->
          shape.matches()
              && (shape.group(2) == null || shape.group(2).equals("4326"))
              && (!takesGeometry || shape.group(1).equalsIgnoreCase("geography"));
    };
  }
}
