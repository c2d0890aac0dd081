package dev.firn.source.postgres;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNull;
import static java.util.Objects.requireNonNullElse;

import dev.firn.config.SourceSettings;
import dev.firn.source.Jdbc;
import dev.firn.source.SourceException;
import io.debezium.config.Configuration;
import io.debezium.connector.postgresql.PostgresConnectorConfig;
import io.debezium.connector.postgresql.connection.PostgresConnection;
import java.net.SocketTimeoutException;
import java.net.URLEncoder;
import java.sql.Connection;
import java.sql.SQLException;
import java.util.HashMap;
import java.util.Map;
import org.jspecify.annotations.Nullable;
import org.postgresql.util.PSQLException;

/** How to reach one database, and what its failures mean. */
final class Server {

  /** Every connection prints values alike, whatever the server's or this process's defaults. */
  private static final String SESSION =
      """
      SET TimeZone = 'UTC'; SET DateStyle = 'ISO, YMD'; SET IntervalStyle = 'iso_8601';
      SET extra_float_digits = 3; SET bytea_output = 'hex'; SET search_path = pg_catalog;
      SET standard_conforming_strings = on; SET row_security = off; SET jit = off;
      SET statement_timeout = 0; SET idle_in_transaction_session_timeout = 0;
      SET idle_session_timeout = 0; SET quote_all_identifiers = off;
      SELECT set_config(name, '0', false) FROM pg_settings WHERE name = 'transaction_timeout'""";

  private static final int OLDEST_VERSION = 14;

  private final SourceSettings settings;
  private final Configuration options;
  private final PostgresConnectorConfig config;
  private final @Nullable String applicationName;

  /**
   * @param endpoint the options of the route's Debezium endpoint
   */
  Server(SourceSettings settings, Map<String, String> endpoint) {
    this.settings = settings;
    Map<String, String> options = new HashMap<>(endpoint);
    options.put("topic.prefix", settings.name());
    options.put("database.hostname", settings.host());
    options.put("database.port", Integer.toString(settings.port()));
    options.put("database.dbname", URLEncoder.encode(requireNonNull(settings.database()), UTF_8));
    options.put("database.user", settings.user());
    options.put("database.password", settings.password());
    options.put("slot.max.retries", "0");
    options.putAll(settings.debezium());
    options.keySet().removeIf(DriverOptions::covers);
    Map<String, String> driver =
        DriverOptions.of(settings, requireNonNull(options.get("database.hostname")), endpoint);
    driver.forEach((name, value) -> options.put("driver." + name, value));
    this.applicationName = driver.get("ApplicationName");
    options.put("plugin.name", "pgoutput");
    options.put("slot.name", settings.slot());
    options.put("publication.name", settings.publication());
    options.put("publication.autocreate.mode", "disabled");
    options.put("skipped.operations", "none");
    this.options = Configuration.from(options);
    this.config = new PostgresConnectorConfig(this.options);
  }

  SourceSettings settings() {
    return settings;
  }

  Configuration options() {
    return options;
  }

  PostgresConnectorConfig config() {
    return config;
  }

  /** The full name of one of this source's settings. */
  String setting(String key) {
    return "source." + settings.name() + "." + key;
  }

  PostgresConnection debeziumConnection(String purpose) {
    return new PostgresConnection(config.getJdbcConfig(), "Firn " + purpose);
  }

  /** A connection in autocommit, which waits only briefly for any lock. */
  Connection connect(String purpose) throws SQLException {
    Connection connection = debeziumConnection(purpose).connection();
    try {
      int version = connection.getMetaData().getDatabaseMajorVersion();
      if (version < OLDEST_VERSION) {
        throw refused(
            "%s is PostgreSQL %d. Firn needs %d or later: upgrade the server."
                .formatted(setting("url"), version, OLDEST_VERSION));
      }
      prepare(connection, "SET lock_timeout = '2s'; SET synchronous_commit = local");
      return connection;
    } catch (SQLException | RuntimeException e) {
      Sql.abort(connection);
      throw e;
    }
  }

  /** Sets up a new session, with some settings of its own. */
  void prepare(Connection connection, String own) throws SQLException {
    Jdbc.execute(connection, SESSION + "; " + own);
    if (applicationName != null) {
      // Debezium connects under a name of its own, whatever the options say.
      Jdbc.execute(connection, "SET application_name = " + Sql.literal(applicationName));
    }
  }

  /** What the server calls the replication connection. */
  String standbyName() {
    return requireNonNullElse(applicationName, PostgresConnection.CONNECTION_STREAMING);
  }

  static SourceException outage(String message) {
    return new SourceException(SourceException.Kind.OUTAGE, message);
  }

  static SourceException refused(String message) {
    return new SourceException(SourceException.Kind.REFUSED, message);
  }

  static SourceException gap(String message) {
    return new SourceException(SourceException.Kind.GAP, message);
  }

  /** Sorts a failure by its SQLSTATE, wherever Debezium has wrapped it. */
  SourceException explain(Throwable failure) {
    if (failure instanceof SourceException known) {
      return known;
    }
    Throwable cause = failure;
    while (!(cause instanceof SQLException) && cause.getCause() != null) {
      cause = cause.getCause();
    }
    String state = cause instanceof SQLException e ? requireNonNullElse(e.getSQLState(), "") : "";
    String said =
        cause instanceof PSQLException e && e.getServerErrorMessage() != null
            ? e.getServerErrorMessage().getMessage()
            : requireNonNullElse(cause.getMessage(), cause.toString());
    String server = "PostgreSQL at " + settings.host() + ":" + settings.port();
    if (state.startsWith("08") && TlsOptions.isCauseOf(cause)) {
      return new SourceException(
          SourceException.Kind.REFUSED,
          "The TLS connection to %s failed: %s. %s"
              .formatted(server, sentence(said), TlsOptions.choices(setting("url"))),
          failure);
    }
    if (state.equals("08006") && cause.getCause() instanceof SocketTimeoutException) {
      said = "a connection to it hangs";
    }
    String fix =
        switch (state) {
          case "28P01", "08004" ->
              "Correct %s, or the user and sslmode in %s."
                  .formatted(setting("password"), setting("url"));
          case "28000" ->
              "Correct the user in %s, or let it in with a line in pg_hba.conf."
                  .formatted(setting("url"));
          case "3D000" -> "Correct the database in %s.".formatted(setting("url"));
          case "42501" ->
              "Grant that to %s, the user in %s. It needs REPLICATION, USAGE on each schema and SELECT on each table, unfiltered by row security."
                  .formatted(settings.user(), setting("url"));
          default -> null;
        };
    if (fix != null) {
      return new SourceException(
          SourceException.Kind.REFUSED,
          "%s refused: %s. %s".formatted(server, sentence(said), fix),
          failure);
    }
    String message =
        state.equals("08001")
            ? "Cannot reach %s. Check that it is up, and the host and port in %s."
                .formatted(server, setting("url"))
            : "%s failed: %s.".formatted(server, sentence(said));
    return new SourceException(SourceException.Kind.OUTAGE, message, failure);
  }

  private static String sentence(String said) {
    return said.strip().replaceFirst("\\.$", "");
  }
}
