package dev.firn.warehouse.layout;

import dev.firn.change.ValueType;
import dev.firn.snowflake.sql.QualifiedName;
import dev.firn.warehouse.SnowflakeTypes;
import java.util.Comparator;
import java.util.List;
import java.util.Optional;

/**
 * A column's change of type where no snapshot will fill the new column, which therefore takes the
 * old one's values. The change log needs nothing: its cells are text, and cast to either type.
 */
public record TypeConversion(TargetColumn from, TargetColumn to) {

  /** Those whose new column no transaction has written yet. */
  public static List<TypeConversion> in(TableLayout prepared) {
    return prepared.slots().stream()
        .filter(slot -> slot.id() > 0 && slot.overflowKey() == null)
        .flatMap(
            to ->
                origin(prepared, to.id(), to.sourceName())
                    .map(from -> new TypeConversion(from, to))
                    .stream())
        .toList();
  }

  /** The last column that held the values under an earlier type. */
  static Optional<TargetColumn> origin(TableLayout layout, int id, String sourceName) {
    return layout.slots().stream()
        .filter(slot -> slot.converted() && slot.overflowKey() != null)
        .filter(
            slot ->
                slot.successor() == 0
                    ? slot.sourceName().equals(sourceName)
                    : slot.successor() == id)
        .min(Comparator.comparingInt(TargetColumn::id));
  }

  /**
   * Whether the old column can go. It stays if it is the user's, or if a cast may cut digits off.
   */
  static boolean leavesNoNeedFor(TargetColumn old, TableLayout layout) {
    return old.converted()
        && !layout.adopted()
        && switch (old.type().kind()) {
          case INTEGER, DECIMAL, BOOLEAN, TEXT, BINARY, DATE -> true;
          case FLOAT, TIME, TIMESTAMP, INSTANT, JSON -> false;
        };
  }

  /** A column leaves text only while all of its values are NULL. */
  public Optional<String> copy(QualifiedName table) {
    ValueType.Kind kind = from.type().kind();
    String value =
        kind == ValueType.Kind.BINARY && to.type().kind() != kind
            ? "BASE64_ENCODE(" + from.sql() + ")"
            : "CAST(" + from.sql() + " AS " + SnowflakeTypes.of(to.type()) + ")";
    return kind == ValueType.Kind.TEXT
        ? Optional.empty()
        : Optional.of(
            "UPDATE %s SET %s = %s WHERE %s IS NOT NULL"
                .formatted(table.sql(), to.sql(), value, from.sql()));
  }
}
