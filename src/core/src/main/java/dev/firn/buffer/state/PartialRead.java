package dev.firn.buffer.state;

import dev.firn.change.BulkChange;
import dev.firn.change.RowFilter;
import dev.firn.change.TableSnapshot;
import java.time.Instant;
import java.util.Set;
import java.util.TreeSet;
import org.jspecify.annotations.Nullable;

/**
 * A read of less than a whole table, which is due or under way. Part of a stored format.
 *
 * @param selector the source's name for the part whose whole rows are read; null to read all rows
 * @param columns where all rows are read, those that are read beside the key
 * @param gone picks the rows that are removed unless it finds them; null if none has gone
 * @param goneAt the {@code seq} by which those rows had gone, at the latest request
 * @param progress null until it has begun
 */
public record PartialRead(
    Cause cause,
    @Nullable String selector,
    Set<String> columns,
    @Nullable RowFilter gone,
    long goneAt,
    @Nullable TableSnapshot progress) {

  /** The first thing that called for it, and when by capture's counter and the source's clock. */
  public record Cause(String reason, long seq, Instant time) {
    public Cause and(String further) {
      return new Cause(reason + ", and " + further, seq, time);
    }
  }

  /** One that has not begun. */
  public PartialRead(
      Cause cause, @Nullable String selector, Set<String> columns, @Nullable RowFilter gone) {
    this(cause, selector, columns, gone, cause.seq, null);
  }

  public PartialRead with(@Nullable TableSnapshot further) {
    return new PartialRead(cause, selector, columns, gone, goneAt, further);
  }

  public PartialRead withColumns(Set<String> names) {
    return new PartialRead(cause, selector, new TreeSet<>(names), gone, goneAt, progress);
  }

  /** One that does the work of both from the start. They read the same part, or both all rows. */
  public PartialRead and(PartialRead later) {
    Set<String> both = new TreeSet<>(columns);
    both.addAll(later.columns);
    return new PartialRead(
        cause, selector, both, gone == null ? later.gone : gone, later.goneAt, null);
  }

  public boolean keysOnly() {
    return selector == null && columns.isEmpty();
  }

  /** The columns by which {@link #gone} picks rows. */
  public Set<String> testedColumns() {
    return gone == null ? Set.of() : BulkChange.remove(gone).testedColumns();
  }

  /** What is read and why, for {@code status}. */
  public String note() {
    String what;
    if (selector != null) {
      what = "a part of its rows";
    } else if (columns.isEmpty()) {
      what = "its keys";
    } else {
      what = (columns.size() == 1 ? "the column " : "the columns ") + String.join(", ", columns);
    }
    return "reading only " + what + ": " + cause.reason;
  }

  /** Leaves out the filter's values and the cursor, so that they cannot reach a log. */
  @Override
  public String toString() {
    return note();
  }
}
