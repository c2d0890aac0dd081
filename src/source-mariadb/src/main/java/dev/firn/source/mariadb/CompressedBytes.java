package dev.firn.source.mariadb;

import dev.firn.source.mysql.value.BinlogBytes;
import java.util.zip.DataFormatException;
import java.util.zip.Inflater;

/** MariaDB's form for compressed events and values: a byte of flags, the full length, and zlib. */
final class CompressedBytes {

  private static final int LENGTH_BYTES = 0x07;
  private static final int NO_WRAPPER = 0x08;
  private static final int METHOD = 0xF0;
  private static final int ZLIB = 0x80;

  private CompressedBytes() {}

  /** A value that is short is stored as it is, after a zero; an empty one without even that. */
  static byte[] read(BinlogBytes in, int size) {
    int end = in.position() + size;
    int flags = size == 0 ? 0 : in.readByte();
    if (flags == 0) {
      return in.readBytes(end - in.position());
    }
    byte[] plain = new byte[(int) in.readBigEndian(flags & LENGTH_BYTES)];
    Inflater inflater = new Inflater((flags & NO_WRAPPER) != 0);
    try {
      inflater.setInput(in.readBytes(end - in.position()));
      if ((flags & METHOD) != ZLIB || inflater.inflate(plain) != plain.length) {
        throw new DataFormatException("another method or length");
      }
      return plain;
    } catch (DataFormatException e) {
      throw new IllegalStateException("The binlog has compressed data that cannot be read", e);
    } finally {
      inflater.end();
    }
  }
}
