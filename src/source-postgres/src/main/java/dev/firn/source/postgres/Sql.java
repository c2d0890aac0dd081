package dev.firn.source.postgres;

import static java.util.stream.Collectors.joining;

import dev.firn.change.TableId;
import dev.firn.source.Jdbc;
import java.sql.Array;
import java.sql.Connection;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.util.List;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import org.slf4j.LoggerFactory;

/** Spells PostgreSQL's names and literals, and adds what only it needs to {@link Jdbc}. */
final class Sql {

  private Sql() {}

  static <T> T one(
      Connection connection, String sql, Jdbc.RowMapper<T> mapper, Object... parameters)
      throws SQLException {
    return Jdbc.query(connection, sql, mapper, parameters).get(0);
  }

  /** A column of type text[]; none for null. */
  static List<String> texts(ResultSet row, String column) throws SQLException {
    Array array = row.getArray(column);
    return array == null ? List.of() : List.of((String[]) array.getArray());
  }

  /** Closes from any thread, without waiting for the server. */
  static void abort(@Nullable Connection connection) {
    try {
      if (connection != null) {
        connection.abort(Sql::startClosing);
      }
    } catch (SQLException e) {
      LoggerFactory.getLogger(Sql.class).debug("While closing a connection", e);
    }
  }

  /** Closing a TLS socket can wait for a server that hangs. */
  private static void startClosing(Runnable closing) {
    Thread closer = new Thread(closing, "close a connection");
    closer.setDaemon(true);
    closer.start();
  }

  static String name(String name) {
    return '"' + name.replace("\"", "\"\"") + '"';
  }

  static String name(TableId table) {
    return name(table.schema()) + "." + name(table.table());
  }

  /** The value of a parameter {@code ?::oid[]}. */
  static String oids(Stream<Long> oids) {
    return oids.map(String::valueOf).collect(joining(",", "{", "}"));
  }

  static String literal(String text) {
    return "'" + text.replace("'", "''") + "'";
  }
}
