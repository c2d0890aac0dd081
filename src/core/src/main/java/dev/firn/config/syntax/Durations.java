package dev.firn.config.syntax;

import java.time.Duration;
import java.time.temporal.ChronoUnit;
import java.util.Locale;
import java.util.Optional;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/** Durations as settings and options spell them. Unlike Camel's, each needs its unit. */
public final class Durations {
  public static final String EXPECTED =
      "a duration with its unit, such as 500ms, 30s, 5m, 2h or 7d";

  private static final Pattern PART = Pattern.compile("([0-9]{1,9}) *(ms|s|m|h|d) *");
  private static final Pattern WHOLE = Pattern.compile("(?:" + PART + "){1,5}");

  private Durations() {}

  /** Empty if the text is no duration. */
  public static Optional<Duration> parse(String text) {
    String lower = text.strip().toLowerCase(Locale.ROOT);
    if (!WHOLE.matcher(lower).matches()) {
      return lower.equals("0") ? Optional.of(Duration.ZERO) : Optional.empty();
    }
    Duration total = Duration.ZERO;
    for (Matcher part = PART.matcher(lower); part.find(); ) {
      total = total.plus(Long.parseLong(part.group(1)), unit(part.group(2)));
    }
    return Optional.of(total);
  }

  private static ChronoUnit unit(String letters) {
    return switch (letters) {
      case "ms" -> ChronoUnit.MILLIS;
      case "s" -> ChronoUnit.SECONDS;
      case "m" -> ChronoUnit.MINUTES;
      case "h" -> ChronoUnit.HOURS;
      default -> ChronoUnit.DAYS;
    };
  }
}
