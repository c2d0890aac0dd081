package dev.firn.warehouse;

import dev.firn.change.Column;
import dev.firn.change.ValueType;
import java.util.List;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;

/**
 * The warehouse column that holds one source column. Part of a stored format.
 *
 * @param id the source column's id; below zero for a column left from an earlier lineage
 * @param overflowKey what {@code _FIRN_OVERFLOW} calls it in the table's rows; null until a
 *     transaction has written the column
 * @param since the first schema version known to have it
 * @param until the first schema version that no longer has it, or 0
 */
public record Slot(
    int id,
    String sourceName,
    ValueType type,
    String name,
    @Nullable String overflowKey,
    long since,
    long until) {

  boolean live() {
    return until == 0;
  }

  /** Whether its values go to a column of a new type, which has its former id. */
  boolean converted() {
    return id < 0 && until == since;
  }

  /** Whether changes after this {@code seq} may have a value for it. */
  boolean outlasts(long seq) {
    return live() || until > seq;
  }

  Slot named(String newName) {
    return new Slot(id, sourceName, type, newName, overflowKey, since, until);
  }

  Slot overflowingTo(@Nullable String key) {
    return new Slot(id, sourceName, type, name, key, since, until);
  }

  Slot withId(int newId) {
    return new Slot(newId, sourceName, type, name, overflowKey, since, until);
  }

  /** As a column that the source no longer has from this schema version on. */
  Slot endingAt(long version) {
    return new Slot(id, sourceName, type, name, overflowKey, since, version);
  }

  /** As the source's column now is. */
  Slot following(Column column) {
    return new Slot(id, column.name(), column.type(), name, overflowKey, since, 0);
  }

  String sql() {
    return Sql.name(name);
  }

  /** Its cell in the change log's DATA or BEFORE. */
  String cell(String row) {
    String cell = "GET(%s, '%s')".formatted(row, ChangeLog.cellName(id));
    return type.equals(TextDecimals.TYPE) ? TextDecimals.exactCell(cell) : cell;
  }

  /**
   * Its value as a part of a key in the change log. One that has overflowed is known by its exact
   * text alone, since an earlier release stored NULL where this one stores an approximation.
   */
  String loggedKey() {
    return Types.overflowsAsKey(type)
        ? Types.exactValue(type, cell("DATA"))
        : Types.value(type, cell("DATA"));
  }

  /** The same in a row of the table that is called {@code t}. */
  String storedKey() {
    return type.kind() == ValueType.Kind.DECIMAL || type.kind() == ValueType.Kind.JSON
        ? "IFF(%s IS NULL, t.%s, NULL)".formatted(storedOverflow(), sql())
        : "t." + sql();
  }

  /** Its overflow in a row of the table that is called {@code t}. */
  String storedOverflow() {
    return "CAST(GET(t._FIRN_OVERFLOW, %s) AS VARCHAR)".formatted(Sql.text(overflowKey));
  }

  /** The same as a VARIANT, in a statement that names no other table. */
  String overflowVariant() {
    return "GET(_FIRN_OVERFLOW, " + Sql.text(overflowKey) + ")";
  }

  /** An object of the columns' overflows that are not NULL; NULL where all are. */
  static String overflows(List<Slot> slots, Function<Slot, String> overflow) {
    List<Slot> kept = slots.stream().filter(slot -> slot.overflowKey() != null).toList();
    return kept.isEmpty()
        ? "NULL"
        : "IFF(COALESCE(%s, NULL) IS NULL, NULL, OBJECT_CONSTRUCT(%s))"
            .formatted(
                Sql.list(kept, overflow),
                Sql.list(kept, slot -> Sql.text(slot.overflowKey()) + ", " + overflow.apply(slot)));
  }
}
