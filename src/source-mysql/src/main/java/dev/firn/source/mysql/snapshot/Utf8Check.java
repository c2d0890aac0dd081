package dev.firn.source.mysql.snapshot;

import java.lang.invoke.MethodHandles;
import java.lang.invoke.VarHandle;
import java.nio.ByteOrder;

/** Tells well-formed UTF-8 without decoding it. */
final class Utf8Check {

  private static final VarHandle WORDS =
      MethodHandles.byteArrayViewVarHandle(long[].class, ByteOrder.LITTLE_ENDIAN);
  private static final long TOP_BITS = 0x8080808080808080L;

  private Utf8Check() {}

  static boolean isWellFormed(byte[] text, int from, int to) {
    int at = from;
    while (at < to) {
      while (at + Long.BYTES <= to && ((long) WORDS.get(text, at) & TOP_BITS) == 0) {
        at += Long.BYTES;
      }
      while (at < to && text[at] >= 0) {
        at++;
      }
      while (at < to && text[at] < 0) {
        int length = characterLength(text, at, to);
        if (length == 0) {
          return false;
        }
        at += length;
      }
    }
    return true;
  }

  /** Of a character beyond ASCII; 0 if it is malformed. */
  private static int characterLength(byte[] text, int at, int to) {
    int lead = text[at] & 0xFF;
    int length = Integer.numberOfLeadingZeros(~lead << 24);
    if (lead < 0xC2 || lead > 0xF4 || length > to - at) {
      return 0;
    }
    for (int i = 1; i < length; i++) {
      if ((text[at + i] & 0xC0) != 0x80) {
        return 0;
      }
    }
    // These leave out needlessly long forms, surrogates, and what lies beyond U+10FFFF.
    int second = text[at + 1] & 0xFF;
    boolean allowed =
        switch (lead) {
          case 0xE0 -> second >= 0xA0;
          case 0xED -> second < 0xA0;
          case 0xF0 -> second >= 0x90;
          case 0xF4 -> second < 0x90;
          default -> true;
        };
    return allowed ? length : 0;
  }
}
