package dev.firn.source.postgres;

import dev.firn.change.TableId;
import dev.firn.source.LockWaiterWatch;
import dev.firn.source.SourceException;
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
final class ReadSession implements LockWaiterWatch.LockHolder {
  /** Nobody waits for a row of a reader's, and pg_blocking_pids is costly. */
  private static final String WAITED_FOR =
      """
      SELECT EXISTS (SELECT FROM pg_locks WHERE CASE WHEN NOT granted AND locktype NOT IN ('transactionid', 'tuple')
        THEN ? = ANY (pg_blocking_pids(pid)) END)""";

  /** No such table, schema or column. */
  private static final Set<String> GONE = Set.of("42P01", "3F000", "42703");

  private record Connected(PostgresSession session, Walsender backend) {}

  private final Server server;
  private final String purpose;
  private final Consumer<PostgresSession> setup;
  private final PostgresSession lookout;
  private volatile @Nullable Connected connected;
  private volatile boolean closed;

  ReadSession(Server server, String purpose, Consumer<PostgresSession> setup) {
    this.server = server;
    this.purpose = purpose;
    this.setup = setup;
    this.lookout = server.session("lock watch");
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
      Connected open = new Connected(session, Walsender.of(session));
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
      return open != null && lookout.isTrue(WAITED_FOR, open.backend().pid());
    } finally {
      // It failed, or the session was closed meanwhile.
      if (!lookout.isConnected() || connected == null) {
        lookout.disconnect();
      }
    }
  }

  /** A backend that is busy does not notice that its client has gone. */
  @Override
  public void release() {
    Connected open = connected;
    try {
      if (open != null && lookout.isConnected()) {
        open.backend().terminate(lookout, Duration.ZERO);
      }
    } catch (SourceException e) {
      LoggerFactory.getLogger(ReadSession.class).debug("While ending a read", e);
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
    lookout.disconnect();
  }

  void close() {
    closed = true;
    disconnect();
  }
}
