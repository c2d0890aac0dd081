package dev.firn.cli.text;

import java.util.List;
import java.util.Locale;
import org.jspecify.annotations.Nullable;

/** Numbers for people. */
public final class NumberText {
  private static final List<String> UNITS = List.of("B", "kB", "MB", "GB", "TB");

  private NumberText() {}

  static String count(@Nullable Long count) {
    return count == null ? "-" : String.format(Locale.ROOT, "%,d", count);
  }

  /** With the noun that suits it. */
  public static String count(long count, String one, String many) {
    return count(count) + " " + (count == 1 ? one : many);
  }

  static String rate(double perSecond) {
    return String.format(
        Locale.ROOT, perSecond > 0 && perSecond < 10 ? "%.1f" : "%,.0f", perSecond);
  }

  static String seconds(@Nullable Long seconds) {
    if (seconds == null) {
      return "-";
    } else if (seconds < 120) {
      return seconds + "s";
    } else if (seconds < 7200) {
      return seconds / 60 + "m";
    }
    return seconds < 172_800 ? seconds / 3600 + "h" : seconds / 86_400 + "d";
  }

  static String bytes(@Nullable Long bytes) {
    if (bytes == null) {
      return "-";
    }
    int unit = Math.min(UNITS.size() - 1, (int) Math.log10((double) Math.max(1, bytes)) / 3);
    return String.format(
        Locale.ROOT,
        unit == 0 ? "%.0f %s" : "%.1f %s",
        bytes / Math.pow(1000, unit),
        UNITS.get(unit));
  }
}
