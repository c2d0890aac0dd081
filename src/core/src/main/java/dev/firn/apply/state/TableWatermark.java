package dev.firn.apply.state;

import dev.firn.buffer.control.AppliedTable;
import dev.firn.change.TableId;
import dev.firn.change.TableSnapshot;
import dev.firn.change.TableState;
import dev.firn.warehouse.layout.ColumnRenames;
import dev.firn.warehouse.layout.TableDdl;
import dev.firn.warehouse.layout.TableLayout;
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
public record TableWatermark(
    @Nullable TableLayout layout,
    ColumnRenames renames,
    long epoch,
    long watermark,
    long records,
    long baseline,
    @Nullable Instant sourceTime,
    long overflows,
    PurgeMark purgeable) {

  /**
   * A watermark, and when the table had reached it.
   *
   * @param purged the mark before, up to which the log is purged
   */
  public record PurgeMark(long seq, Instant at, long purged) {}

  public static final TableWatermark NONE =
      new TableWatermark(
          null, ColumnRenames.NONE, 0, 0, 0, 0, null, 0, new PurgeMark(0, Instant.EPOCH, 0));

  /** Past a rename, which has no records of its own. */
  public TableWatermark advancedTo(long newEpoch, long seq, long count) {
    return new TableWatermark(
        layout, renames, newEpoch, seq, count, baseline, sourceTime, overflows, purgeable);
  }

  public TableWatermark with(@Nullable TableLayout newLayout, ColumnRenames pending) {
    return new TableWatermark(
        newLayout, pending, epoch, watermark, records, baseline, sourceTime, overflows, purgeable);
  }

  public TableWatermark with(PurgeMark mark) {
    return new TableWatermark(
        layout, renames, epoch, watermark, records, baseline, sourceTime, overflows, mark);
  }

  public TableWatermark withOverflows(long count) {
    return new TableWatermark(
        layout, renames, epoch, watermark, records, baseline, sourceTime, count, purgeable);
  }

  /** The table's snapshot, if it has not been swept yet. */
  public @Nullable TableSnapshot unsweptSnapshot(TableState table) {
    TableSnapshot snapshot = table.baseline();
    return snapshot != null && snapshot.startSeq() > baseline ? snapshot : null;
  }

  /** Whether no DDL is left to do. */
  public boolean settled() {
    return layout == null || (renames.steps().isEmpty() && TableDdl.drop(layout).isEmpty());
  }

  public AppliedTable asApplied(TableId table) {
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
