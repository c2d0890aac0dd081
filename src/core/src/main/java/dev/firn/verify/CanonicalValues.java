package dev.firn.verify;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.firn.change.ApproximateValue;
import dev.firn.change.ValueType;
import dev.firn.change.ValueType.Kind;
import dev.firn.warehouse.changelog.NaturalValues;
import org.apache.commons.lang3.StringUtils;
import org.apache.commons.lang3.Strings;

/** One text for each value, whichever end it was read from and however that spells it. */
final class CanonicalValues {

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
    String vector = NaturalValues.nearestVector(type, text);
    if (vector != null && NaturalValues.fits(type, text)) {
      return vector;
    }
    return switch (type.kind()) {
      case INTEGER, DECIMAL -> withoutTrailingZeros(text);
      // SQL does not tell the two zeros apart.
      case FLOAT -> text.equals("-0.0") ? "0.0" : text;
      case JSON -> new JsonNormalizer().normalize(text.getBytes(UTF_8)).toString();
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
}
