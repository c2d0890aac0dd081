package dev.firn.warehouse.merge;

import dev.firn.change.BulkChange.CascadeRule;
import dev.firn.change.Checkpoint;
import dev.firn.change.TableSnapshot;
import dev.firn.change.TableState;
import dev.firn.warehouse.changelog.ChangeLog;
import java.util.List;

/**
 * The records of a change log in {@code after < SEQ <= through}, and what a {@link ChangeLogProbe}
 * found in them.
 *
 * @param overflows how many values overflowed and leave a NULL
 * @param approximations how many overflowed and leave an approximation
 * @param partial whether an update among them lacks a column
 * @param truncations the {@code seq} of each, in order
 * @param bulkChanges in order
 * @param cascades the rules that the records of cascades have
 */
public record ChangeLogRange(
    long after,
    long through,
    long records,
    long overflows,
    long approximations,
    boolean partial,
    List<Long> truncations,
    List<BulkRecord> bulkChanges,
    List<CascadeRule> cascades) {

  /** One without cascades. */
  public ChangeLogRange(
      long after,
      long through,
      long records,
      long overflows,
      long approximations,
      boolean partial,
      List<Long> truncations,
      List<BulkRecord> bulkChanges) {
    this(
        after,
        through,
        records,
        overflows,
        approximations,
        partial,
        truncations,
        bulkChanges,
        List.of());
  }

  /** A range that has not been probed, with the number of records that it must have. */
  public static ChangeLogRange expecting(long after, long through, long records) {
    return new ChangeLogRange(after, through, records, 0, 0, false, List.of(), List.of());
  }

  /** All that follows the start of the table's last snapshot, or of the epoch if it had none. */
  public static ChangeLogRange sinceSnapshot(Checkpoint checkpoint, TableState table) {
    TableSnapshot baseline = table.baseline();
    return baseline == null
        ? expecting(checkpoint.epoch(), checkpoint.seq(), table.records())
        : expecting(
            baseline.startSeq(), checkpoint.seq(), table.records() - baseline.recordsBefore());
  }

  ChangeLogRange with(List<BulkRecord> found) {
    return new ChangeLogRange(
        after, through, records, overflows, approximations, partial, truncations, found, cascades);
  }

  /** Whether a cascade in it may set some of a row's columns. */
  boolean hasUpdatingCascades() {
    return cascades.stream().anyMatch(rule -> !rule.set().isEmpty());
  }

  /** What follows FROM to read its records. */
  String in(ChangeLog log) {
    return log.between(after, through);
  }

  /** Without what follows the given {@code seq}. The counts stay those of the whole. */
  public ChangeLogRange upTo(long seq) {
    List<Long> earlier = truncations.stream().filter(at -> at <= seq).toList();
    return new ChangeLogRange(
        after,
        Math.min(through, seq),
        records,
        overflows,
        approximations,
        partial,
        earlier,
        bulkChanges.stream().filter(record -> record.seq() <= seq).toList(),
        cascades);
  }
}
