package dev.firn.warehouse.merge;

import dev.firn.change.TableSnapshot;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * What one transaction applies to one table.
 *
 * @param past the changes before a snapshot that {@code changes} begins with, where they are
 *     wanted. They are under the key that the table had at its watermark
 * @param sweep the snapshot that has ended in this window
 * @param intoEmpty whether the table is yet to be made, and so has no rows
 * @param keys those of {@code changes}
 * @param staged the rows in the range of {@code changes} that are not in the change log
 */
public record ApplyWindow(
    @Nullable ChangeLogRange past,
    ChangeLogRange changes,
    @Nullable TableSnapshot sweep,
    boolean intoEmpty,
    KeyStatistics keys,
    @Nullable StagedRows staged) {
  public ApplyWindow(
      @Nullable ChangeLogRange past,
      ChangeLogRange changes,
      @Nullable TableSnapshot sweep,
      boolean intoEmpty) {
    this(past, changes, sweep, intoEmpty, KeyStatistics.UNKNOWN, null);
  }

  /** In order. */
  public List<ChangeLogRange> ranges() {
    return past == null ? List.of(changes) : List.of(past, changes);
  }

  public ApplyWindow with(KeyStatistics found) {
    return new ApplyWindow(past, changes, sweep, intoEmpty, found, staged);
  }

  /** With what counting has found in its ranges. */
  public ApplyWindow counted(@Nullable ChangeLogRange usablePast, ChangeLogProbe.Finding found) {
    return new ApplyWindow(usablePast, found.range(), sweep, intoEmpty, found.keys(), staged);
  }

  /** Before it is counted, for a table that was found empty. */
  public ApplyWindow taking(StagedRows rows) {
    ChangeLogRange logged =
        ChangeLogRange.expecting(
            changes.after(), changes.through(), changes.records() - rows.rows());
    return new ApplyWindow(null, logged, sweep, intoEmpty, keys, rows);
  }

  public long stagedRows() {
    return staged == null ? 0 : staged.rows();
  }

  /** How many of its values overflowed and leave a NULL. */
  public long overflows() {
    return changes.overflows() + (staged == null ? 0 : staged.overflows());
  }
}
