package dev.firn.source;

import dev.firn.change.RowFilter;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/**
 * What of a table has changed without events. Capture reads the whole table all the same where it
 * must, so an engine need not know the table's key, mode or steps. Names of columns are those of
 * the latest {@link SourceEvent.TableDefined}.
 */
public sealed interface ReadExtent {
  /** Anything may have changed. */
  record Whole() implements ReadExtent {}

  /** Only the values of these columns. No row has come or gone. */
  record Columns(Set<String> names) implements ReadExtent {}

  /**
   * Rows have come or gone in one part of the table.
   *
   * @param filter picks, in the warehouse, every row that may have gone. Those of them that the
   *     read does not find, and that no later change touches, are removed. Null if none has gone
   * @param selector for {@link SourceTable#part}. Reading it must return every row that has come,
   *     and every earlier row that the filter picks and that is still there. Null if there was no
   *     such row at this event's place in the log, so that nothing is read
   */
  record Part(@Nullable RowFilter filter, @Nullable String selector) implements ReadExtent {}

  /** Rows have gone that no filter can pick safely. None has come or changed. */
  record Keys() implements ReadExtent {}
}
