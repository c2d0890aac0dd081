package dev.firn.connect;

import static java.time.format.DateTimeFormatter.ISO_LOCAL_DATE;
import static java.time.format.DateTimeFormatter.ISO_LOCAL_DATE_TIME;
import static java.time.format.DateTimeFormatter.ISO_LOCAL_TIME;
import static java.util.Map.entry;

import com.fasterxml.jackson.databind.JsonNode;
import dev.firn.change.ValueType.Kind;
import java.time.DateTimeException;
import java.time.Duration;
import java.time.Instant;
import java.time.LocalDate;
import java.time.LocalTime;
import java.time.OffsetDateTime;
import java.time.ZoneOffset;
import java.time.format.DateTimeFormatter;
import java.time.temporal.ChronoUnit;
import java.util.Map;
import java.util.function.LongFunction;
import org.jspecify.annotations.Nullable;

/**
 * Debezium's and Connect's dates and times. They come as numbers, or as text that is ISO 8601
 * already. One outside its type's range gets a text that overflows.
 */
final class ConnectTemporals {
  /** What Debezium sends for PostgreSQL's infinite timestamps, by its release and the unit. */
  private static final Map<Long, String> INFINITE =
      Map.ofEntries(
          entry(9223372036825200000L, "infinity"),
          entry(-9223372036832400000L, "-infinity"),
          entry(Long.MAX_VALUE, "infinity"),
          entry(Long.MIN_VALUE, "-infinity"));

  private ConnectTemporals() {}

  /** By the last part of the schema's name; null where that is no date or time. */
  static @Nullable ConnectType of(String name) {
    ChronoUnit unit =
        name.startsWith("Nano")
            ? ChronoUnit.NANOS
            : name.startsWith("Micro") ? ChronoUnit.MICROS : ChronoUnit.MILLIS;
    return switch (name.replaceFirst("^(Micro|Nano|Iso)", "")) {
      case "Date" ->
          type(Kind.DATE, name, ISO_LOCAL_DATE, days -> LocalDate.ofEpochDay(days).toString());
      case "Time" ->
          type(Kind.TIME, name, ISO_LOCAL_TIME, amount -> time(Duration.of(amount, unit)));
      case "Timestamp" ->
          type(Kind.TIMESTAMP, name, ISO_LOCAL_DATE_TIME, amount -> timestamp(amount, unit));
      case "ZonedTimestamp" ->
          ConnectType.of(Kind.INSTANT, name, json -> instant(ConnectType.text(json)));
      case "Duration" ->
          type(Kind.TEXT, name, null, amount -> Duration.of(amount, unit).toString());
      default -> null;
    };
  }

  /**
   * @param format null where text is taken as it is
   */
  private static ConnectType type(
      Kind kind, String name, @Nullable DateTimeFormatter format, LongFunction<String> ofNumber) {
    return ConnectType.of(kind, name, json -> read(json, format, ofNumber));
  }

  private static String read(
      JsonNode json, @Nullable DateTimeFormatter format, LongFunction<String> ofNumber) {
    try {
      if (json.isTextual()) {
        // Debezium ends a local time with a Z that stands for no zone.
        String text = json.textValue();
        text = text.endsWith("Z") ? text.substring(0, text.length() - 1) : text;
        return format == null ? text : format.format(format.parse(text));
      }
      ConnectType.require(json, json.isIntegralNumber() && json.canConvertToLong());
      return ofNumber.apply(json.longValue());
    } catch (DateTimeException | ArithmeticException e) {
      return json.asText();
    }
  }

  /** MySQL's times run from -838 to 838 hours. */
  private static String time(Duration sinceMidnight) {
    Duration length = sinceMidnight.abs();
    String withinHour = ISO_LOCAL_TIME.format(LocalTime.MIDNIGHT.plus(length)).substring(2);
    long hours = length.toHours();
    return (sinceMidnight.isNegative() ? "-" : "") + (hours < 10 ? "0" : "") + hours + withinHour;
  }

  private static String timestamp(long amount, ChronoUnit unit) {
    String infinite = INFINITE.get(amount);
    if (infinite == null && unit == ChronoUnit.MILLIS) {
      infinite = INFINITE.get(Math.multiplyExact(amount, 1000));
    }
    return infinite != null
        ? infinite
        : ISO_LOCAL_DATE_TIME.format(Instant.EPOCH.plus(amount, unit).atOffset(ZoneOffset.UTC));
  }

  private static String instant(String text) {
    try {
      return ISO_LOCAL_DATE_TIME.format(
              OffsetDateTime.parse(text).withOffsetSameInstant(ZoneOffset.UTC))
          + "Z";
    } catch (DateTimeException e) {
      return text;
    }
  }
}
