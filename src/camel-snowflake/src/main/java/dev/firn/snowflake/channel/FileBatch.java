package dev.firn.snowflake.channel;

import dev.firn.snowflake.Append.Row;
import java.io.IOException;
import java.io.OutputStream;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.LongSummaryStatistics;

/**
 * The rows of one file, which stay in their buffer until it is loaded.
 *
 * @param after rows up to this offset are committed, and left out
 * @param whole whether the buffer holds no others
 */
public record FileBatch(
    String stream, long after, List<Rowset> rowsets, List<Row> uncompressed, boolean whole) {

  /** Writes gzipped NDJSON, and returns the range and count of its offsets. */
  public LongSummaryStatistics write(Path file) throws IOException {
    LongSummaryStatistics offsets = new LongSummaryStatistics();
    try (OutputStream text = RowCompression.GZIP.compressing(Files.newOutputStream(file))) {
      for (Rowset rowset : rowsets) {
        write(rowset.rowsAfter(after), text, offsets);
      }
      write(uncompressed, text, offsets);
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
