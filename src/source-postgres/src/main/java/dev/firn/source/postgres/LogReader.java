package dev.firn.source.postgres;

import dev.firn.source.SourceException;
import java.lang.invoke.MethodHandles;
import java.lang.invoke.VarHandle;
import java.nio.ByteBuffer;
import java.sql.SQLException;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicLong;
import java.util.concurrent.locks.LockSupport;
import org.jspecify.annotations.Nullable;
import org.postgresql.core.v3.replication.V3PGReplicationStream;
import org.postgresql.replication.LogSequenceNumber;
import org.postgresql.replication.PGReplicationStream;

/** Reads the slot on a thread of its own, and tells the server what Kafka has. */
final class LogReader implements Runnable {

  private static final long PAUSE_NANOS = TimeUnit.MILLISECONDS.toNanos(5);
  private static final long ASK_EVERY_NANOS = TimeUnit.MILLISECONDS.toNanos(500);
  private static final String UNDEFINED_OBJECT = "42704";

  /**
   * The driver keeps keepalives to itself, but puts a new object into this field for every message.
   */
  private static final VarHandle SERVER_LSN = serverLsn();

  private final Server server;
  private final Slot slot;
  private final PGReplicationStream log;
  private final PgOutput decoder;
  private final Transactions transactions;
  private final Marks marks;
  private final Outbox out;
  private volatile long confirmed;
  private final AtomicLong heard = new AtomicLong();
  private @Nullable Object lastServerLsn;
  private long asked = System.nanoTime();

  LogReader(
      Server server,
      Slot slot,
      long from,
      PgOutput decoder,
      Transactions transactions,
      Marks marks,
      Outbox out) {
    this.server = server;
    this.slot = slot;
    this.log = slot.read(from);
    this.decoder = decoder;
    this.transactions = transactions;
    this.marks = marks;
    this.out = out;
  }

  void confirm(long lsn) {
    confirmed = lsn;
  }

  /** Differs whenever the server has sent something, or was not being listened to. */
  long heard() {
    return heard.get();
  }

  long received() {
    return log.getLastReceiveLSN().asLong();
  }

  @Override
  public void run() {
    try {
      while (!Thread.interrupted()) {
        step();
      }
    } catch (InterruptedException e) {
      Thread.currentThread().interrupt();
    } catch (SQLException e) {
      out.fail(UNDEFINED_OBJECT.equals(e.getSQLState()) ? unpublished() : server.explain(e));
    } catch (RuntimeException | Error e) {
      out.fail(server.explain(e));
    }
  }

  private void step() throws SQLException, InterruptedException {
    if (confirmed > log.getLastFlushedLSN().asLong()) {
      log.setFlushedLSN(LogSequenceNumber.valueOf(confirmed));
      log.setAppliedLSN(LogSequenceNumber.valueOf(confirmed));
    }
    if (!out.awaitRoom()) {
      hear();
      log.forceUpdateStatus();
      return;
    }
    ByteBuffer message = log.readPending();
    Object serverLsn = SERVER_LSN.get(log);
    if (serverLsn != lastServerLsn) {
      lastServerLsn = serverLsn;
      hear();
    }
    if (message == null || isBeginOrCommit(message)) {
      // Only here can the position move.
      requireNothingSkipped();
    }
    if (message != null) {
      decoder.decode(message, transactions);
      return;
    }
    transactions.reached(received());
    if (marks.isAwaited() || System.nanoTime() - asked > ASK_EVERY_NANOS) {
      // The answer is a keepalive, which says how far the server has read.
      log.forceUpdateStatus();
      asked = System.nanoTime();
    }
    LockSupport.parkNanos(PAUSE_NANOS);
  }

  private void hear() {
    heard.lazySet(heard.getPlain() + 1);
  }

  private static boolean isBeginOrCommit(ByteBuffer message) {
    byte kind = message.get(message.position());
    return kind == 'B' || kind == 'C';
  }

  private void requireNothingSkipped() throws SQLException {
    if (slot.hasSkippedChanges()) {
      throw unpublished();
    }
  }

  private SourceException unpublished() {
    return SourceException.gap(
        "The log has changes from a time when the publication %s did not exist."
            .formatted(server.settings().publication()));
  }

  private static VarHandle serverLsn() {
    try {
      return MethodHandles.privateLookupIn(V3PGReplicationStream.class, MethodHandles.lookup())
          .findVarHandle(V3PGReplicationStream.class, "lastServerLSN", LogSequenceNumber.class);
    } catch (ReflectiveOperationException e) {
      throw new LinkageError("This is not the PostgreSQL driver that Firn was built with", e);
    }
  }
}
