package dev.firn.snowflake.channel;

import dev.firn.snowflake.IngestException;
import java.time.Duration;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.LinkedBlockingQueue;
import java.util.concurrent.ScheduledThreadPoolExecutor;
import java.util.concurrent.ThreadFactory;
import java.util.concurrent.ThreadPoolExecutor;
import java.util.concurrent.TimeUnit;
import java.util.function.Consumer;
import java.util.function.Supplier;
import org.apache.camel.util.concurrent.CamelThreadFactory;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * One thread that owns the state of all channels, so that none of it needs a lock, and a few
 * workers that do for it whatever is slow.
 */
public final class ChannelEventLoop {
  private static final Logger LOG = LoggerFactory.getLogger(ChannelEventLoop.class);

  private final ScheduledThreadPoolExecutor owner =
      new ScheduledThreadPoolExecutor(
          1, threads("Snowflake"), new ThreadPoolExecutor.DiscardPolicy());
  private final ThreadPoolExecutor workers;

  ChannelEventLoop(int workers) {
    this.workers = pool("SnowflakeRequest", workers);
    this.workers.setRejectedExecutionHandler(new ThreadPoolExecutor.DiscardPolicy());
    owner.setExecuteExistingDelayedTasksAfterShutdownPolicy(false);
  }

  /** A pool whose threads end when they are idle. */
  public static ThreadPoolExecutor pool(String name, int size) {
    ThreadPoolExecutor pool =
        new ThreadPoolExecutor(
            size, size, 1, TimeUnit.MINUTES, new LinkedBlockingQueue<>(), threads(name));
    pool.allowCoreThreadTimeOut(true);
    return pool;
  }

  void run(Runnable task) {
    runAfter(Duration.ZERO, task);
  }

  @SuppressWarnings("FutureReturnValueIgnored")
  // The task reports its own failure.
  public void runAfter(Duration delay, Runnable task) {
    owner.schedule(
        () -> {
          try {
            task.run();
          } catch (RuntimeException | Error e) {
            LOG.error("Sending rows to Snowflake failed unexpectedly", e);
          }
        },
        delay.toNanos(),
        TimeUnit.NANOSECONDS);
  }

  /** Does work on a worker, and hands its outcome to the loop. */
  public <T> void call(Supplier<T> work, Consumer<T> done, Consumer<IngestException> failed) {
    workers.execute(
        () -> {
          try {
            T result = work.get();
            run(() -> done.accept(result));
          } catch (IngestException e) {
            run(() -> failed.accept(e));
          } catch (RuntimeException | Error e) {
            IngestException unexpected =
                IngestException.permanent(
                    "Sending rows to Snowflake failed unexpectedly with %s",
                    e.getClass().getName());
            run(() -> failed.accept(unexpected.causedBy(e)));
          }
        });
  }

  /** Does work on a worker, with no word to the loop. */
  CompletableFuture<Void> runOnWorker(Runnable work) {
    return CompletableFuture.runAsync(work, workers);
  }

  /** Abandons the workers' calls, and runs what the loop has been given so far. */
  void stop(Duration timeout) throws InterruptedException {
    owner.shutdown();
    workers.shutdownNow();
    owner.awaitTermination(timeout.toMillis(), TimeUnit.MILLISECONDS);
  }

  private static ThreadFactory threads(String name) {
    return new CamelThreadFactory("#name#-#counter#", name, true);
  }
}
