package dev.firn.standin.engine;

import dev.firn.standin.catalog.Catalog;
import dev.firn.standin.catalog.CatalogObject;
import dev.firn.standin.catalog.Schedules;
import dev.firn.standin.sql.ObjectKind;
import java.time.Duration;
import java.time.Instant;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Executor;
import java.util.concurrent.locks.LockSupport;
import java.util.function.Consumer;
import java.util.stream.Stream;

/** Starts tasks and refreshes when they are due. A tree of tasks never overlaps with itself. */
public final class TaskScheduler implements AutoCloseable {
  /** Meters what Snowflake runs by itself, as if a client had sent it. */
  public interface Billing {
    void run(String statement, Consumer<StatementListener> work);
  }

  private static final String TRIGGER_INTERVAL = "USER_TASK_MINIMUM_TRIGGER_INTERVAL_IN_SECONDS";

  private final AccountStore store;
  private final Executor workers;
  private final ScheduledRuns runs;
  private final Map<Long, CompletableFuture<Void>> running = new HashMap<>();
  private final Map<Long, Instant> waitingSince = new HashMap<>();
  private final Map<Long, Instant> lastTriggered = new HashMap<>();
  private final Map<Long, Long> idleAtVersion = new HashMap<>();
  private boolean closed;

  public TaskScheduler(AccountStore store, Executor workers, Billing billing) {
    this.store = store;
    this.workers = workers;
    this.runs = new ScheduledRuns(store, billing);
  }

  /** Starts what is due. When hurried, every wait counts as over. */
  public synchronized void tick(boolean hurried) {
    running.values().removeIf(CompletableFuture::isDone);
    runs.enforceTimeouts();
    long version = store.version();
    Catalog catalog = store.catalog();
    for (CatalogObject entry :
        Stream.concat(
                catalog.all(ObjectKind.TASK).stream(),
                catalog.all(ObjectKind.DYNAMIC_TABLE).stream())
            .toList()) {
      if (!Schedules.started(entry)) {
        waitingSince.remove(entry.id());
      }
      if (closed || running.containsKey(entry.id())) {
        continue;
      }
      boolean manual = store.requestedRuns().remove(entry.id());
      if (manual || (Schedules.started(entry) && isDue(entry, hurried, version))) {
        running.put(
            entry.id(), CompletableFuture.runAsync(() -> runs.run(entry.id(), manual), workers));
      }
    }
  }

  /** Lets what runs finish, then runs all that is started once, and waits for that too. */
  public void runNow() {
    unfinished().forEach(CompletableFuture::join);
    tick(true);
    unfinished().forEach(CompletableFuture::join);
  }

  private boolean isDue(CatalogObject entry, boolean hurried, long version) {
    Instant now = Instant.now();
    String period = entry.property("SCHEDULE", entry.property("TARGET_LAG"));
    if (period.isEmpty()) {
      Instant earliest =
          lastTriggered
              .getOrDefault(entry.id(), Instant.EPOCH)
              .plusSeconds(Long.parseLong(entry.property(TRIGGER_INTERVAL, "30")));
      return entry.property("AFTER").isEmpty()
          && (hurried || now.isAfter(earliest))
          && isTriggered(entry, version);
    }
    // To stay within its lag, a dynamic table is refreshed before that has passed.
    Duration wait =
        Schedules.period(period).multipliedBy(entry.kind() == ObjectKind.TASK ? 5 : 4).dividedBy(5);
    boolean due =
        hurried || now.isAfter(waitingSince.computeIfAbsent(entry.id(), id -> now).plus(wait));
    if (due) {
      waitingSince.put(entry.id(), now);
    }
    return due;
  }

  private boolean isTriggered(CatalogObject task, long version) {
    if (Objects.equals(idleAtVersion.get(task.id()), version)) {
      return false;
    } else if (runs.wouldSkip(task)) {
      idleAtVersion.put(task.id(), version);
      return false;
    }
    lastTriggered.put(task.id(), Instant.now());
    return true;
  }

  private synchronized List<CompletableFuture<Void>> unfinished() {
    return List.copyOf(running.values());
  }

  @Override
  public void close() {
    synchronized (this) {
      closed = true;
    }
    for (CompletableFuture<Void> run : unfinished()) {
      // DuckDB forgets a cancel that comes between two of its statements.
      while (!run.isDone()) {
        runs.cancelAll();
        LockSupport.parkNanos(Duration.ofMillis(20).toNanos());
      }
    }
  }
}
