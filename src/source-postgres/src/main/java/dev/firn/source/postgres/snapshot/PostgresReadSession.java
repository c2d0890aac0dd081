package dev.firn.source.postgres.snapshot;

import dev.firn.change.TableId;
import dev.firn.source.LockWaiterWatch;
import dev.firn.source.SourceException;
import dev.firn.source.postgres.connection.BackendProcess;
import dev.firn.source.postgres.connection.PostgresServer;
import dev.firn.source.postgres.connection.PostgresSession;
import java.time.Duration;
import java.util.Set;
import java.util.function.Consumer;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;
import org.slf4j.LoggerFactory;

/**
 * The connection on which tables are read, and a second one that sees who waits for its locks. Each
 * is opened when it is first needed.
 */
final class PostgresReadSession implements LockWaiterWatch.LockHolder {
  /** Nobody waits for a row of a reader's, and pg_blocking_pids is costly. */
  private static final String WAITED_FOR =
      """
      SELECT EXISTS (SELECT FROM pg_locks WHERE CASE WHEN NOT granted AND locktype NOT IN ('transactionid', 'tuple')
        THEN ? = ANY (pg_blocking_pids(pid)) END)""";

  /** No such table, schema or column. */
  private static final Set<String> GONE = Set.of("42P01", "3F000", "42703");

  private record Connected(PostgresSession session, BackendProcess backend) {}

  private final PostgresServer server;
  private final String purpose;
  private final Consumer<PostgresSession> setup;
  private final PostgresSession lockWatchSession;
  private volatile @Nullable Connected connected;
  private volatile boolean closed;

  PostgresReadSession(PostgresServer server, String purpose, Consumer<PostgresSession> setup) {
    this.server = server;
    this.purpose = purpose;
    this.setup = setup;
    this.lockWatchSession = server.session("lock watch");
  }

  /**
   * Runs a read. Its session is closed for good when the read is ended, so that it cannot go on
   * outside its transaction; the next read gets another.
   *
   * @param table names what is read, should that have gone
   */
  <T> T run(Object table, Function<PostgresSession, T> read) {
    try {
      Connected open = connected;
      open = open == null ? connect() : open;
      if (closed) {
        throw SourceException.outage("The read of %s was cancelled.".formatted(table));
      }
      return read.apply(open.session());
    } catch (RuntimeException e) {
      disconnect();
      throw e instanceof SourceException failure && GONE.contains(failure.sqlState())
          ? changed(table)
          : e;
    }
  }

  /** Runs a read that holds no lock once it has returned, and again if it gave way. */
  <T> T runGivingWay(TableId table, Function<PostgresSession, T> read) {
    return LockWaiterWatch.retrying(
        () -> LockWaiterWatch.during(table, this, () -> run(table, read)));
  }

  static SourceException changed(Object table) {
    return new SourceException(
        SourceException.Kind.TABLE_CHANGED, table + " changed while it was being read");
  }

  private Connected connect() {
    PostgresSession session = server.session(purpose);
    try {
      setup.accept(session);
      Connected open = new Connected(session, BackendProcess.of(session));
      connected = open;
      return open;
    } catch (SourceException e) {
      session.close();
      throw e;
    }
  }

  @Override
  public boolean isWaitedFor() {
    Connected open = connected;
    try {
      return open != null && lockWatchSession.isTrue(WAITED_FOR, open.backend().pid());
    } finally {
      // It failed, or the session was closed meanwhile.
      if (!lockWatchSession.isConnected() || connected == null) {
        lockWatchSession.disconnect();
      }
    }
  }

  /** A backend that is busy does not notice that its client has gone. */
  @Override
  public void release() {
    Connected open = connected;
    try {
      if (open != null && lockWatchSession.isConnected()) {
        open.backend().terminate(lockWatchSession, Duration.ZERO);
      }
    } catch (SourceException e) {
      LoggerFactory.getLogger(PostgresReadSession.class).debug("While ending a read", e);
    } finally {
      disconnect();
    }
  }

  /** From any thread. The next read connects again. */
  void disconnect() {
    Connected open = connected;
    connected = null;
    if (open != null) {
      open.session().close();
    }
    lockWatchSession.disconnect();
  }

  void close() {
    closed = true;
    disconnect();
  }
}
