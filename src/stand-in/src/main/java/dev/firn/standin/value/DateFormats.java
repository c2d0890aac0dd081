package dev.firn.standin.value;

import java.time.OffsetDateTime;
import java.time.format.DateTimeFormatter;
import java.time.format.DateTimeFormatterBuilder;
import java.util.Locale;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/** Prints dates and times by Snowflake's format models, such as {@code YYYY-MM-DD HH24:MI}. */
public final class DateFormats {
  private static final Pattern ELEMENT =
      Pattern.compile(
          "\"[^\"]*\"|YYYY|YY|MMMM|MON|MM|DD|DY|HH24|HH12|HH|AM|PM|MI|SS|FF\\d?|TZH:?TZM|TZH",
          Pattern.CASE_INSENSITIVE);
  private static final Map<String, String> STRFTIME =
      Map.of(
          "uuuu", "%Y", "MM", "%m", "dd", "%d", "HH", "%H", "mm", "%M", "ss", "%S", "SSS", "%g",
          "SSSSSS", "%f", "XXX", "Z", "XX", "Z");
  private static final int MOST_KEPT = 100;

  private record Model(String text, int scale) {}

  /** A query prints millions of values by a few models. */
  private static final Map<Model, DateTimeFormatter> KEPT = new ConcurrentHashMap<>();

  private DateFormats() {}

  /**
   * Prints one value.
   *
   * @param scale the digits that a bare FF prints
   */
  public static String format(OffsetDateTime value, String model, int scale) {
    if (KEPT.size() > MOST_KEPT) {
      KEPT.clear();
    }
    return KEPT.computeIfAbsent(new Model(model, scale), DateFormats::compile).format(value);
  }

  /** DuckDB's pattern for a time in UTC, or null if it lacks an element of the model. */
  public static @Nullable String strftime(String model, int scale) {
    StringBuilder format = new StringBuilder();
    Matcher elements = ELEMENT.matcher(model);
    int done = 0;
    while (elements.find()) {
      format.append(model.substring(done, elements.start()).replace("%", "%%"));
      String element = elements.group();
      String same =
          element.startsWith("\"")
              ? element.substring(1, element.length() - 1).replace("%", "%%")
              : STRFTIME.get(pattern(element.toUpperCase(Locale.ROOT), scale));
      if (same == null) {
        return null;
      }
      format.append(same);
      done = elements.end();
    }
    return format.append(model.substring(done).replace("%", "%%")).toString();
  }

  private static DateTimeFormatter compile(Model model) {
    DateTimeFormatterBuilder format = new DateTimeFormatterBuilder();
    Matcher elements = ELEMENT.matcher(model.text());
    int done = 0;
    while (elements.find()) {
      format.appendLiteral(model.text().substring(done, elements.start()));
      String element = elements.group();
      if (element.startsWith("\"")) {
        format.appendLiteral(element.substring(1, element.length() - 1));
      } else {
        format.appendPattern(pattern(element.toUpperCase(Locale.ROOT), model.scale()));
      }
      done = elements.end();
    }
    return format.appendLiteral(model.text().substring(done)).toFormatter(Locale.US);
  }

  private static String pattern(String element, int scale) {
    return switch (element) {
      case "YYYY" -> "uuuu";
      case "YY" -> "uu";
      case "MMMM", "MM" -> element;
      case "MON" -> "MMM";
      case "DD" -> "dd";
      case "DY" -> "EEE";
      case "HH24", "HH" -> "HH";
      case "HH12" -> "hh";
      case "AM", "PM" -> "a";
      case "MI" -> "mm";
      case "SS" -> "ss";
      case "TZH:TZM" -> "XXX";
      case "TZHTZM" -> "XX";
      case "TZH" -> "X";
      default -> "S".repeat(element.equals("FF") ? scale : element.charAt(2) - '0');
    };
  }
}
