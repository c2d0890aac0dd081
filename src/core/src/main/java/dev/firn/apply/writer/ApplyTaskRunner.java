package dev.firn.apply.writer;

import static java.util.stream.Collectors.toSet;

import dev.firn.apply.state.ApplySession;
import dev.firn.apply.state.ApplySessionPool;
import dev.firn.apply.state.ApplyStateStore;
import dev.firn.apply.state.StatementFailures;
import dev.firn.apply.writer.MergeWriter.GroupTransaction;
import dev.firn.snowflake.Backoff;
import dev.firn.snowflake.SnowflakeFault;
import dev.firn.warehouse.ScriptingBlock;
import dev.firn.warehouse.changelog.ChangeLog;
import dev.firn.warehouse.kind.ApplyTask;
import java.sql.SQLException;
import java.time.Duration;
import java.time.Instant;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Has Snowflake's task commit a round's transaction, and waits for it. */
final class ApplyTaskRunner {

  private static final Logger LOG = LoggerFactory.getLogger(ApplyTaskRunner.class);

  /** A stream takes at most 30 seconds to start its task. */
  private static final Duration USUAL_START = Duration.ofSeconds(40);

  private static final Duration MAX_START = Duration.ofMinutes(2);
  private static final Backoff FIRST_POLL =
      new Backoff(Duration.ofMillis(50), Duration.ofSeconds(2), 1.5);

  /** The task has failed, or has not started. */
  static final class TaskFailedException extends RuntimeException {
    private static final long serialVersionUID = 1L;

    /** Whether one of its statements is to blame. */
    final boolean ran;

    TaskFailedException(String message, boolean ran) {
      super(message);
      this.ran = ran;
    }
  }

  /** A row of TASK_HISTORY. */
  private record TaskRun(String task, String root, String state, String error) {

    boolean skipped() {
      return state.equals("SKIPPED");
    }

    boolean failed() {
      return state.startsWith("FAILED") || state.equals("CANCELLED");
    }

    boolean ended() {
      return !state.equals("SCHEDULED") && !state.equals("EXECUTING");
    }
  }

  private final ApplySessionPool sessions;
  private final ApplyStateStore store;
  private final String database;
  private final ApplySession session;
  private final ApplyTask task;

  /** From when on the user's tasks have runs whose end is yet to be seen. */
  private @Nullable Instant unseenSince;

  private volatile @Nullable String childTaskFailure;

  ApplyTaskRunner(
      ApplySessionPool sessions, ApplyStateStore store, String database, ApplyTask task) {
    this.sessions = sessions;
    this.store = store;
    this.database = database;
    this.session = sessions.primary();
    this.task = task;
  }

  /** What went wrong in the user's tasks after the run before the last, if anything. */
  @Nullable String childTaskFailure() {
    return childTaskFailure;
  }

  /** Not what is too long for a task's body, nor anything once a block has run out of time. */
  boolean canRun(GroupTransaction transaction) {
    return !transaction.logs().isEmpty()
        && !session.sendsSingly()
        && ScriptingBlock.fit(body(transaction));
  }

  private String body(GroupTransaction transaction) {
    ApplyStateStore.StateCommit commit = transaction.commit();
    return task.body(transaction.logs(), commit.isDue(), transaction.merges(), commit.writes());
  }

  /**
   * Returns once the task has committed the statements with their watermarks.
   *
   * @param atOnce whether to start the task instead of leaving that to its streams
   */
  void commit(GroupTransaction transaction, boolean atOnce) throws SQLException {
    List<ChangeLog> logs = transaction.logs();
    Instant start = session.catalog().now();
    if (unseenSince == null || checkChildTasks(unseenSince, start)) {
      unseenSince = start;
    }
    try {
      ensureStreams(logs);
      session.execute(
          task.assign(
              session.catalog().warehouse(), ApplySession.TIMEOUTS, logs, body(transaction)));
      ensureStreamHasData(logs);
      session.execute(atOnce ? task.execute() : task.resume());
    } catch (SQLException e) {
      StatementFailures.rethrowUnlessOfStatement(e);
      throw new TaskFailedException(
          "The task %s could not be started: %s. Firn's role needs EXECUTE TASK on the account, and must own the task or be able to create tasks and streams in its schema"
              .formatted(task, SnowflakeFault.quote(e)),
          false);
    }
    awaitCommit(logs, transaction.commit(), start);
  }

  /**
   * A sweep has no records, a new stream has none, and a run takes those past its checkpoint too.
   */
  private void ensureStreamHasData(List<ChangeLog> logs) throws SQLException {
    if (!session.queryOne("SELECT " + task.hasData(logs), row -> row.getBoolean(1))) {
      session.execute(ApplyTask.wake(logs.get(0)));
    }
  }

  /** Nothing is read from a stream, so a stale one is simply replaced. */
  private void ensureStreams(List<ChangeLog> logs) throws SQLException {
    Set<String> usable =
        new HashSet<>(
            session.query(
                task.showStreams(),
                row -> Boolean.parseBoolean(row.getString("stale")) ? "" : row.getString("name")));
    sessions.spread(
        logs.stream().filter(log -> !usable.contains(ApplyTask.streamOf(log))).toList(),
        log -> log,
        (other, log) -> other.execute(List.of(log.createTable(), task.createStream(log))));
  }

  private void awaitCommit(List<ChangeLog> logs, ApplyStateStore.StateCommit commit, Instant start)
      throws SQLException {
    long lastActivity = System.nanoTime();
    boolean pushed = false;
    for (Backoff poll = FIRST_POLL; ; poll = poll.next()) {
      try {
        Thread.sleep(poll.delay().toMillis());
      } catch (InterruptedException e) {
        throw StatementFailures.stopped(e);
      }
      List<TaskRun> runs = history(start, start).stream().filter(this::isOwn).toList();
      if (store.isCommitted(commit)) {
        return;
      }
      for (TaskRun run : runs) {
        if (run.failed()) {
          throw new TaskFailedException(describe(run), true);
        }
        if (run.state.equals("EXECUTING")) {
          lastActivity = System.nanoTime();
        }
      }
      Duration silence = Duration.ofNanos(System.nanoTime() - lastActivity);
      if (!pushed
          && (silence.compareTo(USUAL_START) > 0 || runs.stream().anyMatch(TaskRun::skipped))) {
        // A run that an earlier process began may have emptied the streams or suspended the task.
        pushed = true;
        ensureStreamHasData(logs);
        session.execute(task.execute());
      } else if (silence.compareTo(MAX_START) > 0) {
        throw new TaskFailedException(
            "The task %s has not run for %s minutes. Look in TASK_HISTORY for a task after it that is still running"
                .formatted(task, MAX_START.toMinutes()),
            false);
      }
    }
  }

  /**
   * Only now, while the warehouse is awake anyway.
   *
   * @return whether all of them have ended
   */
  private boolean checkChildTasks(Instant since, Instant now) throws SQLException {
    List<TaskRun> runs = history(since, now);
    Set<String> roots = runs.stream().filter(this::isOwn).map(TaskRun::root).collect(toSet());
    List<TaskRun> children =
        runs.stream().filter(run -> roots.contains(run.root) && !isOwn(run)).toList();
    Map<String, TaskRun> lastEnded = new LinkedHashMap<>();
    children.stream().filter(TaskRun::ended).forEach(run -> lastEnded.put(run.task, run));
    String failed =
        lastEnded.values().stream()
            .filter(TaskRun::failed)
            .map(run -> describe(run) + ". It is yours, and Firn's own tables go on.")
            .findFirst()
            .orElse(null);
    if (failed != null && !failed.equals(childTaskFailure)) {
      LOG.warn("{}", failed);
    }
    childTaskFailure = failed;
    return children.stream().allMatch(TaskRun::ended);
  }

  private boolean isOwn(TaskRun run) {
    return run.task.equals(task.name());
  }

  private String describe(TaskRun run) {
    return "The task %s.%s failed: %s".formatted(task.schema(), run.task, run.error);
  }

  private List<TaskRun> history(Instant since, Instant now) throws SQLException {
    return session.query(
        task.history(database, since, now),
        row ->
            new TaskRun(
                row.getString(1),
                row.getString(2),
                row.getString(3),
                describeError(row.getString(4), row.getString(5))));
  }

  /** An error without a code may be about data, whose values Snowflake quotes. */
  private static String describeError(@Nullable String code, @Nullable String message) {
    return code == null || message == null || !code.matches("-?[0-9]{1,9}")
        ? "TASK_HISTORY has the details"
        : SnowflakeFault.quote(new SQLException(message, "in a task", Integer.parseInt(code)));
  }
}
