package dev.firn.standin;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.firn.standin.catalog.SessionContext;
import java.sql.Connection;
import java.sql.DriverManager;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.sql.Statement;
import java.util.Map;
import java.util.Properties;
import java.util.StringJoiner;
import java.util.concurrent.Future;
import java.util.concurrent.FutureTask;
import java.util.concurrent.atomic.AtomicInteger;

/** A session of the real JDBC driver, with results as text. */
final class SqlClient implements AutoCloseable {
  private static final AtomicInteger SCHEMAS = new AtomicInteger();

  final Connection connection;

  SqlClient(StandIn standIn) throws SQLException {
    this(standIn.settings());
  }

  SqlClient(Map<String, String> settings) throws SQLException {
    Properties login = new Properties();
    login.put("account", SessionContext.ACCOUNT);
    login.put("user", settings.get("snowflake.user"));
    login.put("authenticator", "SNOWFLAKE_JWT");
    login.put("private_key_file", settings.get("snowflake.private-key"));
    login.put("role", settings.get("snowflake.role"));
    login.put("warehouse", settings.get("snowflake.warehouse"));
    login.put("db", settings.get("snowflake.database"));
    login.put("QUERY_TAG", "test");
    login.put("TIMEZONE", "UTC");
    login.put("JDBC_QUERY_RESULT_FORMAT", "JSON");
    login.put("CLIENT_RESULT_CHUNK_SIZE", "16");
    login.put("CLIENT_ENABLE_CONSERVATIVE_MEMORY_USAGE", "false");
    login.put("maxHttpRetries", "2");
    // The driver talks to the stand-in and to nothing else.
    login.put("ssl", "off");
    login.put("disableOCSPChecks", "true");
    login.put("CERT_REVOCATION_CHECK_MODE", "DISABLED");
    login.put("disablePlatformDetection", "true");
    login.put("CLIENT_TELEMETRY_ENABLED", "false");
    login.put("CLIENT_OUT_OF_BAND_TELEMETRY_ENABLED", "false");
    connection =
        DriverManager.getConnection(
            settings.get("snowflake.url").replace("http:", "jdbc:snowflake:"), login);
  }

  static SqlClient inNewSchema(StandIn standIn) throws SQLException {
    SqlClient client = new SqlClient(standIn);
    client.run("CREATE SCHEMA STAND_IN_" + SCHEMAS.incrementAndGet());
    return client;
  }

  /** Another session in the same schema. */
  SqlClient sibling(StandIn standIn) throws SQLException {
    SqlClient other = new SqlClient(standIn);
    other.run("USE SCHEMA " + connection.getSchema());
    return other;
  }

  /** The last statement's rows, as in {@code 1,a;2,null}, or its update count. */
  String run(String... statements) throws SQLException {
    String last = "";
    for (String sql : statements) {
      try (Statement statement = connection.createStatement()) {
        last =
            statement.execute(sql)
                ? text(statement.getResultSet())
                : String.valueOf(statement.getUpdateCount());
      }
    }
    return last;
  }

  Future<String> start(String sql) {
    FutureTask<String> task = new FutureTask<>(() -> run(sql));
    new Thread(task).start();
    return task;
  }

  void refuses(int code, String sql) {
    assertThatThrownBy(() -> run(sql))
        .as(sql)
        .isInstanceOfSatisfying(
            SQLException.class,
            e -> assertThat(e.getErrorCode()).as(e.getMessage()).isEqualTo(code));
  }

  static String text(ResultSet rows) throws SQLException {
    StringJoiner all = new StringJoiner(";");
    while (rows.next()) {
      StringJoiner row = new StringJoiner(",");
      for (int i = 1; i <= rows.getMetaData().getColumnCount(); i++) {
        row.add(String.valueOf(rows.getString(i)).replaceAll("\n *", ""));
      }
      all.add(row.toString());
    }
    return all.toString();
  }

  @Override
  public void close() throws SQLException {
    connection.close();
  }
}
