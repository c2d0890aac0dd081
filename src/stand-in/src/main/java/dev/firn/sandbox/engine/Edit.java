package dev.firn.sandbox.engine;

import static java.util.Objects.requireNonNull;
import static java.util.stream.Collectors.joining;
import static java.util.stream.Collectors.toSet;

import dev.firn.sandbox.catalog.Column;
import dev.firn.sandbox.catalog.Entry;
import dev.firn.sandbox.translate.Duck;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;

/**
 * What one DDL statement does. A changed entry is both removed and added.
 *
 * @param rowStatements fill new tables and columns
 */
record Edit(List<Entry> removed, List<Entry> added, List<String> rowStatements) {
  static final Edit NONE = new Edit(List.of(), List.of(), List.of());

  boolean isEmpty() {
    return removed.isEmpty() && added.isEmpty();
  }

  /** The DDL that brings DuckDB's tables in line. Names and limits live in the catalog alone. */
  List<String> tableStatements() {
    Map<Long, Entry> gone = new HashMap<>();
    tables(removed).forEach(table -> gone.put(table.id(), table));
    List<String> statements = new ArrayList<>();
    for (Entry table : tables(added)) {
      table.columns().stream().filter(Column::counts).map(Edit::sequence).forEach(statements::add);
      Entry before = gone.remove(table.id());
      if (before == null) {
        String columns = table.columns().stream().map(Edit::declared).collect(joining(", "));
        statements.add(
            "CREATE TABLE %s (%s BIGINT, %s)".formatted(table.storedAs(), Duck.ROW_ID, columns));
        continue;
      }
      String alter = "ALTER TABLE " + table.storedAs();
      onlyIn(before, table)
          .forEach(column -> statements.add(alter + " DROP COLUMN " + column.storedAs()));
      onlyIn(table, before)
          .forEach(column -> statements.add(alter + " ADD COLUMN " + declared(column)));
    }
    gone.values().forEach(table -> statements.add("DROP TABLE " + table.storedAs()));
    return statements;
  }

  static List<Entry> tables(List<Entry> entries) {
    return entries.stream().filter(entry -> entry.kind().stored()).toList();
  }

  private static List<Column> onlyIn(Entry table, Entry other) {
    Set<Integer> shared = other.columns().stream().map(Column::id).collect(toSet());
    return table.columns().stream().filter(column -> !shared.contains(column.id())).toList();
  }

  private static String sequence(Column column) {
    String[] words = requireNonNull(column.defaultValue()).split(" ", -1);
    return "CREATE SEQUENCE IF NOT EXISTS %s MINVALUE 0 START %s INCREMENT %s"
        .formatted(column.storedAs(), words[2], words[4]);
  }

  private static String declared(Column column) {
    return column.storedAs() + " " + Duck.type(column.type());
  }
}
