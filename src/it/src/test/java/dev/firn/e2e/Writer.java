package dev.firn.e2e;

import static org.awaitility.Awaitility.await;

import dev.firn.testing.Rig;
import java.time.Duration;
import java.util.concurrent.Executors;
import java.util.concurrent.ScheduledExecutorService;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.concurrent.atomic.AtomicReference;
import java.util.function.IntConsumer;

/** Writes to a source, turn after turn, until it is closed. Its failure fails the test. */
final class Writer implements AutoCloseable {
  private final ScheduledExecutorService thread = Executors.newSingleThreadScheduledExecutor();
  private final AtomicInteger turns = new AtomicInteger();
  private final AtomicReference<Throwable> failure = new AtomicReference<>();

  Writer(IntConsumer turn) {
    this(Duration.ofMillis(20), turn);
  }

  Writer(Duration pause, IntConsumer turn) {
    var unused =
        thread.scheduleWithFixedDelay(
            () -> {
              try {
                turn.accept(turns.get() + 1);
                turns.incrementAndGet();
              } catch (RuntimeException | AssertionError e) {
                failure.compareAndSet(null, e);
              }
            },
            0,
            pause.toMillis(),
            TimeUnit.MILLISECONDS);
  }

  void awaitTurns(int more) {
    int wanted = turns.get() + more;
    await()
        .pollInterval(Duration.ofMillis(20))
        .atMost(Rig.PATIENCE)
        .until(() -> turns.get() >= wanted || failure.get() != null);
  }

  @Override
  public void close() {
    thread.shutdown();
    await().pollDelay(Duration.ZERO).atMost(Rig.PATIENCE).until(thread::isTerminated);
    if (failure.get() != null) {
      throw new AssertionError("A turn failed", failure.get());
    }
  }
}
