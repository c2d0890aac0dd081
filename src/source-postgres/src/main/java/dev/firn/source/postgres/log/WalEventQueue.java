package dev.firn.source.postgres.log;

import dev.firn.source.SourceEvent;
import dev.firn.source.SourceException;
import dev.firn.source.postgres.connection.DebeziumConnections.QueueLimits;
import dev.firn.source.postgres.slot.WalOffset;
import java.time.Instant;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Deque;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.TimeUnit;
import org.jspecify.annotations.Nullable;

/**
 * Carries events from the thread that reads the log to the one that polls, in bounded memory. The
 * reader adds events and groups them into chunks, and a poll joins as many as make a batch.
 */
final class WalEventQueue {

  /**
   * Events after which reading can resume.
   *
   * @param betweenTransactions whether it ends between transactions
   */
  record Chunk(
      List<SourceEvent> events,
      Map<String, @Nullable String> sourceState,
      long bytes,
      WalOffset position,
      boolean betweenTransactions,
      @Nullable Instant time,
      long mark) {}

  /** Beside its text, a value in a map costs about this much memory. */
  private static final int BYTES_PER_EVENT = 400;

  private static final long BATCH_BYTES = 8 * 1024 * 1024;

  private final QueueLimits limits;
  private final Deque<Chunk> ready = new ArrayDeque<>();
  private List<SourceEvent> events = new ArrayList<>();
  private Map<String, @Nullable String> sourceState = new HashMap<>();
  private long bytes;
  private long readyEvents;
  private long readyBytes;
  private long lastTaken = System.nanoTime();
  private @Nullable SourceException failure;

  WalEventQueue(QueueLimits limits) {
    this.limits = limits;
  }

  void add(SourceEvent event, int size) {
    events.add(event);
    bytes += size + BYTES_PER_EVENT;
  }

  void putState(String name, @Nullable String value) {
    sourceState.put(name, value);
  }

  boolean hasOpenChunk() {
    return !events.isEmpty() || !sourceState.isEmpty();
  }

  /** Whether the open transaction has so much that a part of it should go. */
  boolean isLarge() {
    return isBatch(events.size(), bytes);
  }

  synchronized void endChunk(WalOffset position, boolean whole, @Nullable Instant time, long mark) {
    ready.add(new Chunk(events, sourceState, bytes, position, whole, time, mark));
    readyEvents += events.size() + 1;
    readyBytes += bytes;
    events = new ArrayList<>();
    sourceState = new HashMap<>();
    bytes = 0;
    if (ready.size() == 1 || cannotWait()) {
      notifyAll();
    }
  }

  /** Waits a moment for the poller, and says whether more may be read. */
  synchronized boolean awaitRoom() throws InterruptedException {
    if (isFull()) {
      TimeUnit.MILLISECONDS.timedWait(this, 500);
    }
    return !isFull();
  }

  synchronized void fail(SourceException cause) {
    failure = failure == null ? cause : failure;
    notifyAll();
  }

  /**
   * Whole transactions, or else one part of a large one. Empty if nothing came in time. Batches
   * that are not full keep the interval between them, since each is a Kafka transaction, which
   * costs the broker as much as thousands of changes do.
   */
  synchronized List<Chunk> take() throws InterruptedException {
    long called = System.nanoTime();
    while (failure == null && !cannotWait()) {
      long left =
          (ready.isEmpty() ? called : lastTaken)
              + limits.pollInterval().toNanos()
              - System.nanoTime();
      if (left <= 0) {
        break;
      }
      TimeUnit.NANOSECONDS.timedWait(this, left);
    }
    if (!ready.isEmpty()) {
      lastTaken = System.nanoTime();
    }
    if (ready.isEmpty() && failure != null) {
      throw failure;
    }
    List<Chunk> batch = new ArrayList<>();
    long taken = 0;
    long takenBytes = 0;
    while (!ready.isEmpty()
        && !isBatch(taken, takenBytes)
        && (batch.isEmpty() || ready.getFirst().betweenTransactions())) {
      Chunk next = ready.removeFirst();
      batch.add(next);
      taken += next.events().size() + 1;
      takenBytes += next.bytes();
    }
    readyEvents -= taken;
    readyBytes -= takenBytes;
    notifyAll();
    return batch;
  }

  /** A snapshot or a command waits for a mark. */
  private boolean cannotWait() {
    return isBatch(readyEvents, readyBytes) || (!ready.isEmpty() && ready.getLast().mark() > 0);
  }

  private boolean isBatch(long count, long size) {
    return count >= limits.batchEvents() || size >= Math.min(BATCH_BYTES, limits.queueBytes() / 2);
  }

  private boolean isFull() {
    return readyEvents >= limits.queueEvents() || readyBytes >= limits.queueBytes();
  }
}
