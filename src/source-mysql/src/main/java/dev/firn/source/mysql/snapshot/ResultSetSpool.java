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
import java.sql.SQLException;

/**
 * Takes a result off the server as fast as it comes, so that a table's lock does not last as long
 * as its consumer takes. The file is its owner's alone, and loses its name as it is opened.
 */
final class ResultSetSpool implements Closeable {

  /** More could not be read in the time that a waiting writer allows. */
  private static final long MAX_BYTES = 512L * 1024 * 1024;

  private final FileChannel file;
  private final DataInputStream in;
  private final TextRow row;
  private long rowsLeft;

  ResultSetSpool(int width) throws IOException {
    this.row = new TextRow(width);
    this.file =
        FileChannel.open(
            Files.createTempFile("firn-rows", null),
            StandardOpenOption.READ,
            StandardOpenOption.WRITE,
            StandardOpenOption.DELETE_ON_CLOSE);
    this.in = new DataInputStream(new BufferedInputStream(Channels.newInputStream(file)));
  }

  /** Returns false if rows are left in the result. */
  boolean fill(TextRowStream rows) throws SQLException, IOException {
    DataOutputStream out =
        new DataOutputStream(new BufferedOutputStream(Channels.newOutputStream(file)));
    while (out.size() < MAX_BYTES && rows.next()) {
      out.writeInt(rows.row().length());
      out.write(rows.row().packet(), 0, rows.row().length());
      rowsLeft++;
    }
    out.flush();
    file.position(0);
    return out.size() < MAX_BYTES;
  }

  boolean isEmpty() {
    return rowsLeft == 0;
  }

  TextRow next() {
    try {
      rowsLeft--;
      int length = in.readInt();
      row.wrap(in.readNBytes(length), length);
      return row;
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }

  @Override
  public void close() throws IOException {
    file.close();
  }
}
