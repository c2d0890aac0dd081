package dev.firn.snowflake.channel;

import dev.firn.snowflake.Append;
import dev.firn.snowflake.Append.Row;
import java.io.ByteArrayInputStream;
import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.io.InputStream;
import java.io.OutputStream;
import java.io.UncheckedIOException;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;

/** The body of one append request: rows as compressed NDJSON, with the offset of each. */
public final class Rowset {
  /** This much text fits whatever it holds: compression adds far less than a thousandth. */
  public static final int SURELY_FITS =
      Append.MAX_COMPRESSED_BYTES - Append.MAX_COMPRESSED_BYTES / 1000;

  private final long[] offsets;
  private final byte[] body;
  private final long textBytes;

  public Rowset(List<Row> rows) {
    offsets = new long[rows.size()];
    textBytes = textBytes(rows);
    ByteArrayOutputStream compressed = new ByteArrayOutputStream();
    try (OutputStream text = RowCompression.FASTEST.compressing(compressed)) {
      for (int i = 0; i < offsets.length; i++) {
        offsets[i] = rows.get(i).offset();
        text.write(rows.get(i).json());
        text.write('\n');
      }
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
    body = compressed.toByteArray();
  }

  public static boolean fits(List<Row> rows) {
    return textBytes(rows) <= SURELY_FITS
        || new Rowset(rows).body.length <= Append.MAX_COMPRESSED_BYTES;
  }

  private static long textBytes(List<Row> rows) {
    long bytes = 0;
    for (Row row : rows) {
      bytes += row.json().length + 1;
    }
    return bytes;
  }

  /** Its size before compression. */
  public long textBytes() {
    return textBytes;
  }

  public long first() {
    return offsets[0];
  }

  public long last() {
    return offsets[offsets.length - 1];
  }

  public byte[] body() {
    return body;
  }

  long memory() {
    return body.length + (long) Long.BYTES * offsets.length;
  }

  /** The rows beyond an offset that falls inside this rowset. */
  public Rowset after(long offset) {
    return new Rowset(rowsAfter(offset));
  }

  List<Row> rowsAfter(long offset) {
    byte[] text;
    try (InputStream in = RowCompression.FASTEST.decompressing(new ByteArrayInputStream(body))) {
      text = in.readAllBytes();
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
    List<Row> rest = new ArrayList<>();
    int start = 0;
    for (long rowOffset : offsets) {
      int end = start;
      while (text[end] != '\n') {
        end++;
      }
      if (rowOffset > offset) {
        rest.add(new Row(rowOffset, Arrays.copyOfRange(text, start, end)));
      }
      start = end + 1;
    }
    return rest;
  }
}
