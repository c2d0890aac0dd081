package dev.firn.warehouse;

import java.sql.ResultSet;
import java.sql.SQLException;
import java.sql.Statement;
import java.util.ArrayList;
import java.util.List;

/** Opens a statement for the SQL, on the caller's session. */
public interface Statements {
  /** Makes a value of a result's current row. */
  interface RowReader<T> {
    T read(ResultSet row) throws SQLException;
  }

  Statement open(String sql) throws SQLException;

  /** Returns how many rows it changed. */
  default long execute(String sql) throws SQLException {
    try (Statement statement = open(sql)) {
      return statement.execute(sql) ? 0 : statement.getLargeUpdateCount();
    }
  }

  default <T> List<T> query(String sql, RowReader<T> reader) throws SQLException {
    try (Statement statement = open(sql)) {
      return read(statement.executeQuery(sql), reader);
    }
  }

  static <T> List<T> read(ResultSet rows, RowReader<T> reader) throws SQLException {
    try (rows) {
      List<T> read = new ArrayList<>();
      while (rows.next()) {
        read.add(reader.read(rows));
      }
      return read;
    }
  }

  /** No rows if the object is missing. Snowflake says the same of one that the role may not see. */
  default <T> List<T> queryUnlessAbsent(String sql, RowReader<T> reader) throws SQLException {
    int noSuchObject = 2003;
    int noSuchScope = 2043;
    try {
      return query(sql, reader);
    } catch (SQLException e) {
      if (e.getErrorCode() == noSuchObject || e.getErrorCode() == noSuchScope) {
        return List.of();
      }
      throw e;
    }
  }
}
