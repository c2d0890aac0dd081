package dev.firn.source.mysql.connection;

import dev.firn.change.TableId;
import dev.firn.config.SourceSettings;
import java.util.List;

/** A table's name on its server. */
public record MySqlTableName(String database, String table) {

  public static MySqlTableName of(TableId id) {
    return new MySqlTableName(id.schema(), id.table());
  }

  /** From a table's name alone, or from its database's and its own. */
  public static MySqlTableName of(List<String> path, String defaultDatabase) {
    return new MySqlTableName(
        path.size() > 1 ? path.get(0) : defaultDatabase, path.get(path.size() - 1));
  }

  public static String quote(String identifier) {
    return "`" + identifier.replace("`", "``") + "`";
  }

  public boolean isSelectedBy(SourceSettings settings) {
    return settings.includes(database, table);
  }

  public String sql() {
    return quote(database) + "." + quote(table);
  }

  @Override
  public String toString() {
    return database + "." + table;
  }
}
