package dev.firn.standin.engine;

import dev.firn.standin.catalog.CatalogColumn;
import java.util.concurrent.atomic.LongAdder;
import java.util.stream.Collectors;

/**
 * Estimates the micro-partitions that DML rewrites. Rows count as cut into partitions of 16 MB, in
 * the order of the clustering key, or else of their writing. Safe for any thread.
 */
public final class MicroPartitions {
  private static final long PARTITION_BYTES = 16_000_000;
  public static final long USUAL_ROW_BYTES = 100;

  private final LongAdder rewritten = new LongAdder();
  private volatile long rowBytes = USUAL_ROW_BYTES;

  long rowBytes() {
    return rowBytes;
  }

  public void setRowBytes(long bytes) {
    rowBytes = bytes;
  }

  public long rewritten() {
    return rewritten.sum();
  }

  public void reset() {
    rewritten.reset();
  }

  /** Counts each partition that has a committed row which the change updates or deletes. */
  void count(DuckDbConnection duckDb, StagedChange change) {
    if (!change.replaces()) {
      return;
    }
    String key =
        change.table().clusteringColumns().stream()
            .map(CatalogColumn::storedAs)
            .collect(Collectors.joining(", "));
    String places =
        key.isEmpty()
            ? "SELECT replaced AS place FROM %s WHERE replaced > 0".formatted(change.name())
            : "SELECT place FROM (SELECT id, row_number() OVER (ORDER BY %s, id) AS place FROM %s) WHERE id IN (SELECT replaced FROM %s)"
                .formatted(key, change.table().storedAs(), change.name());
    long rows = Math.max(1, PARTITION_BYTES / rowBytes);
    rewritten.add(
        duckDb.number(
            "SELECT count(DISTINCT (place - 1) // %s) FROM (%s)".formatted(rows, places)));
  }
}
