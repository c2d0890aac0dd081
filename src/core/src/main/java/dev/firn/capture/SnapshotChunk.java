package dev.firn.capture;

import java.time.Instant;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/**
 * Rows read from a table, which may follow the stream once it has passed {@code mark}.
 *
 * @param absent keys that were looked for and not found
 * @param cursor where reading would go on after a restart
 * @param changesBefore how many streamed changes the read is known to have seen
 */
record SnapshotChunk(
    List<Map<String, @Nullable Object>> rows,
    List<Map<String, @Nullable Object>> absent,
    @Nullable String cursor,
    boolean last,
    long estimatedRows,
    Instant time,
    long changesBefore,
    long mark) {

  /** With every row converted once and for all. */
  SnapshotChunk converted() {
    return new SnapshotChunk(
        List.copyOf(rows), absent, cursor, last, estimatedRows, time, changesBefore, mark);
  }

  @Override
  public String toString() {
    return rows.size() + " rows";
  }
}
