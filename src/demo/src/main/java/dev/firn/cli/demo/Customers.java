package dev.firn.cli.demo;

import java.sql.SQLException;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.Executors;
import java.util.concurrent.Future;
import java.util.concurrent.ScheduledExecutorService;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicLong;

/** Keeps the shop busy until it is closed. */
final class Customers implements AutoCloseable {

  private static final long PAUSE_MILLIS = 5;

  private final ScheduledExecutorService thread = Executors.newSingleThreadScheduledExecutor();
  private final AtomicLong changes = new AtomicLong();
  private final Future<?> trading;

  Customers(Shop shop) {
    trading =
        thread.scheduleWithFixedDelay(
            () -> {
              try {
                changes.addAndGet(shop.trade());
              } catch (SQLException e) {
                throw new IllegalStateException("The demo's workload failed: " + e.getMessage(), e);
              }
            },
            0,
            PAUSE_MILLIS,
            TimeUnit.MILLISECONDS);
  }

  /**
   * How many rows they have inserted, updated and deleted. Throws what stopped them, if anything.
   */
  long changes() throws ExecutionException, InterruptedException {
    if (trading.isDone() && !trading.isCancelled()) {
      trading.get();
    }
    return changes.get();
  }

  @Override
  public void close() {
    thread.shutdown();
    try {
      thread.awaitTermination(10, TimeUnit.SECONDS);
    } catch (InterruptedException e) {
      Thread.currentThread().interrupt();
    }
  }
}
