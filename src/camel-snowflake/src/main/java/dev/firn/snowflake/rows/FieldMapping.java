package dev.firn.snowflake.rows;

import com.fasterxml.jackson.core.JsonToken;
import dev.firn.snowflake.sql.QualifiedName;
import dev.firn.snowflake.sql.TableColumn;
import java.io.IOException;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.TreeMap;
import org.jspecify.annotations.Nullable;

/** A table's columns at one moment, and which field of a row goes into which. */
final class FieldMapping {
  static final FieldMapping NONE = new FieldMapping(List.of());

  private final List<TableColumn> all;
  private final Map<String, TableColumn> exactly = new HashMap<>();
  private final Map<String, TableColumn> anyCase = new TreeMap<>(String.CASE_INSENSITIVE_ORDER);

  FieldMapping(List<TableColumn> all) {
    this.all = all;
    for (TableColumn column : all) {
      exactly.put(column.name(), column);
      anyCase.putIfAbsent(column.name(), column);
    }
  }

  List<TableColumn> all() {
    return all;
  }

  @Nullable TableColumn find(String field) {
    TableColumn column = exactly.get(field);
    return column != null ? column : anyCase.get(field);
  }

  /** Refuses rows of which Snowflake would drop a value without a word. */
  void requireColumnForEachField(QualifiedName table, List<byte[]> rows) throws IOException {
    for (int i = 0; i < rows.size(); i++) {
      Set<TableColumn> filled = new HashSet<>();
      for (Map.Entry<String, JsonToken> field : JsonFields.kinds(rows.get(i)).entrySet()) {
        TableColumn column = find(field.getKey());
        if (column == null && field.getValue() != JsonToken.VALUE_NULL) {
          throw new IllegalArgumentException(
              "%s has no column for the field %s of row %d. Add the column, set addColumns, or name the field in ignoreFields."
                  .formatted(table, field.getKey(), i + 1));
        } else if (column != null && !filled.add(column)) {
          throw new IllegalArgumentException(
              "Row %d has several fields for the column %s of %s, which differ only in letter case. Rename or remove one."
                  .formatted(i + 1, column.name(), table));
        }
      }
    }
  }

  /**
   * A loader stores a null in a VARIANT column as JSON null, and a missing key as NULL. Where the
   * column has a default, the null stays: the default would pass for the row's value.
   */
  List<byte[]> withoutVariantNulls(List<byte[]> rows) throws IOException {
    if (all.stream().noneMatch(FieldMapping::isNullWhenMissing)) {
      return rows;
    }
    List<byte[]> fitted = new ArrayList<>(rows.size());
    for (byte[] row : rows) {
      Set<String> nulls = new HashSet<>();
      for (Map.Entry<String, JsonToken> field : JsonFields.kinds(row).entrySet()) {
        if (field.getValue() == JsonToken.VALUE_NULL && isNullWhenMissing(find(field.getKey()))) {
          nulls.add(field.getKey());
        }
      }
      fitted.add(nulls.isEmpty() ? row : JsonFields.without(nulls, row));
    }
    return fitted;
  }

  private static boolean isNullWhenMissing(@Nullable TableColumn column) {
    return column != null && column.type().equals("VARIANT") && !column.hasDefault();
  }
}
