package dev.firn.rawtopic;

import dev.firn.buffer.control.ControlEntry;
import dev.firn.buffer.control.ControlTopic;
import dev.firn.buffer.control.raw.ReloadRequest;
import dev.firn.config.TopicSettings;
import dev.firn.rawtopic.table.RawTableColumns;
import dev.firn.snowflake.SnowflakeAccount;
import dev.firn.snowflake.sql.SnowflakeSession;
import dev.firn.snowflake.sql.Sql;
import dev.firn.warehouse.SnowflakeErrorText;
import dev.firn.warehouse.policy.PolicyProbe;
import java.sql.SQLException;
import java.util.Optional;
import java.util.concurrent.Executors;
import java.util.concurrent.ScheduledExecutorService;
import java.util.concurrent.TimeUnit;
import org.apache.camel.util.concurrent.CamelThreadFactory;
import org.apache.kafka.common.KafkaException;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Deletes the rows that a reload has repeated, once it has caught up. Deleting beforehand would
 * lose the rows whose records Kafka no longer has, as after compaction.
 */
final class ReloadDeduplicator implements AutoCloseable {

  private static final Logger LOG = LoggerFactory.getLogger(ReloadDeduplicator.class);
  private static final long LOOK_MILLIS = 250;
  private static final long RETRY_MILLIS = 5_000;

  private static final String OFFSET = number("offset");

  /** Tells a record from the one at its offset in an earlier topic of the same name. */
  private static final String TIME =
      "COALESCE(%s, %s, 0)".formatted(number("CreateTime"), number("LogAppendTime"));

  private static final String PUSHED =
      "COALESCE(%s, 0)".formatted(number("SnowflakeConnectorPushTime"));

  private final ControlTopic controlTopic;
  private final SnowflakeSession session;

  /** The statement can take minutes, for which no loading may wait. */
  private final ScheduledExecutorService worker =
      Executors.newSingleThreadScheduledExecutor(
          new CamelThreadFactory("#name#", "firn-reload", true));

  ReloadDeduplicator(TopicSettings block, ControlTopic controlTopic, SnowflakeAccount account) {
    this.controlTopic = controlTopic;
    this.session = new SnowflakeSession(() -> account.connect(block.pipeline() + ":load"));
  }

  /**
   * Finishes a reload, unless the partition is closed first, which leaves that to whoever opens it
   * next.
   *
   * @param end the partition's end when it was opened, which no earlier reader has passed
   */
  void follow(OpenPartition opened, ReloadRequest reload, long end) {
    if (reload.isUnfinished(
        controlTopic.get(ControlEntry.RAW_RELOADS_FINISHED, opened.progressKey()))) {
      lookIn(LOOK_MILLIS, opened, reload, end);
    }
  }

  private void lookIn(long millis, OpenPartition opened, ReloadRequest reload, long end) {
    if (opened.isOpen() && !worker.isShutdown()) {
      var unused = worker.schedule(() -> look(opened, reload, end), millis, TimeUnit.MILLISECONDS);
    }
  }

  private void look(OpenPartition opened, ReloadRequest reload, long end) {
    if (opened.landed() < end) {
      lookIn(LOOK_MILLIS, opened, reload, end);
      return;
    }
    try {
      deleteRepeatedRows(opened, reload);
      controlTopic.post(
          ControlEntry.RAW_RELOADS_FINISHED, opened.progressKey(), reload.generation());
    } catch (SQLException | KafkaException e) {
      LOG.debug("The rows that a reload has repeated are deleted later", e);
      lookIn(RETRY_MILLIS, opened, reload, end);
    }
  }

  private void deleteRepeatedRows(OpenPartition opened, ReloadRequest reload) throws SQLException {
    try {
      // Through a policy, the statement could miss rows or take different records for one.
      Optional<String> policy = PolicyProbe.obstacle(opened.table, 0, session);
      if (policy.isPresent()) {
        reportRepeatedRows(opened, reload, policy.get());
      } else {
        session.execute(deletion(opened));
      }
    } catch (SQLException e) {
      if (!SnowflakeSession.isStatementError(e)) {
        throw e;
      }
      reportRepeatedRows(
          opened,
          reload,
          "Snowflake refused to delete their earlier rows (%s). Give snowflake.role a warehouse, and SELECT and DELETE on the table."
              .formatted(SnowflakeErrorText.of(e)));
    } finally {
      session.disconnect();
    }
  }

  private void reportRepeatedRows(OpenPartition opened, ReloadRequest reload, String causeAndFix) {
    String cause =
        "Reloaded records of partition %d are in %s twice. %s Then run `firn reload` again"
            .formatted(opened.topicPartition.partition(), opened.table, causeAndFix);
    new GapReporter(controlTopic).report(opened.topicPartition, reload.offset(), cause);
  }

  /** Keeps the newest row of each record. */
  private static String deletion(OpenPartition opened) {
    String ofPartition =
        "CAST(GET(t.%s, 'topic') AS VARCHAR) = %s AND %s = %d"
            .formatted(
                RawTableColumns.METADATA,
                Sql.text(opened.topicPartition.topic()),
                number("partition"),
                opened.topicPartition.partition());
    return """
        MERGE INTO %1$s t USING (
        SELECT %3$s AS _FIRN_OFFSET, %4$s AS _FIRN_TIME, MAX(%5$s) AS _FIRN_NEWEST
        FROM %1$s t WHERE %2$s GROUP BY 1, 2 HAVING COUNT(*) > 1
        ) s ON %2$s AND %3$s = s._FIRN_OFFSET AND %4$s = s._FIRN_TIME
        WHEN MATCHED AND %5$s < s._FIRN_NEWEST THEN DELETE"""
        .formatted(opened.table.sql(), ofPartition, OFFSET, TIME, PUSHED);
  }

  private static String number(String field) {
    return "CAST(GET(t.%s, '%s') AS NUMBER(38,0))".formatted(RawTableColumns.METADATA, field);
  }

  @Override
  public void close() {
    worker.shutdownNow();
  }
}
