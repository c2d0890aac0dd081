package dev.firn.standin.value;

import dev.firn.standin.sql.SqlError;
import dev.firn.standin.sql.SqlType;
import java.math.BigDecimal;
import java.math.RoundingMode;
import java.nio.charset.StandardCharsets;
import java.util.Base64;
import java.util.HexFormat;
import java.util.Locale;
import java.util.regex.Pattern;

/** Reads numbers, booleans and binary values from text, and refuses what Snowflake refuses. */
public final class ScalarParser {
  private static final Pattern NUMBER =
      Pattern.compile("[-+]?(\\d+\\.?\\d*|\\.\\d+)([eE][-+]?\\d{1,4})?");

  private ScalarParser() {}

  /** Rounds to the type's scale, half away from zero. */
  public static BigDecimal number(String text, SqlType type) {
    BigDecimal value;
    if (isSmallInteger(text)) {
      value = BigDecimal.valueOf(Long.parseLong(text));
    } else {
      value = new BigDecimal(checkedNumber(text));
    }
    value = value.setScale(type.scale(), RoundingMode.HALF_UP);
    if (value.signum() != 0 && value.precision() > type.size()) {
      throw SqlError.outOfRange(type);
    }
    return value;
  }

  /** The narrowest type of a number that is written so; FLOAT if NUMBER cannot hold it. */
  public static SqlType typeOf(String text) {
    BigDecimal value = new BigDecimal(checkedNumber(text)).stripTrailingZeros();
    int scale = Math.max(value.scale(), 0);
    int precision = Math.max(value.precision() - value.scale(), 1) + scale;
    return precision > SqlType.MAX_PRECISION ? SqlType.FLOAT : SqlType.number(precision, scale);
  }

  public static boolean isNumber(String text) {
    return NUMBER.matcher(text.strip()).matches();
  }

  public static double floating(String text) {
    return switch (text.strip().toLowerCase(Locale.ROOT)) {
      case "nan" -> Double.NaN;
      case "inf", "infinity" -> Double.POSITIVE_INFINITY;
      case "-inf", "-infinity" -> Double.NEGATIVE_INFINITY;
      default -> Double.parseDouble(checkedNumber(text));
    };
  }

  /** The fewest digits that give the same double back. */
  public static String text(double value) {
    if (!Double.isFinite(value)) {
      return Double.toString(value).replace("Infinity", "inf");
    } else if (value == 0) {
      return Double.toString(value).replace(".0", "");
    }
    boolean plain = Math.abs(value) >= 1e-4 && Math.abs(value) < 1e15;
    return plain
        ? BigDecimal.valueOf(value).stripTrailingZeros().toPlainString()
        : CanonicalJson.ofDouble(value);
  }

  public static boolean bool(String text) {
    return switch (text.strip().toLowerCase(Locale.ROOT)) {
      case "true", "t", "yes", "y", "on", "1" -> true;
      case "false", "f", "no", "n", "off", "0" -> false;
      default -> throw SqlError.unrecognized(100037, "Boolean value", text);
    };
  }

  /** The format is HEX, BASE64 or UTF-8. */
  public static byte[] binary(String text, String format) {
    try {
      return switch (format) {
        case "HEX" -> HexFormat.of().parseHex(text);
        case "BASE64" -> Base64.getDecoder().decode(text);
        case "UTF-8", "UTF8" -> text.getBytes(StandardCharsets.UTF_8);
        default -> throw SqlError.invalid("Invalid binary format string '" + format + "'");
      };
    } catch (IllegalArgumentException e) {
      throw SqlError.unrecognized(100115, format + "-encoded value", text);
    }
  }

  private static String checkedNumber(String text) {
    if (!isNumber(text)) {
      throw SqlError.unrecognized(100038, "Numeric value", text);
    }
    return text.strip();
  }

  /** Spares the common case a regular expression: sequence numbers have 19 digits. */
  private static boolean isSmallInteger(String text) {
    for (int i = 0; i < text.length(); i++) {
      if (text.charAt(i) < '0' || text.charAt(i) > '9') {
        return false;
      }
    }
    return !text.isEmpty() && (text.length() < 19 || (text.length() == 19 && text.charAt(0) < '9'));
  }
}
