package dev.firn.apply;

import dev.firn.change.TableId;
import dev.firn.snowflake.SnowflakeFault;
import java.sql.SQLException;
import java.time.Duration;
import java.time.Instant;
import java.time.InstantSource;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Deletes applied records from the change logs, in rounds that have woken a warehouse anyway. A log
 * is purged once per retention, of what had been applied at its purge before. One that has nothing
 * left is not touched again.
 */
record Purger(
    Lanes lanes,
    StateStore store,
    Destinations destinations,
    Duration retention,
    InstantSource clock) {
  private static final Logger LOG = LoggerFactory.getLogger(Purger.class);
  private static final int LOGS_PER_REQUEST = 100;

  /** Notes in {@code purges} what may go once the round has committed the returned watermark. */
  Standing schedule(Round round, TableId table, Standing standing, Map<TableId, Long> purges) {
    Instant now = clock.instant();
    Standing.Mark mark = standing.purgeable();
    purges.remove(table);
    if (retention.isZero()) {
      if (round.has(table) && standing.records() > 0) {
        purges.put(table, standing.watermark());
      }
      return standing;
    }
    if (standing.records() == 0
        || standing.watermark() == mark.purged()
        || now.isBefore(mark.at().plus(retention))) {
      return standing;
    }
    if (mark.seq() > mark.purged()) {
      purges.put(table, mark.seq());
    }
    // A quiet log has no next purge to make up for this one, which so counts only once it is done.
    long purged = standing.watermark() == mark.seq() ? mark.purged() : mark.seq();
    return standing.with(new Standing.Mark(standing.watermark(), now, purged));
  }

  /** What a failure leaves behind goes with the log's next purge. */
  void purge(Round round) throws SQLException {

    Set<TableId> failed = ConcurrentHashMap.newKeySet();
    lanes.inBatches(
        List.copyOf(round.purges().entrySet()),
        LOGS_PER_REQUEST,
        (session, batch) -> {
          if (batch.size() == 1 || !session.tryAtOnce(batch.stream().map(this::delete).toList())) {
            for (Map.Entry<TableId, Long> purge : batch) {
              if (!purge(session, purge.getKey(), delete(purge))) {
                failed.add(purge.getKey());
              }
            }
          }
        });
    Map<TableId, Standing> emptied = new HashMap<>();
    for (TableId table : round.purges().keySet()) {
      Standing standing = store.watermarkOf(table);
      long seq = standing.watermark();
      if (!retention.isZero() && !failed.contains(table) && round.purges().get(table) == seq) {
        emptied.put(table, standing.with(new Standing.Mark(seq, standing.purgeable().at(), seq)));
      }
    }
    store.save(emptied);
  }

  private String delete(Map.Entry<TableId, Long> purge) {
    return "DELETE FROM %s WHERE SEQ <= %s"
        .formatted(destinations.log(purge.getKey()).sqlName(), purge.getValue());
  }

  private static boolean purge(Session session, TableId table, String delete) throws SQLException {
    try {
      session.execute(delete);
      return true;
    } catch (SQLException e) {
      Failures.rethrowUnlessOfStatement(e);
      LOG.warn("The change log of {} could not be purged: {}", table, SnowflakeFault.quote(e));
      return false;
    }
  }
}
