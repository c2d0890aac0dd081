package dev.firn.apply;

import dev.firn.change.Batches;
import dev.firn.snowflake.SnowflakeSession;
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
import java.util.TreeMap;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.FutureTask;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.function.Function;
import java.util.function.ToIntFunction;
import java.util.stream.Stream;
import org.apache.camel.util.concurrent.CamelThreadFactory;
import org.apache.commons.lang3.exception.ExceptionUtils;

/**
 * A few sessions that work side by side. The first is the stage's own, on the caller's thread; the
 * others cost a thread and a login only while they have work.
 */
final class Lanes implements AutoCloseable {
  static final int COUNT = 8;

  private static final Duration IDLE_LIFE = Duration.ofMinutes(10);

  /** Fewer statements than this are not worth another session. */
  private static final int LEAST_SHARE = 8;

  /** Work that may run on any thread. */
  interface Job<T> {
    void run(Session session, T item) throws SQLException;
  }

  private final List<Session> sessions;
  private final Map<Group, Integer> groups = new HashMap<>();
  private final Map<Integer, Instant> lastUsed = new HashMap<>();
  private final InstantSource clock;
  private final ExecutorService threads =
      Executors.newCachedThreadPool(new CamelThreadFactory("#name#-#counter#", "Apply", true));

  Lanes(SnowflakeSession.Connector connector, InstantSource clock) {
    this.sessions = Stream.generate(() -> new Session(connector)).limit(COUNT).toList();
    this.clock = clock;
  }

  Session first() {
    return sessions.get(0);
  }

  /** A group keeps its session, since only a session's own work is sure to show in it at once. */
  int of(Group group) {
    return groups.computeIfAbsent(group, unused -> groups.size() % COUNT);
  }

  Session session(Group group) {
    lastUsed.put(of(group), clock.instant());
    return sessions.get(of(group));
  }

  /**
   * Spreads the items over as many sessions as are worth it. Those of equal key keep their order.
   */
  <T> void spread(List<T> items, Function<T, ?> key, Job<T> job) throws SQLException {
    int lanes = Math.max(1, Math.min(COUNT, items.size() / LEAST_SHARE));
    Map<Object, Integer> given = new HashMap<>();
    run(items, item -> given.computeIfAbsent(key.apply(item), unused -> given.size() % lanes), job);
  }

  /** The same for a job that takes many items in one request. */
  <T> void inBatches(List<T> items, int most, Job<List<T>> job) throws SQLException {
    int size = Math.min(most, Math.max(LEAST_SHARE, (items.size() + COUNT - 1) / COUNT));
    List<List<T>> batches = Batches.of(items, size);
    AtomicInteger next = new AtomicInteger();
    run(batches, batch -> next.getAndIncrement() % COUNT, job);
  }

  /** Returns, or throws a session's failure, once all have ended. */
  <T> void run(Collection<T> items, ToIntFunction<T> lane, Job<T> job) throws SQLException {
    Map<Integer, List<T>> shares = new TreeMap<>(Comparator.reverseOrder());
    items.forEach(
        item ->
            shares.computeIfAbsent(lane.applyAsInt(item), unused -> new ArrayList<>()).add(item));
    List<FutureTask<Boolean>> tasks = new ArrayList<>();
    shares.forEach(
        (number, share) -> {
          FutureTask<Boolean> task =
              new FutureTask<>(
                  () -> {
                    for (T item : share) {
                      job.run(sessions.get(number), item);
                    }
                    return true;
                  });
          tasks.add(task);
          lastUsed.put(number, clock.instant());
          if (tasks.size() < shares.size()) {
            threads.execute(task);
          } else {
            task.run();
          }
        });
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
        throw Failures.stopped(e);
      }
    }
    if (failure != null) {
      ExceptionUtils.<RuntimeException>rethrow(failure);
    }
  }

  /** Ends the further sessions that have long had no work, before Snowflake does. */
  void endIdle() {
    Instant limit = clock.instant().minus(IDLE_LIFE);
    lastUsed.forEach(
        (number, used) -> {
          if (number > 0 && used.isBefore(limit)) {
            sessions.get(number).disconnect();
          }
        });
  }

  void disconnect() {
    sessions.forEach(Session::disconnect);
  }

  @Override
  public void close() {
    sessions.forEach(Session::close);
    threads.shutdownNow();
  }
}
