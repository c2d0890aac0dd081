package dev.firn.apply;

import dev.firn.buffer.state.AppliedTable;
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
import java.util.List;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;

/**
 * Watches the change logs of the tables in log mode by their size, which Snowflake knows without a
 * warehouse. Only a log that is too small is handed to {@link LogCheck}. Rows that have landed
 * beyond the checkpoint can make up for a missing one, but only until the table is at rest, since
 * each look is at the whole log. One that is never at rest is counted exactly from time to time.
 */
final class Tallies {

  /**
   * What is known of one log. Part of a stored format.
   *
   * @param seq up to which it was found whole
   * @param records capture's count at {@code seq}
   * @param surplus how many more rows than records it has at least: those of earlier epochs and
   *     those that landed twice, less any that were deleted
   * @param doubted whether its size says nothing, because it was short and may have been rewound
   */
  record Tally(long epoch, long seq, long records, long surplus, boolean doubted) {}

  /** By {@link TableId#key}. */
  private static final Section<Tally> TALLIES = new Section<>("log-tally", Tally.class);

  /** Well within the time for which Kafka has a lost record, and four wakes a day at most. */
  private static final Duration LONGEST_UNCONFIRMED = Duration.ofHours(6);

  private final Parts parts;
  private final Mirror mirror;
  private final Map<String, Tally> posted;

  /** For each log that was busy at every look since. */
  private final Map<TableId, Instant> unconfirmedSince = new ConcurrentHashMap<>();

  Tallies(Parts parts, Mirror mirror) {
    this.parts = parts;
    this.mirror = mirror;
    this.posted = new ConcurrentHashMap<>(parts.board().read(TALLIES));
  }

  /** Whether the log has as many rows as it should. */
  boolean isLargeEnough(Catalog catalog, Checkpoint checkpoint, TableState table)
      throws SQLException {
    TableId id = table.table();
    Tally tally = tally(checkpoint, id);
    if (tally.doubted || hasEarlierEpoch(catalog, checkpoint, tally, id)) {
      return false;
    }
    long rows = catalog.size(parts.destinations().log(id));
    if (rows < table.records() + tally.surplus) {
      return false;
    }
    // Read after the size, so that they account for every row in it.
    List<Long> landed = Arrivals.read(parts.board()).of(table);
    Checkpoint newest = parts.capture().checkpoint().orElse(checkpoint);
    TableState now = newest.tables().get(id);
    boolean inOpenTransaction = landed.stream().anyMatch(seq -> seq > newest.seq());
    if (now != null && newest.epoch() == tally.epoch && !inOpenTransaction) {
      long surplus = rows - now.records();
      if (surplus > tally.surplus) {
        tally = new Tally(tally.epoch, tally.seq, tally.records, surplus, false);
      } else if (now.records() == table.records()) {
        tally = new Tally(tally.epoch, checkpoint.seq(), table.records(), surplus, false);
      }
    }
    post(id, tally);
    if (tally.records == table.records()) {
      unconfirmedSince.remove(id);
      return true;
    }
    Instant time = parts.clock().instant();
    return time.isBefore(
        unconfirmedSince.computeIfAbsent(id, first -> time).plus(LONGEST_UNCONFIRMED));
  }

  /** Whether the log has rows of which this epoch knows nothing, and which could hide a loss. */
  private boolean hasEarlierEpoch(Catalog catalog, Checkpoint checkpoint, Tally tally, TableId id)
      throws SQLException {
    return tally.seq == checkpoint.epoch()
        && mirror.applied(id).watermark() < checkpoint.epoch()
        && catalog.viewComment(parts.destinations().target(id)).isPresent();
  }

  /** The records that the log must be searched for. The doubt outlasts a restart. */
  Window doubt(Checkpoint checkpoint, TableState table) {
    Tally tally = tally(checkpoint, table.table());
    post(table.table(), new Tally(tally.epoch, tally.seq, tally.records, tally.surplus, true));
    Snapshot baseline = table.baseline();
    if (baseline == null || baseline.startSeq() < tally.seq) {
      Span all = Span.expecting(tally.seq, checkpoint.seq(), table.records() - tally.records);
      return new Window(null, all, null, false);
    }
    return new Window(
        Span.expecting(tally.seq, baseline.startSeq(), baseline.recordsBefore() - tally.records),
        Span.expecting(
            baseline.startSeq(), checkpoint.seq(), table.records() - baseline.recordsBefore()),
        null,
        false);
  }

  /** The same for all that a dynamic table is computed from, whatever was known of it. */
  Window doubtSinceSnapshot(Checkpoint checkpoint, TableState table) {
    doubt(checkpoint, table);
    Snapshot baseline = table.baseline();
    Span all =
        baseline == null
            ? Span.expecting(checkpoint.epoch(), checkpoint.seq(), table.records())
            : Span.expecting(
                baseline.startSeq(), checkpoint.seq(), table.records() - baseline.recordsBefore());
    return new Window(null, all, null, false);
  }

  /** Takes the log as it is, once it has all that it can get. Needs a warehouse. */
  void settle(Checkpoint checkpoint, TableState table) throws SQLException {
    unconfirmedSince.remove(table.table());
    long rows =
        parts.catalog().rowsThrough(parts.destinations().log(table.table()), checkpoint.seq());
    post(
        table.table(),
        new Tally(
            checkpoint.epoch(), checkpoint.seq(), table.records(), rows - table.records(), false));
  }

  private Tally tally(Checkpoint checkpoint, TableId table) {
    Tally tally = posted.get(table.key());
    if (tally != null && tally.epoch == checkpoint.epoch()) {
      return tally;
    }
    // What was applied in another mode may have been purged.
    AppliedTable applied = mirror.applied(table);
    return applied.watermark() > checkpoint.epoch()
        ? new Tally(checkpoint.epoch(), applied.watermark(), applied.records(), 0, false)
        : new Tally(checkpoint.epoch(), checkpoint.epoch(), 0, 0, false);
  }

  private void post(TableId table, Tally tally) {
    if (!tally.equals(posted.get(table.key()))) {
      parts.board().post(TALLIES, table.key(), tally);
      posted.put(table.key(), tally);
    }
  }
}
