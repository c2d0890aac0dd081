package dev.firn.source.mysql.value;

import dev.firn.change.TextBuffer;
import java.time.LocalDateTime;
import java.time.ZoneOffset;

/**
 * Prints the binlog's dates and times: a column's in the forms of {@link MySqlValues}, and those in
 * JSON as MySQL does. Debezium's readers go through {@code java.time}, which has no zero dates, and
 * they misread negative times.
 */
public final class BinlogTemporals {
  static final int DATE_BYTES = 3;
  static final int TIME_BYTES = 3;
  static final int DATETIME_BYTES = 5;
  static final int TIMESTAMP_BYTES = 4;

  private static final int FRACTION_BITS = 24;
  private static final int FRACTION_DIGITS = 6;
  private static final int[] MICROS_PER_UNIT = {0, 10_000, 100, 1};

  private BinlogTemporals() {}

  static int fractionBytes(int digits) {
    return (digits + 1) / 2;
  }

  static void date(BinlogBytes in, TextBuffer out) {
    int bits = (int) in.readLittleEndian(DATE_BYTES);
    date(bits >> 9, bits >> 5 & 15, bits & 31, out);
  }

  static void time(BinlogBytes in, int digits, TextBuffer out) {
    int size = fractionBytes(digits);
    int shift = Byte.SIZE * size;
    long signed = in.readBigEndian(TIME_BYTES + size) - (0x800000L << shift);
    long magnitude = Math.abs(signed);
    long micros = (magnitude & ((1L << shift) - 1)) * MICROS_PER_UNIT[size];
    packedTime(Long.signum(signed) * ((magnitude >> shift << FRACTION_BITS) + micros), true, out);
  }

  static void datetime(BinlogBytes in, int digits, TextBuffer out) {
    long whole = in.readBigEndian(DATETIME_BYTES) & 0x7FFFFFFFFFL;
    column((whole << FRACTION_BITS) + micros(in, digits), "", out);
  }

  static void timestamp(BinlogBytes in, int digits, TextBuffer out) {
    long seconds = in.readBigEndian(TIMESTAMP_BYTES);
    instant(seconds, micros(in, digits), out);
  }

  /** A TIMESTAMP, whose zero is on no real day. */
  public static void instant(long seconds, long micros, TextBuffer out) {
    LocalDateTime at = LocalDateTime.ofEpochSecond(seconds, 0, ZoneOffset.UTC);
    long whole =
        packed(
            (at.getYear() * 13L + at.getMonthValue()) << 5 | at.getDayOfMonth(),
            at.toLocalTime().toSecondOfDay(),
            micros);
    column(seconds == 0 && micros == 0 ? 0 : whole, "Z", out);
  }

  /**
   * The form that the server holds in memory.
   *
   * @param day counted as if each year had 13 months of 32 days; 0 for a TIME
   */
  public static long packed(long day, long seconds, long micros) {
    long whole = day << 17 | (seconds / 3600) << 12 | (seconds / 60 % 60) << 6 | (seconds % 60);
    return (whole << FRACTION_BITS) + micros;
  }

  /** One that is on no real day keeps its space, and has no zone. */
  public static void column(long packed, String zone, TextBuffer out) {
    boolean real = packedDate(packed, out);
    out.write(real ? 'T' : ' ');
    packedTime(timeOf(packed), true, out);
    out.writeAscii(real ? zone : "");
  }

  /** From the form that the server holds in memory, and stores in JSON. */
  static void packedDatetime(long packed, TextBuffer out) {
    packedDate(packed, out);
    out.write(' ');
    packedTime(timeOf(packed), false, out);
  }

  /** Returns whether there is such a day. */
  static boolean packedDate(long packed, TextBuffer out) {
    int days = (int) (packed >>> (FRACTION_BITS + 17));
    int months = days >> 5;
    date(months / 13, months % 13, days & 31, out);
    return MySqlValues.isRealDay(months / 13, months % 13, days & 31);
  }

  /**
   * Prints a time of day or a duration.
   *
   * @param trimmed whether to leave out the zeros at the fraction's end
   */
  public static void packedTime(long packed, boolean trimmed, TextBuffer out) {
    int clock = (int) (Math.abs(packed) >> FRACTION_BITS);
    out.writeAscii(packed < 0 ? "-" : "");
    out.writePadded(clock >> 12 & 1023, 2);
    out.write(':');
    out.writePadded(clock >> 6 & 63, 2);
    out.write(':');
    out.writePadded(clock & 63, 2);
    int fraction = (int) (Math.abs(packed) & 0xFFFFFF);
    if (trimmed) {
      out.writeFraction(fraction);
    } else {
      out.write('.');
      out.writePadded(fraction, FRACTION_DIGITS);
    }
  }

  private static long timeOf(long packedDatetime) {
    return packedDatetime & ((1L << (FRACTION_BITS + 17)) - 1);
  }

  private static long micros(BinlogBytes in, int digits) {
    int size = fractionBytes(digits);
    return in.readBigEndian(size) * MICROS_PER_UNIT[size];
  }

  private static void date(int year, int month, int day, TextBuffer out) {
    out.writePadded(year, 4);
    out.write('-');
    out.writePadded(month, 2);
    out.write('-');
    out.writePadded(day, 2);
  }
}
