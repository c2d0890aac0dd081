package dev.firn.source.mysql.connection;

import com.mysql.cj.ServerVersion;
import com.mysql.cj.jdbc.JdbcConnection;
import dev.firn.config.SourceSettings;
import dev.firn.source.CheckupFinding;
import dev.firn.source.ConnectionPooler;
import dev.firn.source.JdbcSession;
import dev.firn.source.SourceException;
import dev.firn.source.SourceException.Kind;
import dev.firn.source.mysql.MySqlDialect;
import java.security.GeneralSecurityException;
import java.sql.Connection;
import java.sql.DriverManager;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.sql.Statement;
import java.time.Duration;
import java.time.Instant;
import java.time.temporal.ChronoUnit;
import java.util.List;
import java.util.Objects;
import java.util.Optional;
import java.util.OptionalLong;
import java.util.Properties;
import java.util.Set;
import org.apache.commons.lang3.exception.ExceptionUtils;
import org.slf4j.LoggerFactory;

/** A connection to the server, whose failures are {@link SourceException}s. */
public class MySqlSession extends JdbcSession {

  public static final Duration NETWORK_TIMEOUT = Duration.ofSeconds(30);

  /** By lock_wait_timeout, or by a query's own time limit in MySQL or in MariaDB. */
  private static final Set<Integer> TIMED_OUT = Set.of(1205, 3024, 1969);

  /** Unknown database, column or table, or a definition newer than the transaction. */
  private static final Set<Integer> TABLE_CHANGED = Set.of(1049, 1054, 1146, 1412);

  private static final Set<Integer> BAD_LOGIN = Set.of(1045, 1130, 1698, 1820, 1862, 3118, 4151);
  private static final Set<Integer> MISSING_GRANT = Set.of(1044, 1142, 1143, 1227);
  private static final int TLS_REQUIRED = 3159;

  /** A sort looks only at the first max_sort_length bytes, and a key can be longer than 1024. */
  private static final String SESSION_SETTINGS =
      """
      SET time_zone = '+00:00', sql_mode = 'ALLOW_INVALID_DATES', lock_wait_timeout = 2,
        character_set_results = utf8mb4, sql_select_limit = 18446744073709551615, sql_big_selects = ON,
        max_sort_length = 8192, sort_buffer_size = CAST(GREATEST(@@sort_buffer_size, 2097152) AS UNSIGNED)""";

  private final SourceSettings settings;
  private final Duration networkTimeout;
  private volatile OptionalLong sessionId = OptionalLong.empty();

  /**
   * Connects at first use.
   *
   * @param networkTimeout how long a silent server is waited for
   */
  public MySqlSession(SourceSettings settings, Duration networkTimeout) {
    this.settings = settings;
    this.networkTimeout = networkTimeout;
  }

  public SourceSettings settings() {
    return settings;
  }

  public MySqlDialect dialect() {
    return MySqlDialect.of(settings);
  }

  /** Runs a statement that needs a lock, and says whether it got it within two seconds. */
  public boolean tryLocking(String sql) {
    return endsInTime(() -> execute(sql));
  }

  /** Runs work, and says whether it did so without the server ending a statement as too slow. */
  public static boolean endsInTime(Runnable work) {
    try {
      work.run();
      return true;
    } catch (SourceException e) {
      if (TIMED_OUT.contains(errorCode(e))) {
        return false;
      }
      throw e;
    }
  }

  /** The server's code for a statement that it did not run; 0 if it gave no answer. */
  private static int errorCode(SourceException failure) {
    return failure.getCause() instanceof SQLException cause ? cause.getErrorCode() : 0;
  }

  /** Runs work that the server may refuse, and returns its code for that, or 0. Silence throws. */
  public static int errorCodeOf(Runnable work) {
    try {
      work.run();
      return 0;
    } catch (SourceException e) {
      if (errorCode(e) == 0) {
        throw e;
      }
      LoggerFactory.getLogger(MySqlSession.class)
          .debug("The server refused a statement with error {}", errorCode(e));
      return errorCode(e);
    }
  }

  /** Rows that arrive as they are read. The connection is busy until they are closed. */
  public ResultSet stream(String sql) {
    return call(
        open -> {
          Statement statement = open.createStatement();
          statement.setEscapeProcessing(false);
          statement.setFetchSize(Integer.MIN_VALUE);
          statement.closeOnCompletion();
          return statement.executeQuery(sql);
        });
  }

  @Override
  public Instant now() {
    return Instant.EPOCH.plus(
        number("SELECT CAST(UNIX_TIMESTAMP(NOW(6)) * 1000000 AS SIGNED)"), ChronoUnit.MICROS);
  }

  /** A global variable's value, which is empty if this server has no such variable. */
  public String variable(String name) {
    return queryFirst(
            "SHOW GLOBAL VARIABLES WHERE Variable_name = ?", row -> row.getString(2), name)
        .orElse("");
  }

  /** Where the binlog ends. */
  public BinlogPosition binlogEnd() {
    return binlogStatus(row -> new BinlogPosition(row.getString("File"), row.getLong("Position")));
  }

  /** Where each of the binlog's files ends, from the oldest on. */
  public List<BinlogPosition> binlogFileEnds() {
    return query("SHOW BINARY LOGS", row -> new BinlogPosition(row.getString(1), row.getLong(2)));
  }

  public <T> T binlogStatus(RowMapper<T> mapper) {
    return queryOne(isAtLeast(8, 2) ? "SHOW BINARY LOG STATUS" : "SHOW MASTER STATUS", mapper);
  }

  /** Whether the server is MySQL itself, in this version or a later one. */
  public boolean isAtLeast(int major, int minor) {
    ServerVersion version = ((JdbcConnection) connection()).getServerVersion();
    return !version.toString().contains("MariaDB")
        && version.meetsMinimum(new ServerVersion(major, minor, 0));
  }

  @Override
  protected void prepare(Connection opened) throws SQLException {
    setNetworkTimeout(networkTimeout);
    // ProxySQL answers this itself, if it is spelt just so.
    if (text("select @@version_comment limit 1").contains("ProxySQL")) {
      ConnectionPooler.fault(settings, "ProxySQL").refuse();
    }
    String version = opened.getMetaData().getDatabaseProductVersion();
    Optional<String> objection = dialect().server().objection(version);
    if (objection.isPresent()) {
      throw new SourceException(
          CheckupFinding.fault(
              "%s names a server of version %s. %s"
                  .formatted(
                      settings.key("url"),
                      version.replaceFirst("^5\\.5\\.5-", ""),
                      objection.get())));
    }
    execute(SESSION_SETTINGS);
    dialect().server().sessionSettings().forEach(this::execute);
    // The id that the driver knows may be a proxy's own, and another session's at the server.
    sessionId = OptionalLong.of(number("SELECT CONNECTION_ID()"));
  }

  /** Users may have deleted it, for its licence. */
  public static void requireDriver() {
    if (MySqlSession.class.getResource("/com/mysql/cj/jdbc/Driver.class") == null) {
      throw SourceException.refused(
          "A MySQL source needs MySQL's driver. Put mysql-connector-j-*.jar from Firn's archive back into lib/, and start Firn again.");
    }
  }

  @Override
  protected Connection connect() throws SQLException {
    requireDriver();
    ConnectionPooler.at(settings).ifPresent(CheckupFinding::refuse);
    Properties properties = new Properties();
    properties.setProperty("connectTimeout", "10000");
    properties.setProperty("socketTimeout", "10000");
    properties.setProperty("connectionAttributes", "program_name:firn");
    // A read waits for the stream, and the stream for Kafka.
    properties.setProperty("netTimeoutForStreamingResults", "86400");
    // By default the driver reads the clock, and TLS takes its locks twice, for each row.
    properties.setProperty("maintainTimeStats", "false");
    properties.setProperty("useReadAheadInput", "false");
    properties.setProperty("useUnbufferedInput", "false");
    properties.setProperty("openTelemetry", "DISABLED");
    properties.putAll(new MySqlDriverOptions(settings).values());
    properties.setProperty("user", settings.user());
    properties.setProperty("password", settings.password());
    properties.setProperty("characterEncoding", "UTF-8");
    properties.setProperty("characterSetResults", "UTF-8");
    properties.setProperty("connectionTimeZone", "UTC");
    properties.setProperty("tinyInt1isBit", "false");
    properties.setProperty("maxAllowedPacket", "1073741824");
    properties.setProperty("allowLoadLocalInfile", "false");
    return DriverManager.getConnection(
        "jdbc:mysql://" + settings.host() + ":" + settings.port() + "/", properties);
  }

  @Override
  public SourceException explain(Throwable failure) {
    return failure instanceof SourceException sorted
        ? sorted
        : explain(failure, failure instanceof SQLException e ? e.getErrorCode() : 0);
  }

  /** Sorts a failure by the server's error code, which is 0 if it gave none. */
  public SourceException explain(Throwable e, int code) {
    Throwable root = ExceptionUtils.getRootCause(e);
    if (root instanceof SourceException refusal) {
      return refusal;
    }
    String message =
        Objects.requireNonNullElse(root.getMessage(), root.toString()).replaceAll("[.\\s]+$", "");
    String url = settings.key("url");
    if (TABLE_CHANGED.contains(code)) {
      return new SourceException(Kind.TABLE_CHANGED, message + ".", e);
    }
    String fix = null;
    if (BAD_LOGIN.contains(code) && settings.login().isRdsIam()) {
      fix =
          "Check that the instance has IAM authentication on, that the user is IDENTIFIED WITH AWSAuthenticationPlugin, that Firn's AWS role may rds-db:connect as that user, and this machine's clock.";
    } else if (BAD_LOGIN.contains(code)) {
      fix = "Check the user in " + url + ", and " + settings.key("password") + ".";
    } else if (MISSING_GRANT.contains(code)) {
      fix =
          "As an administrator, run: "
              + MySqlGrants.everything(dialect().server(), "'" + settings.user() + "'");
    } else if (code == TLS_REQUIRED || isAboutTls(root)) {
      return new SourceException(
          Kind.REFUSED,
          "The connection to %s cannot be protected as its URL asks: %s. %s"
              .formatted(settings, message, MySqlDriverOptions.tlsChoices(settings)),
          e);
    } else if (message.contains("Unable to load authentication plugin")) {
      fix =
          "Firn cannot log in by that plugin. As an administrator, give its user a plain password: ALTER USER %s IDENTIFIED BY '...';"
              .formatted(MySqlTableName.quote(settings.user()));
    } else if (message.contains("Public Key Retrieval")) {
      fix =
          "Without TLS, the login needs the server's public key. In %s, turn TLS on; or name a copy of the server's public_key.pem in serverRSAPublicKeyFile; or, on a network that you trust, add allowPublicKeyRetrieval=true."
              .formatted(url);
    }
    if (fix != null) {
      return new SourceException(
          Kind.REFUSED,
          "%s refused %s: %s. %s".formatted(dialect().server().product(), settings, message, fix),
          e);
    }
    return new SourceException(
        Kind.OUTAGE,
        code != 0
            ? "%s could not serve %s: %s."
                .formatted(dialect().server().product(), settings, message)
            : "Cannot reach %s: %s. Check that the server is up, and %s."
                .formatted(settings, message, url),
        e);
  }

  /** The drivers have no code for a server without TLS. */
  private static boolean isAboutTls(Throwable root) {
    return root instanceof GeneralSecurityException
        || String.valueOf(root.getMessage())
            .matches("SSL Connection required.*|.*does not support SSL");
  }

  /** The server's id for the session, if there is one. Any thread may ask. */
  public OptionalLong sessionId() {
    return sessionId;
  }

  @Override
  public void disconnect() {
    sessionId = OptionalLong.empty();
    super.disconnect();
  }
}
