package dev.firn.standin.engine;

import dev.firn.standin.catalog.Catalog;
import dev.firn.standin.catalog.CatalogObject;
import dev.firn.standin.catalog.Schedules;
import dev.firn.standin.catalog.SessionContext;
import dev.firn.standin.catalog.TaskRun;
import dev.firn.standin.engine.ddl.CatalogUpdate;
import dev.firn.standin.engine.ddl.TaskRules;
import dev.firn.standin.sql.ObjectKind;
import dev.firn.standin.sql.SqlError;
import dev.firn.standin.sql.SqlStatement;
import dev.firn.standin.sql.StatementParser;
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
final class ScheduledRuns {
  private static final int FAILED_REFRESHES = 5;

  private final AccountStore store;
  private final TaskScheduler.Billing billing;
  private final Map<EngineSession, Instant> deadlines = new ConcurrentHashMap<>();
  private final Map<Long, Integer> failures = new ConcurrentHashMap<>();
  private volatile boolean stopping;

  ScheduledRuns(AccountStore store, TaskScheduler.Billing billing) {
    this.store = store;
    this.billing = billing;
    try (DuckDbConnection duckDb = store.newConnection()) {
      SqlError stopped = SqlError.internal("it stopped during the run");
      new ObjectMetadata(duckDb)
          .all(account(), TaskRun.TOPIC, Instant.EPOCH).stream()
              .filter(run -> run.state() == TaskRun.State.EXECUTING)
              .forEach(run -> recordRun(run.ended(TaskRun.State.FAILED, stopped)));
    }
  }

  /** A run keeps the definitions that it started with. */
  void run(long id, boolean manual) {
    Catalog catalog = store.catalog();
    CatalogObject entry =
        catalog.find(id).filter(found -> manual || Schedules.started(found)).orElse(null);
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
  boolean wouldSkip(CatalogObject task) {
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
    deadlines.keySet().forEach(EngineSession::cancel);
  }

  private void tree(Catalog catalog, CatalogObject root, boolean manual) {
    Set<CatalogObject> succeeded = new HashSet<>();
    List<CatalogObject> left = new ArrayList<>(catalog.all(ObjectKind.TASK));
    left.removeIf(
        task ->
            !Schedules.started(task)
                || task.equals(root)
                || !Schedules.root(catalog, task).equals(root));
    boolean failed = false;
    for (CatalogObject task = root;
        task != null && !stopping;
        task = takeReady(catalog, left, succeeded, root)) {
      TaskRun run = TaskRun.starting(task, root, manual);
      try {
        if (holds(task)) {
          recordRun(run);
          TaskRules.requireRunnable(store.catalog(), task);
          execute(task, task.property("AS"));
          succeeded.add(task);
        }
        recordRun(
            run.ended(
                succeeded.contains(task) ? TaskRun.State.SUCCEEDED : TaskRun.State.SKIPPED, null));
      } catch (SqlError e) {
        boolean suspends =
            !failed
                && suspendsAfter(
                    root, Integer.parseInt(root.property("SUSPEND_TASK_AFTER_NUM_FAILURES", "10")));
        failed = true;
        recordRun(
            run.ended(
                suspends ? TaskRun.State.FAILED_AND_AUTO_SUSPENDED : TaskRun.State.FAILED, e));
      }
    }
    if (!failed && !succeeded.isEmpty()) {
      failures.remove(root.id());
    }
  }

  /** A child runs once its started predecessors have succeeded, and at least one has. */
  private static @Nullable CatalogObject takeReady(
      Catalog catalog, List<CatalogObject> left, Set<CatalogObject> succeeded, CatalogObject root) {
    for (CatalogObject task : left) {
      List<CatalogObject> parents =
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

  private boolean holds(CatalogObject task) {
    SqlStatement condition =
        StatementParser.statement("SELECT 1 WHERE " + task.property("WHEN", "TRUE"));
    AtomicBoolean holds = new AtomicBoolean();
    try (EngineSession session = new EngineSession(store, SessionContext.ofOwner(task))) {
      session.execute(
          condition,
          new StatementListener() {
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

  private void execute(CatalogObject entry, String statement) {
    long millis = Long.parseLong(entry.property("USER_TASK_TIMEOUT_MS", "3600000"));
    EngineSession session = new EngineSession(store, SessionContext.ofOwner(entry));
    Duration timeout = session.statementTimeout();
    if (millis > 0 && millis < timeout.toMillis()) {
      timeout = Duration.ofMillis(millis);
    }
    Instant deadline = Instant.now().plus(timeout);
    deadlines.put(session, deadline);
    try (session) {
      try {
        billing.run(
            statement, listener -> session.execute(StatementParser.statement(statement), listener));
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

  private boolean suspendsAfter(CatalogObject entry, int limit) {
    if (stopping || failures.merge(entry.id(), 1, Integer::sum) < limit || limit == 0) {
      return false;
    }
    failures.remove(entry.id());
    try (DuckDbConnection duckDb = store.newConnection()) {
      store.define(duckDb, catalog -> suspension(catalog, entry.id()));
    }
    return true;
  }

  private static CatalogUpdate suspension(Catalog catalog, long id) {
    return catalog
        .find(id)
        .map(
            now ->
                CatalogUpdate.replacing(
                    now, now.withProperty(Schedules.STATE, Schedules.SUSPENDED)))
        .orElse(CatalogUpdate.NONE);
  }

  private void recordRun(TaskRun run) {
    try (DuckDbConnection duckDb = store.newConnection()) {
      OpenTransaction transaction = new OpenTransaction(store, duckDb);
      transaction.metadata().put(account(), TaskRun.TOPIC, run.id(), run);
      transaction.commit();
    }
  }

  private CatalogObject account() {
    return store.catalog().all(ObjectKind.ACCOUNT).get(0);
  }
}
