package dev.firn.source.mysql.value;

import dev.firn.source.mysql.catalog.MySqlColumn;
import dev.firn.source.mysql.catalog.MySqlTable;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** What a server's row images have that MySQL's do not. */
public interface RowDialect {

  /** Whether {@link TableMapMetadata} can define a table. */
  default boolean logsDefinitions() {
    return true;
  }

  /** Whether a table may keep its former rows, so that a delete is logged as an update. */
  default boolean hasSystemVersioning() {
    return false;
  }

  /**
   * For a type's code that MySQL does not log; null if it is unknown here too.
   *
   * @param sizes the TABLE_MAP event's, at this column's
   */
  default @Nullable TableMapType type(int code, BinlogBytes sizes) {
    return null;
  }

  /** Null if the values are stored as in MySQL. */
  default @Nullable CellDecoder decoder(
      TableMapType logged, MySqlColumn column, CharsetDecoders charsets) {
    return null;
  }

  /**
   * The bytes of each value that follows those of the table's columns.
   *
   * @return null if the table cannot have such values
   */
  default @Nullable List<Integer> hiddenSizes(MySqlTable table, List<TableMapType> further) {
    return further.isEmpty() ? List.of() : null;
  }

  /** Whether a row is a present one, by the bytes of its {@link MySqlTable#rowEnd}. */
  default boolean isCurrent(BinlogBytes rowEnd) {
    return true;
  }
}
