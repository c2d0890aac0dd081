package dev.firn.snowflake.sql;

import dev.firn.snowflake.SnowflakeFault;
import java.sql.Connection;
import java.sql.PreparedStatement;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.sql.Statement;
import java.util.ArrayList;
import java.util.List;
import net.snowflake.client.api.statement.SnowflakeStatement;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * One JDBC session, which logs in with its first statement. It serves one thread at a time, but any
 * thread may end it.
 */
public class SnowflakeSession implements AutoCloseable {
  private static final Logger LOG = LoggerFactory.getLogger(SnowflakeSession.class);
  private static final int NO_SUCH_OBJECT = 2003;
  private static final int NO_SUCH_SCOPE = 2043;

  /** Logs in. */
  public interface Connector {
    Connection connect() throws SQLException;
  }

  /** Makes a value of a result's current row. */
  public interface RowReader<T> {
    T read(ResultSet row) throws SQLException;
  }

  /** Takes a result's current row. */
  public interface RowHandler {
    void accept(ResultSet row) throws SQLException;
  }

  private final Connector connector;
  private final List<String> afterLogin;
  private volatile @Nullable Connection connection;
  private volatile boolean closed;

  /**
   * Calls no server.
   *
   * @param afterLogin the statements that follow each login
   */
  public SnowflakeSession(Connector connector, String... afterLogin) {
    this.connector = connector;
    this.afterLogin = List.of(afterLogin);
  }

  /** Logs in now, unless it already has. */
  public Connection connection() throws SQLException {
    if (closed) {
      throw new SQLException("The session is closed.", "08003");
    }
    Connection open = connection;
    if (open == null) {
      open = connector.connect();
      connection = open;
      try {
        execute(afterLogin);
      } catch (SQLException e) {
        disconnect();
        throw e;
      }
    }
    return open;
  }

  /** Every statement without parameters passes here. */
  public Statement open(String sql) throws SQLException {
    return connection().createStatement();
  }

  /** Returns how many rows it changed. */
  public long execute(String sql) throws SQLException {
    try (Statement statement = open(sql)) {
      return statement.execute(sql) ? 0 : statement.getLargeUpdateCount();
    }
  }

  public void execute(List<String> statements) throws SQLException {
    for (String sql : statements) {
      execute(sql);
    }
  }

  /**
   * Sends statements as one request, each of which commits by itself.
   *
   * @return false if one failed, which leaves those before it done
   */
  public boolean tryAtOnce(List<String> statements) throws SQLException {
    String sql = String.join(";\n", statements);
    try (Statement statement = open(sql)) {
      statement
          .unwrap(SnowflakeStatement.class)
          .setParameter("MULTI_STATEMENT_COUNT", statements.size());
      statement.execute(sql);
      return true;
    } catch (SQLException e) {
      if (!isStatementError(e)) {
        throw e;
      }
      return false;
    }
  }

  /** Whether one statement failed, while the session and the account are fine. */
  public static boolean isStatementError(SQLException failure) {
    return SnowflakeFault.classify(failure) == SnowflakeFault.Kind.OTHER;
  }

  /** Whether it failed over a value, which its message quotes. */
  public static boolean isDataError(SQLException failure) {
    return failure.getErrorCode() >= 100_000 && failure.getErrorCode() <= 199_999;
  }

  /** Streams a result that may not fit in memory. */
  public void forEachRow(String sql, RowHandler handler) throws SQLException {
    try (Statement statement = open(sql)) {
      forEachRow(statement.executeQuery(sql), handler);
    }
  }

  public <T> List<T> query(String sql, RowReader<T> reader) throws SQLException {
    List<T> read = new ArrayList<>();
    forEachRow(sql, row -> read.add(reader.read(row)));
    return read;
  }

  <T> List<T> query(String sql, List<String> binds, RowReader<T> reader) throws SQLException {
    try (PreparedStatement statement = connection().prepareStatement(sql)) {
      for (int i = 0; i < binds.size(); i++) {
        statement.setString(i + 1, binds.get(i));
      }
      List<T> read = new ArrayList<>();
      forEachRow(statement.executeQuery(), row -> read.add(reader.read(row)));
      return read;
    }
  }

  private static void forEachRow(ResultSet rows, RowHandler handler) throws SQLException {
    try (rows) {
      while (rows.next()) {
        handler.accept(rows);
      }
    }
  }

  /** No rows if the object is missing. Snowflake says the same of one that the role may not see. */
  public <T> List<T> queryUnlessAbsent(String sql, RowReader<T> reader) throws SQLException {
    try {
      return query(sql, reader);
    } catch (SQLException e) {
      if (e.getErrorCode() == NO_SUCH_OBJECT || e.getErrorCode() == NO_SUCH_SCOPE) {
        return List.of();
      }
      throw e;
    }
  }

  /** For a query that always has one row. */
  public <T> T queryOne(String sql, RowReader<T> reader) throws SQLException {
    return query(sql, reader).get(0);
  }

  /** Logs out, which rolls back any open transaction. The next statement logs in again. */
  public void disconnect() {
    Connection open = connection;
    connection = null;
    try {
      if (open != null) {
        open.close();
      }
    } catch (SQLException e) {
      LOG.debug("The session was already broken", e);
    }
  }

  /** Logs out for good: later statements fail as in an outage. */
  @Override
  public void close() {
    closed = true;
    disconnect();
  }
}
