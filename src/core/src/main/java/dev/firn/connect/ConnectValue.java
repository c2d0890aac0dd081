package dev.firn.connect;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.JsonNodeFactory;
import com.fasterxml.jackson.databind.util.RawValue;
import dev.firn.buffer.format.UnreadableException;
import dev.firn.change.ValueType;
import dev.firn.change.ValueType.Kind;
import java.math.BigDecimal;
import java.math.BigInteger;
import java.math.MathContext;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/**
 * One value of a record, with the type that the record gives it.
 *
 * @param sourceType the record's own words for the type
 * @param value in the form of its {@link Kind}, but a {@code BigDecimal} for a fraction that was
 *     sent as digits
 */
public record ConnectValue(ValueType type, String sourceType, @Nullable Object value) {
  /** A null without a schema, which says nothing about its column. */
  public static final ConnectValue UNTYPED =
      new ConnectValue(ValueType.of(Kind.TEXT), "null", null);

  /** A double holds any number of so many digits. */
  public static final int FLOAT_DIGITS = 15;

  /** Up to this, such a number is far from the ends of a double's range. */
  private static final int FLOAT_SCALE = 250;

  /** Past this, a number's plain digits would fill the memory. */
  private static final int MOST_SCALE = 200_000;

  /** Nothing, false, the epoch, and zero as a number, a UUID, a time or a decimal's base64. */
  private static final Pattern BLANK =
      Pattern.compile(
          "|false|\\{}|\\[]|AA==|0(\\.0+)?|0{8}(-0{4}){3}-0{12}|00:00:00Z?|1970-01-01(T00:00:00(\\.0+)?)?Z?");

  /** A value of a record that has no schema. */
  public static ConnectValue inferred(JsonNode json) {
    if (json.isNull()) {
      return UNTYPED;
    } else if (json.isIntegralNumber()) {
      return new ConnectValue(ValueType.of(Kind.INTEGER), "integer", integer(json));
    } else if (json.isNumber()) {
      return new ConnectValue(ValueType.of(Kind.FLOAT), "float", bounded(json.decimalValue()));
    } else if (json.isBoolean()) {
      return new ConnectValue(ValueType.of(Kind.BOOLEAN), "boolean", json.booleanValue());
    } else if (json.isTextual()) {
      return new ConnectValue(ValueType.of(Kind.TEXT), "string", json.textValue());
    }
    return new ConnectValue(ValueType.of(Kind.JSON), "json", json.toString());
  }

  /** Of a number that has no fraction. */
  static Object integer(JsonNode json) {
    return json.isInt() || json.isLong()
        ? (Object) json.longValue()
        : integer(json.bigIntegerValue());
  }

  static Object integer(BigInteger number) {
    return number.bitLength() < Long.SIZE ? (Object) number.longValue() : number;
  }

  static BigDecimal bounded(BigDecimal number) {
    if (Math.abs((long) number.scale()) > MOST_SCALE) {
      throw new UnreadableException("a number in it has more than " + MOST_SCALE + " digits");
    }
    return number;
  }

  /** The value of an exact number; null for anything else. */
  public @Nullable BigDecimal exact() {
    if (value instanceof Long number) {
      return BigDecimal.valueOf(number);
    }
    return value instanceof BigInteger number
        ? new BigDecimal(number)
        : value instanceof BigDecimal number ? number : null;
  }

  /** Whether it is null, or what Debezium puts in a NOT NULL column whose value it was not sent. */
  public boolean isBlank() {
    return value == null || BLANK.matcher(text()).matches();
  }

  /** JSON has these only as strings. */
  public boolean isNonFinite() {
    return "NaN".equals(value) || "Infinity".equals(value) || "-Infinity".equals(value);
  }

  /** The value in the form of a column's type. Where it has none, its text, which overflows. */
  public @Nullable Object as(ValueType column) {
    if (value == null) {
      return null;
    }
    return switch (column.kind()) {
      case INTEGER -> value instanceof Long || value instanceof BigInteger ? value : text();
      case FLOAT -> real();
      case BOOLEAN -> value instanceof Boolean ? value : text();
      case JSON -> json().toString();
      case TIMESTAMP -> type.kind() == Kind.DATE ? value + "T00:00:00" : text();
      case DECIMAL, TEXT, BINARY, DATE, TIME, INSTANT -> text();
    };
  }

  /** The value as a part of a document. */
  JsonNode json() {
    JsonNodeFactory nodes = JsonNodeFactory.instance;
    if (value == null) {
      return nodes.nullNode();
    }
    boolean bare =
        value instanceof String
            ? type.kind() == Kind.JSON
            : !(value instanceof Double real) || Double.isFinite(real);
    return bare ? nodes.rawValueNode(new RawValue(text())) : nodes.textNode(text());
  }

  public String text() {
    return value instanceof BigDecimal number ? number.toPlainString() : String.valueOf(value);
  }

  /** A double stands for the digits if they are what it prints as, at their precision. */
  private Object real() {
    BigDecimal exact = exact();
    if (exact == null) {
      return value instanceof Double || isNonFinite() ? (Object) Double.valueOf(text()) : text();
    }
    double nearest = exact.doubleValue();
    if (exact.precision() <= FLOAT_DIGITS && Math.abs(exact.scale()) <= FLOAT_SCALE) {
      return nearest;
    }
    boolean same =
        Double.isFinite(nearest)
            && (BigDecimal.valueOf(nearest).compareTo(exact) == 0
                || new BigDecimal(nearest)
                        .round(new MathContext(exact.stripTrailingZeros().precision()))
                        .compareTo(exact)
                    == 0);
    return same ? (Object) nearest : text();
  }

  @Override
  public String toString() {
    return "a value of type " + sourceType;
  }
}
