package dev.firn.source.postgres.snapshot;

import dev.firn.change.TableId;
import dev.firn.source.LockWaiterWatch;
import dev.firn.source.SourceException;
import dev.firn.source.postgres.connection.BackendProcess;
import dev.firn.source.postgres.connection.PostgresServer;
import dev.firn.source.postgres.connection.PostgresSession;
import java.time.Duration;
import java.util.List;
import java.util.Optional;
import java.util.Queue;
import java.util.Set;
import java.util.concurrent.ConcurrentLinkedQueue;
import java.util.function.Consumer;
import java.util.function.Function;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * The connection on which tables are read, and a second one that sees who waits for its locks. Each
 * is opened when it is first needed. Further ones may share a read, and end with the first.
 */
final class PostgresReadSession implements LockWaiterWatch.LockHolder {
  private static final Logger LOG = LoggerFactory.getLogger(PostgresReadSession.class);

  /** Nobody waits for a row of a reader's, and pg_blocking_pids is costly. */
  private static final String WAITED_FOR =
      """
      SELECT EXISTS (SELECT FROM pg_locks WHERE CASE WHEN NOT granted AND locktype NOT IN ('transactionid', 'tuple')
        THEN ?::int[] && pg_blocking_pids(pid) END)""";

  /** No such table, schema or column. */
  private static final Set<String> GONE = Set.of("42P01", "3F000", "42703");

  private record Connected(PostgresSession session, BackendProcess backend) {}

  private final PostgresServer server;
  private final String purpose;
  private final Consumer<PostgresSession> setup;
  private final Consumer<PostgresSession> beforeRead;
  private final PostgresSession lockWatchSession;
  private final ReplayWatch replay = new ReplayWatch();
  private final Queue<Connected> further = new ConcurrentLinkedQueue<>();
  private volatile @Nullable Connected connected;
  private volatile boolean onStandby;
  private volatile boolean closed;

  PostgresReadSession(
      PostgresServer server,
      String purpose,
      Consumer<PostgresSession> setup,
      Consumer<PostgresSession> beforeRead) {
    this.beforeRead = beforeRead;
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
      if (open == null) {
        open = connect();
        connected = open;
      }
      if (closed) {
        throw SourceException.outage("The read of %s was cancelled.".formatted(table));
      }
      beforeRead.accept(open.session());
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
      onStandby = session.isStandby();
      return new Connected(session, BackendProcess.of(session));
    } catch (SourceException e) {
      session.close();
      throw e;
    }
  }

  /** One more connection for the read in hand, if the server allows it and it can join. */
  Optional<PostgresSession> addConnection(Consumer<PostgresSession> join) {
    Connected added = null;
    try {
      // The last connection that the server allows must not be taken from the watch.
      lockWatchSession.connection();
      added = connect();
      further.add(added);
      if (connected != null) {
        join.accept(added.session());
        return Optional.of(added.session());
      }
    } catch (SourceException e) {
      LOG.debug("A read gets no further connection", e);
    }
    if (added != null) {
      further.remove(added);
      added.session().close();
    }
    return Optional.empty();
  }

  private List<BackendProcess> backends() {
    return Stream.concat(Stream.ofNullable(connected), further.stream())
        .map(Connected::backend)
        .toList();
  }

  @Override
  public boolean isWaitedFor() {
    int[] pids = backends().stream().mapToInt(BackendProcess::pid).toArray();
    try {
      return pids.length > 0
          && (onStandby
              ? replay.isHeldUp(lockWatchSession, pids)
              : lockWatchSession.isTrue(WAITED_FOR, (Object) pids));
    } finally {
      // It failed, or the session was closed meanwhile.
      if (!lockWatchSession.isConnected() || connected == null) {
        lockWatchSession.disconnect();
      }
    }
  }

  @Override
  public String waiter() {
    return onStandby
        ? "the standby's replay. If that keeps happening, set hot_standby_feedback = on there"
        : LockWaiterWatch.LockHolder.super.waiter();
  }

  /** A backend that is busy does not notice that its client has gone. */
  @Override
  public void release() {
    try {
      if (lockWatchSession.isConnected()) {
        backends().forEach(backend -> backend.terminate(lockWatchSession, Duration.ZERO));
      }
    } catch (SourceException e) {
      LOG.debug("While ending a read", e);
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
    for (Connected other; (other = further.poll()) != null; ) {
      other.session().close();
    }
    lockWatchSession.disconnect();
  }

  void close() {
    closed = true;
    disconnect();
  }
}
