package dev.firn.snowflake;

import dev.firn.snowflake.channel.Rowset;
import java.nio.charset.StandardCharsets;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CompletionStage;

/**
 * Numbered rows for one channel of one table, as the body of a message or in a list of them.
 *
 * <p>Each row lands exactly once: one whose offset the channel has already taken from the same
 * stream is skipped. The endpoint does not keep this object, so a caller that waits for many should
 * keep only {@link #committed()}, and let the rows go.
 */
public final class Append {
  /** The most that Snowflake takes in one streaming request, after compression. */
  public static final int MAX_COMPRESSED_BYTES = 4_000_000;

  /**
   * One row.
   *
   * @param offset its place in the stream, from zero
   * @param json one JSON object in UTF-8, on one line; not copied, so it must not be changed
   */
  @SuppressWarnings("ArrayRecordComponent") // A copy of every row would double the memory traffic.
  public record Row(long offset, byte[] json) {
    @Override
    public String toString() {
      return "Row[offset=" + offset + ", " + json.length + " bytes]";
    }
  }

  private final String table;
  private final String channel;
  private final String stream;
  private final List<Row> rows;
  private final boolean anyOrder;
  private final boolean inFiles;
  private final CompletableFuture<Void> outcome = new CompletableFuture<>();

  /**
   * Checks the rows' order and framing.
   *
   * @param table {@code TABLE}, {@code SCHEMA.TABLE} or {@code DB.SCHEMA.TABLE}, completed from the
   *     endpoint's path; each part is upper-cased unless it is in double quotes
   * @param channel the channel's name, whose letter case does not count
   * @param stream what the offsets count in, such as a Kafka topic's id
   * @param rows with strictly rising offsets
   */
  public Append(String table, String channel, String stream, List<Row> rows) {
    this(table, channel, stream, rows, false, false);
  }

  /**
   * The same, for rows that need not reach the table in their order. While their stream is too busy
   * for one channel, Snowpipe Streaming takes them through several. Each still lands once, and
   * appends are still reported as committed in their order.
   */
  public static Append inAnyOrder(String table, String channel, String stream, List<Row> rows) {
    return new Append(table, channel, stream, rows, true, false);
  }

  /**
   * The same as the constructor, for rows that may be too large to {@link #fits stream}. They go
   * through a stage with any loader. Files keep their own place in a channel, apart from streaming.
   */
  public static Append inFiles(String table, String channel, String stream, List<Row> rows) {
    return new Append(table, channel, stream, rows, false, true);
  }

  private Append(
      String table,
      String channel,
      String stream,
      List<Row> rows,
      boolean anyOrder,
      boolean inFiles) {
    if (table.isBlank() || channel.isBlank() || stream.isBlank()) {
      throw new IllegalArgumentException("An append needs a table, a channel and a stream");
    }
    this.table = table;
    this.channel = channel;
    this.stream = stream;
    this.anyOrder = anyOrder;
    this.inFiles = inFiles;
    this.rows = List.copyOf(rows);
    long previous = -1;
    for (Row row : this.rows) {
      if (row.offset() <= previous) {
        throw new IllegalArgumentException(
            "Offsets must rise from zero, but " + row.offset() + " follows " + previous);
      }
      if (!isOneLine(row.json())) {
        throw new IllegalArgumentException(
            "The row at offset " + row.offset() + " must be one JSON object without line breaks");
      }
      previous = row.offset();
    }
  }

  /**
   * Whether a row is small enough to stream. Only one of nearly 4 MB or more is compressed to see.
   */
  public static boolean fits(byte[] json) {
    return Rowset.fits(List.of(new Row(0, json)));
  }

  public String table() {
    return table;
  }

  public String channel() {
    return channel;
  }

  public String stream() {
    return stream;
  }

  public List<Row> rows() {
    return rows;
  }

  /**
   * Completes when Snowflake has committed these rows and all before them on the channel, or
   * exceptionally when retrying cannot get them there or the producer has stopped. Dependent
   * actions share one thread, in each channel's order, and must not block.
   */
  public CompletionStage<Void> committed() {
    return outcome.minimalCompletionStage();
  }

  boolean anyOrder() {
    return anyOrder;
  }

  boolean needsFiles() {
    return inFiles;
  }

  CompletableFuture<Void> outcome() {
    return outcome;
  }

  @Override
  public String toString() {
    return "Append[" + rows.size() + " rows for " + table + ", channel " + channel + "]";
  }

  private static boolean isOneLine(byte[] json) {
    // A string is searched many bytes at a time.
    return json.length > 0 && new String(json, StandardCharsets.ISO_8859_1).indexOf('\n') < 0;
  }
}
