package dev.firn.feed;

import java.util.concurrent.LinkedBlockingQueue;
import java.util.concurrent.ThreadPoolExecutor;
import java.util.concurrent.TimeUnit;

/** One thread with no bound on its queue. Camel's own pools run overflow out of order. */
public final class InOrder extends ThreadPoolExecutor {
  public InOrder() {
    super(1, 1, 5, TimeUnit.SECONDS, new LinkedBlockingQueue<>());
    allowCoreThreadTimeOut(true);
  }
}
