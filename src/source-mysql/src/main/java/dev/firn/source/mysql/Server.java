package dev.firn.source.mysql;

import com.fasterxml.jackson.databind.util.ClassUtil;
import dev.firn.config.SourceSettings;
import dev.firn.source.Jdbc;
import dev.firn.source.Jdbc.RowMapper;
import dev.firn.source.SourceException;
import dev.firn.source.SourceException.Kind;
import java.security.GeneralSecurityException;
import java.sql.Connection;
import java.sql.DatabaseMetaData;
import java.sql.DriverManager;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.sql.Statement;
import java.time.Duration;
import java.time.Instant;
import java.time.temporal.ChronoUnit;
import java.util.List;
import java.util.Objects;
import java.util.OptionalLong;
import java.util.Properties;
import java.util.Set;
import org.jspecify.annotations.Nullable;
import org.slf4j.LoggerFactory;

/** A connection to the server, whose failures are {@link SourceException}s. */
final class Server implements AutoCloseable {

  static final Duration PATIENCE = Duration.ofSeconds(30);

  /** By lock_wait_timeout, or by a query's own MAX_EXECUTION_TIME. */
  private static final Set<Integer> TIMED_OUT = Set.of(1205, 3024);

  /** Unknown database, column or table, or a definition newer than the transaction. */
  private static final Set<Integer> TABLE_CHANGED = Set.of(1049, 1054, 1146, 1412);

  private static final Set<Integer> BAD_LOGIN = Set.of(1045, 1130, 1820, 1862, 3118);
  private static final Set<Integer> MISSING_GRANT = Set.of(1044, 1142, 1143, 1227);
  private static final int TLS_REQUIRED = 3159;

  /** A sort looks only at the first max_sort_length bytes, and a key can be longer than 1024. */
  private static final String SESSION =
      """
      SET time_zone = '+00:00', sql_mode = 'ALLOW_INVALID_DATES', lock_wait_timeout = 2,
        character_set_results = utf8mb4, max_execution_time = 0, sql_select_limit = 18446744073709551615, sql_big_selects = ON,
        transaction_isolation = 'REPEATABLE-READ',
        max_sort_length = 8192, sort_buffer_size = CAST(GREATEST(@@sort_buffer_size, 2097152) AS UNSIGNED)
        /*!80030 , show_gipk_in_create_table_and_information_schema = ON */""";

  private final SourceSettings settings;
  private final Duration patience;
  private volatile @Nullable Connection connection;
  private volatile OptionalLong sessionId = OptionalLong.empty();
  private volatile boolean closed;

  /**
   * Connects at first use.
   *
   * @param patience how long a silent server is waited for
   */
  Server(SourceSettings settings, Duration patience) {
    this.settings = settings;
    this.patience = patience;
  }

  SourceSettings settings() {
    return settings;
  }

  synchronized <T> List<T> query(String sql, RowMapper<T> mapper, Object... parameters) {
    try {
      return Jdbc.query(connection(), sql, mapper, parameters);
    } catch (SQLException e) {
      throw failure(e);
    }
  }

  String text(String sql, Object... parameters) {
    return query(sql, row -> Objects.toString(row.getString(1), ""), parameters).stream()
        .findFirst()
        .orElse("");
  }

  synchronized void execute(String sql) {
    try {
      Jdbc.execute(connection(), sql);
    } catch (SQLException e) {
      throw failure(e);
    }
  }

  /** Runs a statement that needs a lock, and says whether it got it within two seconds. */
  boolean tryLocking(String sql) {
    try {
      execute(sql);
      return true;
    } catch (SourceException e) {
      if (TIMED_OUT.contains(errorCode(e))) {
        return false;
      }
      throw e;
    }
  }

  /** The server's code for a statement that it did not run; 0 if it gave no answer. */
  static int errorCode(SourceException failure) {
    return failure.getCause() instanceof SQLException cause ? cause.getErrorCode() : 0;
  }

  /** Rows that arrive as they are read. The connection is busy until they are closed. */
  ResultSet stream(String sql) throws SQLException {
    Statement statement = connection().createStatement();
    statement.setEscapeProcessing(false);
    statement.setFetchSize(Integer.MIN_VALUE);
    statement.closeOnCompletion();
    return statement.executeQuery(sql);
  }

  Instant now() {
    return Instant.EPOCH.plus(
        Long.parseLong(text("SELECT CAST(UNIX_TIMESTAMP(NOW(6)) * 1000000 AS SIGNED)")),
        ChronoUnit.MICROS);
  }

  /** Where the binlog ends. */
  BinlogPosition binlogEnd() {
    return binlogStatus(row -> new BinlogPosition(row.getString("File"), row.getLong("Position")));
  }

  /** Where each of the binlog's files ends, from the oldest on. */
  List<BinlogPosition> binlogFileEnds() {
    return query("SHOW BINARY LOGS", row -> new BinlogPosition(row.getString(1), row.getLong(2)));
  }

  <T> T binlogStatus(RowMapper<T> mapper) {
    return query(isAtLeast(8, 2) ? "SHOW BINARY LOG STATUS" : "SHOW MASTER STATUS", mapper).get(0);
  }

  boolean isAtLeast(int major, int minor) {
    try {
      DatabaseMetaData server = connection().getMetaData();
      return server.getDatabaseMajorVersion() * 100 + server.getDatabaseMinorVersion()
          >= major * 100 + minor;
    } catch (SQLException e) {
      throw failure(e);
    }
  }

  private synchronized Connection connection() throws SQLException {
    Connection open = connection;
    if (open == null && !closed) {
      open = connect(settings);
      connection = open;
      if (closed) {
        close();
      }
      try (Statement statement = open.createStatement()) {
        open.setNetworkTimeout(Runnable::run, (int) patience.toMillis());
        Prerequisites.requireMySql8(settings, open.getMetaData());
        statement.execute(SESSION);
        // The id that the driver knows may be a proxy's own, and another session's at the server.
        sessionId =
            OptionalLong.of(
                Jdbc.query(open, "SELECT CONNECTION_ID()", row -> row.getLong(1)).get(0));
      } catch (SQLException | SourceException e) {
        disconnect();
        throw e;
      }
    }
    if (open == null) {
      throw new SQLException("the connection was closed");
    }
    return open;
  }

  /** A connection with the user's options, and a session as the server's defaults make it. */
  private static Connection connect(SourceSettings settings) throws SQLException {
    return DriverManager.getConnection(
        "jdbc:mysql://" + settings.host() + ":" + settings.port() + "/", properties(settings));
  }

  private static Properties properties(SourceSettings settings) {
    Properties properties = new Properties();
    properties.setProperty("connectTimeout", "10000");
    properties.setProperty("socketTimeout", "10000");
    properties.setProperty("connectionAttributes", "program_name:firn");
    // A read waits for the stream, and the stream for Kafka.
    properties.setProperty("netTimeoutForStreamingResults", "86400");
    properties.putAll(new DriverOptions(settings).values());
    properties.setProperty("user", settings.user());
    properties.setProperty("password", settings.password());
    properties.setProperty("characterEncoding", "UTF-8");
    properties.setProperty("characterSetResults", "UTF-8");
    properties.setProperty("connectionTimeZone", "UTC");
    properties.setProperty("tinyInt1isBit", "false");
    properties.setProperty("maxAllowedPacket", "1073741824");
    properties.setProperty("allowLoadLocalInfile", "false");
    return properties;
  }

  SourceException failure(SQLException e) {
    return failure(settings, e.getErrorCode(), e);
  }

  static SourceException failure(SourceSettings settings, int code, Throwable e) {
    Throwable root = ClassUtil.getRootCause(e);
    if (root instanceof SourceException refusal) {
      return refusal;
    }
    String said =
        Objects.requireNonNullElse(root.getMessage(), root.toString()).replaceAll("[.\\s]+$", "");
    String prefix = "source." + settings.name();
    if (TABLE_CHANGED.contains(code)) {
      return new SourceException(Kind.TABLE_CHANGED, said + ".", e);
    }
    String fix = null;
    if (BAD_LOGIN.contains(code)) {
      fix = "Check the user in " + prefix + ".url, and " + prefix + ".password.";
    } else if (MISSING_GRANT.contains(code)) {
      fix = Prerequisites.grantAdvice("'" + settings.user() + "'");
    } else if (code == TLS_REQUIRED || isAboutTls(root)) {
      return new SourceException(
          Kind.REFUSED,
          "The connection to %s cannot be protected as its URL asks: %s. %s"
              .formatted(settings, said, DriverOptions.tlsChoices(settings)),
          e);
    } else if (said.contains("Public Key Retrieval")) {
      fix =
          "Without TLS, the login needs the server's public key. In %s.url, turn TLS on; or name a copy of the server's public_key.pem in serverRSAPublicKeyFile; or, on a network that you trust, add allowPublicKeyRetrieval=true."
              .formatted(prefix);
    }
    if (fix != null) {
      return new SourceException(
          Kind.REFUSED, "MySQL refused %s: %s. %s".formatted(settings, said, fix), e);
    }
    return new SourceException(
        Kind.OUTAGE,
        code != 0
            ? "MySQL could not serve %s: %s.".formatted(settings, said)
            : "Cannot reach %s: %s. Check that the server is up, and %s.url."
                .formatted(settings, said, prefix),
        e);
  }

  /** The drivers have no code for a server without TLS. */
  private static boolean isAboutTls(Throwable root) {
    return root instanceof GeneralSecurityException
        || String.valueOf(root.getMessage())
            .matches("SSL Connection required.*|.*does not support SSL");
  }

  /** The server's id for the session, if there is one. Any thread may ask. */
  OptionalLong sessionId() {
    return sessionId;
  }

  /** Any thread may call this, and it ends whatever the connection is doing. */
  @Override
  public void close() {
    closed = true;
    disconnect();
  }

  /** Like {@link #close}, but the next use connects again. */
  void disconnect() {
    Connection open = connection;
    connection = null;
    sessionId = OptionalLong.empty();
    if (open != null) {
      // Closing a TLS socket can wait for a server that hangs.
      Thread closer = new Thread(() -> abort(open), "close " + settings.name());
      closer.setDaemon(true);
      closer.start();
    }
  }

  private static void abort(Connection open) {
    try {
      open.abort(Runnable::run);
    } catch (SQLException e) {
      LoggerFactory.getLogger(Server.class).debug("While closing a connection", e);
    }
  }
}
