package dev.firn.snowflake.channel;

import java.time.Duration;
import java.util.concurrent.TimeUnit;

/** Counts the memory held by uncommitted rows, and makes producers wait while it is too much. */
public final class MemoryBudget {
  private final long limit;
  private long held;

  MemoryBudget(long limit) {
    this.limit = limit;
  }

  /**
   * Takes any amount once there is some room, so that a message larger than the limit can pass.
   *
   * @return false if there was no room in time
   */
  synchronized boolean take(long bytes, Duration timeout) throws InterruptedException {
    if (!awaitBelow(limit, timeout)) {
      return false;
    }
    held += bytes;
    return true;
  }

  /** Adds or, if negative, gives back, without waiting. */
  synchronized void change(long bytes) {
    held += bytes;
    if (bytes < 0) {
      notifyAll();
    }
  }

  public synchronized boolean isFull() {
    return held >= limit;
  }

  synchronized boolean awaitEmpty(Duration timeout) throws InterruptedException {
    return awaitBelow(1, timeout);
  }

  private synchronized boolean awaitBelow(long level, Duration timeout)
      throws InterruptedException {
    long deadline = System.nanoTime() + timeout.toNanos();
    while (held >= level) {
      long left = deadline - System.nanoTime();
      if (left <= 0) {
        return false;
      }
      TimeUnit.NANOSECONDS.timedWait(this, left);
    }
    return true;
  }
}
