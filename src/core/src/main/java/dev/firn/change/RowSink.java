package dev.firn.change;

import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/** Takes the rows that a snapshot reads, value by value in the order of the table's columns. */
public interface RowSink {
  /** The next value in its form of {@link ValueType.Kind}, or NULL. */
  void value(@Nullable Object value);

  /**
   * The next value as valid UTF-8, which spares making an object of it. The bytes are what its form
   * prints as, and are not kept. Not for floats and booleans.
   */
  void text(byte[] utf8, int from, int to);

  void endRow();

  /** About how much the rows so far weigh as text. */
  long bytes();

  /** Forgets all rows, for a read that begins again. */
  void clear();

  /** A whole row. A column that it lacks is NULL. */
  default void row(List<String> columns, Map<String, @Nullable Object> row) {
    columns.forEach(column -> value(row.get(column)));
    endRow();
  }
}
