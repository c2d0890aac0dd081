package dev.firn.apply.plan;

import dev.firn.apply.progress.AppliedStateCache;
import dev.firn.apply.schedule.LandedProgress;
import dev.firn.apply.state.SnowflakeCatalog;
import dev.firn.apply.state.TargetResolver;
import dev.firn.buffer.control.AppliedTable;
import dev.firn.buffer.control.ChangeLogTally;
import dev.firn.buffer.control.ControlEntry;
import dev.firn.buffer.control.ControlTopic;
import dev.firn.buffer.state.CaptureState;
import dev.firn.change.Checkpoint;
import dev.firn.change.TableId;
import dev.firn.change.TableSnapshot;
import dev.firn.change.TableState;
import dev.firn.warehouse.merge.ApplyWindow;
import dev.firn.warehouse.merge.ChangeLogRange;
import java.sql.SQLException;
import java.time.Duration;
import java.time.Instant;
import java.time.InstantSource;
import java.util.List;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import java.util.function.Supplier;
import org.apache.camel.util.function.Suppliers;

/**
 * Watches the change logs of the tables in log mode by their size, which Snowflake knows without a
 * warehouse. Only a log that is too small is handed to {@link ChangeLogCheck}. Rows that have
 * landed beyond the checkpoint can make up for a missing one, but only until the table is at rest,
 * since each check is of the whole log. One that is never at rest is counted exactly from time to
 * time.
 */
public final class ChangeLogSizeMonitor {

  /** Well within the time for which Kafka has a lost record, and four wakes a day at most. */
  private static final Duration MAX_UNCONFIRMED = Duration.ofHours(6);

  private final CaptureState capture;
  private final ControlTopic controlTopic;
  private final TargetResolver resolver;
  private final AppliedStateCache appliedState;
  private final InstantSource clock;
  private final Supplier<Map<String, ChangeLogTally>> posted;

  /** For each log that was busy at every check since. */
  private final Map<TableId, Instant> unconfirmedSince = new ConcurrentHashMap<>();

  public ChangeLogSizeMonitor(
      CaptureState capture,
      ControlTopic controlTopic,
      TargetResolver resolver,
      AppliedStateCache appliedState,
      InstantSource clock) {
    this.capture = capture;
    this.controlTopic = controlTopic;
    this.resolver = resolver;
    this.appliedState = appliedState;
    this.clock = clock;
    this.posted =
        Suppliers.memorize(
            () -> new ConcurrentHashMap<>(controlTopic.read(ControlEntry.LOG_TALLIES)));
  }

  /** Whether the log has as many rows as it should. */
  boolean isLargeEnough(SnowflakeCatalog catalog, Checkpoint checkpoint, TableState table)
      throws SQLException {
    TableId id = table.table();
    ChangeLogTally tally = tally(checkpoint, id);
    if (tally.doubted() || hasEarlierEpoch(catalog, checkpoint, tally, id)) {
      return false;
    }
    long rows = catalog.size(resolver.log(id));
    if (rows < table.records() + tally.surplus()) {
      return false;
    }
    // Read after the size, so that they account for every row in it.
    List<Long> landed = LandedProgress.read(controlTopic).of(table);
    Checkpoint newest = capture.checkpoint().orElse(checkpoint);
    TableState now = newest.tables().get(id);
    boolean inOpenTransaction = landed.stream().anyMatch(seq -> seq > newest.seq());
    if (now != null && newest.epoch() == tally.epoch() && !inOpenTransaction) {
      long surplus = rows - now.records();
      if (surplus > tally.surplus()) {
        tally = new ChangeLogTally(tally.epoch(), tally.seq(), tally.records(), surplus, false);
      } else if (now.records() == table.records()) {
        tally =
            new ChangeLogTally(tally.epoch(), checkpoint.seq(), table.records(), surplus, false);
      }
    }
    post(id, tally);
    if (tally.records() == table.records()) {
      unconfirmedSince.remove(id);
      return true;
    }
    Instant time = clock.instant();
    return time.isBefore(unconfirmedSince.computeIfAbsent(id, first -> time).plus(MAX_UNCONFIRMED));
  }

  /** Whether the log has rows of which this epoch knows nothing, and which could hide a loss. */
  private boolean hasEarlierEpoch(
      SnowflakeCatalog catalog, Checkpoint checkpoint, ChangeLogTally tally, TableId id)
      throws SQLException {
    return tally.seq() == checkpoint.epoch()
        && appliedState.applied(id).watermark() < checkpoint.epoch()
        && catalog.viewComment(resolver.target(id)).isPresent();
  }

  /** The records that the log must be searched for. That need outlasts a restart. */
  ApplyWindow requireCount(Checkpoint checkpoint, TableState table) {
    ChangeLogTally tally = tally(checkpoint, table.table());
    post(
        table.table(),
        new ChangeLogTally(tally.epoch(), tally.seq(), tally.records(), tally.surplus(), true));
    TableSnapshot baseline = table.baseline();
    if (baseline == null || baseline.startSeq() < tally.seq()) {
      ChangeLogRange all =
          ChangeLogRange.expecting(
              tally.seq(), checkpoint.seq(), table.records() - tally.records());
      return new ApplyWindow(null, all, null, false);
    }
    ChangeLogRange past =
        ChangeLogRange.expecting(
            tally.seq(), baseline.startSeq(), baseline.recordsBefore() - tally.records());
    return new ApplyWindow(past, ChangeLogRange.sinceSnapshot(checkpoint, table), null, false);
  }

  /** The same for all that a dynamic table is computed from, whatever was known of it. */
  ApplyWindow requireCountSinceSnapshot(Checkpoint checkpoint, TableState table) {
    requireCount(checkpoint, table);
    return new ApplyWindow(null, ChangeLogRange.sinceSnapshot(checkpoint, table), null, false);
  }

  /** Takes the log as it is, once it has all that it can get. Needs a warehouse. */
  void acceptSize(SnowflakeCatalog catalog, Checkpoint checkpoint, TableState table)
      throws SQLException {
    unconfirmedSince.remove(table.table());
    long rows = catalog.rowsThrough(resolver.log(table.table()), checkpoint.seq());
    post(
        table.table(),
        new ChangeLogTally(
            checkpoint.epoch(), checkpoint.seq(), table.records(), rows - table.records(), false));
  }

  private ChangeLogTally tally(Checkpoint checkpoint, TableId table) {
    ChangeLogTally tally = posted.get().get(table.key());
    if (tally != null && tally.epoch() == checkpoint.epoch()) {
      return tally;
    }
    // What was applied in another mode may have been purged.
    AppliedTable applied = appliedState.applied(table);
    return applied.watermark() > checkpoint.epoch()
        ? new ChangeLogTally(checkpoint.epoch(), applied.watermark(), applied.records(), 0, false)
        : new ChangeLogTally(checkpoint.epoch(), checkpoint.epoch(), 0, 0, false);
  }

  private void post(TableId table, ChangeLogTally tally) {
    if (!tally.equals(posted.get().get(table.key()))) {
      controlTopic.post(ControlEntry.LOG_TALLIES, table.key(), tally);
      posted.get().put(table.key(), tally);
    }
  }
}
