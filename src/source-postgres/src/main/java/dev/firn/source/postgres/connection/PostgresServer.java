package dev.firn.source.postgres.connection;

import static java.util.Objects.requireNonNullElse;

import dev.firn.config.SourceSettings;
import dev.firn.source.CheckupFinding;
import dev.firn.source.DatabaseHosting;
import dev.firn.source.SourceException;
import java.net.SocketTimeoutException;
import java.sql.SQLException;
import java.util.Map;
import java.util.concurrent.atomic.AtomicReference;
import java.util.function.Supplier;
import org.apache.commons.lang3.exception.ExceptionUtils;
import org.jspecify.annotations.Nullable;
import org.postgresql.util.PSQLException;

/**
 * How to reach one database, and what its failures mean.
 *
 * @param instance where all sessions must reach one server, the one that the first has reached
 */
public record PostgresServer(
    SourceSettings settings,
    DebeziumConnections debezium,
    @Nullable AtomicReference<String> instance) {
  /**
   * @param endpoint the options of the route's Debezium endpoint
   */
  public PostgresServer(SourceSettings settings, Map<String, String> endpoint) {
    this(settings, new DebeziumConnections(settings, endpoint), null);
  }

  /** For one stream and its reads, since a host's name may lead elsewhere after a failover. */
  public PostgresServer pinned() {
    return new PostgresServer(settings, debezium, new AtomicReference<>(""));
  }

  /** The same server, without the options of the route. */
  public PostgresServer forReads() {
    return new PostgresServer(settings, new DebeziumConnections(settings, Map.of()), instance);
  }

  /** Fails if a new connection reaches another server. That none can be made is no failure. */
  public void requireNotMoved() {
    String reached;
    try (PostgresSession fresh = new PostgresServer(settings, debezium, null).session("role")) {
      reached = fresh.instance();
    } catch (SourceException unknown) {
      return;
    }
    requireInstance(() -> reached);
  }

  void requireInstance(Supplier<String> reached) {
    if (instance != null) {
      String present = reached.get();
      if (!instance.compareAndSet("", present) && !present.equals(instance.get())) {
        throw SourceException.outage(
            "%s has restarted, or leads to another server than the one that Firn was reading."
                .formatted(settings.address()));
      }
    }
  }

  /** The full name of one of this source's settings. */
  String setting(String key) {
    return settings.key(key);
  }

  /** A session in autocommit, which waits only briefly for any lock. */
  public PostgresSession session(String purpose) {
    return new PostgresSession(
        this,
        () -> debezium.connection(purpose).connection(),
        "SET lock_timeout = '2s'; SET synchronous_commit = local");
  }

  /** Sorts a failure by its SQLSTATE, wherever Debezium has wrapped it. */
  public SourceException explain(Throwable failure) {
    if (failure instanceof SourceException known) {
      return known;
    }
    SQLException sql = ExceptionUtils.throwableOfType(failure, SQLException.class);
    Throwable cause = sql != null ? sql : ExceptionUtils.getRootCause(failure);
    String state = sql == null ? "" : requireNonNullElse(sql.getSQLState(), "");
    String reported =
        cause instanceof PSQLException e && e.getServerErrorMessage() != null
            ? e.getServerErrorMessage().getMessage()
            : requireNonNullElse(cause.getMessage(), cause.toString());
    reported = reported.strip().replaceFirst("\\.$", "");
    String url = setting("url");
    String server = "PostgreSQL at " + settings.host() + ":" + settings.port();
    if (state.startsWith("08") && PostgresTlsOptions.isCauseOf(cause)) {
      return new SourceException(
          SourceException.Kind.REFUSED,
          "The TLS connection to %s failed: %s. %s"
              .formatted(server, reported, PostgresTlsOptions.choices(url)),
          failure);
    }
    CheckupFinding pooler = PoolerDetection.inRefusal(this, reported).orElse(null);
    if (pooler != null) {
      return new SourceException(pooler);
    }
    if (settings.isReplica() && state.startsWith("40")) {
      return new SourceException(
          SourceException.Kind.GAVE_WAY,
          "The standby at %s cancelled a read: %s. If that keeps happening, set hot_standby_feedback = on there."
              .formatted(settings.address(), reported),
          failure);
    }
    if (state.equals("08006") && cause.getCause() instanceof SocketTimeoutException) {
      reported = "a connection to it hangs";
    }
    String fix =
        switch (state) {
          case "28P01", "08004" ->
              "Correct %s, or the user and sslmode in %s.".formatted(setting("password"), url);
          case "28000" ->
              "Correct the user in %s, or let it in with a line in pg_hba.conf.".formatted(url);
          case "3D000" -> "Correct the database in %s.".formatted(url);
          case "42501" ->
              "Grant that to %s, the user in %s. It needs REPLICATION, USAGE on each schema and SELECT on each table, unfiltered by row security."
                  .formatted(settings.user(), url);
          default -> null;
        };
    if (state.startsWith("28") && settings.login().isRdsIam()) {
      fix =
          "Check that the instance has IAM authentication on and rds.iam_auth_for_replication = 1, that %s is granted rds_iam, that Firn's AWS role may rds-db:connect as that user, and this machine's clock."
              .formatted(settings.user());
    }
    if (fix != null) {
      return new SourceException(
          SourceException.Kind.REFUSED,
          "%s refused: %s. %s".formatted(server, reported, fix),
          failure);
    }
    boolean onSupabase = DatabaseHosting.ofHost(settings.host()) == DatabaseHosting.SUPABASE;
    String message =
        state.equals("08001")
            ? "Cannot reach %s. Check that it is up, and the host and port in %s.%s"
                .formatted(
                    server, url, onSupabase ? " It needs IPv6, or Supabase's IPv4 add-on." : "")
            : "%s failed: %s.".formatted(server, reported);
    return new SourceException(SourceException.Kind.OUTAGE, message, failure);
  }
}
