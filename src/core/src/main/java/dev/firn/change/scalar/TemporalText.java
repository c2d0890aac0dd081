package dev.firn.change.scalar;

import java.time.Month;
import java.time.Year;

/**
 * Reads ISO dates and times by position. A {@code DateTimeFormatter} takes longer over one value
 * than all else does over a row.
 */
public final class TemporalText {

  /** In place of a value, where the text is of another form. Below every value. */
  public static final int INVALID = -1;

  public static final int DATE_LENGTH = "2024-02-29".length();
  public static final int CLOCK_LENGTH = "23:59:59".length();

  private static final int[] MICROS_PER_UNIT = {0, 100_000, 10_000, 1000, 100, 10, 1};

  private TemporalText() {}

  /** The day that the next {@link #DATE_LENGTH} bytes name, as a number such as 20240229. */
  public static int date(byte[] text, int from) {
    int year = number(text, from, from + 4);
    int month = number(text, from + 5, from + 7);
    int day = number(text, from + 8, from + 10);
    boolean real =
        text[from + 4] == '-'
            && text[from + 7] == '-'
            && year >= 0
            && month >= 1
            && month <= 12
            && day >= 1
            && day <= Month.of(month).length(Year.isLeap(year));
    return real ? (year * 100 + month) * 100 + day : INVALID;
  }

  /** Whether the next {@link #DATE_LENGTH} bytes name a day from the year 1 on. */
  public static boolean isRealDay(byte[] text, int from) {
    return date(text, from) >= 1_01_01;
  }

  /** Since midnight, of a time of day whose fraction, if it has one, has up to six digits. */
  public static long micros(byte[] text, int from, int to) {
    int point = from + CLOCK_LENGTH;
    if (to < point || text[from + 2] != ':' || text[from + 5] != ':') {
      return INVALID;
    }
    int hour = number(text, from, from + 2);
    int minute = number(text, from + 3, from + 5);
    int second = number(text, from + 6, point);
    int fraction = to == point ? 0 : fraction(text, point, to);
    if ((hour | minute | second | fraction) < 0 || hour > 23 || minute > 59 || second > 59) {
      return INVALID;
    }
    return ((hour * 60L + minute) * 60 + second) * 1_000_000 + fraction;
  }

  /** In microseconds, or else negative. */
  private static int fraction(byte[] text, int point, int to) {
    int digits = to - point - 1;
    return text[point] == '.' && digits > 0 && digits < MICROS_PER_UNIT.length
        ? number(text, point + 1, to) * MICROS_PER_UNIT[digits]
        : INVALID;
  }

  private static int number(byte[] text, int from, int to) {
    int number = 0;
    for (int at = from; at < to; at++) {
      int digit = text[at] - '0';
      if (digit < 0 || digit > 9) {
        return INVALID;
      }
      number = 10 * number + digit;
    }
    return number;
  }
}
