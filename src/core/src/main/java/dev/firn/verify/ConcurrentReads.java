package dev.firn.verify;

import java.sql.SQLException;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.CancellationException;
import java.util.concurrent.atomic.AtomicReference;
import java.util.function.Consumer;
import org.apache.commons.lang3.exception.ExceptionUtils;
import org.apache.commons.lang3.function.FailableRunnable;
import org.apache.kafka.common.utils.KafkaThread;
import org.jspecify.annotations.Nullable;

/** Reads of a table that each have a thread. When one fails, the others end at their next row. */
final class ConcurrentReads {
  private final String threadName;
  private final List<Thread> threads = new ArrayList<>();
  private final AtomicReference<@Nullable Throwable> firstFailure = new AtomicReference<>();

  ConcurrentReads(String threadName) {
    this.threadName = threadName;
  }

  void start(FailableRunnable<SQLException> read) {
    Thread thread =
        KafkaThread.daemon(
            threadName,
            () -> {
              try {
                read.run();
              } catch (SQLException | RuntimeException | Error e) {
                firstFailure.compareAndSet(null, e);
              }
            });
    threads.add(thread);
    thread.start();
  }

  <T> Consumer<T> untilFailure(Consumer<T> rows) {
    return row -> {
      if (firstFailure.get() != null) {
        throw new CancellationException();
      }
      rows.accept(row);
    };
  }

  /**
   * Throws the first failure only when all have ended, since another attempt needs their sessions.
   */
  void await() throws SQLException, InterruptedException {
    try {
      for (Thread thread : threads) {
        thread.join();
      }
    } catch (InterruptedException e) {
      firstFailure.compareAndSet(null, e);
      throw e;
    }
    Throwable failure = firstFailure.get();
    if (failure != null) {
      throw ExceptionUtils.asRuntimeException(failure);
    }
  }
}
