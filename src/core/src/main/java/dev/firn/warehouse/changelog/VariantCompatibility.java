package dev.firn.warehouse.changelog;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.fasterxml.jackson.core.JsonFactory;
import com.fasterxml.jackson.core.JsonParser;
import com.fasterxml.jackson.core.JsonToken;
import com.fasterxml.jackson.core.StreamReadConstraints;
import com.fasterxml.jackson.core.StreamReadFeature;
import com.fasterxml.jackson.core.io.NumberOutput;
import dev.firn.change.ValueType;
import java.io.IOException;
import java.math.BigDecimal;

/** Decides whether Snowflake's PARSE_JSON would take a document and leave all of it as it is. */
final class VariantCompatibility {

  private static final JsonFactory JSON =
      JsonFactory.builder()
          .enable(StreamReadFeature.STRICT_DUPLICATE_DETECTION)
          // Keys are data here, and need no table of symbols.
          .disable(JsonFactory.Feature.CANONICALIZE_FIELD_NAMES)
          .streamReadConstraints(
              StreamReadConstraints.builder()
                  .maxStringLength(Integer.MAX_VALUE)
                  .maxNestingDepth(500)
                  .build())
          .build();

  private VariantCompatibility() {}

  static boolean holdsExactly(String document) {
    boolean hasEscapes = document.contains("\\u");
    try (JsonParser parser = JSON.createParser(document)) {
      do {
        JsonToken token = parser.nextToken();
        if (token == null || (token.isNumeric() && !isExact(parser.getText()))) {
          return false;
        }
        boolean isText = token == JsonToken.VALUE_STRING || token == JsonToken.FIELD_NAME;
        if (hasEscapes && isText && !UTF_8.newEncoder().canEncode(parser.getText())) {
          return false;
        }
      } while (!parser.getParsingContext().inRoot());
      return parser.nextToken() == null;
    } catch (IOException | NumberFormatException e) {
      return false;
    }
  }

  /** A number with an exponent, or too wide for NUMBER, becomes a double. */
  private static boolean isExact(String digits) {
    boolean plain = digits.indexOf('e') < 0 && digits.indexOf('E') < 0;
    if (plain && digits.length() < ValueType.MOST_DIGITS) {
      return true;
    }
    BigDecimal number = new BigDecimal(digits);
    if (plain && ValueType.fitsNumber(number.precision(), number.scale())) {
      return true;
    }
    double nearest = Double.parseDouble(digits);
    return Double.isFinite(nearest)
        && new BigDecimal(NumberOutput.toString(nearest, true)).compareTo(number) == 0;
  }
}
