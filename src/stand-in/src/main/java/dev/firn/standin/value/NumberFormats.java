package dev.firn.standin.value;

import dev.firn.standin.sql.SqlError;
import java.math.BigDecimal;
import java.math.RoundingMode;
import java.util.Locale;
import java.util.Objects;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/** Prints numbers by the commonest of Snowflake's format models, such as {@code FM999,990.00}. */
public final class NumberFormats {
  private static final Pattern FIXED =
      Pattern.compile("(FM)?(S)?(\\$)?([09][09,]*)(?:\\.(0*)(9*))?");
  private static final Pattern HEX = Pattern.compile("(FM)?(0*)(X+|x+)");
  private static final String MINIMAL = "TM9";

  private NumberFormats() {}

  public static void check(String model) {
    if (!model.equals(MINIMAL)
        && !FIXED.matcher(model).matches()
        && !HEX.matcher(model).matches()) {
      throw SqlError.unsupported("the number format " + model);
    }
  }

  /** A number that does not fit is printed as {@code #} signs. */
  public static String format(String digits, String model) {
    if (!ScalarParser.isNumber(digits)) {
      return digits;
    }
    BigDecimal value = new BigDecimal(digits);
    Matcher fixed = FIXED.matcher(model);
    Matcher hex = HEX.matcher(model);
    if (fixed.matches()) {
      return filled(fixed(value, fixed), fixed);
    } else if (hex.matches()) {
      return filled(hex(value, hex), hex);
    }
    return value.stripTrailingZeros().toPlainString();
  }

  private static String fixed(BigDecimal value, Matcher model) {
    String whole = model.group(4);
    int zeros = model.group(5) == null ? 0 : model.group(5).length();
    int scale = zeros + (model.group(6) == null ? 0 : model.group(6).length());
    BigDecimal rounded = value.setScale(scale, RoundingMode.HALF_UP);
    String[] parts = rounded.abs().toPlainString().split("\\.", -1);
    String sign = rounded.signum() < 0 ? "-" : model.group(2) == null ? " " : "+";
    String prefix = sign + Objects.toString(model.group(3), "");
    String point = model.group(5) == null ? "" : ".";
    if (parts[0].length() > whole.replace(",", "").length()) {
      return prefix + whole.replaceAll("\\d", "#") + point + "#".repeat(scale);
    }
    String fraction =
        scale == 0
            ? ""
            : parts[1].substring(0, zeros) + parts[1].substring(zeros).replaceAll("0+$", "");
    String integer = grouped(parts[0], whole);
    return " ".repeat(whole.length() - integer.length())
        + prefix
        + integer
        + point
        + fraction
        + " ".repeat(scale - fraction.length());
  }

  /** Fills the model from the right, for as long as there are digits or a 0 lies ahead. */
  private static String grouped(String digits, String model) {
    StringBuilder text = new StringBuilder();
    int left = digits.length();
    for (int at = model.length() - 1; left > 0 || model.lastIndexOf('0', at) >= 0; at--) {
      text.append(model.charAt(at) == ',' ? ',' : left > 0 ? digits.charAt(--left) : '0');
    }
    return text.reverse().toString();
  }

  private static String hex(BigDecimal value, Matcher model) {
    if (value.signum() < 0) {
      throw SqlError.unsupported("a negative number in hexadecimal");
    }
    int width = model.group(2).length() + model.group(3).length();
    String digits = value.setScale(0, RoundingMode.HALF_UP).toBigInteger().toString(16);
    if (digits.length() > width) {
      return "#".repeat(width);
    }
    String padded = (model.group(2).isEmpty() ? " " : "0").repeat(width - digits.length()) + digits;
    return model.group(3).startsWith("X") ? padded.toUpperCase(Locale.ROOT) : padded;
  }

  private static String filled(String text, Matcher model) {
    return model.group(1) == null ? text : text.replace(" ", "");
  }
}
