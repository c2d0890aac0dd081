package dev.firn.verify;

import com.fasterxml.jackson.core.JsonFactory;
import com.fasterxml.jackson.core.JsonParser;
import com.fasterxml.jackson.core.JsonToken;
import com.fasterxml.jackson.core.StreamReadConstraints;
import com.fasterxml.jackson.core.StreamReadFeature;
import com.fasterxml.jackson.core.io.JsonStringEncoder;
import dev.firn.change.ApproximateValue;
import dev.firn.change.ValueType;
import dev.firn.change.ValueType.Kind;
import java.io.IOException;
import java.math.BigDecimal;
import java.math.MathContext;
import java.math.RoundingMode;
import java.util.Map;
import java.util.StringJoiner;
import java.util.TreeMap;
import org.apache.commons.lang3.StringUtils;
import org.apache.commons.lang3.Strings;

/** One text for each value, whichever end it was read from and however that spells it. */
final class CanonicalValues {

  /** Snowflake prints a double inside a VARIANT with this many digits. */
  private static final MathContext VARIANT_DOUBLE = new MathContext(16, RoundingMode.HALF_EVEN);

  private static final JsonFactory JSON =
      JsonFactory.builder()
          .enable(StreamReadFeature.STRICT_DUPLICATE_DETECTION)
          .disable(JsonFactory.Feature.CANONICALIZE_FIELD_NAMES)
          .streamReadConstraints(
              StreamReadConstraints.builder().maxStringLength(Integer.MAX_VALUE).build())
          .build();

  private CanonicalValues() {}

  /** Whether SQL and Java are sure to spell all values of a type alike. */
  static boolean isPlain(ValueType type) {
    return type.kind() != Kind.FLOAT && type.kind() != Kind.JSON;
  }

  static String of(ValueType type, Object value) {
    if (value instanceof ApproximateValue near) {
      return of(type, near.value()) + '\0' + near.exact();
    }
    String text = value.toString();
    return switch (type.kind()) {
      case INTEGER, DECIMAL -> withoutTrailingZeros(text);
      // SQL does not tell the two zeros apart.
      case FLOAT -> text.equals("-0.0") ? "0.0" : text;
      case JSON -> json(text);
      default -> text;
    };
  }

  /** Also for a time's fraction. */
  static String withoutTrailingZeros(String text) {
    if (text.indexOf('.') < 0) {
      return text;
    }
    return Strings.CS.removeEnd(StringUtils.stripEnd(text, "0"), ".");
  }

  /**
   * Without spaces and with its keys in order, as TO_JSON writes it. What is no such document
   * stays.
   */
  private static String json(String text) {
    try (JsonParser parser = JSON.createParser(text)) {
      String document = parser.nextToken() == null ? text : json(parser);
      return parser.nextToken() == null ? document : text;
    } catch (IOException | NumberFormatException e) {
      return text;
    }
  }

  private static String json(JsonParser parser) throws IOException {
    switch (parser.currentToken()) {
      case START_OBJECT -> {
        Map<String, String> fields = new TreeMap<>();
        while (parser.nextToken() != JsonToken.END_OBJECT) {
          String name = parser.currentName();
          parser.nextToken();
          fields.put(name, quoted(name) + ":" + json(parser));
        }
        return "{" + String.join(",", fields.values()) + "}";
      }
      case START_ARRAY -> {
        StringJoiner items = new StringJoiner(",", "[", "]");
        while (parser.nextToken() != JsonToken.END_ARRAY) {
          items.add(json(parser));
        }
        return items.toString();
      }
      default -> {
        String text = parser.getText();
        return parser.currentToken().isNumeric()
            ? number(text)
            : parser.currentToken() == JsonToken.VALUE_STRING ? quoted(text) : text;
      }
    }
  }

  /** A number with an exponent, or too wide for NUMBER, is a double in a VARIANT. */
  private static String number(String text) {
    BigDecimal number = new BigDecimal(text);
    boolean exact =
        text.indexOf('e') < 0
            && text.indexOf('E') < 0
            && ValueType.fitsNumber(number.precision(), number.scale());
    number = number.stripTrailingZeros();
    double nearest = exact ? 0 : number.doubleValue();
    if (!exact
        && number.precision() == VARIANT_DOUBLE.getPrecision() + 1
        && Double.isFinite(nearest)) {
      number = new BigDecimal(nearest).round(VARIANT_DOUBLE).stripTrailingZeros();
    }
    return Math.abs(number.scale()) > 2 * ValueType.MOST_DIGITS
        ? number.toString()
        : number.toPlainString();
  }

  private static String quoted(String text) {
    return '"' + new String(JsonStringEncoder.getInstance().quoteAsString(text)) + '"';
  }
}
