package dev.firn.warehouse.changelog;

import static dev.firn.warehouse.changelog.JsonBytes.endOfDigits;

import dev.firn.change.ValueType;
import java.nio.ByteBuffer;
import java.time.Month;
import java.time.Year;
import java.util.Base64;

/** Decides by its bytes whether a text is sure to cast to a column's type with nothing lost. */
public final class CellFormats {
  private static final int DATE_LENGTH = "2024-02-29".length();
  private static final int SECONDS_LENGTH = "23:59:59".length();
  private static final int MICROS_LENGTH = "23:59:59.999999".length();

  private CellFormats() {}

  static boolean fits(ValueType type, byte[] utf8) {
    return fits(type, utf8, 0, utf8.length);
  }

  /** Floats and booleans are not text, so text in their place never fits. */
  public static boolean fits(ValueType type, byte[] utf8, int from, int to) {
    return switch (type.kind()) {
      case INTEGER -> isNumber(utf8, from, to, ValueType.MOST_DIGITS, 0);
      case DECIMAL -> isNumber(utf8, from, to, type.precision() - type.scale(), type.scale());
      case FLOAT, BOOLEAN -> false;
      case TEXT -> true;
      case BINARY -> isBase64(utf8, from, to);
      case DATE -> to - from == DATE_LENGTH && startsWithDate(utf8, from);
      case TIME -> isTime(utf8, from, to);
      case TIMESTAMP -> isTimestamp(utf8, from, to);
      case INSTANT -> to > from && utf8[to - 1] == 'Z' && isTimestamp(utf8, from, to - 1);
      case JSON -> VariantCompatibility.holdsExactly(utf8, from, to);
    };
  }

  private static boolean isNumber(
      byte[] text, int from, int to, int wholeDigits, int fractionDigits) {
    int start = from < to && text[from] == '-' ? from + 1 : from;
    int point = endOfDigits(text, start, to);
    if (point == start || (point < to && !isFraction(text, point, to))) {
      return false;
    }
    while (start < point && text[start] == '0') {
      start++;
    }
    int end = to;
    while (end > point + 1 && text[end - 1] == '0') {
      end--;
    }
    return point - start <= wholeDigits && end - point - 1 <= fractionDigits;
  }

  private static boolean isBase64(byte[] text, int from, int to) {
    try {
      return (to - from) % 4 == 0
          && Base64.getDecoder().decode(ByteBuffer.wrap(text, from, to - from)) != null;
    } catch (IllegalArgumentException e) {
      return false;
    }
  }

  private static boolean isTimestamp(byte[] text, int from, int to) {
    return to - from > DATE_LENGTH
        && startsWithDate(text, from)
        && text[from + DATE_LENGTH] == 'T'
        && isTime(text, from + DATE_LENGTH + 1, to);
  }

  // Read by position: a formatter would cost more than all the rest of a row.
  private static boolean startsWithDate(byte[] text, int from) {
    int year = number(text, from, from + 4);
    int month = number(text, from + 5, from + 7);
    int day = number(text, from + 8, from + 10);
    return text[from + 4] == '-'
        && text[from + 7] == '-'
        && year >= 1
        && month >= 1
        && month <= 12
        && day >= 1
        && day <= Month.of(month).length(Year.isLeap(year));
  }

  private static boolean isTime(byte[] text, int from, int to) {
    int fraction = from + SECONDS_LENGTH;
    return to >= fraction
        && to - from <= MICROS_LENGTH
        && text[from + 2] == ':'
        && text[from + 5] == ':'
        && isBelow(24, text, from)
        && isBelow(60, text, from + 3)
        && isBelow(60, text, from + 6)
        && (fraction == to || isFraction(text, fraction, to));
  }

  private static boolean isFraction(byte[] text, int point, int to) {
    return text[point] == '.' && point + 1 < to && endOfDigits(text, point + 1, to) == to;
  }

  private static boolean isBelow(int limit, byte[] text, int from) {
    int number = number(text, from, from + 2);
    return number >= 0 && number < limit;
  }

  /** The digits' value, or -1 if they are not all digits. */
  private static int number(byte[] text, int from, int to) {
    int number = 0;
    for (int i = from; i < to; i++) {
      int digit = text[i] - '0';
      if (digit < 0 || digit > 9) {
        return -1;
      }
      number = 10 * number + digit;
    }
    return number;
  }
}
