package dev.firn.warehouse.changelog;

import static java.util.Objects.requireNonNull;

import dev.firn.change.Change;
import dev.firn.change.Column;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/**
 * What one change puts into its {@link ChangeLog}, before {@link ChangeLogRow} checks its values.
 * Each operation has its own factory.
 *
 * @param before the row before, for a log that keeps it; otherwise empty
 * @param hasRowKey whether it is about one row, whose key must then be among the data
 * @param keepsAbsentColumns whether a column that the data lacks keeps its value in the table
 * @param setsValues whether the data reaches the table, where its overflows count
 */
public record ChangeLogEntry(
    Change change,
    Map<String, @Nullable Object> data,
    Map<String, @Nullable Object> before,
    boolean hasRowKey,
    boolean keepsAbsentColumns,
    boolean setsValues) {

  /** A new row has no earlier values to keep, so a column that it lacks is null. */
  public static ChangeLogEntry wholeRow(
      Change change, Map<String, @Nullable Object> row, Map<String, @Nullable Object> before) {
    List<Column> columns = change.schema().columns();
    Map<String, @Nullable Object> whole = row;
    if (row.size() != columns.size()) {
      whole = new HashMap<>(row);
      for (Column column : columns) {
        whole.putIfAbsent(column.name(), null);
      }
    }
    return new ChangeLogEntry(change, whole, before, true, false, true);
  }

  /** An update sets the columns that it has, and leaves the others as they are. */
  public static ChangeLogEntry presentColumns(
      Change change, Map<String, @Nullable Object> row, Map<String, @Nullable Object> before) {
    return new ChangeLogEntry(change, row, before, true, true, true);
  }

  /** A delete's values only say which row goes. */
  public static ChangeLogEntry deletion(
      Change change, Map<String, @Nullable Object> row, Map<String, @Nullable Object> before) {
    return new ChangeLogEntry(change, row, before, true, false, false);
  }

  /** A truncation is about all rows, and so has neither key nor values. */
  public static ChangeLogEntry truncation(Change change) {
    return new ChangeLogEntry(change, Map.of(), Map.of(), false, false, false);
  }

  /** Its data are the values that the matching rows get. */
  public static ChangeLogEntry bulk(Change change) {
    return new ChangeLogEntry(
        change, requireNonNull(change.bulk()).values(), Map.of(), false, false, true);
  }

  /** Leaves the values out, so that they cannot reach a log. */
  @Override
  public String toString() {
    return change.toString();
  }
}
