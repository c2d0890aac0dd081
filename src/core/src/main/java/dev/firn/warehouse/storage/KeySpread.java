package dev.firn.warehouse.storage;

/**
 * How the changes of one round lie in their table, from which follows how much of it is rewritten.
 *
 * @param rows how many rows they update or delete
 * @param span among how many neighbouring rows those lie, as far as the key tells
 */
public record KeySpread(double rows, double span) {
  public static final KeySpread NONE = anywhere(0);

  private static final double PARTITION_BYTES = 16_000_000;

  public static KeySpread anywhere(double rows) {
    return new KeySpread(rows, Double.POSITIVE_INFINITY);
  }

  /** Snowflake rewrites each micro-partition that has one of the rows. They count as scattered. */
  public long rewrittenBytes(long tableRows, long tableBytes) {
    double partitions = Math.max(1, Math.ceil(tableBytes / PARTITION_BYTES));
    double spanned =
        Math.max(1, Math.ceil(partitions * Math.min(1, span / Math.max(1, tableRows))));
    double hit = Math.min(rows, spanned * (1 - Math.pow(1 - 1 / spanned, rows)));
    return Math.round(hit * tableBytes / partitions);
  }
}
