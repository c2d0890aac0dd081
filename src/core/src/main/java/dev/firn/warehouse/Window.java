package dev.firn.warehouse;

import dev.firn.change.Snapshot;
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
public record Window(
    @Nullable Span past, Span changes, @Nullable Snapshot sweep, boolean intoEmpty, Keys keys) {

  public Window(@Nullable Span past, Span changes, @Nullable Snapshot sweep, boolean intoEmpty) {
    this(past, changes, sweep, intoEmpty, Keys.UNKNOWN);
  }

  public Window with(Keys found) {
    return new Window(past, changes, sweep, intoEmpty, found);
  }
}
