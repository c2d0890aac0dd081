package dev.firn.buffer.state;

import dev.firn.change.TableState;
import dev.firn.change.TransformState;
import java.util.Map;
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
 */
public record StoredTable(
    TableState state,
    boolean stale,
    Map<String, String> namedColumns,
    @Nullable TransformState stepped,
    @Nullable Map<String, HiddenColumn> hiddenColumns) {

  /** A rule's names are separated by commas, so none starts with one. */
  private static final String INHERITED = ",";

  /** The name under which a table keeps an exclusion that it took over from the one it copies. */
  public static String inherited(String column) {
    return INHERITED + column;
  }

  public static boolean isInherited(String named) {
    return named.startsWith(INHERITED);
  }
}
