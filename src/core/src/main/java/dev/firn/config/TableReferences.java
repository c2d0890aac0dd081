package dev.firn.config;

import dev.firn.config.syntax.NamePattern;
import java.util.List;

/**
 * The tables and columns that one rule or route names. A misspelt name would leave data unhidden or
 * a table in the wrong mode, so each must have matched something.
 *
 * @param where the setting or the route that has the patterns
 * @param patterns of {@code source.schema.table}
 * @param howToMarkOptional what the user writes for names that are yet to come
 */
public record TableReferences(
    String where,
    List<NamePattern> patterns,
    List<ColumnReference> columns,
    String howToMarkOptional) {
  /**
   * A column of any of those tables.
   *
   * @param where the setting or the action that names the column
   * @param hides whether the column is named in order to keep its values back
   */
  public record ColumnReference(String where, String name, boolean hides) {}

  public boolean matches(String table) {
    return patterns.stream().anyMatch(pattern -> pattern.matches(table));
  }
}
