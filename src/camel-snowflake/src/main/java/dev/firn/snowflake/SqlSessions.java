package dev.firn.snowflake;

import dev.firn.snowflake.IngestException.Reason;
import java.sql.Connection;
import java.sql.PreparedStatement;
import java.sql.ResultSet;
import java.sql.ResultSetMetaData;
import java.sql.SQLException;
import java.sql.Statement;
import java.util.ArrayList;
import java.util.Deque;
import java.util.HashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.ConcurrentLinkedDeque;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/** Runs statements, each on a session that no other thread is using. Sessions open on demand. */
final class SqlSessions implements AutoCloseable {
  private static final int NO_SUCH_FILE = 100_112;

  private final SnowflakeAccount account;
  private final String queryTag;
  private final Deque<Connection> idle = new ConcurrentLinkedDeque<>();
  private volatile boolean closed;

  SqlSessions(SnowflakeAccount account, String queryTag) {
    this.account = account;
    this.queryTag = queryTag;
  }

  /**
   * The result's rows by lower-case column name, without their NULLs.
   *
   * @throws IngestException which quotes no row
   */
  List<Map<String, String>> run(String sql, String... binds) {
    Connection connection = idle.pollFirst();
    try {
      if (connection == null) {
        connection = account.connect(queryTag);
      }
      return binds.length == 0 ? plain(connection, sql) : bound(connection, sql, binds);
    } catch (SQLException e) {
      IngestException failure = explain(sql, e);
      if (failure.reason() != Reason.PERMANENT) {
        // What ended this session has most likely ended the others.
        closeIdle();
        release(connection);
        connection = null;
      }
      throw failure;
    } finally {
      if (connection != null) {
        idle.addFirst(connection);
      }
      if (closed) {
        closeIdle();
      }
    }
  }

  /** Gives work one session for all its statements. If it fails, its transaction is rolled back. */
  void inOneSession(Consumer<SqlSessions> work) {
    try (SqlSessions one = new SqlSessions(account, queryTag)) {
      Optional.ofNullable(idle.pollFirst()).ifPresent(one.idle::add);
      work.accept(one);
      Optional.ofNullable(one.idle.poll()).ifPresent(idle::addFirst);
    } finally {
      if (closed) {
        closeIdle();
      }
    }
  }

  /** Whether a statement failed over a value, and would again with the same rows. */
  static boolean isOfData(IngestException failure) {
    return failure.getCause() instanceof SQLException sql && isOfData(sql);
  }

  private static boolean isOfData(SQLException failure) {
    // A staged file that is missing has such a code too.
    return SnowflakeFault.isOfData(failure)
        && failure.getErrorCode() != NO_SUCH_FILE
        && String.valueOf(failure.getSQLState()).startsWith("22");
  }

  static String literal(String text) {
    return "'" + text.replace("\\", "\\\\").replace("'", "''") + "'";
  }

  private static List<Map<String, String>> plain(Connection connection, String sql)
      throws SQLException {
    try (Statement statement = connection.createStatement()) {
      // With execute, the driver would turn COPY's result into a bare count.
      return rows(statement.executeQuery(sql));
    }
  }

  private static List<Map<String, String>> bound(Connection connection, String sql, String[] binds)
      throws SQLException {
    try (PreparedStatement statement = connection.prepareStatement(sql)) {
      for (int i = 0; i < binds.length; i++) {
        statement.setString(i + 1, binds[i]);
      }
      return rows(statement.executeQuery());
    }
  }

  private static List<Map<String, String>> rows(ResultSet result) throws SQLException {
    List<Map<String, String>> rows = new ArrayList<>();
    try (result) {
      while (result.next()) {
        ResultSetMetaData columns = result.getMetaData();
        Map<String, String> row = new HashMap<>();
        for (int i = 1; i <= columns.getColumnCount(); i++) {
          String value = result.getString(i);
          if (value != null) {
            row.put(columns.getColumnLabel(i).toLowerCase(Locale.ROOT), value);
          }
        }
        rows.add(row);
      }
    }
    return rows;
  }

  private IngestException explain(String sql, SQLException failure) {
    String said = SnowflakeFault.quote(failure);
    HttpProxy proxy = account.proxy();
    // The driver has one code for every failure of HTTP.
    if (proxy != null && said.contains("HTTP status=407")) {
      return proxy.refusal();
    }
    return switch (SnowflakeFault.classify(failure)) {
      case OUTAGE ->
          new IngestException(
              Reason.UNAVAILABLE,
              "Snowflake at %s cannot be reached (%s)".formatted(account.url(), said),
              failure);
      case REFUSED -> account.refused(said);
      case OTHER ->
          new IngestException(
              Reason.PERMANENT,
              "Snowflake refused %s: %s.%s"
                  .formatted(
                      sql.replaceFirst("(?s)\\s+(AS|FROM|USING|COMMENT|[('@]).*", ""),
                      said,
                      isOfData(failure)
                          ? ""
                          : " Check that what it names exists, and the grants of the role."),
              new SQLException(said, failure.getSQLState(), failure.getErrorCode()));
    };
  }

  @Override
  public void close() {
    closed = true;
    closeIdle();
  }

  private void closeIdle() {
    for (Connection each = idle.poll(); each != null; each = idle.poll()) {
      release(each);
    }
  }

  /** In the background, as logging out waits for a server that may hang. */
  private static void release(@Nullable Connection connection) {
    if (connection == null) {
      return;
    }
    Loop.threads("SnowflakeLogout")
        .newThread(
            () -> {
              try {
                connection.close();
              } catch (SQLException alreadyBroken) {
                // There is nothing left to release.
              }
            })
        .start();
  }
}
