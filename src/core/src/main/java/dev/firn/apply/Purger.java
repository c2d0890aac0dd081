package dev.firn.apply;

import dev.firn.change.TableId;
import java.sql.SQLException;
import java.time.Duration;
import java.time.Instant;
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
final class Purger {
  private static final Logger LOG = LoggerFactory.getLogger(Purger.class);
  private static final int LOGS_PER_REQUEST = 100;

  private final Parts parts;
  private final Duration retention;

  Purger(Parts parts, Duration retention) {
    this.parts = parts;
    this.retention = retention;
  }

  /** Notes what the round may purge once it has committed the returned standing. */
  Standing schedule(Round round, TableId table, Standing standing) {
    Instant now = parts.clock().instant();
    Standing.Mark mark = standing.purgeable();
    round.purges.remove(table);
    if (retention.isZero()) {
      if (round.has(table) && standing.records() > 0) {
        round.purges.put(table, standing.watermark());
      }
      return standing;
    }
    if (standing.records() == 0
        || standing.watermark() == mark.purged()
        || now.isBefore(mark.at().plus(retention))) {
      return standing;
    }
    if (mark.seq() > mark.purged()) {
      round.purges.put(table, mark.seq());
    }
    // A quiet log has no next purge to make up for this one, which so counts only once it is done.
    long purged = standing.watermark() == mark.seq() ? mark.purged() : mark.seq();
    return standing.with(new Standing.Mark(standing.watermark(), now, purged));
  }

  /** What a failure leaves behind goes with the log's next purge. */
  void purge(Round round) throws SQLException {
    Map<TableId, String> deletes = new HashMap<>();
    round.purges.forEach(
        (table, seq) ->
            deletes.put(
                table,
                "DELETE FROM "
                    + parts.destinations().log(table).sqlName()
                    + " WHERE SEQ <= "
                    + seq));
    Set<TableId> failed = ConcurrentHashMap.newKeySet();
    parts
        .lanes()
        .inBatches(
            List.copyOf(deletes.entrySet()),
            LOGS_PER_REQUEST,
            (session, batch) -> {
              if (batch.size() == 1
                  || !session.tryAtOnce(batch.stream().map(Map.Entry::getValue).toList())) {
                for (Map.Entry<TableId, String> delete : batch) {
                  if (!purge(session, delete.getKey(), delete.getValue())) {
                    failed.add(delete.getKey());
                  }
                }
              }
            });
    noteEmptied(round, failed);
  }

  private void noteEmptied(Round round, Set<TableId> failed) throws SQLException {
    Map<TableId, Standing> emptied = new HashMap<>();
    round.purges.forEach(
        (table, seq) -> {
          Standing standing = parts.store().standing(table);
          if (!retention.isZero() && !failed.contains(table) && seq == standing.watermark()) {
            emptied.put(
                table, standing.with(new Standing.Mark(seq, standing.purgeable().at(), seq)));
          }
        });
    if (!emptied.isEmpty()) {
      parts.store().save(emptied);
    }
  }

  private static boolean purge(Session session, TableId table, String delete) throws SQLException {
    try {
      session.execute(delete);
      return true;
    } catch (SQLException e) {
      if (!Failures.isOfStatement(e)) {
        throw e;
      }
      LOG.warn("The change log of {} could not be purged: {}", table, Failures.describe(e));
      return false;
    }
  }
}
