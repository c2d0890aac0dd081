package dev.firn.warehouse.kind;

import dev.firn.snowflake.sql.SessionParameters;
import dev.firn.snowflake.sql.Sql;
import dev.firn.warehouse.ScriptingBlock;
import dev.firn.warehouse.TransactionStep;
import dev.firn.warehouse.changelog.ChangeLog;
import java.time.Duration;
import java.time.Instant;
import java.time.temporal.ChronoUnit;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.Locale;
import java.util.stream.Collectors;

/**
 * The task that applies one source's changes, and the streams that wake it. It is made once and
 * then only altered, so the tasks that users have put after it stay there.
 *
 * @param schema Firn's own schema
 */
public record ApplyTask(String schema, String name) {

  /** TASK_HISTORY refuses a start more than seven days ago. */
  private static final Duration REMEMBERED = Duration.ofDays(7).minusHours(1);

  public static ApplyTask of(String pipelineName, String source) {
    return new ApplyTask(
        ChangeLog.schemaOf(pipelineName), "APPLY_" + source.toUpperCase(Locale.ROOT));
  }

  public static String streamOf(ChangeLog log) {
    return log.name() + "_STREAM";
  }

  public String showStreams() {
    return "SHOW STREAMS IN SCHEMA " + Sql.name(schema);
  }

  public String createStream(ChangeLog log) {
    return "CREATE OR REPLACE STREAM %s ON TABLE %s APPEND_ONLY = TRUE"
        .formatted(stream(log), log.sqlName());
  }

  /** A condition that needs no warehouse. */
  public String hasData(List<ChangeLog> logs) {
    return logs.stream()
        .map(log -> "SYSTEM$STREAM_HAS_DATA(" + Sql.text(stream(log)) + ")")
        .collect(Collectors.joining(" OR "));
  }

  /** Gives a log's stream data: a stub below every watermark, which the next purge removes. */
  public static String wake(ChangeLog log) {
    return "INSERT INTO %s (SEQ, OP) VALUES (0, '%s')".formatted(log.sqlName(), ChangeLog.STUB);
  }

  /** With the session that Firn's own statements have. */
  private String create(String warehouse, List<ChangeLog> logs, String timeouts) {
    return """
        CREATE TASK IF NOT EXISTS %s WAREHOUSE = %s
        USER_TASK_TIMEOUT_MS = 86400000 USER_TASK_MINIMUM_TRIGGER_INTERVAL_IN_SECONDS = 10
        %s, %s
        COMMENT = 'Firn rewrites and resumes this task for each checkpoint. Your tasks may run AFTER it.'
        WHEN %s AS SELECT 1"""
        .formatted(
            sqlName(), Sql.name(warehouse), SessionParameters.sql(), timeouts, hasData(logs));
  }

  /** Makes the task if need be, and gives its next run the {@link #body}. */
  public List<String> assign(String warehouse, String timeouts, List<ChangeLog> logs, String body) {
    return List.of(
        create(warehouse, logs, timeouts),
        suspend(),
        alter("SET WAREHOUSE = " + Sql.name(warehouse) + " " + timeouts),
        alter("MODIFY WHEN " + hasData(logs)),
        alter("MODIFY AS " + body));
  }

  /**
   * One transaction. The run first suspends the task and empties the streams, so that a task which
   * Firn has left resumed wakes no warehouse twice.
   *
   * @param isDue a condition that holds until anyone has moved the source's watermarks
   * @param writes the watermarks' statements
   */
  public String body(
      List<ChangeLog> logs,
      String isDue,
      List<TransactionStep> statements,
      List<TransactionStep> writes) {
    List<String> lines = new ArrayList<>();
    lines.add("DECLARE UNMET EXCEPTION (-20001, 'A check in the transaction was not met');");
    lines.addAll(List.of("BEGIN", suspend() + ";"));
    for (ChangeLog log : logs) {
      lines.add(
          "INSERT INTO %s (SEQ, OP) SELECT SEQ, OP FROM %s WHERE FALSE;"
              .formatted(log.sqlName(), stream(log)));
    }
    lines.add("IF (" + isDue + ") THEN");
    lines.add("BEGIN TRANSACTION;");
    statements.forEach(statement -> lines.add(statement.scripted("RAISE UNMET;")));
    writes.forEach(write -> lines.add(write.scripted("ROLLBACK; RETURN 'overtaken';")));
    lines.addAll(
        List.of("COMMIT;", "END IF;", "EXCEPTION WHEN OTHER THEN ROLLBACK; RAISE;", "END"));

    return ScriptingBlock.immediate(String.join("\n", lines));
  }

  public String resume() {
    return alter("RESUME");
  }

  public String execute() {
    return "EXECUTE TASK " + sqlName();
  }

  /** The runs of all tasks in its schema, oldest first. Needs a warehouse. */
  public String history(String database, Instant since, Instant now) {
    Instant from = Collections.max(List.of(since, now.minus(REMEMBERED)));
    return """
        SELECT NAME, ROOT_TASK_ID, STATE, ERROR_CODE, ERROR_MESSAGE
        FROM TABLE(%s.INFORMATION_SCHEMA.TASK_HISTORY(
          SCHEDULED_TIME_RANGE_START => TO_TIMESTAMP_LTZ(%s), RESULT_LIMIT => 10000))
        WHERE DATABASE_NAME = %s AND SCHEMA_NAME = %s ORDER BY SCHEDULED_TIME"""
        .formatted(
            Sql.name(database),
            Sql.text(from.truncatedTo(ChronoUnit.MILLIS).toString()),
            Sql.text(database),
            Sql.text(schema));
  }

  private String suspend() {
    return alter("SUSPEND");
  }

  private String alter(String action) {
    return "ALTER TASK " + sqlName() + " " + action;
  }

  private String stream(ChangeLog log) {
    return Sql.name(schema) + "." + Sql.name(streamOf(log));
  }

  private String sqlName() {
    return Sql.name(schema) + "." + Sql.name(name);
  }

  @Override
  public String toString() {
    return schema + "." + name;
  }
}
