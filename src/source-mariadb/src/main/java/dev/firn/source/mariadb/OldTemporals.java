package dev.firn.source.mariadb;

import dev.firn.source.mysql.value.BinlogTemporals;
import dev.firn.source.mysql.value.CellDecoder;

/**
 * Prints times from before MariaDB 10.1, which a table keeps until it is rebuilt. One with a
 * fraction counts its smallest units, and one without is a decimal number such as 20240229235959.
 */
final class OldTemporals {

  /** By the digits of the fraction. */
  private static final int[] TIME_BYTES = {3, 4, 4, 5, 5, 5, 6};

  private static final int[] DATETIME_BYTES = {8, 6, 6, 7, 7, 7, 8};
  private static final long[] MICROS_PER_UNIT = {1_000_000, 100_000, 10_000, 1_000, 100, 10, 1};
  private static final long SECOND = 1_000_000;
  private static final long DAY = 86_400 * SECOND;

  /** A TIME with a fraction counts from -839 hours. */
  private static final long TIME_OFFSET = 839 * 3_600 * SECOND;

  private OldTemporals() {}

  static CellDecoder time(int digits) {
    int size = TIME_BYTES[digits];
    return CellDecoder.printed(
        size,
        (in, out) -> {
          long micros =
              digits == 0
                  ? clock(in.readSignedLittleEndian(size))
                  : in.readBigEndian(size) * MICROS_PER_UNIT[digits] - TIME_OFFSET;
          BinlogTemporals.packedTime(Long.signum(micros) * packed(0, Math.abs(micros)), true, out);
        });
  }

  static CellDecoder datetime(int digits) {
    int size = DATETIME_BYTES[digits];
    return CellDecoder.printed(
        size,
        (in, out) -> {
          long micros =
              digits == 0
                  ? calendar(in.readLittleEndian(size))
                  : in.readBigEndian(size) * MICROS_PER_UNIT[digits];
          BinlogTemporals.column(packed(micros / DAY, micros % DAY), "", out);
        });
  }

  static CellDecoder timestamp(int digits) {
    int fractionBytes = (digits + 1) / 2;
    return CellDecoder.printed(
        Integer.BYTES + fractionBytes,
        (in, out) -> {
          long seconds =
              digits == 0 ? in.readLittleEndian(Integer.BYTES) : in.readBigEndian(Integer.BYTES);
          BinlogTemporals.instant(
              seconds, in.readBigEndian(fractionBytes) * MICROS_PER_UNIT[digits], out);
        });
  }

  private static long packed(long day, long micros) {
    return BinlogTemporals.packed(day, micros / SECOND, micros % SECOND);
  }

  /** The microseconds of hhmmss. */
  private static long clock(long decimal) {
    return (decimal / 10_000 * 3_600 + decimal / 100 % 100 * 60 + decimal % 100) * SECOND;
  }

  /** The microseconds of yyyymmddhhmmss, in years of 13 months of 32 days. */
  private static long calendar(long decimal) {
    long date = decimal / 1_000_000;
    return ((date / 10_000 * 13 + date / 100 % 100) * 32 + date % 100) * DAY
        + clock(decimal % 1_000_000);
  }
}
