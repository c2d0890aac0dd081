package dev.firn.source.mariadb;

import dev.firn.source.SourceException;
import dev.firn.source.mysql.catalog.CatalogDialect;
import dev.firn.source.mysql.catalog.MySqlColumn;
import dev.firn.source.mysql.catalog.MySqlDataType;
import dev.firn.source.mysql.catalog.MySqlTable;
import dev.firn.source.mysql.connection.MySqlSession;
import dev.firn.source.mysql.connection.MySqlSqlText;
import dev.firn.source.mysql.connection.MySqlTableName;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.TreeMap;
import java.util.regex.Pattern;
import java.util.stream.Stream;

/** Finds foreign keys' rules, JSON columns, system versioning and hashed keys in MariaDB. */
final class MariaDbCatalog implements CatalogDialect {

  private static final String CHILDREN =
      "SELECT DISTINCT TABLE_NAME FROM information_schema.KEY_COLUMN_USAGE WHERE TABLE_SCHEMA = ? AND REFERENCED_TABLE_NAME IS NOT NULL";
  private static final String COLUMN_CHECKS =
      "SELECT TABLE_NAME, CHECK_CLAUSE FROM information_schema.CHECK_CONSTRAINTS WHERE LEVEL = 'Column' AND CONSTRAINT_SCHEMA = ?";
  private static final String VERSIONED =
      "SELECT TABLE_NAME FROM information_schema.TABLES WHERE TABLE_TYPE = 'SYSTEM VERSIONED' AND TABLE_SCHEMA = ?";
  private static final String ROW_END =
      "SELECT COLUMN_NAME FROM information_schema.COLUMNS WHERE GENERATION_EXPRESSION = 'ROW END' AND TABLE_SCHEMA = ? AND TABLE_NAME = ?";
  private static final String HASHED_KEYS =
      "SELECT TABLE_NAME, INDEX_NAME FROM information_schema.STATISTICS WHERE INDEX_TYPE = 'HASH' AND INDEX_NAME <> 'PRIMARY' AND TABLE_SCHEMA = ?";

  private static final Pattern FOREIGN_KEY =
      Pattern.compile("CONSTRAINT (%s) FOREIGN KEY .*".formatted(MySqlSqlText.QUOTED));

  /** A user who may only read is shown the rules nowhere but in each table's definition. */
  @Override
  public Map<ForeignKeyName, List<String>> foreignKeyRules(MySqlSession session, String database) {
    Map<ForeignKeyName, List<String>> rules = new HashMap<>();
    for (String table : session.query(CHILDREN, row -> row.getString(1), database)) {
      MySqlSqlText.Masked definition =
          MySqlSqlText.mask(definition(session, new MySqlTableName(database, table)));
      FOREIGN_KEY
          .matcher(definition.text())
          .results()
          .forEach(
              key ->
                  rules.put(
                      new ForeignKeyName(
                          table, MySqlSqlText.unquote(definition.unmask(key.group(1)))),
                      List.of(rule("DELETE", key.group()), rule("UPDATE", key.group()))));
    }
    return rules;
  }

  /** Empty if the table has gone meanwhile. */
  private static String definition(MySqlSession session, MySqlTableName table) {
    try {
      return session.queryOne("SHOW CREATE TABLE " + table.sql(), row -> row.getString(2));
    } catch (SourceException e) {
      if (e.kind() != SourceException.Kind.TABLE_CHANGED) {
        throw e;
      }
      return "";
    }
  }

  private static String rule(String event, String key) {
    return Stream.of("CASCADE", "SET NULL")
        .filter(rule -> key.contains("ON " + event + " " + rule))
        .findFirst()
        .orElse("NO ACTION");
  }

  /** The DEFAULT partition is shown just as one for the value 0 is. */
  @Override
  public String listedValues(String shown) {
    return shown.equals("0") ? "DEFAULT" : shown;
  }

  @Override
  public List<MySqlColumn> columns(
      MySqlSession session, MySqlTableName table, List<MySqlColumn> shown) {
    return shown.stream().noneMatch(column -> column.type() == MySqlDataType.LONGTEXT)
        ? shown
        : withJson(
            table,
            shown,
            pairs(session, COLUMN_CHECKS + " AND TABLE_NAME = ?", table.database(), table.table()));
  }

  /** A key that is too long for an index is kept as a hash, which gives a snapshot no order. */
  @Override
  public List<MySqlTable> tables(MySqlSession session, String database, List<MySqlTable> shown) {
    Set<List<String>> checks = pairs(session, COLUMN_CHECKS, database);
    Set<List<String>> hashed = pairs(session, HASHED_KEYS, database);
    List<String> versioned = session.query(VERSIONED, row -> row.getString(1), database);
    List<MySqlTable> tables = new ArrayList<>();
    for (MySqlTable table : shown) {
      String name = table.name().table();
      Map<String, List<String>> keys = new TreeMap<>(table.uniqueKeys());
      keys.keySet().removeIf(key -> hashed.contains(List.of(name, key)));
      String rowEnd = versioned.contains(name) ? session.text(ROW_END, database, name) : null;
      // The server adds it to each key. All current rows have the same, which differs by version.
      keys.replaceAll(
          (key, columns) -> columns.stream().filter(column -> !column.equals(rowEnd)).toList());
      keys.values().removeIf(List::isEmpty);
      tables.add(
          table
              .withColumns(withJson(table.name(), table.columns(), checks))
              .withUniqueKeys(keys)
              .withRowEnd(rowEnd));
    }
    return tables;
  }

  private static List<MySqlColumn> withJson(
      MySqlTableName table, List<MySqlColumn> columns, Set<List<String>> checks) {
    return columns.stream()
        .map(
            column -> {
              String check = "json_valid(" + MySqlTableName.quote(column.name()) + ")";
              return column.type() == MySqlDataType.LONGTEXT
                      && checks.contains(List.of(table.table(), check))
                  ? column.typed(MySqlDataType.JSON_TEXT)
                  : column;
            })
        .toList();
  }

  private static Set<List<String>> pairs(MySqlSession session, String sql, Object... parameters) {
    return Set.copyOf(
        session.query(sql, row -> List.of(row.getString(1), row.getString(2)), parameters));
  }
}
