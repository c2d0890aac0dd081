package dev.firn.warehouse.layout;

import com.fasterxml.jackson.annotation.JsonInclude;
import dev.firn.change.Column;
import dev.firn.change.ValueType;
import dev.firn.snowflake.sql.Sql;
import dev.firn.warehouse.SnowflakeTypes;
import dev.firn.warehouse.changelog.ChangeLog;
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
 * @param until the first schema version that no longer has it, or 0, or {@link #NO_CELLS}
 * @param successor the id of the column that its values are converted into, or 0. Release 0.1.0
 *     knew that column only by its name
 */
public record TargetColumn(
    int id,
    String sourceName,
    ValueType type,
    String name,
    @Nullable String overflowKey,
    long since,
    long until,
    @JsonInclude(JsonInclude.Include.NON_DEFAULT) int successor) {
  /** Of a column that has given its id up, so that no change has a cell for it. */
  static final long NO_CELLS = -1;

  public TargetColumn(
      int id,
      String sourceName,
      ValueType type,
      String name,
      @Nullable String overflowKey,
      long since,
      long until) {
    this(id, sourceName, type, name, overflowKey, since, until, 0);
  }

  public boolean live() {
    return until == 0;
  }

  /** Whether its values go to a column of a new type, which has its former id. */
  boolean converted() {
    return id < 0 && until == since;
  }

  /** Whether changes after this {@code seq} may have a value for it. */
  public boolean outlasts(long seq) {
    return live() || until > seq;
  }

  TargetColumn named(String newName) {
    return new TargetColumn(id, sourceName, type, newName, overflowKey, since, until, successor);
  }

  TargetColumn overflowingTo(@Nullable String key) {
    return new TargetColumn(id, sourceName, type, name, key, since, until, successor);
  }

  TargetColumn withId(int newId) {
    return new TargetColumn(newId, sourceName, type, name, overflowKey, since, until);
  }

  /** As a column that the source no longer has from this schema version on. */
  TargetColumn endingAt(long version) {
    return new TargetColumn(id, sourceName, type, name, overflowKey, since, version);
  }

  /** Under a free id, leaving its own to the column of the new type. */
  TargetColumn retired(int freeId, Column successor) {
    return new TargetColumn(
        freeId, successor.name(), type, name, overflowKey, since, since, successor.id());
  }

  /** As the source's column now is. */
  TargetColumn following(Column column) {
    return new TargetColumn(id, column.name(), column.type(), name, overflowKey, since, 0);
  }

  public String sql() {
    return Sql.name(name);
  }

  /** Its cell in the change log's DATA or BEFORE. */
  public String cell(String row) {
    String cell = "GET(%s, '%s')".formatted(row, ChangeLog.cellName(id));
    if (type.equals(FormerDates.TYPE)) {
      return FormerDates.cell(cell);
    }
    return type.equals(VarcharDecimals.TYPE) ? VarcharDecimals.exactCell(cell) : cell;
  }

  /**
   * Its value as a part of a key in the change log. One that has overflowed is known by its exact
   * text alone, since an earlier release stored NULL where this one stores an approximation.
   */
  public String loggedKey() {
    return SnowflakeTypes.overflowsAsKey(type)
        ? SnowflakeTypes.exactValue(type, cell("DATA"))
        : SnowflakeTypes.value(type, cell("DATA"));
  }

  /** The same in a row of the table that is called {@code t}. */
  public String storedKey() {
    return type.kind() == ValueType.Kind.DECIMAL || type.kind() == ValueType.Kind.JSON
        ? "IFF(%s IS NULL, t.%s, NULL)".formatted(storedOverflow(), sql())
        : "t." + sql();
  }

  /** Its overflow in a row of the table that is called {@code t}. */
  public String storedOverflow() {
    return "CAST(GET(t._FIRN_OVERFLOW, %s) AS VARCHAR)".formatted(Sql.text(overflowKey));
  }

  /** The same as a VARIANT, in a statement that names no other table. */
  public String overflowVariant() {
    return "GET(_FIRN_OVERFLOW, " + Sql.text(overflowKey) + ")";
  }

  /** The overflow that it takes over from what it was, or from the column that it converts. */
  public String overflowFrom(TargetColumn earlier) {
    boolean wasDate = earlier.type.kind() == ValueType.Kind.DATE && type.equals(FormerDates.TYPE);
    return wasDate ? FormerDates.overflow(earlier.overflowVariant()) : earlier.overflowVariant();
  }

  /** An object of the columns' overflows that are not NULL; NULL where all are. */
  public static String overflows(
      List<TargetColumn> slots, Function<TargetColumn, String> overflow) {
    List<TargetColumn> kept = slots.stream().filter(slot -> slot.overflowKey() != null).toList();
    return kept.isEmpty()
        ? "NULL"
        : "IFF(COALESCE(%s, NULL) IS NULL, NULL, OBJECT_CONSTRUCT(%s))"
            .formatted(
                Sql.list(kept, overflow),
                Sql.list(kept, slot -> Sql.text(slot.overflowKey()) + ", " + overflow.apply(slot)));
  }
}
