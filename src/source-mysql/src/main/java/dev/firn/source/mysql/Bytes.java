package dev.firn.source.mysql;

import java.nio.charset.Charset;
import java.nio.charset.StandardCharsets;
import java.util.Arrays;
import java.util.Objects;

/** A cursor over the bytes of a binlog event. Numbers are unsigned. */
final class Bytes {

  private final byte[] data;
  private int position;

  Bytes(byte[] data) {
    this.data = data;
  }

  int position() {
    return position;
  }

  int remaining() {
    return data.length - position;
  }

  void seek(int offset) {
    position = offset;
  }

  void skip(int count) {
    position += count;
  }

  int next() {
    return data[position++] & 0xFF;
  }

  long littleEndian(int count) {
    long value = 0;
    for (int i = 0; i < count; i++) {
      value |= (long) next() << (8 * i);
    }
    return value;
  }

  long signedLittleEndian(int count) {
    int unused = 64 - 8 * count;
    return littleEndian(count) << unused >> unused;
  }

  long bigEndian(int count) {
    long value = 0;
    for (int i = 0; i < count; i++) {
      value = value << 8 | next();
    }
    return value;
  }

  /** The protocol's integer of one, three, four or nine bytes. */
  long packed() {
    int first = next();
    return switch (first) {
      case 252 -> littleEndian(2);
      case 253 -> littleEndian(3);
      case 254 -> littleEndian(8);
      default -> first;
    };
  }

  byte[] take(int count) {
    Objects.checkFromIndexSize(position, count, data.length);
    position += count;
    return Arrays.copyOfRange(data, position - count, position);
  }

  String text(int count, Charset charset) {
    position += count;
    return new String(data, position - count, count, charset);
  }

  String zeroTerminatedText() {
    int start = position;
    while (data[position] != 0) {
      position++;
    }
    return new String(data, start, position++ - start, StandardCharsets.UTF_8);
  }

  /** One bit of the bitmap that starts at the offset. */
  boolean bit(int offset, int index) {
    return (data[offset + (index >> 3)] >> (index & 7) & 1) != 0;
  }
}
