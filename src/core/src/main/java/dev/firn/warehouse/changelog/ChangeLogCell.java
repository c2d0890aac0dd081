package dev.firn.warehouse.changelog;

import com.fasterxml.jackson.core.io.NumberOutput;
import dev.firn.change.ApproximateValue;
import dev.firn.change.MissingValue;
import dev.firn.change.ValueType;
import java.math.BigDecimal;
import java.time.DateTimeException;
import java.time.LocalDate;
import java.util.Base64;
import org.jspecify.annotations.Nullable;

/**
 * A value that is not null, as text for the change log.
 *
 * @param fits whether the text is sure to cast to the column's type with nothing lost. If not,
 *     {@code _FIRN_OVERFLOW} gets the text
 * @param approximation what the column gets where the text does not fit; null for NULL
 */
record ChangeLogCell(String text, boolean fits, @Nullable String approximation) {

  private static final int INTEGER_DIGITS = 38;
  private static final int DATE_LENGTH = "2024-02-29".length();
  private static final int SECONDS_LENGTH = "23:59:59".length();
  private static final int MICROS_LENGTH = "23:59:59.999999".length();

  ChangeLogCell(String text, boolean fits) {
    this(text, fits, null);
  }

  static ChangeLogCell of(ValueType type, Object value) {
    if (value instanceof MissingValue missing) {
      return new ChangeLogCell(missing.text(), false);
    }
    if (value instanceof ApproximateValue near) {
      ChangeLogCell cell = of(type, near.value());
      return new ChangeLogCell(near.exact(), false, cell.fits ? cell.text : null);
    }
    if (type.kind() == ValueType.Kind.FLOAT && value instanceof Double number) {
      return floating(number);
    }
    String text = value instanceof BigDecimal number ? number.toPlainString() : value.toString();
    return switch (type.kind()) {
      case INTEGER ->
          new ChangeLogCell(text, value instanceof Long || isNumber(text, INTEGER_DIGITS, 0));
      case DECIMAL -> decimal(type, text);
      case FLOAT -> new ChangeLogCell(text, false);
      case BOOLEAN -> new ChangeLogCell(text, value instanceof Boolean);
      case TEXT -> new ChangeLogCell(text, true);
      case BINARY -> new ChangeLogCell(text, isBase64(text));
      case DATE -> new ChangeLogCell(text, text.length() == DATE_LENGTH && startsWithDate(text));
      case TIME -> new ChangeLogCell(text, isTime(text, 0, text.length()));
      case TIMESTAMP -> new ChangeLogCell(text, isTimestamp(text, text.length()));
      case INSTANT ->
          new ChangeLogCell(text, text.endsWith("Z") && isTimestamp(text, text.length() - 1));
      case JSON -> new ChangeLogCell(text, VariantCompatibility.holdsExactly(text));
    };
  }

  private static ChangeLogCell decimal(ValueType type, String text) {
    if (isNumber(text, type.precision() - type.scale(), type.scale())) {
      return new ChangeLogCell(text, true);
    }
    BigDecimal rounded = type.rounded(text);
    return new ChangeLogCell(text, false, rounded == null ? null : rounded.toPlainString());
  }

  private static ChangeLogCell floating(double number) {
    if (Double.isInfinite(number)) {
      return new ChangeLogCell(number > 0 ? "inf" : "-inf", true);
    }
    return new ChangeLogCell(NumberOutput.toString(number, true), true);
  }

  private static boolean isNumber(String text, int wholeDigits, int fractionDigits) {
    int start = text.startsWith("-") ? 1 : 0;
    int point = text.indexOf('.');
    int end = text.length();
    int wholeEnd = point < 0 ? end : point;
    if (!isDigits(text, start, wholeEnd) || (point >= 0 && !isDigits(text, point + 1, end))) {
      return false;
    }
    while (start < wholeEnd && text.charAt(start) == '0') {
      start++;
    }
    while (end > wholeEnd + 1 && text.charAt(end - 1) == '0') {
      end--;
    }
    return wholeEnd - start <= wholeDigits && end - wholeEnd - 1 <= fractionDigits;
  }

  private static boolean isBase64(String text) {
    try {
      return text.length() % 4 == 0 && Base64.getDecoder().decode(text) != null;
    } catch (IllegalArgumentException e) {
      return false;
    }
  }

  private static boolean isTimestamp(String text, int end) {
    return end > DATE_LENGTH
        && startsWithDate(text)
        && text.charAt(DATE_LENGTH) == 'T'
        && isTime(text, DATE_LENGTH + 1, end);
  }

  // Read by position: a formatter would cost more than all the rest of a row.
  private static boolean startsWithDate(String text) {
    if (text.charAt(4) != '-' || text.charAt(7) != '-') {
      return false;
    }
    try {
      return LocalDate.of(number(text, 0, 4), number(text, 5, 7), number(text, 8, 10)).getYear()
          >= 1;
    } catch (DateTimeException e) {
      return false;
    }
  }

  private static boolean isTime(String text, int start, int end) {
    int length = end - start;
    if (length < SECONDS_LENGTH
        || length > MICROS_LENGTH
        || text.charAt(start + 2) != ':'
        || text.charAt(start + 5) != ':') {
      return false;
    }
    int fraction = start + SECONDS_LENGTH;
    return isBelow(24, text, start)
        && isBelow(60, text, start + 3)
        && isBelow(60, text, start + 6)
        && (fraction == end || (text.charAt(fraction) == '.' && isDigits(text, fraction + 1, end)));
  }

  private static boolean isBelow(int limit, String text, int start) {
    int number = number(text, start, start + 2);
    return number >= 0 && number < limit;
  }

  /** The digits' value, or -1 if they are not all digits. */
  private static int number(String text, int start, int end) {
    int number = 0;
    for (int i = start; i < end; i++) {
      int digit = text.charAt(i) - '0';
      if (digit < 0 || digit > 9) {
        return -1;
      }
      number = 10 * number + digit;
    }
    return number;
  }

  private static boolean isDigits(String text, int start, int end) {
    for (int i = start; i < end; i++) {
      if (text.charAt(i) < '0' || text.charAt(i) > '9') {
        return false;
      }
    }
    return start < end;
  }

  @Override
  public String toString() {
    return fits ? "a value" : "an overflow";
  }
}
