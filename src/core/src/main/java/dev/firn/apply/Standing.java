package dev.firn.apply;

import dev.firn.buffer.state.AppliedTable;
import dev.firn.change.Snapshot;
import dev.firn.change.TableId;
import dev.firn.change.TableState;
import dev.firn.warehouse.Layout;
import dev.firn.warehouse.Renames;
import dev.firn.warehouse.TableDdl;
import java.time.Instant;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/**
 * How far one warehouse table has come. Part of a stored format.
 *
 * @param layout what the table has once {@code renames} have run. It is stored before the DDL that
 *     brings it about, so some of its columns may not exist yet
 * @param watermark the last {@code seq} applied; 0 before the first load
 * @param records capture's count of the table's records at the watermark
 * @param baseline the {@code startSeq} of the last snapshot that was swept
 */
record Standing(
    @Nullable Layout layout,
    Renames renames,
    long epoch,
    long watermark,
    long records,
    long baseline,
    @Nullable Instant sourceTime,
    long overflows,
    Mark purgeable) {

  /**
   * A watermark, and when the table had reached it.
   *
   * @param purged the mark before, up to which the log is purged
   */
  record Mark(long seq, Instant at, long purged) {}

  static final Standing NONE =
      new Standing(null, Renames.NONE, 0, 0, 0, 0, null, 0, new Mark(0, Instant.EPOCH, 0));

  Standing with(Layout newLayout, Renames pending) {
    return new Standing(
        newLayout, pending, epoch, watermark, records, baseline, sourceTime, overflows, purgeable);
  }

  Standing with(Mark mark) {
    return new Standing(
        layout, renames, epoch, watermark, records, baseline, sourceTime, overflows, mark);
  }

  Standing withOverflows(long count) {
    return new Standing(
        layout, renames, epoch, watermark, records, baseline, sourceTime, count, purgeable);
  }

  /** The table's snapshot, if it has not been swept yet. */
  @Nullable Snapshot newBaseline(TableState table) {
    Snapshot snapshot = table.baseline();
    return snapshot != null && snapshot.startSeq() > baseline ? snapshot : null;
  }

  /** Whether no DDL is left to do. */
  boolean settled() {
    return layout == null || (renames.steps().isEmpty() && TableDdl.drop(layout).isEmpty());
  }

  AppliedTable asApplied(TableId table) {
    return AppliedTable.unjudged(
        table,
        layout == null ? List.of() : layout.target().parts(),
        layout == null ? Map.of() : layout.columns(),
        watermark,
        records,
        sourceTime,
        overflows);
  }
}
