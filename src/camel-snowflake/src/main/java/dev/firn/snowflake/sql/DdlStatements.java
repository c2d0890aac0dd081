package dev.firn.snowflake.sql;

import java.util.Map;

/**
 * The text of the statements that make and extend tables. A table or schema is given as SQL spells
 * it, and columns as their stored names with what follows the name in a definition.
 */
public final class DdlStatements {
  private DdlStatements() {}

  public static String createSchemaIfNotExists(String schema) {
    return "CREATE SCHEMA IF NOT EXISTS " + schema;
  }

  public static String createTable(String table, Map<String, String> columns) {
    return "CREATE TABLE %s (%s)".formatted(table, definitions(columns));
  }

  public static String createTableIfNotExists(String table, Map<String, String> columns) {
    return createTable("IF NOT EXISTS " + table, columns);
  }

  public static String addColumns(String table, Map<String, String> columns) {
    return alterTable(table, "ADD COLUMN " + definitions(columns));
  }

  public static String addColumnIfNotExists(String table, String name, String type) {
    return alterTable(table, "ADD COLUMN IF NOT EXISTS " + definitions(Map.of(name, type)));
  }

  public static String alterTable(String table, String action) {
    return "ALTER TABLE " + table + " " + action;
  }

  private static String definitions(Map<String, String> columns) {
    return Sql.list(
        columns.entrySet(), column -> Sql.name(column.getKey()) + " " + column.getValue());
  }
}
