package dev.firn.warehouse;

import dev.firn.change.ValueType;
import java.util.Comparator;
import java.util.List;
import java.util.Optional;

/**
 * A column's change of type where no snapshot will fill the new column, which therefore takes the
 * old one's values. The change log needs nothing: its cells are text, and cast to either type.
 */
record Conversion(Slot from, Slot to) {

  /** Those whose new column no transaction has written yet. */
  static List<Conversion> in(Layout prepared) {
    return prepared.slots().stream()
        .filter(slot -> slot.live() && slot.overflowKey() == null)
        .flatMap(
            to -> origin(prepared, to.sourceName()).map(from -> new Conversion(from, to)).stream())
        .toList();
  }

  /** The last column that held the values under an earlier type. */
  static Optional<Slot> origin(Layout layout, String sourceName) {
    return layout.slots().stream()
        .filter(
            slot ->
                slot.converted()
                    && slot.overflowKey() != null
                    && slot.sourceName().equals(sourceName))
        .min(Comparator.comparingInt(Slot::id));
  }

  /**
   * Whether the old column can go. It stays if it is the user's, or if a cast may cut digits off.
   */
  static boolean leavesNoNeedFor(Slot old, Layout layout) {
    return old.converted()
        && !layout.adopted()
        && switch (old.type().kind()) {
          case INTEGER, DECIMAL, BOOLEAN, TEXT, BINARY, DATE -> true;
          case FLOAT, TIME, TIMESTAMP, INSTANT, JSON -> false;
        };
  }

  /** A column leaves text only while all of its values are NULL. */
  Optional<String> copy(Target table) {
    ValueType.Kind kind = from.type().kind();
    String value =
        kind == ValueType.Kind.BINARY
            ? "BASE64_ENCODE(" + from.sql() + ")"
            : "CAST(" + from.sql() + " AS " + Types.of(to.type()) + ")";
    return kind == ValueType.Kind.TEXT
        ? Optional.empty()
        : Optional.of(
            "UPDATE %s SET %s = %s WHERE %s IS NOT NULL"
                .formatted(table.sql(), to.sql(), value, from.sql()));
  }
}
