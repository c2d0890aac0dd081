package dev.firn.standin.engine.ddl;

import static java.util.Objects.requireNonNull;
import static java.util.stream.Collectors.joining;
import static java.util.stream.Collectors.toSet;

import dev.firn.standin.catalog.CatalogColumn;
import dev.firn.standin.catalog.CatalogObject;
import dev.firn.standin.translate.DuckDbSql;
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
public record CatalogUpdate(
    List<CatalogObject> removed, List<CatalogObject> added, List<String> rowStatements) {
  public static final CatalogUpdate NONE = new CatalogUpdate(List.of(), List.of());

  public CatalogUpdate(List<CatalogObject> removed, List<CatalogObject> added) {
    this(removed, added, List.of());
  }

  public static CatalogUpdate replacing(CatalogObject before, CatalogObject after) {
    return new CatalogUpdate(List.of(before), List.of(after));
  }

  public boolean isEmpty() {
    return removed.isEmpty() && added.isEmpty();
  }

  /** What brings DuckDB's tables in line. Names and limits live in the catalog alone. */
  public List<String> statements() {
    Map<Long, CatalogObject> gone = new HashMap<>();
    tables(removed).forEach(table -> gone.put(table.id(), table));
    List<String> statements = new ArrayList<>();
    for (CatalogObject table : tables(added)) {
      table.columns().stream()
          .filter(CatalogColumn::counts)
          .map(CatalogUpdate::sequence)
          .forEach(statements::add);
      CatalogObject before = gone.remove(table.id());
      if (before == null) {
        String columns =
            table.columns().stream().map(CatalogUpdate::declared).collect(joining(", "));
        statements.add(
            "CREATE TABLE %s (%s BIGINT, %s)"
                .formatted(table.storedAs(), DuckDbSql.ROW_ID, columns));
        continue;
      }
      String alter = "ALTER TABLE " + table.storedAs();
      onlyIn(before, table)
          .forEach(column -> statements.add(alter + " DROP COLUMN " + column.storedAs()));
      onlyIn(table, before)
          .forEach(column -> statements.add(alter + " ADD COLUMN " + declared(column)));
    }
    // A table may be filled from the one that it replaces.
    statements.addAll(rowStatements);
    gone.values().forEach(table -> statements.add("DROP TABLE " + table.storedAs()));
    return statements;
  }

  static List<CatalogObject> tables(List<CatalogObject> entries) {
    return entries.stream().filter(entry -> entry.kind().stored()).toList();
  }

  private static List<CatalogColumn> onlyIn(CatalogObject table, CatalogObject other) {
    Set<Integer> shared = other.columns().stream().map(CatalogColumn::id).collect(toSet());
    return table.columns().stream().filter(column -> !shared.contains(column.id())).toList();
  }

  private static String sequence(CatalogColumn column) {
    String[] words = requireNonNull(column.defaultValue()).split(" ", -1);
    return "CREATE SEQUENCE IF NOT EXISTS %s MINVALUE 0 START %s INCREMENT %s"
        .formatted(column.storedAs(), words[2], words[4]);
  }

  private static String declared(CatalogColumn column) {
    return column.storedAs() + " " + DuckDbSql.type(column.type());
  }
}
