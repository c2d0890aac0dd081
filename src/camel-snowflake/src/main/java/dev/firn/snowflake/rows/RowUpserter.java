package dev.firn.snowflake.rows;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.firn.snowflake.IngestException;
import dev.firn.snowflake.InvalidOptions;
import dev.firn.snowflake.sql.QualifiedName;
import dev.firn.snowflake.sql.SnowflakeSessionPool;
import dev.firn.snowflake.sql.TableColumn;
import java.io.IOException;
import java.util.ArrayList;
import java.util.Collection;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.stream.Collectors;

/**
 * Upserts or deletes the rows of one exchange in one transaction. The endpoint runs one at a time,
 * since Snowflake enforces no key, and two at once could both insert it.
 */
record RowUpserter(SnowflakeSessionPool sql, QualifiedName table, Set<String> key) {
  /** Snowflake takes 16 MB in one VARIANT on every account. */
  private static final int MOST_BYTES = 15_000_000;

  synchronized void merge(List<byte[]> rows, boolean deletes) throws IOException {
    List<TableColumn> columns = sql.describe(table);
    List<TableColumn> keys = key.stream().map(name -> keyColumn(name, columns)).toList();
    // The later of two rows with one key wins, field by field, as if they had come one by one.
    Map<List<String>, Map<String, String>> byKey = new LinkedHashMap<>();
    FieldMapping lookup = new FieldMapping(columns);
    for (int i = 0; i < rows.size(); i++) {
      Map<String, String> cells = new HashMap<>();
      for (Map.Entry<String, String> field : JsonFields.values(rows.get(i)).entrySet()) {
        TableColumn column = lookup.find(field.getKey());
        if (column != null && (!deletes || keys.contains(column))) {
          cells.put(column.name(), field.getValue());
        }
      }
      byKey.computeIfAbsent(keyOf(cells, keys, i), first -> new HashMap<>()).putAll(cells);
    }
    Collection<Map<String, String>> merged = byKey.values();
    String json = json(merged);
    if (json.getBytes(UTF_8).length > MOST_BYTES) {
      throw new IllegalArgumentException(
          "An upsert or delete takes up to 15 MB of JSON. Split the rows over several exchanges.");
    }
    UpsertSql text = new UpsertSql(table, columns, keys);
    sql.inOneSession(session -> commit(session, text, merged, json, deletes));
  }

  private void commit(
      SnowflakeSessionPool session,
      UpsertSql text,
      Collection<Map<String, String>> rows,
      String json,
      boolean deletes) {
    KeyVisibilityCheck visibility = new KeyVisibilityCheck(session, table);
    boolean hasPolicies = visibility.hasPolicies();
    if (hasPolicies) {
      visibility.requireExempt(text.columns(), text.keys());
    }
    session.run("BEGIN");
    if (deletes || !hasPolicies) {
      session.run(deletes ? text.delete() : text.upsert(rows), json);
    } else {
      // Rows that all have the same fields need no value of the table, which could be a mask.
      rows.stream()
          .collect(Collectors.groupingBy(Map::keySet, LinkedHashMap::new, Collectors.toList()))
          .values()
          .forEach(alike -> session.run(text.upsert(alike), json(alike)));
      visibility.require(text.everyKeyIsFound(), json);
    }
    if (!hasPolicies && visibility.hasPolicies()) {
      throw IngestException.unavailable(
          "A policy was set on %s during the MERGE, which was undone. Send the rows again.", table);
    }
    session.run("COMMIT");
  }

  private static String json(Collection<Map<String, String>> rows) {
    return rows.stream()
        .map(cells -> new String(JsonFields.row(cells), UTF_8))
        .collect(Collectors.joining(",", "[", "]"));
  }

  private TableColumn keyColumn(String name, List<TableColumn> columns) {
    for (TableColumn column : columns) {
      if (column.takes(name)) {
        return column;
      }
    }
    throw InvalidOptions.of("key", "%s has no column %s. Correct the key.".formatted(table, name));
  }

  private static List<String> keyOf(Map<String, String> cells, List<TableColumn> keys, int index) {
    List<String> values = new ArrayList<>();
    for (TableColumn column : keys) {
      String value = cells.getOrDefault(column.name(), "null");
      if (value.equals("null")) {
        throw new IllegalArgumentException(
            "Row %d has no value for %s, which is part of the key. Give it one."
                .formatted(index + 1, column.name()));
      }
      values.add(value);
    }
    return values;
  }
}
