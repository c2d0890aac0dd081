package dev.firn.source.mysql;

import dev.firn.change.TableId;
import dev.firn.config.SourceSettings;
import java.util.List;

/** A table's name on its server. */
record TableName(String database, String table) {

  static TableName of(TableId id) {
    return new TableName(id.schema(), id.table());
  }

  /**
   * @param path a table's name, or its database's and its own
   */
  static TableName of(List<String> path, String defaultDatabase) {
    return new TableName(
        path.size() > 1 ? path.get(0) : defaultDatabase, path.get(path.size() - 1));
  }

  static String quote(String identifier) {
    return "`" + identifier.replace("`", "``") + "`";
  }

  boolean isSelectedBy(SourceSettings settings) {
    return settings.includes(database, table);
  }

  String sql() {
    return quote(database) + "." + quote(table);
  }

  @Override
  public String toString() {
    return database + "." + table;
  }
}
