package dev.firn.capture.snapshot;

import java.util.ArrayDeque;
import java.util.Queue;
import java.util.concurrent.Semaphore;
import org.jspecify.annotations.Nullable;

/** One task's reads on their way from its threads to capture's, in bounded memory. */
final class SnapshotReadQueue {
  private final Semaphore memory;
  private final Queue<SnapshotRead> reads = new ArrayDeque<>();
  private boolean cancelled;
  private int permits;
  private long rows;

  SnapshotReadQueue(Semaphore memory) {
    this.memory = memory;
  }

  /** Before each read. */
  void reserve() throws InterruptedException {
    memory.acquire();
    synchronized (this) {
      if (cancelled) {
        memory.release();
        throw new InterruptedException();
      }
      permits++;
    }
  }

  synchronized void add(SnapshotRead read) {
    rows += read.rows();
    if (!cancelled) {
      reads.add(read);
    }
  }

  /** All that were ever added. */
  synchronized long rows() {
    return rows;
  }

  /** The next, if the stream has come far enough for it. */
  synchronized @Nullable SnapshotRead poll(long passedMark) {
    SnapshotRead next = reads.peek();
    if (next == null || next.mark() > passedMark) {
      return null;
    }
    permits--;
    memory.release();
    return reads.remove();
  }

  synchronized void cancel() {
    cancelled = true;
    reads.clear();
    memory.release(permits);
    permits = 0;
  }
}
