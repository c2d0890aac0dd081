package dev.firn.standin.engine;

import dev.firn.standin.sql.ObjectName;
import dev.firn.standin.sql.SqlError;
import dev.firn.standin.sql.SqlExpression;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CompletionException;
import java.util.function.Supplier;
import org.apache.commons.lang3.exception.ExceptionUtils;

/**
 * A block's asynchronous child jobs, by their RESULTSET. Each runs as late as Snowflake might run
 * it: when it is awaited, or else just after its transaction has ended, or never.
 */
final class ChildJobs {
  /** A warehouse's default MAX_CONCURRENCY_LEVEL. */
  private static final int AT_ONCE = 8;

  private record Job(CompletableFuture<Boolean> turn, CompletableFuture<SqlExpression> rowCount) {}

  private final StatementListener listener;
  private final Set<String> declared = new HashSet<>();
  private final Map<String, Job> jobs = new LinkedHashMap<>();
  private int runSinceLastStart;

  ChildJobs(StatementListener listener) {
    this.listener = listener;
  }

  void declare(String resultSet) {
    declared.add(resultSet);
    jobs.remove(resultSet);
  }

  /**
   * @param statement runs it, and gives its SQLROWCOUNT
   */
  void start(String resultSet, Supplier<SqlExpression> statement) {
    if (!declared.contains(resultSet)) {
      throw SqlError.invalidIdentifier(ObjectName.of(resultSet));
    }
    CompletableFuture<Boolean> turn = new CompletableFuture<>();
    jobs.put(resultSet, new Job(turn, turn.thenApply(unused -> run(statement))));
    runSinceLastStart = 0;
  }

  private SqlExpression run(Supplier<SqlExpression> statement) {
    if (runSinceLastStart++ % AT_ONCE != 0) {
      listener.overlapNext();
    }
    return statement.get();
  }

  /** Returns the job's SQLROWCOUNT, or throws its failure. */
  SqlExpression await(String resultSet) {
    Job job = jobs.get(resultSet);
    if (job == null) {
      throw SqlError.invalid("The RESULTSET " + resultSet + " has no child job.");
    }
    job.turn.complete(true);
    try {
      return job.rowCount.join();
    } catch (CompletionException e) {
      throw ExceptionUtils.asRuntimeException(e.getCause());
    }
  }

  void runStragglers() {
    jobs.values().forEach(job -> job.turn.complete(true));
  }
}
