package dev.firn.topic;

import dev.firn.buffer.state.Board;
import dev.firn.buffer.state.Section;
import dev.firn.config.TopicSettings;
import dev.firn.snowflake.SnowflakeAccount;
import dev.firn.snowflake.SnowflakeFault;
import dev.firn.snowflake.SnowflakeSession;
import dev.firn.warehouse.Complaint;
import dev.firn.warehouse.PolicyProbe;
import dev.firn.warehouse.Sql;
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

  private final Board board;
  private final SnowflakeSession session;

  /** The statement can take minutes, for which no loading may wait. */
  private final ScheduledExecutorService worker =
      Executors.newSingleThreadScheduledExecutor(
          new CamelThreadFactory("#name#", "firn-reload", true));

  ReloadDeduplicator(TopicSettings block, Board board, SnowflakeAccount account) {
    this.board = board;
    this.session = new SnowflakeSession(() -> account.connect(block.pipeline() + ":load"));
  }

  /**
   * Finishes a reload, unless the partition is closed first, which leaves that to whoever opens it
   * next.
   *
   * @param end the partition's end when it was opened, which no earlier reader has passed
   */
  void follow(Lane lane, Reload reload, long end) {
    if (reload.isUnfinished(
        board.get(Section.RAW_RELOADS_FINISHED, Progress.key(lane.partition)))) {
      lookIn(LOOK_MILLIS, lane, reload, end);
    }
  }

  private void lookIn(long millis, Lane lane, Reload reload, long end) {
    if (lane.isOpen() && !worker.isShutdown()) {
      var unused = worker.schedule(() -> look(lane, reload, end), millis, TimeUnit.MILLISECONDS);
    }
  }

  private void look(Lane lane, Reload reload, long end) {
    if (lane.landed() < end) {
      lookIn(LOOK_MILLIS, lane, reload, end);
      return;
    }
    try {
      deleteRepeatedRows(lane, reload);
      board.post(Section.RAW_RELOADS_FINISHED, Progress.key(lane.partition), reload.generation());
    } catch (SQLException | KafkaException e) {
      LOG.debug("The rows that a reload has repeated are deleted later", e);
      lookIn(RETRY_MILLIS, lane, reload, end);
    }
  }

  private void deleteRepeatedRows(Lane lane, Reload reload) throws SQLException {
    try {
      // Through a policy, the statement could miss rows or take different records for one.
      Optional<String> policy = PolicyProbe.obstacle(lane.table, 0, session);
      if (policy.isPresent()) {
        reportRepeatedRows(lane, reload, policy.get());
      } else {
        session.execute(deletion(lane));
      }
    } catch (SQLException e) {
      if (SnowflakeFault.classify(e) != SnowflakeFault.Kind.OTHER) {
        throw e;
      }
      reportRepeatedRows(
          lane,
          reload,
          "Snowflake refused to delete their earlier rows (%s). Give snowflake.role a warehouse, and SELECT and DELETE on the table."
              .formatted(Complaint.of(e)));
    } finally {
      session.disconnect();
    }
  }

  private void reportRepeatedRows(Lane lane, Reload reload, String causeAndFix) {
    String cause =
        "Reloaded records of partition %d are in %s twice. %s Then run `firn reload` again"
            .formatted(lane.partition.partition(), lane.table, causeAndFix);
    new GapReporter(board).report(lane.partition, reload.offset(), cause);
  }

  /** Keeps the newest row of each record. */
  private static String deletion(Lane lane) {
    String ofPartition =
        "CAST(GET(t.%s, 'topic') AS VARCHAR) = %s AND %s = %d"
            .formatted(
                Columns.METADATA,
                Sql.text(lane.partition.topic()),
                number("partition"),
                lane.partition.partition());
    return """
        MERGE INTO %1$s t USING (
        SELECT %3$s AS _FIRN_OFFSET, %4$s AS _FIRN_TIME, MAX(%5$s) AS _FIRN_NEWEST
        FROM %1$s t WHERE %2$s GROUP BY 1, 2 HAVING COUNT(*) > 1
        ) s ON %2$s AND %3$s = s._FIRN_OFFSET AND %4$s = s._FIRN_TIME
        WHEN MATCHED AND %5$s < s._FIRN_NEWEST THEN DELETE"""
        .formatted(lane.table.sql(), ofPartition, OFFSET, TIME, PUSHED);
  }

  private static String number(String field) {
    return "CAST(GET(t.%s, '%s') AS NUMBER(38,0))".formatted(Columns.METADATA, field);
  }

  @Override
  public void close() {
    worker.shutdownNow();
  }
}
