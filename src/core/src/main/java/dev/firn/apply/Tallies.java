package dev.firn.apply;

import dev.firn.buffer.state.AppliedTable;
import dev.firn.buffer.state.Board;
import dev.firn.buffer.state.CaptureState;
import dev.firn.buffer.state.ChangeLogTally;
import dev.firn.buffer.state.Section;
import dev.firn.change.Checkpoint;
import dev.firn.change.Snapshot;
import dev.firn.change.TableId;
import dev.firn.change.TableState;
import dev.firn.warehouse.Span;
import dev.firn.warehouse.Window;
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
 * warehouse. Only a log that is too small is handed to {@link LogCheck}. Rows that have landed
 * beyond the checkpoint can make up for a missing one, but only until the table is at rest, since
 * each check is of the whole log. One that is never at rest is counted exactly from time to time.
 */
final class Tallies {

  /** Well within the time for which Kafka has a lost record, and four wakes a day at most. */
  private static final Duration LONGEST_UNCONFIRMED = Duration.ofHours(6);

  private final CaptureState capture;
  private final Board board;
  private final Destinations destinations;
  private final Mirror mirror;
  private final InstantSource clock;
  private final Supplier<Map<String, ChangeLogTally>> posted;

  /** For each log that was busy at every check since. */
  private final Map<TableId, Instant> unconfirmedSince = new ConcurrentHashMap<>();

  Tallies(
      CaptureState capture,
      Board board,
      Destinations destinations,
      Mirror mirror,
      InstantSource clock) {
    this.capture = capture;
    this.board = board;
    this.destinations = destinations;
    this.mirror = mirror;
    this.clock = clock;
    this.posted =
        Suppliers.memorize(() -> new ConcurrentHashMap<>(board.read(Section.LOG_TALLIES)));
  }

  /** Whether the log has as many rows as it should. */
  boolean isLargeEnough(Catalog catalog, Checkpoint checkpoint, TableState table)
      throws SQLException {
    TableId id = table.table();
    ChangeLogTally tally = tally(checkpoint, id);
    if (tally.doubted() || hasEarlierEpoch(catalog, checkpoint, tally, id)) {
      return false;
    }
    long rows = catalog.size(destinations.log(id));
    if (rows < table.records() + tally.surplus()) {
      return false;
    }
    // Read after the size, so that they account for every row in it.
    List<Long> landed = Arrivals.read(board).of(table);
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
    return time.isBefore(
        unconfirmedSince.computeIfAbsent(id, first -> time).plus(LONGEST_UNCONFIRMED));
  }

  /** Whether the log has rows of which this epoch knows nothing, and which could hide a loss. */
  private boolean hasEarlierEpoch(
      Catalog catalog, Checkpoint checkpoint, ChangeLogTally tally, TableId id)
      throws SQLException {
    return tally.seq() == checkpoint.epoch()
        && mirror.applied(id).watermark() < checkpoint.epoch()
        && catalog.viewComment(destinations.target(id)).isPresent();
  }

  /** The records that the log must be searched for. That need outlasts a restart. */
  Window doubt(Checkpoint checkpoint, TableState table) {
    ChangeLogTally tally = tally(checkpoint, table.table());
    post(
        table.table(),
        new ChangeLogTally(tally.epoch(), tally.seq(), tally.records(), tally.surplus(), true));
    Snapshot baseline = table.baseline();
    if (baseline == null || baseline.startSeq() < tally.seq()) {
      Span all = Span.expecting(tally.seq(), checkpoint.seq(), table.records() - tally.records());
      return new Window(null, all, null, false);
    }
    Span past =
        Span.expecting(
            tally.seq(), baseline.startSeq(), baseline.recordsBefore() - tally.records());
    return new Window(past, sinceSnapshot(checkpoint, table), null, false);
  }

  /** The same for all that a dynamic table is computed from, whatever was known of it. */
  Window doubtSinceSnapshot(Checkpoint checkpoint, TableState table) {
    doubt(checkpoint, table);
    return new Window(null, sinceSnapshot(checkpoint, table), null, false);
  }

  private static Span sinceSnapshot(Checkpoint checkpoint, TableState table) {
    Snapshot baseline = table.baseline();
    return baseline == null
        ? Span.expecting(checkpoint.epoch(), checkpoint.seq(), table.records())
        : Span.expecting(
            baseline.startSeq(), checkpoint.seq(), table.records() - baseline.recordsBefore());
  }

  /** Takes the log as it is, once it has all that it can get. Needs a warehouse. */
  void settle(Catalog catalog, Checkpoint checkpoint, TableState table) throws SQLException {
    unconfirmedSince.remove(table.table());
    long rows = catalog.rowsThrough(destinations.log(table.table()), checkpoint.seq());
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
    AppliedTable applied = mirror.applied(table);
    return applied.watermark() > checkpoint.epoch()
        ? new ChangeLogTally(checkpoint.epoch(), applied.watermark(), applied.records(), 0, false)
        : new ChangeLogTally(checkpoint.epoch(), checkpoint.epoch(), 0, 0, false);
  }

  private void post(TableId table, ChangeLogTally tally) {
    if (!tally.equals(posted.get().get(table.key()))) {
      board.post(Section.LOG_TALLIES, table.key(), tally);
      posted.get().put(table.key(), tally);
    }
  }
}
