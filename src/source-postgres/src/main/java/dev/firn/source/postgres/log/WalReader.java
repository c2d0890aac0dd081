package dev.firn.source.postgres.log;

import dev.firn.source.postgres.slot.ReplicationSlot;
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

/** Reads the slot, and tells the server what Kafka has. */
final class WalReader {

  private static final long PAUSE_NANOS = TimeUnit.MILLISECONDS.toNanos(5);
  private static final long ASK_EVERY_NANOS = TimeUnit.MILLISECONDS.toNanos(500);

  /**
   * The driver keeps keepalives to itself, but puts a new object into this field for every message.
   */
  private static final VarHandle SERVER_LSN = serverLsn();

  private final ReplicationSlot slot;
  private final PGReplicationStream log;
  private final PgOutputDecoder decoder;
  private final TransactionAssembler transactions;
  private final WalMarks marks;
  private final WalEventQueue queue;
  private volatile long confirmed;
  private final AtomicLong activityCount = new AtomicLong();
  private @Nullable Object lastServerLsn;
  private long lastStatusNanos = System.nanoTime();

  WalReader(
      ReplicationSlot slot,
      long from,
      PgOutputDecoder decoder,
      TransactionAssembler transactions,
      WalMarks marks,
      WalEventQueue queue) {

    this.slot = slot;
    this.log = slot.read(from);
    this.decoder = decoder;
    this.transactions = transactions;
    this.marks = marks;
    this.queue = queue;
  }

  void confirm(long lsn) {
    confirmed = lsn;
  }

  /** Differs whenever the server has sent something, or was not being listened to. */
  long activityCount() {
    return activityCount.get();
  }

  long received() {
    return log.getLastReceiveLSN().asLong();
  }

  /** Takes one message, or waits a moment. */
  void step() throws SQLException, InterruptedException {
    if (confirmed > log.getLastFlushedLSN().asLong()) {
      log.setFlushedLSN(LogSequenceNumber.valueOf(confirmed));
      log.setAppliedLSN(LogSequenceNumber.valueOf(confirmed));
    }
    if (!queue.awaitRoom()) {
      countActivity();
      log.forceUpdateStatus();
      return;
    }
    ByteBuffer message = slot.readPending(log);
    Object serverLsn = SERVER_LSN.get(log);
    if (serverLsn != lastServerLsn) {
      lastServerLsn = serverLsn;
      countActivity();
    }
    if (message == null || isBeginOrCommit(message)) {
      // Only here can the position move.
      slot.requireNothingSkipped();
    }
    if (message != null) {
      decoder.decode(message, transactions);
      return;
    }
    transactions.reached(received());
    if (marks.isAwaited() || System.nanoTime() - lastStatusNanos > ASK_EVERY_NANOS) {
      // The answer is a keepalive, which says how far the server has read.
      log.forceUpdateStatus();
      lastStatusNanos = System.nanoTime();
    }
    LockSupport.parkNanos(PAUSE_NANOS);
  }

  private void countActivity() {
    activityCount.lazySet(activityCount.getPlain() + 1);
  }

  private static boolean isBeginOrCommit(ByteBuffer message) {
    byte kind = message.get(message.position());
    return kind == 'B' || kind == 'C';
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
