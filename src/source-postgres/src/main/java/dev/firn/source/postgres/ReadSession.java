package dev.firn.source.postgres;

import dev.firn.source.Jdbc;
import dev.firn.source.LockWaiterWatch;
import java.sql.Connection;
import java.sql.SQLException;
import org.jspecify.annotations.Nullable;
import org.slf4j.LoggerFactory;

/**
 * The connection on which tables are read, and a second one that sees who waits for its locks. Each
 * is opened when it is first needed.
 */
final class ReadSession implements LockWaiterWatch.LockHolder {

  /** Nobody waits for a row of a reader's, and pg_blocking_pids is costly. */
  private static final String WAITED_FOR =
      """
      SELECT EXISTS (SELECT FROM pg_locks WHERE CASE WHEN NOT granted AND locktype NOT IN ('transactionid', 'tuple')
        THEN ? = ANY (pg_blocking_pids(pid)) END)""";

  /** The start tells the backend from a later one with its pid. */
  private static final String TERMINATE =
      "SELECT pg_terminate_backend(pid) FROM pg_stat_activity WHERE pid = ? AND backend_start = ?::timestamptz";

  private record Backend(Connection connection, int pid, String started) {}

  private final Server server;
  private final String purpose;
  private volatile @Nullable Backend backend;
  private volatile @Nullable Connection lookout;

  ReadSession(Server server, String purpose) {
    this.server = server;
    this.purpose = purpose;
  }

  Connection connection() throws SQLException {
    Backend open = backend;
    if (open == null) {
      open = identify(server.connect(purpose));
      backend = open;
    }
    return open.connection();
  }

  private static Backend identify(Connection connection) throws SQLException {
    try {
      return Sql.one(
          connection,
          "SELECT pid, backend_start::text FROM pg_stat_get_activity(pg_backend_pid())",
          row -> new Backend(connection, row.getInt(1), row.getString(2)));
    } catch (SQLException e) {
      Sql.abort(connection);
      throw e;
    }
  }

  @Override
  public synchronized boolean isWaitedFor() throws SQLException {
    Backend open = backend;
    if (open == null) {
      return false;
    }
    Connection second = lookout;
    if (second == null) {
      second = server.connect("lock watch");
      lookout = second;
    }
    try {
      return Sql.one(second, WAITED_FOR, row -> row.getBoolean(1), open.pid());
    } finally {
      // It failed, or the session was closed meanwhile.
      if (second.isClosed() || backend == null) {
        closeLookout();
      }
    }
  }

  /** A backend that is busy does not notice that its client has gone. */
  @Override
  public void release() {
    Backend open = backend;
    Connection second = lookout;
    try {
      if (open != null && second != null) {
        Jdbc.query(second, TERMINATE, row -> true, open.pid(), open.started());
      }
    } catch (SQLException e) {
      LoggerFactory.getLogger(ReadSession.class).debug("While ending a read", e);
    } finally {
      disconnect();
    }
  }

  /** From any thread. The session connects again if it is used after this. */
  void disconnect() {
    Backend open = backend;
    backend = null;
    Sql.abort(open == null ? null : open.connection());
    closeLookout();
  }

  private void closeLookout() {
    Connection second = lookout;
    lookout = null;
    Sql.abort(second);
  }
}
