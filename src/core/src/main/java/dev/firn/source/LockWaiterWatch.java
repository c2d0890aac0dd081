package dev.firn.source;

import dev.firn.change.TableId;
import java.time.Duration;
import java.util.concurrent.TimeUnit;
import java.util.function.Supplier;
import org.apache.kafka.common.utils.KafkaThread;
import org.jspecify.annotations.Nullable;

/**
 * Ends a read as soon as another session waits for one of its locks. The application's statements
 * queue behind a waiting migration, so they would otherwise stand still for as long as the read
 * lasts. It has a thread of its own, since the reader's may be held up by its consumer.
 */
public final class LockWaiterWatch implements AutoCloseable {

  /** The session that reads, as seen from a second connection. Called on the watch's thread. */
  public interface LockHolder {

    boolean isWaitedFor();

    default String waiter() {
      return "a session that needed to lock it";
    }

    /** Makes the server free the session's locks, even in the middle of a statement. */
    void release();
  }

  /** A read that is shorter than this is never looked at. */
  private static final Duration INTERVAL = Duration.ofMillis(250);

  private static final int MAX_ATTEMPTS = 20;

  private final TableId table;
  private final LockHolder holder;
  private boolean closed;
  private volatile @Nullable SourceException endReason;

  private LockWaiterWatch(TableId table, LockHolder holder) {
    this.table = table;
    this.holder = holder;
  }

  /** Watches until it is closed, for a read that spans several calls. */
  public static LockWaiterWatch start(TableId table, LockHolder holder) {
    LockWaiterWatch watch = new LockWaiterWatch(table, holder);
    KafkaThread.daemon("lock waiters of " + table, watch::watch).start();
    return watch;
  }

  /** Runs a read that holds no lock once it has returned. */
  public static <T> T during(TableId table, LockHolder holder, Supplier<T> read) {
    try (LockWaiterWatch watch = start(table, holder)) {
      return watch.guard(read);
    }
  }

  /** Repeats a read that gave way. It needs no pause: the server queues it behind the migration. */
  public static <T> T retrying(Supplier<T> read) {
    for (int attempt = 1; ; attempt++) {
      try {
        return read.get();
      } catch (SourceException e) {
        if (!mayRetry(e, attempt)) {
          throw e;
        }
      }
    }
  }

  /** Whether a read gave way, and has not yet done so too often in a row. */
  public static boolean mayRetry(SourceException failure, int attempt) {
    return failure.kind() == SourceException.Kind.GAVE_WAY && attempt < MAX_ATTEMPTS;
  }

  /** Runs a part of the read. If the watch has ended that, it fails with the reason. */
  public <T> T guard(Supplier<T> part) {
    requireNotEnded();
    try {
      return part.get();
    } catch (RuntimeException e) {
      requireNotEnded();
      throw e;
    }
  }

  private void requireNotEnded() {
    SourceException reason = endReason;
    if (reason != null) {
      throw reason;
    }
  }

  private void watch() {
    try {
      while (awaitNextCheck()) {
        if (holder.isWaitedFor()) {
          String message = "Reading %s gave way to %s.".formatted(table, holder.waiter());
          end(new SourceException(SourceException.Kind.GAVE_WAY, message));
        }
      }
    } catch (InterruptedException | RuntimeException e) {
      // Unwatched, the read could stop the application.
      end(
          new SourceException(
              SourceException.Kind.OUTAGE,
              "Reading %s needs a second connection, which looks out for migrations, and that failed: %s"
                  .formatted(table, e.getMessage()),
              e));
    }
  }

  private synchronized boolean awaitNextCheck() throws InterruptedException {
    if (!closed) {
      TimeUnit.MILLISECONDS.timedWait(this, INTERVAL.toMillis());
    }
    return !closed;
  }

  private synchronized void end(SourceException reason) {
    if (!closed) {
      closed = true;
      endReason = reason;
      holder.release();
    }
  }

  /** After this the session is left alone. */
  @Override
  public synchronized void close() {
    closed = true;
    notifyAll();
  }
}
