package dev.firn.capture.state;

import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/** A row's identity: its key columns' values, in the key's order. */
public record KeyValues(List<@Nullable Object> values) {

  public static KeyValues of(Map<String, @Nullable Object> row, List<String> columns) {
    List<@Nullable Object> values = new ArrayList<>(columns.size());
    for (String column : columns) {
      values.add(row.get(column));
    }
    return new KeyValues(values);
  }

  public Map<String, @Nullable Object> asRow(List<String> columns) {
    Map<String, @Nullable Object> row = new LinkedHashMap<>();
    for (int i = 0; i < columns.size(); i++) {
      row.put(columns.get(i), values.get(i));
    }
    return row;
  }

  @Override
  public String toString() {
    return "a key";
  }
}
