package dev.firn.buffer.control;

import dev.firn.change.TableId;
import java.util.Collection;
import java.util.Set;
import java.util.stream.Collectors;

/**
 * A column's last value that was too long for Snowflake's default length.
 *
 * @param column its id
 */
public record LongValue(TableId table, int column, long seq) {
  /** The ids of a table's columns that have had one after a {@code seq}. */
  public static Set<Integer> columns(Collection<LongValue> values, TableId table, long after) {
    return values.stream()
        .filter(value -> value.table.equals(table) && value.seq > after)
        .map(LongValue::column)
        .collect(Collectors.toSet());
  }

  public String key() {
    return table.key() + "/" + column;
  }
}
