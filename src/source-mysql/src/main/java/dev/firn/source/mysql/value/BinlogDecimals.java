package dev.firn.source.mysql.value;

import dev.firn.change.TextBuffer;

/** Prints MySQL's binary DECIMAL: groups of nine digits, and a shorter one at either end. */
final class BinlogDecimals {
  private static final int GROUP = 9;
  private static final int[] GROUP_BYTES = {0, 1, 1, 2, 2, 3, 3, 4, 4, 4};

  private BinlogDecimals() {}

  static int size(int precision, int scale) {
    return size(Math.max(0, precision - scale)) + size(scale);
  }

  private static int size(int digits) {
    return digits / GROUP * Integer.BYTES + GROUP_BYTES[digits % GROUP];
  }

  /** As {@link java.math.BigDecimal#toPlainString} does. */
  static void print(BinlogBytes in, int precision, int scale, TextBuffer out) {
    int start = in.position();
    boolean negative = !in.bit(start, 7);
    if (negative && !isNegativeZero(in, size(precision, scale))) {
      out.write('-');
    }
    boolean begun = false;
    for (int left = precision - scale; left > 0; ) {
      int digits = (left - 1) % GROUP + 1;
      int group = group(in, digits, start, negative);
      if (begun || group != 0) {
        out.writePadded(group, begun ? digits : 1);
        begun = true;
      }
      left -= digits;
    }
    if (!begun) {
      out.write('0');
    }
    if (scale > 0) {
      out.write('.');
    }
    for (int left = scale; left > 0; left -= GROUP) {
      int digits = Math.min(left, GROUP);
      out.writePadded(group(in, digits, start, negative), digits);
    }
  }

  /** The number's first bit is inverted, and so are all of a negative one's. */
  private static int group(BinlogBytes in, int digits, int start, boolean negative) {
    int bits = Byte.SIZE * GROUP_BYTES[digits];
    long inverted =
        (in.position() == start ? 1L << (bits - 1) : 0) ^ (negative ? (1L << bits) - 1 : 0);
    return (int) (in.readBigEndian(GROUP_BYTES[digits]) ^ inverted);
  }

  private static boolean isNegativeZero(BinlogBytes in, int size) {
    boolean zero = true;
    for (int i = 0; i < size; i++) {
      zero &= in.readByte() == (i == 0 ? 0x7F : 0xFF);
    }
    in.skip(-size);
    return zero;
  }
}
