package dev.firn.apply.writer;

import dev.firn.apply.round.Round;
import dev.firn.apply.state.ApplySession;
import dev.firn.apply.state.ApplySessionPool;
import dev.firn.apply.state.ApplyStateStore;
import dev.firn.apply.state.StatementFailures;
import dev.firn.apply.state.TableWatermark;
import dev.firn.apply.state.TableWatermark.PurgeMark;
import dev.firn.apply.state.TargetResolver;
import dev.firn.change.CapturePhase;
import dev.firn.change.TableId;
import dev.firn.change.TableState;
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
public record ChangeLogPurger(
    ApplySessionPool sessions,
    ApplyStateStore store,
    TargetResolver resolver,
    Duration retention,
    InstantSource clock) {
  private static final Logger LOG = LoggerFactory.getLogger(ChangeLogPurger.class);
  private static final int LOGS_PER_REQUEST = 100;

  /** Puts in {@code purges} what may go once the round has committed the returned watermark. */
  TableWatermark schedule(
      Round round, TableId table, TableWatermark stored, Map<TableId, Long> purges) {
    Instant now = clock.instant();
    PurgeMark mark = stored.purgeable();
    purges.remove(table);
    if (retention.isZero()) {
      if (round.has(table) && stored.records() > 0) {
        purges.put(table, stored.watermark());
      }
      return stored;
    }
    if (stored.records() == 0
        || stored.watermark() == mark.purged()
        || now.isBefore(mark.at().plus(retention))) {
      return stored;
    }
    if (mark.seq() > mark.purged()) {
      purges.put(table, mark.seq());
    }
    // A quiet log has no next purge to make up for this one, which so counts only once it is done.
    long purged = stored.watermark() == mark.seq() ? mark.purged() : mark.seq();
    return stored.with(new PurgeMark(stored.watermark(), now, purged));
  }

  /** What a failure leaves behind goes with the log's next purge. */
  public void purge(Round round) throws SQLException {

    Set<TableId> failed = ConcurrentHashMap.newKeySet();
    sessions.inBatches(
        List.copyOf(round.purges().entrySet()),
        LOGS_PER_REQUEST,
        (session, batch) -> {
          if (batch.size() == 1 || !session.tryAtOnce(batch.stream().map(this::delete).toList())) {
            for (Map.Entry<TableId, Long> purge : batch) {
              purgeAlone(session, round, purge, failed);
            }
          }
        });
    Map<TableId, TableWatermark> emptied = new HashMap<>();
    for (TableId table : round.purges().keySet()) {
      TableWatermark stored = store.watermarkOf(table);
      long seq = stored.watermark();
      if (!retention.isZero() && !failed.contains(table) && round.purges().get(table) == seq) {
        emptied.put(table, stored.with(new PurgeMark(seq, stored.purgeable().at(), seq)));
      }
    }
    store.save(emptied);
  }

  private String delete(Map.Entry<TableId, Long> purge) {
    return "DELETE FROM %s WHERE SEQ <= %s"
        .formatted(resolver.log(purge.getKey()).sqlName(), purge.getValue());
  }

  private void purgeAlone(
      ApplySession session, Round round, Map.Entry<TableId, Long> purge, Set<TableId> failed)
      throws SQLException {
    TableId table = purge.getKey();
    try {
      session.execute(delete(purge));
    } catch (SQLException e) {
      StatementFailures.rethrowUnlessOfStatement(e);
      TableState captured = round.checkpoint().tables().get(table);
      boolean hasGone = captured == null || captured.phase() == CapturePhase.GONE;
      if (hasGone && resolver.logTable(table).describe(session).isEmpty()) {
        // Teardown has removed the log.
        return;
      }
      LOG.warn("The change log of {} could not be purged: {}", table, SnowflakeFault.quote(e));
      failed.add(table);
    }
  }
}
