package dev.firn.verify;

import com.fasterxml.jackson.annotation.JsonValue;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/**
 * One row that is not the same at both ends.
 *
 * @param key in a table without a key, the start of the row
 * @param columns those that differ, by the source's names
 */
public record RowDifference(Map<String, @Nullable Object> key, Kind kind, List<String> columns) {

  /** How the warehouse is wrong. */
  public enum Kind {
    MISSING,
    EXTRA,
    REPEATED,
    CHANGED;

    @JsonValue
    @Override
    public String toString() {
      return name().toLowerCase(Locale.ROOT);
    }
  }

  @Override
  public String toString() {
    return "a row that is " + kind;
  }
}
