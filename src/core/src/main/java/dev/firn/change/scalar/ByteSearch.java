package dev.firn.change.scalar;

import java.lang.invoke.MethodHandles;
import java.lang.invoke.VarHandle;
import java.nio.ByteOrder;

/**
 * Searches text eight bytes at a time. A search gives marks, which may be joined by OR: the top bit
 * of the first byte that it finds is set, and those of later bytes may be.
 */
public final class ByteSearch {
  private static final long ONES = 0x0101010101010101L;
  private static final long TOP_BITS = 0x8080808080808080L;
  private static final VarHandle LONGS =
      MethodHandles.byteArrayViewVarHandle(long[].class, ByteOrder.LITTLE_ENDIAN);

  private ByteSearch() {}

  /** The eight bytes from a place in the array, with zeros beyond its end. */
  public static long word(byte[] bytes, int at) {
    return at + Long.BYTES <= bytes.length ? (long) LONGS.get(bytes, at) : lastWord(bytes, at);
  }

  private static long lastWord(byte[] bytes, int at) {
    long word = 0;
    for (int i = bytes.length - 1; i >= at; i--) {
      word = word << Byte.SIZE | Byte.toUnsignedLong(bytes[i]);
    }
    return word;
  }

  /** Stores all eight bytes, for a caller that copies as it searches. */
  public static void putWord(byte[] bytes, int at, long word) {
    LONGS.set(bytes, at, word);
  }

  public static long equalTo(long word, char ascii) {
    return below(word ^ (ascii * ONES), (char) 1);
  }

  public static long below(long word, char ascii) {
    return (word - ascii * ONES) & ~word & TOP_BITS;
  }

  public static long beyondAscii(long word) {
    return word & TOP_BITS;
  }

  /** Any byte but the ASCII that a JSON string holds as it is. */
  public static long specialInJson(long word) {
    return beyondAscii(word) | below(word, ' ') | equalTo(word, '"') | equalTo(word, '\\');
  }

  /** The place in its word of the first byte that is marked. */
  public static int first(long marks) {
    return Long.numberOfTrailingZeros(marks) / Byte.SIZE;
  }
}
