package dev.firn.source;

import dev.firn.change.TableId;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/**
 * What one foreign key does in a cascade, to the rows that refer to the changed row itself or to
 * rows that other steps change.
 *
 * @param columns the foreign key's
 * @param values what those hold in the rows that it changes; none if it has a cause instead
 * @param set the new values; none if it deletes the rows
 * @param effect a number from 1, the same for the steps that do the same to one table
 * @param cause the effect on the parent whose rows it follows, or 0
 * @param parentColumns those that the foreign key refers to
 * @param obstacle why it cannot be proved which rows it changes, in words for {@code status}
 */
public record CascadeStep(
    TableId table,
    List<String> columns,
    List<Object> values,
    Map<String, @Nullable Object> set,
    int effect,
    int cause,
    List<String> parentColumns,
    @Nullable String obstacle) {

  /** What {@code status} says of a table that is read instead. */
  public static final String REASON =
      "a foreign key may have changed its rows, which the binlog omits";

  public static String reasonToRead(String obstacle) {
    return REASON + ", and " + obstacle;
  }

  /** Leaves the values out, so that they cannot reach a log. */
  @Override
  public String toString() {
    return "a cascade into " + table;
  }
}
