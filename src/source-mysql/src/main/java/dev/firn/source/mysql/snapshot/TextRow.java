package dev.firn.source.mysql.snapshot;

import static java.nio.charset.StandardCharsets.UTF_8;

/** A row of MySQL's text protocol, read in place: each value is its length and then its text. */
final class TextRow {

  private static final int NULL = 0xFB;

  private final int[] starts;
  private final int[] ends;
  private byte[] packet = new byte[0];
  private int length;

  TextRow(int width) {
    this.starts = new int[width];
    this.ends = new int[width];
  }

  /** Takes the first so many bytes, without a copy. */
  void wrap(byte[] bytes, int count) {
    packet = bytes;
    length = count;
    int at = 0;
    for (int column = 0; column < starts.length; column++) {
      int size = bytes[at++] & 0xFF;
      if (size == NULL) {
        starts[column] = -1;
        continue;
      }
      if (size > NULL) {
        int sizeBytes = size == 0xFE ? Long.BYTES : size - 0xFA;
        size = 0;
        for (int i = sizeBytes - 1; i >= 0; i--) {
          size = size << Byte.SIZE | (bytes[at + i] & 0xFF);
        }
        at += sizeBytes;
      }
      starts[column] = at;
      at += size;
      ends[column] = at;
    }
    if (at != count) {
      throw new IllegalStateException(
          "This version of MySQL's driver keeps its rows elsewhere. Use the mysql-connector-j-*.jar from Firn's archive.");
    }
  }

  byte[] packet() {
    return packet;
  }

  int length() {
    return length;
  }

  boolean isNull(int column) {
    return starts[column] < 0;
  }

  int start(int column) {
    return starts[column];
  }

  int end(int column) {
    return ends[column];
  }

  /** With U+FFFD for what is not UTF-8. */
  String text(int column) {
    return new String(packet, starts[column], ends[column] - starts[column], UTF_8);
  }
}
