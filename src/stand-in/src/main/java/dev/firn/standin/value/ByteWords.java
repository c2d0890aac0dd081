package dev.firn.standin.value;

import java.lang.invoke.MethodHandles;
import java.lang.invoke.VarHandle;
import java.nio.ByteOrder;

/** Searches bytes eight at a time. */
public final class ByteWords {
  private static final long HIGH_BITS = 0x8080808080808080L;
  private static final long ONES = 0x0101010101010101L;
  private static final VarHandle WORDS =
      MethodHandles.byteArrayViewVarHandle(long[].class, ByteOrder.LITTLE_ENDIAN);

  private ByteWords() {}

  /** The first place of an ASCII value in a range, or -1. */
  public static int indexOf(byte[] bytes, char value, int from, int to) {
    int at = from;
    while (at + Long.BYTES <= to && equal(at(bytes, at), value) == 0) {
      at += Long.BYTES;
    }
    while (at < to && bytes[at] != value) {
      at++;
    }
    return at < to ? at : -1;
  }

  static long at(byte[] bytes, int index) {
    return (long) WORDS.get(bytes, index);
  }

  /** Marks the first byte of this ASCII value, and perhaps later ones. */
  static long equal(long word, char value) {
    return below(word ^ (ONES * value), (char) 1);
  }

  /** Marks the first byte below this ASCII value, and perhaps later ones. */
  static long below(long word, char value) {
    return (word - ONES * value) & ~word & HIGH_BITS;
  }

  /** The position in its word of the first byte that is marked. */
  static int first(long marks) {
    return Long.numberOfTrailingZeros(marks) >>> 3;
  }
}
