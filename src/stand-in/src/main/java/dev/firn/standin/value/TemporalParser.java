package dev.firn.standin.value;

import dev.firn.standin.sql.SqlError;
import dev.firn.standin.sql.SqlType;
import java.math.BigDecimal;
import java.math.RoundingMode;
import java.time.DateTimeException;
import java.time.Instant;
import java.time.LocalDate;
import java.time.LocalDateTime;
import java.time.LocalTime;
import java.time.ZoneId;
import java.time.ZoneOffset;
import java.time.temporal.ChronoField;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/** Reads dates and times from ISO text or epoch numbers. It keeps microseconds. */
public final class TemporalParser {
  private static final String CLOCK =
      "(\\d\\d?):(\\d\\d?)(?::(\\d\\d?)(?:\\.(\\d{1,9}))?)?(?: ?(Z|[-+]\\d\\d(?::?\\d\\d)?))?";
  private static final Pattern TIME = Pattern.compile(CLOCK);
  private static final Pattern TIMESTAMP =
      Pattern.compile("(\\d{4})-(\\d\\d?)-(\\d\\d?)(?:[T ]" + CLOCK + ")?");
  private static final String PLAIN = "0000-00-00T00:00:00.000000000";
  private static final int SECONDS_END = PLAIN.indexOf('.');
  private static final Pattern EPOCH = Pattern.compile("-?\\d{1,20}");
  private static final BigDecimal THOUSAND_YEARS = BigDecimal.valueOf(31_536_000_000L);

  private TemporalParser() {}

  public static LocalDate date(String text) {
    try {
      return read(text.strip(), false, ZoneOffset.UTC).toLocalDate();
    } catch (DateTimeException e) {
      throw SqlError.unrecognized(100040, "Date", text);
    }
  }

  public static LocalTime time(String text, SqlType type) {
    try {
      LocalTime time = clock(match(TIME, text.strip()), 1);
      return time.withNano(truncated(time.get(ChronoField.NANO_OF_SECOND), type));
    } catch (DateTimeException e) {
      throw SqlError.unrecognized(100108, "Time", text);
    }
  }

  /** An instant comes back in UTC; text without an offset is read in the given zone. */
  public static LocalDateTime timestamp(String text, SqlType type, ZoneId zone) {
    try {
      LocalDateTime value = read(text.strip(), type.instant(), zone);
      return value.withNano(truncated(value.get(ChronoField.NANO_OF_SECOND), type));
    } catch (DateTimeException e) {
      throw SqlError.unrecognized(100035, "Timestamp", text);
    }
  }

  public static long epochMicros(LocalDateTime utc) {
    return utc.toEpochSecond(ZoneOffset.UTC) * 1_000_000
        + utc.get(ChronoField.NANO_OF_SECOND) / 1000;
  }

  public static Instant instant(long epochMicros) {
    return Instant.ofEpochSecond(
        Math.floorDiv(epochMicros, 1_000_000), Math.floorMod(epochMicros, 1_000_000) * 1000L);
  }

  private static LocalDateTime read(String text, boolean instant, ZoneId zone) {
    if (isPlainUtc(text)) {
      return plainUtc(text);
    } else if (text.lastIndexOf('-') <= 0 && EPOCH.matcher(text).matches()) {
      return epoch(new BigDecimal(text));
    }
    Matcher parts = match(TIMESTAMP, text);
    LocalDateTime local =
        LocalDate.of(field(parts, 1), field(parts, 2), field(parts, 3)).atTime(clock(parts, 4));
    ZoneId written = parts.group(8) == null ? zone : ZoneOffset.of(parts.group(8));
    return instant
        ? LocalDateTime.ofInstant(local.atZone(written).toInstant(), ZoneOffset.UTC)
        : local;
  }

  /** Spares the time in every row of a change log a regular expression. */
  private static boolean isPlainUtc(String text) {
    int zone = text.length() - 1;
    if (zone < SECONDS_END
        || zone == SECONDS_END + 1
        || zone > PLAIN.length()
        || text.charAt(zone) != 'Z') {
      return false;
    }
    for (int i = 0; i < zone; i++) {
      char c = text.charAt(i);
      if (PLAIN.charAt(i) == '0' ? c < '0' || c > '9' : c != PLAIN.charAt(i)) {
        return false;
      }
    }
    return true;
  }

  private static LocalDateTime plainUtc(String text) {
    int nanos = 0;
    for (int i = SECONDS_END + 1; i < PLAIN.length(); i++) {
      nanos = 10 * nanos + (i < text.length() - 1 ? text.charAt(i) - '0' : 0);
    }
    return LocalDateTime.of(
        Integer.parseInt(text, 0, 4, 10),
        Integer.parseInt(text, 5, 7, 10),
        Integer.parseInt(text, 8, 10, 10),
        Integer.parseInt(text, 11, 13, 10),
        Integer.parseInt(text, 14, 16, 10),
        Integer.parseInt(text, 17, 19, 10),
        nanos);
  }

  /** Snowflake guesses the unit of an integer from its size. */
  private static LocalDateTime epoch(BigDecimal number) {
    BigDecimal seconds = number;
    for (int i = 0; i < 3 && seconds.abs().compareTo(THOUSAND_YEARS) >= 0; i++) {
      seconds = seconds.movePointLeft(3);
    }
    long micros = seconds.movePointRight(6).setScale(0, RoundingMode.FLOOR).longValue();
    return LocalDateTime.ofInstant(instant(micros), ZoneOffset.UTC);
  }

  private static LocalTime clock(Matcher parts, int first) {
    String fraction = parts.group(first + 3);
    int nanos = fraction == null ? 0 : Integer.parseInt((fraction + "00000000").substring(0, 9));
    return LocalTime.of(
        field(parts, first), field(parts, first + 1), field(parts, first + 2), nanos);
  }

  private static int field(Matcher parts, int group) {
    String digits = parts.group(group);
    return digits == null ? 0 : Integer.parseInt(digits);
  }

  private static Matcher match(Pattern pattern, String text) {
    Matcher parts = pattern.matcher(text);
    if (!parts.matches()) {
      throw new DateTimeException("not ISO 8601");
    }
    return parts;
  }

  private static int truncated(int nanos, SqlType type) {
    return nanos - nanos % (type.scale() >= 6 ? 1000 : (int) Math.pow(10, 9 - type.scale()));
  }
}
