package dev.firn.rawtopic.table;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.DoubleNode;
import com.fasterxml.jackson.databind.node.TextNode;
import java.math.BigDecimal;
import java.math.RoundingMode;
import java.time.DateTimeException;
import java.time.LocalDate;
import java.time.LocalDateTime;
import java.time.LocalTime;
import java.time.OffsetDateTime;
import java.time.format.DateTimeFormatter;
import java.util.Base64;
import java.util.Map;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/**
 * A column's type, which decides what it takes. Snowflake would round a value that does not fit, or
 * skip its row.
 *
 * @param size a length, a precision, or the digits of a second
 */
record RawColumnType(String name, int size, int scale) {
  private static final Pattern FORM = Pattern.compile("(\\w+)(?:\\((\\d+)(?:, *(\\d+))?\\))?.*");
  private static final Pattern DIGITS =
      Pattern.compile("-?(0|[1-9]\\d{0,40})(\\.\\d{1,1000})?(E-\\d{1,3})?");
  private static final Map<String, String> NOT_FINITE =
      Map.of("NaN", "NaN", "Infinity", "inf", "-Infinity", "-inf");

  /** As DESCRIBE prints it. */
  static RawColumnType parse(String text) {
    Matcher parts = FORM.matcher(text);
    return parts.matches()
        ? new RawColumnType(parts.group(1), number(parts.group(2)), number(parts.group(3)))
        : new RawColumnType(text, 0, 0);
  }

  private static int number(@Nullable String digits) {
    return digits == null ? 0 : Integer.parseInt(digits);
  }

  /** What to send for a value that is not null; null if the column cannot hold it as it is. */
  @Nullable JsonNode fit(JsonNode value) {
    String text = value.isContainerNode() ? "" : VariantJson.text(value);
    return switch (name) {
      case "VARIANT" -> value;
      case "OBJECT" -> value.isObject() ? value : null;
      case "ARRAY" -> value.isArray() ? value : null;
      case "BOOLEAN" -> value.isBoolean() ? value : null;
      case "NUMBER" -> exact(decimal(value, text));
      case "FLOAT" -> floating(value, text);
      case "VARCHAR" -> bounded(VariantJson.text(value));
      case "BINARY" -> value.isTextual() && isBase64(text) ? value : null;
      default -> value.isTextual() ? temporal(text) : null;
    };
  }

  /** The nearest that the column holds to a number that does not {@link #fit}; null if none. */
  @Nullable JsonNode round(JsonNode value) {
    BigDecimal number = value.isContainerNode() ? null : decimal(value, VariantJson.text(value));
    if (number == null) {
      return null;
    }
    return switch (name) {
      case "NUMBER" -> exact(number.setScale(scale, RoundingMode.HALF_UP));
      case "FLOAT" -> value.isNumber() ? DoubleNode.valueOf(number.doubleValue()) : null;
      default -> null;
    };
  }

  private static @Nullable BigDecimal decimal(JsonNode value, String text) {
    boolean isNumber =
        value.isNumber() ? !NOT_FINITE.containsKey(text) : DIGITS.matcher(text).matches();
    return isNumber ? new BigDecimal(text) : null;
  }

  private @Nullable JsonNode exact(@Nullable BigDecimal given) {
    if (given == null) {
      return null;
    }
    BigDecimal number = given.stripTrailingZeros();
    long whole = number.signum() == 0 ? 0 : (long) number.precision() - number.scale();
    return number.scale() <= scale && whole <= size - scale
        ? TextNode.valueOf(number.toPlainString())
        : null;
  }

  private static @Nullable JsonNode floating(JsonNode value, String text) {
    if (NOT_FINITE.containsKey(text)) {
      return TextNode.valueOf(NOT_FINITE.get(text));
    }
    boolean fits =
        value.isDouble() || (value.isNumber() && VariantJson.isDouble(value.decimalValue()));
    return fits ? value : null;
  }

  private @Nullable JsonNode bounded(String text) {
    return text.codePointCount(0, text.length()) <= size ? TextNode.valueOf(text) : null;
  }

  private boolean isBase64(String text) {
    try {
      return text.length() % 4 == 0 && Base64.getDecoder().decode(text).length <= size;
    } catch (IllegalArgumentException e) {
      return false;
    }
  }

  /** Only ISO 8601: Snowflake guesses a number's unit, and the zone of a time that has none. */
  private @Nullable JsonNode temporal(String text) {
    String iso = text.replaceFirst("^(\\d{4}-\\d\\d-\\d\\d) ", "$1T");
    try {
      return TextNode.valueOf(
          switch (name) {
            case "DATE" -> date(LocalDate.parse(iso));
            case "TIME" -> time(LocalTime.parse(iso));
            // As in the connector's tables, which have UTC in such columns.
            case "TIMESTAMP_NTZ" -> timestamp(LocalDateTime.parse(iso.replaceFirst("Z$", "")));
            case "TIMESTAMP_TZ", "TIMESTAMP_LTZ" -> instant(OffsetDateTime.parse(iso));
            default -> throw new DateTimeException("a type that Firn does not know");
          });
    } catch (DateTimeException e) {
      return null;
    }
  }

  private String instant(OffsetDateTime time) {
    return timestamp(time.toLocalDateTime()) + time.getOffset();
  }

  private String timestamp(LocalDateTime time) {
    return date(time.toLocalDate()) + "T" + time(time.toLocalTime());
  }

  private static String date(LocalDate date) {
    if (date.getYear() < 1 || date.getYear() > 9999) {
      throw new DateTimeException("outside Snowflake's years");
    }
    return date.toString();
  }

  private String time(LocalTime time) {
    if (BigDecimal.valueOf(time.toNanoOfDay(), 9).stripTrailingZeros().scale() > size) {
      throw new DateTimeException("finer than the column");
    }
    return DateTimeFormatter.ISO_LOCAL_TIME.format(time);
  }
}
