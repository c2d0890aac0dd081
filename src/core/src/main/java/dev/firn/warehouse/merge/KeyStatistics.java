package dev.firn.warehouse.merge;

import java.util.List;

/**
 * What is known of the keys in a range of changes, by which its statement can be cheaper.
 *
 * @param plainRows how many rows it has, if each is read or created, has a key of its own and
 *     landed once; otherwise 0
 * @param created whether each key is created in it
 * @param unmatched whether the table was found to have none of them
 * @param ranges that hold every key
 */
public record KeyStatistics(
    long plainRows, boolean created, boolean unmatched, List<Range> ranges) {
  public static final KeyStatistics UNKNOWN = new KeyStatistics(0, false, false, List.of());

  /** The least and greatest value of one column of the key, as constants. */
  public record Range(String column, String least, String greatest) {
    @Override
    public String toString() {
      return "a range of " + column;
    }
  }

  public KeyStatistics foundUnmatched() {
    return new KeyStatistics(plainRows, created, true, ranges);
  }

  /**
   * For a table with a policy. None of its values may show in the query history, and a key that was
   * not found may only have been hidden.
   */
  public KeyStatistics underAPolicy() {
    return new KeyStatistics(plainRows, created, false, List.of());
  }

  /** For a statement that cannot be taken back if more rows land before it runs. */
  public KeyStatistics notPlain() {
    return new KeyStatistics(0, created, unmatched, ranges);
  }
}
