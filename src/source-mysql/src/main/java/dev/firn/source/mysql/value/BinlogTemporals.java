package dev.firn.source.mysql.value;

import java.time.LocalDateTime;
import java.time.ZoneOffset;

/**
 * Prints the binlog's dates and times as MySQL does. Debezium's readers go through {@code
 * java.time}, which has no zero dates, and they misread negative times.
 */
final class BinlogTemporals {

  private static final int FRACTION_BITS = 24;
  private static final int[] MICROS_PER_UNIT = {0, 10_000, 100, 1};

  private BinlogTemporals() {}

  static String date(BinlogBytes in) {
    long bits = in.readLittleEndian(3);
    return date(new StringBuilder(10), bits >> 9, bits >> 5 & 15, bits & 31).toString();
  }

  static String time(BinlogBytes in, int digits) {
    int size = fractionBytes(digits);
    int shift = Byte.SIZE * size;
    long signed = in.readBigEndian(3 + size) - (0x800000L << shift);
    long magnitude = Math.abs(signed);
    long micros = (magnitude & ((1L << shift) - 1)) * MICROS_PER_UNIT[size];
    return packedTime(Long.signum(signed) * ((magnitude >> shift << FRACTION_BITS) + micros));
  }

  static String datetime(BinlogBytes in, int digits) {
    long whole = in.readBigEndian(5) - 0x8000000000L;
    return packedDatetime((whole << FRACTION_BITS) + micros(in, digits));
  }

  static String timestamp(BinlogBytes in, int digits) {
    long seconds = in.readBigEndian(4);
    long micros = micros(in, digits);
    if (seconds == 0 && micros == 0) {
      return packedDatetime(0);
    }
    LocalDateTime at = LocalDateTime.ofEpochSecond(seconds, 0, ZoneOffset.UTC);
    StringBuilder text =
        date(new StringBuilder(26), at.getYear(), at.getMonthValue(), at.getDayOfMonth());
    return time(text.append(' '), at.getHour(), at.getMinute(), at.getSecond(), micros);
  }

  /** From the form that the server holds in memory, and stores in JSON. */
  static String packedTime(long packed) {
    long clock = Math.abs(packed) >> FRACTION_BITS;
    StringBuilder text = new StringBuilder(packed < 0 ? "-" : "");
    return time(text, clock >> 12 & 1023, clock >> 6 & 63, clock & 63, Math.abs(packed) & 0xFFFFFF);
  }

  static String packedDatetime(long packed) {
    long whole = packed >> FRACTION_BITS;
    long months = whole >> 22;
    StringBuilder text = date(new StringBuilder(26), months / 13, months % 13, whole >> 17 & 31);
    return time(text.append(' '), whole >> 12 & 31, whole >> 6 & 63, whole & 63, packed & 0xFFFFFF);
  }

  private static int fractionBytes(int digits) {
    return (digits + 1) / 2;
  }

  private static long micros(BinlogBytes in, int digits) {
    int size = fractionBytes(digits);
    return in.readBigEndian(size) * MICROS_PER_UNIT[size];
  }

  private static StringBuilder date(StringBuilder text, long year, long month, long day) {
    pad(text, year, 1000).append('-');
    pad(text, month, 10).append('-');
    return pad(text, day, 10);
  }

  private static String time(StringBuilder text, long hour, long minute, long second, long micros) {
    pad(text, hour, 10).append(':');
    pad(text, minute, 10).append(':');
    pad(text, second, 10).append('.');
    return pad(text, micros, 100_000).toString();
  }

  private static StringBuilder pad(StringBuilder text, long number, int smallestUnpadded) {
    for (int limit = smallestUnpadded; limit > 1 && number < limit; limit /= 10) {
      text.append('0');
    }
    return text.append(number);
  }
}
