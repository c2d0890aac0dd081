package dev.firn.warehouse.changelog;

import com.fasterxml.jackson.core.io.NumberInput;
import com.fasterxml.jackson.core.io.NumberOutput;
import dev.firn.change.ValueType;
import dev.firn.snowflake.sql.Sql;
import java.math.BigDecimal;
import java.math.MathContext;
import java.util.List;
import java.util.regex.Pattern;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** Which values a column of a {@link ValueType#natural} type takes. */
public final class NaturalValues {
  /** A shape of 4 MiB. Snowflake's own form of it is larger, and once had to fit in 8 MB. */
  private static final int LONGEST_SHAPE = 8 * 1024 * 1024;

  // Snowflake reads these two as well.
  private static final Pattern GEOMETRY = shape("[0-9]{1,9}");
  private static final Pattern GEOGRAPHY = shape("4326");

  private static final Pattern NUMBER =
      Pattern.compile("-?(0|[1-9]\\d{0,99})(\\.\\d{1,199})?([eE][-+]?\\d{1,3})?");

  private NaturalValues() {}

  /** Of a shape that fits, only Snowflake can say whether it is valid and stays as it is. */
  public static boolean fits(ValueType type, String text) {
    if (type.isShape()) {
      return text.length() <= LONGEST_SHAPE && shape(type).matcher(text).matches();
    } else if (type.natural() == ValueType.Natural.BOOLEAN) {
      return text.equals("0") || text.equals("1");
    }
    List<String> elements = elements(type, text);
    return !elements.isEmpty() && elements.stream().allMatch(NaturalValues::isFloat);
  }

  /** An expression: the text of a shape if it {@link #fits}, or else NULL. */
  public static String shapeIfFitsSql(ValueType type, String text) {
    return "IFF(LENGTH(%1$s) <= %2$s AND %1$s RLIKE %3$s, %1$s, NULL)"
        .formatted(text, LONGEST_SHAPE, Sql.text(shape(type).pattern()));
  }

  private static Pattern shape(ValueType type) {
    return type.natural() == ValueType.Natural.GEOMETRY ? GEOMETRY : GEOGRAPHY;
  }

  private static Pattern shape(String srid) {
    return Pattern.compile("[{]\"wkb\":\"[0-9a-f]+\",\"srid\":" + srid + "[}]");
  }

  /**
   * The vector of 32-bit floats that a column holds for a value; null for NULL, or another type.
   */
  public static @Nullable String nearestVector(ValueType type, String text) {
    List<String> elements = elements(type, text);
    return elements.isEmpty()
        ? null
        : elements.stream()
            .map(each -> NumberOutput.toString(nearest(each), true))
            .collect(Collectors.joining(",", "[", "]"));
  }

  /** None unless it is an array of just as many numbers, all in range. */
  private static List<String> elements(ValueType type, String text) {
    if (type.natural() != ValueType.Natural.VECTOR
        || !text.startsWith("[")
        || !text.endsWith("]")) {
      return List.of();
    }
    List<String> elements =
        Stream.of(text.substring(1, text.length() - 1).split(",", type.precision() + 1))
            .map(String::strip)
            .toList();
    boolean usable =
        elements.size() == type.precision()
            && elements.stream()
                .allMatch(each -> NUMBER.matcher(each).matches() && Float.isFinite(nearest(each)));
    return usable ? elements : List.of();
  }

  /** By way of a double, as in a VARIANT, which also has no minus zero. */
  private static float nearest(String number) {
    return (float) NumberInput.parseDouble(number, true) + 0f;
  }

  /** Whether the nearest float, printed with as many digits, is the number again. */
  private static boolean isFloat(String number) {
    float nearest = nearest(number);
    BigDecimal exact = new BigDecimal(number);
    return exact.compareTo(new BigDecimal(NumberOutput.toString(nearest, true))) == 0
        || exact.compareTo(new BigDecimal(nearest).round(new MathContext(exact.precision()))) == 0;
  }
}
