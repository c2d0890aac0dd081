package dev.firn.source.mysql.snapshot;

import java.io.BufferedInputStream;
import java.io.BufferedOutputStream;
import java.io.Closeable;
import java.io.DataInputStream;
import java.io.DataOutputStream;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.channels.Channels;
import java.nio.channels.FileChannel;
import java.nio.file.Files;
import java.nio.file.StandardOpenOption;
import java.sql.ResultSet;
import java.sql.SQLException;
import org.jspecify.annotations.Nullable;

/**
 * Takes a result off the server as fast as it comes, so that a table's lock does not last as long
 * as its consumer takes. The file is its owner's alone, and loses its name as it is opened.
 */
final class ResultSetSpool implements Closeable {

  /** More could not be read in the time that a waiting writer allows. */
  private static final long MAX_BYTES = 512L * 1024 * 1024;

  private static final int NULL = -1;

  private final FileChannel file;
  private final DataInputStream in;
  private long values;

  ResultSetSpool() throws IOException {
    this.file =
        FileChannel.open(
            Files.createTempFile("firn-rows", null),
            StandardOpenOption.READ,
            StandardOpenOption.WRITE,
            StandardOpenOption.DELETE_ON_CLOSE);
    this.in = new DataInputStream(new BufferedInputStream(Channels.newInputStream(file)));
  }

  /** Returns false if rows are left in the result. */
  boolean fill(ResultSet rows, int width) throws SQLException, IOException {
    DataOutputStream out =
        new DataOutputStream(new BufferedOutputStream(Channels.newOutputStream(file)));
    while (out.size() < MAX_BYTES && rows.next()) {
      for (int column = 1; column <= width; column++, values++) {
        byte[] value = rows.getBytes(column);
        out.writeInt(value == null ? NULL : value.length);
        if (value != null) {
          out.write(value);
        }
      }
    }
    out.flush();
    file.position(0);
    return out.size() < MAX_BYTES;
  }

  boolean isEmpty() {
    return values == 0;
  }

  /** The values follow each other row by row. */
  byte @Nullable [] nextValue() {
    try {
      values--;
      int length = in.readInt();
      return length == NULL ? null : in.readNBytes(length);
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }

  @Override
  public void close() throws IOException {
    file.close();
  }
}
