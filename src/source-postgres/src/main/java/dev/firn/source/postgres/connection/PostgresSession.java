package dev.firn.source.postgres.connection;

import dev.firn.config.SourceSettings;
import dev.firn.source.CheckupFinding;
import dev.firn.source.ConnectionPooler;
import dev.firn.source.DatabaseHosting;
import dev.firn.source.JdbcSession;
import dev.firn.source.SourceException;
import java.sql.Connection;
import java.sql.SQLException;
import java.time.Instant;
import java.time.OffsetDateTime;
import java.util.List;
import org.apache.commons.lang3.function.FailableSupplier;
import org.jspecify.annotations.Nullable;

/** One connection to a source's database. */
public final class PostgresSession extends JdbcSession {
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

  private final PostgresServer server;
  private final FailableSupplier<Connection, SQLException> connector;
  private final String setup;
  private volatile @Nullable DatabaseHosting hosting;

  /**
   * @param setup statements that make the settings which are this session's own
   */
  public PostgresSession(
      PostgresServer server, FailableSupplier<Connection, SQLException> connector, String setup) {
    this.server = server;
    this.connector = connector;
    this.setup = setup;
  }

  @Override
  protected Connection connect() throws SQLException {
    ConnectionPooler.at(settings()).ifPresent(CheckupFinding::refuse);
    return connector.get();
  }

  @Override
  protected void prepare(Connection opened) throws SQLException {
    PoolerDetection.requireNone(this, opened);
    if (majorVersion() < OLDEST_VERSION) {
      throw SourceException.refused(
          "%s is PostgreSQL %d. Firn needs %d or later: upgrade the server."
              .formatted(setting("url"), majorVersion(), OLDEST_VERSION));
    }
    execute(SESSION + "; " + setup);
    server.requireInstance(this::instance);
    server
        .debezium()
        .applicationName()
        .ifPresent(name -> execute("SET application_name = " + PostgresSql.literal(name)));
  }

  @Override
  public SourceException explain(Throwable failure) {
    return server.explain(failure);
  }

  @Override
  public Instant now() {
    return queryOne(
        "SELECT clock_timestamp()", row -> row.getObject(1, OffsetDateTime.class).toInstant());
  }

  public PostgresServer server() {
    return server;
  }

  public SourceSettings settings() {
    return server.settings();
  }

  public String setting(String key) {
    return server.setting(key);
  }

  public DatabaseHosting hosting() {
    DatabaseHosting known = hosting;
    if (known == null) {
      known = PostgresHosting.of(this);
      hosting = known;
    }
    return known;
  }

  public int majorVersion() {
    return call(open -> open.getMetaData().getDatabaseMajorVersion());
  }

  public int minorVersion() {
    return call(open -> open.getMetaData().getDatabaseMinorVersion());
  }

  public boolean isStandby() {
    return isTrue("SELECT pg_is_in_recovery()");
  }

  /** Tells this run of the server from any other, and from its physical replicas. */
  public String instance() {
    return text("SELECT pg_postmaster_start_time()::text");
  }

  /** The one that a primary writes. */
  public long timeline() {
    return Long.parseLong(text("SELECT left(pg_walfile_name(pg_current_wal_lsn()), 8)"), 16);
  }

  public ServerEncoding encoding() {
    return ServerEncoding.of(this);
  }

  /** Selects each expression in braces as {@link ServerEncoding#text} and its like need. */
  public <T> List<T> queryEncoded(String sql, RowMapper<T> mapper, Object... parameters) {
    return query(encoding().selecting(sql), mapper, parameters);
  }

  /**
   * Commits a transaction that changes nothing, which flushes the WAL and gives slots one to
   * decode. Returns an LSN within it.
   */
  public long emitMessage() {
    return number("SELECT pg_logical_emit_message(true, 'firn', '') - '0/0'");
  }
}
