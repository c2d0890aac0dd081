package dev.firn.source.postgres.connection;

import dev.firn.source.CheckupFinding;
import dev.firn.source.ConnectionPooler;
import java.sql.Connection;
import java.sql.SQLException;
import java.util.Optional;
import java.util.regex.Pattern;
import org.postgresql.PGConnection;

/** Tells a connection pooler from the server, and from a proxy that only passes sessions on. */
final class PoolerDetection {

  private static final String POOLER = "PgBouncer or one like it";

  /** The reset value is the one with which the server's session was opened. */
  private static final String OPENED_BY =
      "SELECT pg_backend_pid(), reset_val FROM pg_settings WHERE name = 'application_name'";

  /** What PgBouncer, Supavisor and RDS Proxy say at a login, and PostgreSQL never does. */
  private static final Pattern REFUSAL =
      Pattern.compile(
          "unsupported startup parameter|no such (user|database)|bouncer config error|SASL authentication failed|Tenant or user not found|Feature not supported: RDS Proxy");

  private PoolerDetection() {}

  /**
   * Must come before any SET, which a pooler would leave to its other clients. A pooler makes up
   * the process id, as Neon's proxy does too, and opens the server's sessions under its own name.
   */
  static void requireNone(PostgresSession session, Connection opened) throws SQLException {
    int announced = opened.unwrap(PGConnection.class).getBackendPID();
    if (session.queryOne(
        OPENED_BY,
        row ->
            row.getInt(1) != announced
                && !session.server().debezium().connectsAs(row.getString(2)))) {
      ConnectionPooler.fault(session.settings(), POOLER).refuse();
    }
  }

  static Optional<CheckupFinding> inRefusal(PostgresServer server, String message) {
    return REFUSAL.matcher(message).lookingAt()
        ? Optional.of(
            ConnectionPooler.fault(
                server.settings(), "%s, which said \"%s\"".formatted(POOLER, message)))
        : Optional.empty();
  }
}
