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
 * @param intoEmpty whether the table is known to have no rows
 * @param keys those of {@code changes}
 */
public record ApplyWindow(
    @Nullable ChangeLogRange past,
    ChangeLogRange changes,
    @Nullable TableSnapshot sweep,
    boolean intoEmpty,
    KeyStatistics keys) {

  public ApplyWindow(
      @Nullable ChangeLogRange past,
      ChangeLogRange changes,
      @Nullable TableSnapshot sweep,
      boolean intoEmpty) {
    this(past, changes, sweep, intoEmpty, KeyStatistics.UNKNOWN);
  }

  /** In order. */
  public List<ChangeLogRange> ranges() {
    return past == null ? List.of(changes) : List.of(past, changes);
  }

  public ApplyWindow with(KeyStatistics found) {
    return new ApplyWindow(past, changes, sweep, intoEmpty, found);
  }
}
