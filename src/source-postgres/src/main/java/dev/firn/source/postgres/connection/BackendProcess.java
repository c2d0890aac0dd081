package dev.firn.source.postgres.connection;

import dev.firn.source.SourceException;
import java.time.Duration;
import java.util.Optional;

/**
 * The server's process behind a connection.
 *
 * @param started tells it from a later process with the same id
 */
public record BackendProcess(int pid, String started) {

  private static final String SAME =
      " FROM pg_stat_get_activity(?) WHERE backend_start = ?::timestamptz";
  private static final String INSUFFICIENT_PRIVILEGE = "42501";

  /** Asks the server, since a proxy may tell the driver a process id of its own. */
  public static BackendProcess of(PostgresSession session) {
    return session.queryOne(
        "SELECT pid, backend_start::text FROM pg_stat_get_activity(pg_backend_pid())",
        row -> new BackendProcess(row.getInt(1), row.getString(2)));
  }

  /** What it is waiting for, which is an empty text while it computes. None if it has ended. */
  public Optional<String> waitEvent(PostgresSession session) {
    return session.queryFirst(
        "SELECT coalesce(wait_event, '')" + SAME, row -> row.getString(1), pid, started);
  }

  /** Asks it to end, from another session, and waits so long for that. */
  public void terminate(PostgresSession session, Duration wait) {
    try {
      session.query(
          "SELECT pg_terminate_backend(pid, ?)" + SAME, row -> true, wait.toMillis(), pid, started);
    } catch (SourceException e) {
      // Where that is forbidden, it ends once it notices that its client has gone.
      if (!e.sqlState().equals(INSUFFICIENT_PRIVILEGE)) {
        throw e;
      }
    }
  }
}
