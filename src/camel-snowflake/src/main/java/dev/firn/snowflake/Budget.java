package dev.firn.snowflake;

import java.time.Duration;
import java.util.concurrent.TimeUnit;

/** Counts the memory held by uncommitted rows, and makes producers wait while it is too much. */
final class Budget {
  private final long limit;
  private long held;

  Budget(long limit) {
    this.limit = limit;
  }

  /**
   * Takes any amount once there is some room, so that a message larger than the limit can pass.
   *
   * @return false if there was no room in time
   */
  synchronized boolean take(long bytes, Duration patience) throws InterruptedException {
    if (!awaitBelow(limit, patience)) {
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

  synchronized boolean isFull() {
    return held >= limit;
  }

  synchronized boolean awaitEmpty(Duration patience) throws InterruptedException {
    return awaitBelow(1, patience);
  }

  private synchronized boolean awaitBelow(long level, Duration patience)
      throws InterruptedException {
    long deadline = System.nanoTime() + patience.toNanos();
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
