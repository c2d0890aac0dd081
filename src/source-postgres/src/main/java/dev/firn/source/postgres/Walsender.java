package dev.firn.source.postgres;

import dev.firn.source.Jdbc;
import java.sql.Connection;
import java.sql.SQLException;
import java.util.Optional;

/**
 * The server's process behind a replication connection.
 *
 * @param started tells it from a later process with the same id
 */
record Walsender(int pid, String started) {

  private static final String SAME =
      " FROM pg_stat_get_activity(?) WHERE backend_start = ?::timestamptz";
  private static final String INSUFFICIENT_PRIVILEGE = "42501";

  /** Asks the server, since a proxy may tell the driver a process id of its own. */
  static Walsender of(Connection replication) throws SQLException {
    return Sql.one(
        replication,
        "SELECT pid, backend_start::text FROM pg_stat_get_activity(pg_backend_pid())",
        row -> new Walsender(row.getInt(1), row.getString(2)));
  }

  /** What it is waiting for, which is an empty text while it computes. None if it has ended. */
  Optional<String> waitEvent(Connection sql) throws SQLException {
    return Jdbc.query(
            sql, "SELECT coalesce(wait_event, '')" + SAME, row -> row.getString(1), pid, started)
        .stream()
        .findFirst();
  }

  /** Asks it to end, and waits a second for that. */
  void terminate(Connection sql) throws SQLException {
    try {
      Jdbc.query(sql, "SELECT pg_terminate_backend(pid, 1000)" + SAME, row -> true, pid, started);
    } catch (SQLException e) {
      // Where that is forbidden, wal_sender_timeout ends it.
      if (!INSUFFICIENT_PRIVILEGE.equals(e.getSQLState())) {
        throw e;
      }
    }
  }
}
