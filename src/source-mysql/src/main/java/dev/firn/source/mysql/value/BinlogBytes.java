package dev.firn.source.mysql.value;

import java.nio.charset.Charset;
import java.nio.charset.StandardCharsets;
import java.util.Arrays;
import java.util.Objects;

/** A cursor over the bytes of a binlog event. Numbers are unsigned. */
public final class BinlogBytes {

  private final byte[] data;
  private int position;

  public BinlogBytes(byte[] data) {
    this.data = data;
  }

  BinlogBytes(byte[] data, int position) {
    this.data = data;
    this.position = position;
  }

  byte[] data() {
    return data;
  }

  public int position() {
    return position;
  }

  public int remaining() {
    return data.length - position;
  }

  void seek(int offset) {
    position = offset;
  }

  public void skip(int count) {
    position += count;
  }

  /** Skips bytes that must be there, and returns where they start. */
  int pass(int count) {
    int start = Objects.checkFromIndexSize(position, count, data.length);
    position += count;
    return start;
  }

  public int readByte() {
    return data[position++] & 0xFF;
  }

  public long readLittleEndian(int count) {
    long value = 0;
    for (int i = 0; i < count; i++) {
      value |= (long) readByte() << (8 * i);
    }
    return value;
  }

  public long readSignedLittleEndian(int count) {
    int unused = 64 - 8 * count;
    return readLittleEndian(count) << unused >> unused;
  }

  public long readBigEndian(int count) {
    long value = 0;
    for (int i = 0; i < count; i++) {
      value = value << 8 | readByte();
    }
    return value;
  }

  /** The protocol's integer of one, three, four or nine bytes. */
  public long readPackedInteger() {
    int first = readByte();
    return switch (first) {
      case 252 -> readLittleEndian(2);
      case 253 -> readLittleEndian(3);
      case 254 -> readLittleEndian(8);
      default -> first;
    };
  }

  public byte[] readBytes(int count) {
    return Arrays.copyOfRange(data, pass(count), position);
  }

  public String text(int count, Charset charset) {
    position += count;
    return new String(data, position - count, count, charset);
  }

  public String readZeroTerminatedText() {
    int start = position;
    while (data[position] != 0) {
      position++;
    }
    return new String(data, start, position++ - start, StandardCharsets.UTF_8);
  }

  /** One bit of the bitmap that starts at the offset. */
  public boolean bit(int offset, int index) {
    return (data[offset + (index >> 3)] >> (index & 7) & 1) != 0;
  }
}
