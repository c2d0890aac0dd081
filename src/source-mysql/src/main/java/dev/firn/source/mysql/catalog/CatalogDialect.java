package dev.firn.source.mysql.catalog;

import dev.firn.source.mysql.connection.MySqlSession;
import dev.firn.source.mysql.connection.MySqlTableName;
import java.util.HashMap;
import java.util.List;
import java.util.Map;

/** What a server's {@code information_schema} leaves out, or says in its own way. */
public interface CatalogDialect {

  /** A foreign key's table and name. */
  record ForeignKeyName(String table, String name) {}

  /** The rules ON DELETE and ON UPDATE of a database's foreign keys. */
  default Map<ForeignKeyName, List<String>> foreignKeyRules(MySqlSession session, String database) {
    Map<ForeignKeyName, List<String>> rules = new HashMap<>();
    session.query(
        "SELECT TABLE_NAME, CONSTRAINT_NAME, DELETE_RULE, UPDATE_RULE FROM information_schema.REFERENTIAL_CONSTRAINTS WHERE CONSTRAINT_SCHEMA = ?",
        row ->
            rules.put(
                new ForeignKeyName(row.getString(1), row.getString(2)),
                List.of(row.getString(3), row.getString(4))),
        database);
    return rules;
  }

  /** A LIST partition's values, or a word in their place if they are not sure. */
  default String listedValues(String shown) {
    return shown;
  }

  /** Corrects a table's columns. */
  default List<MySqlColumn> columns(
      MySqlSession session, MySqlTableName table, List<MySqlColumn> shown) {
    return shown;
  }

  /** Corrects all of a database's tables, with their columns. */
  default List<MySqlTable> tables(MySqlSession session, String database, List<MySqlTable> shown) {
    return shown;
  }
}
