package dev.firn.snowflake;

import java.time.DateTimeException;
import java.time.Duration;
import java.time.Instant;
import java.time.format.DateTimeFormatter;
import java.util.Collections;
import java.util.List;

/** Reads HTTP's Retry-After header, which holds seconds or a date. */
final class RetryAfter {
  /** A proxy's wrong header must not stop the rows for days. */
  private static final Duration LONGEST = Duration.ofMinutes(15);

  private RetryAfter() {}

  /** Zero if it is empty, unreadable or past. */
  static Duration parse(String header, Instant now) {
    try {
      Duration asked =
          header.matches("\\d{1,18}")
              ? Duration.ofSeconds(Long.parseLong(header))
              : Duration.between(
                  now, DateTimeFormatter.RFC_1123_DATE_TIME.parse(header, Instant::from));
      return asked.isNegative() ? Duration.ZERO : Collections.min(List.of(asked, LONGEST));
    } catch (DateTimeException e) {
      return Duration.ZERO;
    }
  }
}
