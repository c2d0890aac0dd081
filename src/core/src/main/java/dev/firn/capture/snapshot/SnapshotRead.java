package dev.firn.capture.snapshot;

import dev.firn.source.TableReader;
import dev.firn.warehouse.chunk.Chunk;
import java.time.Instant;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/**
 * What one read of a table has found, which may follow the stream once that has passed {@code
 * mark}.
 *
 * @param part which of the table's {@link SnapshotParts} it is from
 * @param range the rows that are in no chunk
 * @param absent keys that were looked for and not found
 * @param changesBefore how many streamed changes the read is known to have seen
 */
record SnapshotRead(
    int part,
    TableReader.RowRange range,
    List<Chunk> chunks,
    List<Map<String, @Nullable Object>> absent,
    long changesBefore,
    long mark) {
  int rows() {
    return range.rows().size() + chunks.stream().mapToInt(Chunk::rows).sum();
  }

  /** About what its rows weigh as text. */
  long bytes() {
    long bytes = chunks.stream().mapToLong(Chunk::textBytes).sum();
    for (Map<String, @Nullable Object> row : range.rows()) {
      for (Object value : row.values()) {
        bytes += value instanceof String text ? text.length() + 1 : Long.BYTES;
      }
    }
    return bytes;
  }

  /** With every row converted once and for all. */
  SnapshotRead converted() {
    return new SnapshotRead(
        part,
        new TableReader.RowRange(List.copyOf(range.rows()), range.next(), range.time()),
        chunks,
        absent,
        changesBefore,
        mark);
  }

  SnapshotRead after(long passed, Instant time) {
    return new SnapshotRead(
        part,
        new TableReader.RowRange(range.rows(), range.next(), time),
        chunks,
        absent,
        changesBefore,
        passed);
  }

  @Override
  public String toString() {
    return rows() + " rows";
  }
}
