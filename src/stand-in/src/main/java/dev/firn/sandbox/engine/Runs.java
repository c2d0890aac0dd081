package dev.firn.sandbox.engine;

import dev.firn.sandbox.catalog.Catalog;
import dev.firn.sandbox.catalog.Context;
import dev.firn.sandbox.catalog.Entry;
import dev.firn.sandbox.catalog.Schedules;
import dev.firn.sandbox.catalog.TaskRun;
import dev.firn.sandbox.sql.ObjectKind;
import dev.firn.sandbox.sql.Parser;
import dev.firn.sandbox.sql.SqlError;
import dev.firn.sandbox.sql.Statement;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.atomic.AtomicBoolean;
import org.jspecify.annotations.Nullable;

/** Runs trees of tasks and refreshes, each in a session of its owner, and keeps their history. */
final class Runs {
  private static final int FAILED_REFRESHES = 5;

  private final Store store;
  private final Scheduler.Billing billing;
  private final Map<Session, Instant> deadlines = new ConcurrentHashMap<>();
  private final Map<Long, Integer> failures = new ConcurrentHashMap<>();
  private volatile boolean stopping;

  Runs(Store store, Scheduler.Billing billing) {
    this.store = store;
    this.billing = billing;
    try (Link link = store.newLink()) {
      new Notes(link)
          .all(account(), TaskRun.TOPIC, Instant.EPOCH, TaskRun.class).stream()
              .filter(run -> run.state() == TaskRun.State.EXECUTING)
              .forEach(
                  run ->
                      note(
                          run.ended(
                              TaskRun.State.FAILED,
                              SqlError.internal("it stopped during the run"))));
    }
  }

  /** A run keeps the definitions that it started with. */
  void run(long id, boolean manual) {
    Catalog catalog = store.catalog();
    Entry entry = catalog.find(id).filter(found -> manual || Schedules.started(found)).orElse(null);
    if (entry != null && entry.kind() == ObjectKind.TASK) {
      tree(catalog, entry, manual);
    } else if (entry != null) {
      try {
        execute(entry, "ALTER DYNAMIC TABLE " + entry.name() + " REFRESH");
        failures.remove(id);
      } catch (SqlError e) {
        suspendsAfter(entry, FAILED_REFRESHES);
      }
    }
  }

  /** A condition that fails does not skip the run, so that the run reports it. */
  boolean wouldSkip(Entry task) {
    try {
      return !holds(task);
    } catch (SqlError e) {
      return false;
    }
  }

  void enforceTimeouts() {
    deadlines.forEach(
        (session, deadline) -> {
          if (Instant.now().isAfter(deadline)) {
            session.cancel();
          }
        });
  }

  void cancelAll() {
    stopping = true;
    deadlines.keySet().forEach(Session::cancel);
  }

  private void tree(Catalog catalog, Entry root, boolean manual) {
    Set<Entry> succeeded = new HashSet<>();
    List<Entry> left = new ArrayList<>(catalog.all(ObjectKind.TASK));
    left.removeIf(
        task ->
            !Schedules.started(task)
                || task.equals(root)
                || !Schedules.root(catalog, task).equals(root));
    boolean failed = false;
    for (Entry task = root;
        task != null && !stopping;
        task = takeReady(catalog, left, succeeded, root)) {
      TaskRun run = TaskRun.starting(task, root, manual);
      try {
        if (holds(task)) {
          note(run);
          TaskRules.requireRunnable(store.catalog(), task);
          execute(task, task.property("AS"));
          succeeded.add(task);
        }
        note(
            run.ended(
                succeeded.contains(task) ? TaskRun.State.SUCCEEDED : TaskRun.State.SKIPPED, null));
      } catch (SqlError e) {
        boolean suspends =
            !failed
                && suspendsAfter(
                    root, Integer.parseInt(root.property("SUSPEND_TASK_AFTER_NUM_FAILURES", "10")));
        failed = true;
        note(
            run.ended(
                suspends ? TaskRun.State.FAILED_AND_AUTO_SUSPENDED : TaskRun.State.FAILED, e));
      }
    }
    if (!failed && !succeeded.isEmpty()) {
      failures.remove(root.id());
    }
  }

  /** A child runs once its started predecessors have succeeded, and at least one has. */
  private static @Nullable Entry takeReady(
      Catalog catalog, List<Entry> left, Set<Entry> succeeded, Entry root) {
    for (Entry task : left) {
      List<Entry> parents =
          Schedules.predecessors(catalog, task).stream()
              .filter(parent -> parent.equals(root) || Schedules.started(parent))
              .toList();
      if (!parents.isEmpty() && succeeded.containsAll(parents)) {
        left.remove(task);
        return task;
      }
    }
    return null;
  }

  private boolean holds(Entry task) {
    Statement condition = Parser.statement("SELECT 1 WHERE " + task.property("WHEN", "TRUE"));
    AtomicBoolean holds = new AtomicBoolean();
    try (Session session = new Session(store, Context.ofOwner(task))) {
      session.execute(
          condition,
          new Output() {
            @Override
            public void useWarehouse() {
              throw SqlError.invalid("The condition of a task cannot read a table.");
            }

            @Override
            public void row(List<@Nullable String> cells) {
              holds.set(true);
            }
          });
    }
    return holds.get();
  }

  private void execute(Entry entry, String statement) {
    long millis = Long.parseLong(entry.property("USER_TASK_TIMEOUT_MS", "3600000"));
    Session session = new Session(store, Context.ofOwner(entry));
    Duration timeout = session.statementTimeout();
    if (millis > 0 && millis < timeout.toMillis()) {
      timeout = Duration.ofMillis(millis);
    }
    Instant deadline = Instant.now().plus(timeout);
    deadlines.put(session, deadline);
    try (session) {
      try {
        billing.run(statement, output -> session.execute(Parser.statement(statement), output));
      } catch (RuntimeException e) {
        if (Instant.now().isAfter(deadline)) {
          throw SqlError.timedOut(timeout);
        }
        throw e instanceof SqlError known ? known : SqlError.internal(e.toString());
      } finally {
        deadlines.remove(session);
      }
    }
  }

  private boolean suspendsAfter(Entry entry, int limit) {
    if (stopping || failures.merge(entry.id(), 1, Integer::sum) < limit || limit == 0) {
      return false;
    }
    failures.remove(entry.id());
    try (Link link = store.newLink()) {
      store.define(
          link,
          catalog ->
              catalog
                  .find(entry.id())
                  .map(
                      now ->
                          new Edit(
                              List.of(now),
                              List.of(now.withProperty(Schedules.STATE, Schedules.SUSPENDED)),
                              List.of()))
                  .orElse(Edit.NONE));
    }
    return true;
  }

  private void note(TaskRun run) {
    try (Link link = store.newLink()) {
      Transaction transaction = new Transaction(store, link);
      transaction.notes().put(account(), TaskRun.TOPIC, run.id(), run);
      transaction.commit();
    }
  }

  private Entry account() {
    return store.catalog().all(ObjectKind.ACCOUNT).get(0);
  }
}
