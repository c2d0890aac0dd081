package dev.firn.verify;

import com.fasterxml.jackson.annotation.JsonIgnore;
import com.fasterxml.jackson.annotation.JsonProperty;
import com.fasterxml.jackson.annotation.JsonValue;
import dev.firn.change.TableId;
import java.util.List;
import java.util.Locale;
import org.jspecify.annotations.Nullable;

/**
 * What verify found for one table.
 *
 * @param rows the source's
 * @param pending rows that differ only because a change to them is on its way
 * @param examples the first few differences
 * @param notCompared the columns whose values the user's steps decide
 * @param keyed whether the examples have keys by which their rows can be traced
 */
public record TableFinding(
    @JsonIgnore TableId id,
    @Nullable String target,
    Result result,
    long rows,
    long differences,
    long pending,
    long repaired,
    List<RowDifference> examples,
    @Nullable String note,
    List<String> notCompared,
    @JsonIgnore boolean keyed) {

  /** The verdict. */
  public enum Result {
    EQUAL,
    DIFFERENT,
    /** There is nothing that could be compared; the note says why. */
    SKIPPED,
    /** It could be compared later. */
    UNFINISHED;

    @JsonValue
    @Override
    public String toString() {
      return name().toLowerCase(Locale.ROOT);
    }
  }

  @JsonProperty
  public String table() {
    return id.toString();
  }

  TableFinding with(long fixed, @Nullable String why, List<String> omitted) {
    return new TableFinding(
        id, target, result, rows, differences, pending, fixed, examples, why, omitted, keyed);
  }
}
