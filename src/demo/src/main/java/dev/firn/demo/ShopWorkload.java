package dev.firn.demo;

import java.sql.SQLException;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.FutureTask;
import java.util.concurrent.TimeUnit;

/** Keeps the shop busy until it is closed. */
final class ShopWorkload implements AutoCloseable {
  private static final long PAUSE_MILLIS = 5;

  private final FutureTask<Long> trading;
  private volatile boolean closed;

  ShopWorkload(ShopDatabase shop) {
    trading = new FutureTask<>(() -> trade(shop));
    new Thread(trading, "demo-workload").start();
  }

  private long trade(ShopDatabase shop) throws SQLException, InterruptedException {
    long changes = 0;
    while (!closed) {
      changes += shop.trade();
      TimeUnit.MILLISECONDS.sleep(PAUSE_MILLIS);
    }
    return changes;
  }

  /** Returns how many rows were inserted, updated and deleted. Throws what stopped the work. */
  long finish() throws ExecutionException, InterruptedException {
    close();
    return trading.get();
  }

  @Override
  public void close() {
    closed = true;
  }
}
