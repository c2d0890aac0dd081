package dev.firn.snowflake;

import dev.firn.snowflake.Append.Row;
import java.io.IOException;
import java.io.OutputStream;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.LongSummaryStatistics;

/**
 * The rows of one file, which stay in their backlog until it is loaded.
 *
 * @param after rows up to this offset are committed, and left out
 * @param whole whether the backlog holds no others
 */
record Batch(String stream, long after, List<Packet> packets, List<Row> loose, boolean whole) {

  /** Writes gzipped NDJSON, and returns the range and count of its offsets. */
  LongSummaryStatistics write(Path file) throws IOException {
    LongSummaryStatistics offsets = new LongSummaryStatistics();
    try (OutputStream text = Compression.GZIP.compressing(Files.newOutputStream(file))) {
      for (Packet packet : packets) {
        write(packet.rowsAfter(after), text, offsets);
      }
      write(loose, text, offsets);
    }
    return offsets;
  }

  private static void write(List<Row> rows, OutputStream text, LongSummaryStatistics offsets)
      throws IOException {
    for (Row row : rows) {
      text.write(row.json());
      text.write('\n');
      offsets.accept(row.offset());
    }
  }
}
