package dev.firn.warehouse.merge;

import dev.firn.warehouse.storage.KeySpread;
import java.util.List;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * What is known of the keys in a range of changes, by which its statement can be cheaper.
 *
 * @param plainRows how many rows it has, if each is read or created, has a key of its own and
 *     landed once; otherwise 0
 * @param created whether each key is created in it
 * @param unmatched whether the table was found to have none of them
 * @param ranges that hold every key
 * @param unproven that of the changes' values in the column to prune by, which the table's rows
 *     need not keep to
 */
public record KeyStatistics(
    long plainRows,
    boolean created,
    boolean unmatched,
    List<Range> ranges,
    @Nullable Range unproven,
    KeySpread spread) {
  public static final KeyStatistics UNKNOWN =
      new KeyStatistics(0, false, false, List.of(), null, KeySpread.NONE);

  /** The least and greatest value of one column, as constants. */
  public record Range(String column, String least, String greatest) {
    /** For a row of the table that is called {@code t}. */
    String condition() {
      return "t.%s BETWEEN %s AND %s".formatted(column, least, greatest);
    }

    @Override
    public String toString() {
      return "a range of " + column;
    }
  }

  /** Once the table's rows of these keys are known to lie in the range. */
  public KeyStatistics within(Range proven) {
    List<Range> all = Stream.concat(ranges.stream(), Stream.of(proven)).toList();
    return new KeyStatistics(plainRows, created, unmatched, all, null, spread);
  }

  public KeyStatistics foundUnmatched() {
    return new KeyStatistics(plainRows, created, true, ranges, null, spread);
  }

  /**
   * For a table with a policy. None of its values may show in the query history, and a key that was
   * not found may only have been hidden.
   */
  public KeyStatistics underAPolicy() {
    return new KeyStatistics(plainRows, created, false, List.of(), null, spread);
  }

  /** For a statement that cannot be taken back if more rows land before it runs. */
  public KeyStatistics notPlain() {
    return new KeyStatistics(0, created, unmatched, ranges, unproven, spread);
  }
}
