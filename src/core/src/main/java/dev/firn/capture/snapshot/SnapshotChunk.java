package dev.firn.capture.snapshot;

import dev.firn.source.TableReader;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/**
 * Rows read from a table, which may follow the stream once it has passed {@code mark}.
 *
 * @param absent keys that were looked for and not found
 * @param changesBefore how many streamed changes the read is known to have seen
 */
record SnapshotChunk(
    TableReader.RowChunk range,
    List<Map<String, @Nullable Object>> absent,
    long estimatedRows,
    long changesBefore,
    long mark) {

  /** With every row converted once and for all. */
  SnapshotChunk converted() {
    TableReader.RowChunk rows =
        new TableReader.RowChunk(List.copyOf(range.rows()), range.next(), range.time());
    return new SnapshotChunk(rows, absent, estimatedRows, changesBefore, mark);
  }

  @Override
  public String toString() {
    return range.rows().size() + " rows";
  }
}
