package dev.firn.buffer.state;

import dev.firn.change.TableState;
import dev.firn.change.TransformState;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/**
 * A table as capture stores it: what it tells the other stages, and what only it needs.
 *
 * @param stale whether another snapshot is due, after any that is running
 * @param namedColumns for each column that a table rule has named, its name now, so that a rule
 *     follows its column through a rename
 * @param stepped null where the user has no steps for it before Kafka
 * @param hiddenColumns by the source's names; null until a release that erases has defined the
 *     table
 * @param partialReads those that are due, in their order; none while a further snapshot is
 * @param formerFilters those that it is held for
 */
public record StoredTable(
    TableState state,
    boolean stale,
    Map<String, String> namedColumns,
    @Nullable TransformState stepped,
    @Nullable Map<String, HiddenColumn> hiddenColumns,
    List<PartialRead> partialReads,
    List<FormerFilter> formerFilters) {

  public StoredTable {
    // Release 0.1.0 stored none.
    partialReads = Objects.requireNonNullElse(partialReads, List.of());
    formerFilters = Objects.requireNonNullElse(formerFilters, List.of());
  }

  /** A rule's names are separated by commas, so none starts with one. */
  private static final String INHERITED = ",";

  /** The name under which a table keeps an exclusion that it took over from the one it copies. */
  public static String inherited(String column) {
    return INHERITED + column;
  }

  /** The same for one that a former name of its own had, which is thus more than a guess. */
  public static String carried(String column) {
    return inherited(INHERITED + column);
  }

  public static boolean isCarried(String named) {
    return named.startsWith(carried(""));
  }

  public static boolean isInherited(String named) {
    return named.startsWith(INHERITED);
  }

  /** As it goes on under the name that the other state has. */
  public StoredTable renamed(TableState other) {
    TransformState steps = stepped == null ? null : stepped.of(other.table());
    return new StoredTable(
        other, stale, namedColumns, steps, hiddenColumns, partialReads, formerFilters);
  }
}
