package dev.firn.source.mysql.ddl;

import dev.firn.source.mysql.catalog.MySqlDataType;
import dev.firn.source.mysql.catalog.MySqlTable;
import dev.firn.source.mysql.connection.MySqlSqlText;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/** Puts a server's statements into MySQL's words. */
public interface DdlDialect {

  /**
   * DDL for MySQL's grammar.
   *
   * @param types of the columns whose own MySQL lacks, by their names in the statement
   */
  record Translation(String sql, Map<String, MySqlDataType> types) {}

  /** Without comments, and beginning as MySQL's statement for the same tables would. */
  default String plain(String logged) {
    return MySqlSqlText.withoutComments(logged, "!");
  }

  /**
   * Words the clauses of a {@linkplain #plain plain} statement so that they have the same effect.
   *
   * @param table the first that it names, as it was before; null if there was none
   * @throws IllegalArgumentException if only the server can tell that effect
   */
  default Translation translate(String sql, long sqlMode, @Nullable MySqlTable table) {
    return new Translation(sql, Map.of());
  }
}
