package dev.firn.transform.action;

import com.fasterxml.jackson.core.JsonProcessingException;
import com.fasterxml.jackson.databind.JsonNode;
import dev.firn.buffer.format.LosslessJson;
import dev.firn.change.ActionCall;
import dev.firn.change.MissingValue;
import dev.firn.change.ValueType;
import dev.firn.change.ValueType.Kind;
import java.math.BigDecimal;
import java.math.RoundingMode;
import java.time.DateTimeException;
import java.time.LocalDate;
import java.time.LocalDateTime;
import java.time.LocalTime;
import java.time.OffsetDateTime;
import java.time.ZoneOffset;
import java.time.format.DateTimeFormatter;
import java.util.Base64;
import java.util.Collection;
import java.util.Locale;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.apache.commons.lang3.BooleanUtils;
import org.jspecify.annotations.Nullable;

/** Types as users name them, and the conversion of a value to one. */
final class ValueCasts {
  private static final Pattern DECIMAL =
      Pattern.compile("decimal\\s*\\(\\s*(\\d{1,2})\\s*,\\s*(\\d{1,2})\\s*\\)");
  private static final Set<String> NOT_FINITE = Set.of("NaN", "Infinity", "-Infinity");

  /** Far beyond any column, and short of what an exponent could make a number cost. */
  private static final int MOST_DIGITS = 1000;

  private ValueCasts() {}

  static ValueType type(ActionCall action, String given) {
    String name = given.strip().toLowerCase(Locale.ROOT);
    Matcher decimal = DECIMAL.matcher(name);
    if (decimal.matches()) {
      int precision = Integer.parseInt(decimal.group(1));
      int scale = Integer.parseInt(decimal.group(2));
      if (precision > 0 && scale <= precision && ValueType.fitsNumber(precision, scale)) {
        return ValueType.decimal(precision, scale);
      }
    }
    for (Kind kind : Kind.values()) {
      if (kind != Kind.DECIMAL && kind.name().equalsIgnoreCase(name)) {
        return ValueType.of(kind);
      }
    }
    throw new StepMismatchException(
        action,
        "has the type '%s'. Write text, integer, decimal(P,S) with up to 38 digits, float, boolean, binary, date, time, timestamp, instant or json."
            .formatted(given));
  }

  static String name(ValueType type) {
    return type.kind() == Kind.DECIMAL
        ? "decimal(%d,%d)".formatted(type.precision(), type.scale())
        : type.kind().name().toLowerCase(Locale.ROOT);
  }

  /** The value in the Java form of the type. */
  static @Nullable Object to(ValueType type, @Nullable Object given, String column) {
    Object value =
        given instanceof JsonNode node && type.kind() != Kind.JSON
            ? RowMessages.value(node)
            : given;
    if (value == null
        || value instanceof MissingValue
        || (value instanceof JsonNode node && node.isNull())) {
      return value instanceof MissingValue ? value : null;
    }
    try {
      String text = text(value);
      String bare = text.strip();
      return switch (type.kind()) {
        case TEXT -> text;
        case INTEGER ->
            RowMessages.integer(
                number(value, bare).setScale(0, RoundingMode.HALF_UP).toBigInteger());
        case DECIMAL -> decimal(type, value, bare);
        case FLOAT -> Double.valueOf(bare);
        case BOOLEAN ->
            Optional.ofNullable(BooleanUtils.toBooleanObject(bare))
                .orElseThrow(IllegalArgumentException::new);
        case BINARY -> Base64.getEncoder().encodeToString(Base64.getDecoder().decode(bare));
        case DATE -> moment(bare).toLocalDate().toString();
        case TIME ->
            DateTimeFormatter.ISO_LOCAL_TIME.format(
                bare.indexOf(':') == 2 ? LocalTime.parse(bare) : moment(bare).toLocalTime());
        case TIMESTAMP -> DateTimeFormatter.ISO_LOCAL_DATE_TIME.format(moment(bare));
        case INSTANT -> DateTimeFormatter.ISO_LOCAL_DATE_TIME.format(moment(bare)) + "Z";
        case JSON -> LosslessJson.JSON.readTree(text).isMissingNode() ? null : text;
      };
    } catch (IllegalArgumentException | DateTimeException | JsonProcessingException e) {
      throw new StepFailedException(
          "its value in %s cannot become %s".formatted(column, name(type)));
    }
  }

  private static String text(Object value) {
    if (value instanceof Map<?, ?> || value instanceof Collection<?>) {
      return LosslessJson.JSON.valueToTree(value).toString();
    } else if (value instanceof byte[] bytes) {
      return Base64.getEncoder().encodeToString(bytes);
    }
    return value instanceof BigDecimal number ? number.toPlainString() : value.toString();
  }

  /**
   * Only a scale that the user or the source has named rounds for good. Any other value stays
   * exact, and overflows where it does not fit.
   */
  private static String decimal(ValueType type, Object value, String text) {
    if (NOT_FINITE.contains(text) || (type.defaulted() && value instanceof String)) {
      return text;
    }
    BigDecimal number = number(value, text);
    return (type.defaulted() ? number : number.setScale(type.scale(), RoundingMode.HALF_UP))
        .toPlainString();
  }

  private static BigDecimal number(Object value, String text) {
    BigDecimal number =
        value instanceof Boolean flag ? BigDecimal.valueOf(flag ? 1 : 0) : new BigDecimal(text);
    if (Math.abs((long) number.scale()) > MOST_DIGITS) {
      throw new IllegalArgumentException();
    }
    return number;
  }

  /** In UTC, where the text has an offset. */
  private static LocalDateTime moment(String text) {
    String iso = text.replaceFirst(" ", "T");
    if (!iso.contains("T")) {
      return LocalDate.parse(iso).atStartOfDay();
    }
    return iso.matches(".*T.*[Z+-].*")
        ? OffsetDateTime.parse(iso).withOffsetSameInstant(ZoneOffset.UTC).toLocalDateTime()
        : LocalDateTime.parse(iso);
  }
}
