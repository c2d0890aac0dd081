package dev.firn.apply.state;

import dev.firn.change.ListPartitions;
import dev.firn.snowflake.sql.SnowflakeSession;
import java.sql.SQLException;
import java.time.Duration;
import java.time.Instant;
import java.time.InstantSource;
import java.util.ArrayList;
import java.util.Collection;
import java.util.Comparator;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.Executor;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.FutureTask;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.function.Function;
import java.util.function.ToIntFunction;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.apache.camel.util.concurrent.CamelThreadFactory;
import org.apache.commons.lang3.exception.ExceptionUtils;

/**
 * A few sessions that work side by side. The first is the stage's own, on the caller's thread; the
 * others cost a thread and a login only while they have work.
 */
public final class ApplySessionPool implements AutoCloseable {
  static final int SIZE = 8;

  private static final Duration IDLE_TIMEOUT = Duration.ofMinutes(10);

  /** Fewer statements than this are not worth another session. */
  private static final int MIN_ITEMS_PER_SESSION = 8;

  /** Work that may run on any thread. */
  public interface Job<T> {
    void run(ApplySession session, T item) throws SQLException;
  }

  private final List<ApplySession> pooled;
  private final Map<ApplyGroup, Integer> groups = new HashMap<>();
  private final Map<Integer, Instant> lastUsed = new HashMap<>();
  private final InstantSource clock;
  private final ExecutorService threads =
      Executors.newCachedThreadPool(new CamelThreadFactory("#name#-#counter#", "Apply", true));

  public ApplySessionPool(SnowflakeSession.Connector connector, InstantSource clock) {
    this.pooled = Stream.generate(() -> new ApplySession(connector)).limit(SIZE).toList();
    this.clock = clock;
  }

  public ApplySession primary() {
    return pooled.get(0);
  }

  /** A group keeps its session, since only a session's own work is sure to show in it at once. */
  public int indexOf(ApplyGroup group) {
    return groups.computeIfAbsent(group, unused -> groups.size() % SIZE);
  }

  public ApplySession session(ApplyGroup group) {
    lastUsed.put(indexOf(group), clock.instant());
    return pooled.get(indexOf(group));
  }

  /**
   * Spreads the items over as many sessions as are worth it. Those of equal key keep their order.
   */
  public <T> void spread(List<T> items, Function<T, ?> key, Job<T> job) throws SQLException {
    int sessionCount = Math.max(1, Math.min(SIZE, items.size() / MIN_ITEMS_PER_SESSION));
    Map<Object, Integer> given = new HashMap<>();
    run(
        items,
        item -> given.computeIfAbsent(key.apply(item), unused -> given.size() % sessionCount),
        job);
  }

  /** The same for a job that takes many items in one request. */
  public <T> void inBatches(List<T> items, int most, Job<List<T>> job) throws SQLException {
    int size = Math.min(most, Math.max(MIN_ITEMS_PER_SESSION, (items.size() + SIZE - 1) / SIZE));
    List<List<T>> batches = ListPartitions.of(items, size);
    AtomicInteger next = new AtomicInteger();
    run(batches, batch -> next.getAndIncrement() % SIZE, job);
  }

  /** Returns, or throws a session's failure, once all have ended. */
  public <T> void run(Collection<T> items, ToIntFunction<T> sessionIndex, Job<T> job)
      throws SQLException {
    Map<Integer, List<T>> shares =
        items.stream().collect(Collectors.groupingBy(sessionIndex::applyAsInt));
    List<FutureTask<Boolean>> tasks = new ArrayList<>();
    for (int index : shares.keySet().stream().sorted(Comparator.reverseOrder()).toList()) {
      List<T> share = shares.getOrDefault(index, List.of());
      FutureTask<Boolean> task =
          new FutureTask<>(
              () -> {
                for (T item : share) {
                  job.run(pooled.get(index), item);
                }
                return true;
              });
      tasks.add(task);
      lastUsed.put(index, clock.instant());
      Executor executor = tasks.size() < shares.size() ? threads : Runnable::run;
      executor.execute(task);
    }
    joinAll(tasks);
  }

  private static void joinAll(List<FutureTask<Boolean>> tasks) throws SQLException {
    Throwable failure = null;
    for (FutureTask<Boolean> task : tasks) {
      try {
        task.get();
      } catch (ExecutionException e) {
        failure = e.getCause();
      } catch (InterruptedException e) {
        throw StatementFailures.stopped(e);
      }
    }
    if (failure != null) {
      ExceptionUtils.<RuntimeException>rethrow(failure);
    }
  }

  /** Ends the further sessions that have long had no work, before Snowflake does. */
  public void disconnectIdle() {
    Instant limit = clock.instant().minus(IDLE_TIMEOUT);
    lastUsed.forEach(
        (index, used) -> {
          if (index > 0 && used.isBefore(limit)) {
            pooled.get(index).disconnect();
          }
        });
  }

  public void disconnect() {
    pooled.forEach(ApplySession::disconnect);
  }

  @Override
  public void close() {
    pooled.forEach(ApplySession::close);
    threads.shutdownNow();
  }
}
