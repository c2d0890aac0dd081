package dev.firn.buffer.format;

import java.time.LocalDate;
import java.time.Month;
import java.time.Year;
import org.jspecify.annotations.Nullable;

/**
 * Reads the ordinary dates and times, which {@link AvroLogicalTypes} prints back letter for letter:
 * a year has four digits, and a fraction up to six and no zero at its end. Any other text is null.
 * A {@code DateTimeFormatter} takes longer over one value than all else does over a record.
 */
final class PlainTemporals {
  private static final int DATE_LENGTH = "2024-02-29".length();
  private static final int CLOCK_LENGTH = "23:59:59".length();
  private static final int[] MICROS_PER_UNIT = {0, 100_000, 10_000, 1000, 100, 10, 1};
  private static final long MICROS_PER_DAY = 86_400_000_000L;

  private PlainTemporals() {}

  static @Nullable Long date(String text) {
    return text.length() == DATE_LENGTH ? days(text) : null;
  }

  static @Nullable Long time(String text) {
    return micros(text, 0, text.length());
  }

  /**
   * @param zone what must end it
   */
  static @Nullable Long timestamp(String text, String zone) {
    Long micros = micros(text, DATE_LENGTH + 1, text.length() - zone.length());
    if (micros == null || text.charAt(DATE_LENGTH) != 'T' || !text.endsWith(zone)) {
      return null;
    }
    Long days = days(text);
    return days == null ? null : days * MICROS_PER_DAY + micros;
  }

  private static @Nullable Long days(String text) {
    int year = number(text, 0, 4);
    int month = number(text, 5, 7);
    int day = number(text, 8, 10);
    boolean real =
        text.charAt(4) == '-'
            && text.charAt(7) == '-'
            && year >= 0
            && month >= 1
            && month <= 12
            && day >= 1
            && day <= Month.of(month).length(Year.isLeap(year));
    return real ? LocalDate.of(year, month, day).toEpochDay() : null;
  }

  private static @Nullable Long micros(String text, int start, int end) {
    int point = start + CLOCK_LENGTH;
    if (end < point || text.charAt(start + 2) != ':' || text.charAt(start + 5) != ':') {
      return null;
    }
    int hour = number(text, start, start + 2);
    int minute = number(text, start + 3, start + 5);
    int second = number(text, start + 6, point);
    int fraction = end == point ? 0 : fraction(text, point, end);
    if ((hour | minute | second | fraction) < 0 || hour > 23 || minute > 59 || second > 59) {
      return null;
    }
    return ((hour * 60L + minute) * 60 + second) * 1_000_000 + fraction;
  }

  /** In microseconds; negative unless it is ordinary. */
  private static int fraction(String text, int point, int end) {
    int digits = end - point - 1;
    boolean ordinary =
        text.charAt(point) == '.'
            && digits > 0
            && digits < MICROS_PER_UNIT.length
            && text.charAt(end - 1) != '0';
    return ordinary ? number(text, point + 1, end) * MICROS_PER_UNIT[digits] : -1;
  }

  /** -1 unless it is all digits. */
  private static int number(String text, int start, int end) {
    int number = 0;
    for (int at = start; at < end; at++) {
      int digit = text.charAt(at) - '0';
      if (digit < 0 || digit > 9) {
        return -1;
      }
      number = number * 10 + digit;
    }
    return number;
  }
}
