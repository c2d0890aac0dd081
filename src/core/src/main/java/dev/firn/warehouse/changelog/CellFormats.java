package dev.firn.warehouse.changelog;

import static dev.firn.change.scalar.DecimalText.endOfDigits;
import static dev.firn.change.scalar.TemporalText.DATE_LENGTH;
import static java.nio.charset.StandardCharsets.UTF_8;

import dev.firn.change.ValueType;
import dev.firn.change.scalar.TemporalText;
import java.nio.ByteBuffer;
import java.util.Base64;

/** Decides by its bytes whether a text is sure to cast to a column's type with nothing lost. */
public final class CellFormats {
  private CellFormats() {}

  static boolean fits(ValueType type, byte[] utf8) {
    return fits(type, utf8, 0, utf8.length);
  }

  /** Floats and booleans are not text, so text in their place never fits. */
  public static boolean fits(ValueType type, byte[] utf8, int from, int to) {
    if (type.natural() != null) {
      return NaturalValues.fits(type, new String(utf8, from, to - from, UTF_8));
    }
    return switch (type.kind()) {
      case INTEGER -> isNumber(utf8, from, to, ValueType.MOST_DIGITS, 0);
      case DECIMAL -> isNumber(utf8, from, to, type.precision() - type.scale(), type.scale());
      case FLOAT, BOOLEAN -> false;
      case TEXT -> true;
      case BINARY -> isBase64(utf8, from, to);
      case DATE -> to - from == DATE_LENGTH && TemporalText.isRealDay(utf8, from);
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
        && TemporalText.isRealDay(text, from)
        && text[from + DATE_LENGTH] == 'T'
        && isTime(text, from + DATE_LENGTH + 1, to);
  }

  private static boolean isTime(byte[] text, int from, int to) {
    return TemporalText.micros(text, from, to) != TemporalText.INVALID;
  }

  private static boolean isFraction(byte[] text, int point, int to) {
    return text[point] == '.' && point + 1 < to && endOfDigits(text, point + 1, to) == to;
  }
}
