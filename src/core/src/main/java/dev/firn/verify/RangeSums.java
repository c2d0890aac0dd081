package dev.firn.verify;

import java.util.Arrays;
import java.util.BitSet;

/**
 * For each range of a table's keys, its rows and the sum of their hashes, which may wrap. The
 * number of ranges is a power of two, so that they can be merged once the table's size is known.
 */
final class RangeSums {
  static final int MOST_RANGES = 65_536;

  private static final int ROWS_PER_RANGE = 128;

  private final long[] rows;
  private final long[] hashes;

  RangeSums(int ranges) {
    this.rows = new long[ranges];
    this.hashes = new long[ranges];
  }

  static RangeSums forRows(long rows) {
    return new RangeSums(
        Integer.highestOneBit((int) Math.max(1, Math.min(MOST_RANGES, rows / ROWS_PER_RANGE))));
  }

  /** What MOD gives for a hash without a sign. */
  static int range(long keyHash, int ranges) {
    return (int) keyHash & (ranges - 1);
  }

  int ranges() {
    return rows.length;
  }

  void add(long keyHash, long count, long hashSum) {
    int range = range(keyHash, ranges());
    rows[range] += count;
    hashes[range] += hashSum;
  }

  /** The other may have more ranges. */
  void add(RangeSums other) {
    for (int range = 0; range < other.ranges(); range++) {
      add(range, other.rows[range], other.hashes[range]);
    }
  }

  BitSet differingFrom(RangeSums other) {
    BitSet differing = new BitSet();
    for (int range = 0; range < ranges(); range++) {
      differing.set(
          range, rows[range] != other.rows[range] || hashes[range] != other.hashes[range]);
    }
    return differing;
  }

  long rows() {
    return Arrays.stream(rows).sum();
  }

  long rowsIn(BitSet ranges) {
    return ranges.stream().mapToLong(range -> rows[range]).sum();
  }
}
