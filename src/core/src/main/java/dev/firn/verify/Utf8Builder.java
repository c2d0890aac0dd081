package dev.firn.verify;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.util.Arrays;

/** Text as bytes, in an array that is used again and can be read in place. */
final class Utf8Builder {
  private byte[] bytes = new byte[256];
  private int length;

  /** Valid up to {@link #length}, and until the next append. */
  byte[] array() {
    return bytes;
  }

  int length() {
    return length;
  }

  void truncate(int shorter) {
    length = shorter;
  }

  void append(char ascii) {
    reserve(1);
    bytes[length++] = (byte) ascii;
  }

  void append(String text) {
    byte[] encoded = text.getBytes(UTF_8);
    append(encoded, 0, encoded.length);
  }

  void append(byte[] text, int from, int to) {
    reserve(to - from);
    System.arraycopy(text, from, bytes, length, to - from);
    length += to - from;
  }

  void appendZeros(int count) {
    for (int i = 0; i < count; i++) {
      append('0');
    }
  }

  private void reserve(int more) {
    if (more > bytes.length - length) {
      bytes = Arrays.copyOf(bytes, Math.max(length + more, bytes.length + bytes.length / 2));
    }
  }

  @Override
  public String toString() {
    return new String(bytes, 0, length, UTF_8);
  }
}
