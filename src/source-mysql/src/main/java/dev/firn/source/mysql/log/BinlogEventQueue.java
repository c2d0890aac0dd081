package dev.firn.source.mysql.log;

import java.time.Duration;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Deque;
import java.util.List;
import java.util.concurrent.CompletionException;
import java.util.concurrent.TimeUnit;
import org.jspecify.annotations.Nullable;

/**
 * Carries events from the thread that reads the binlog to the one that polls, in bounded memory.
 * Debezium's queue knows a batch only by its count, so behind large rows each poll would wait out
 * its whole interval.
 */
final class BinlogEventQueue {
  private static final long BATCH_BYTES = 8 * 1024 * 1024;

  private final int batchEvents;
  private final int maxEvents;
  private final long maxBytes;
  private final long intervalNanos;
  private final Deque<BinlogEvent> events = new ArrayDeque<>();
  private long bytes;
  private long lastTaken = System.nanoTime();
  private @Nullable Exception failure;

  /**
   * @param maxBytes 0 for no limit
   */
  BinlogEventQueue(int batchEvents, int maxEvents, long maxBytes, Duration interval) {
    this.batchEvents = batchEvents;
    this.maxEvents = maxEvents;
    this.maxBytes = maxBytes > 0 ? maxBytes : Long.MAX_VALUE;
    this.intervalNanos = interval.toNanos();
  }

  /** Waits for room. */
  synchronized void put(BinlogEvent event) throws InterruptedException {
    while (isFull()) {
      wait();
    }
    events.add(event);
    bytes += event.weight();
    if (events.size() == 1 || hasBatch()) {
      notifyAll();
    }
  }

  /** Only the first failure counts, and no event follows it. */
  synchronized void fail(Exception cause) {
    failure = failure == null ? cause : failure;
    notifyAll();
  }

  /**
   * Empty if nothing came within the interval. Batches that are not full keep the interval between
   * them, since each is a Kafka transaction.
   *
   * @throws CompletionException with what ended the reading
   */
  synchronized List<BinlogEvent> take() throws InterruptedException {
    long called = System.nanoTime();
    while (failure == null && !hasBatch()) {
      long left = (events.isEmpty() ? called : lastTaken) + intervalNanos - System.nanoTime();
      if (left <= 0) {
        break;
      }
      TimeUnit.NANOSECONDS.timedWait(this, left);
    }
    if (failure != null) {
      throw new CompletionException(failure);
    }
    List<BinlogEvent> batch = new ArrayList<>();
    long bytesLeft = bytes - BATCH_BYTES;
    while (!events.isEmpty() && batch.size() < batchEvents && bytes > bytesLeft) {
      bytes -= events.getFirst().weight();
      batch.add(events.removeFirst());
    }
    if (!batch.isEmpty()) {
      lastTaken = System.nanoTime();
      notifyAll();
    }
    return batch;
  }

  private boolean hasBatch() {
    return events.size() >= batchEvents || bytes >= BATCH_BYTES || isFull();
  }

  private boolean isFull() {
    return events.size() >= maxEvents || bytes >= maxBytes;
  }
}
