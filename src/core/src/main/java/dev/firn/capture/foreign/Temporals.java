package dev.firn.capture.foreign;

import dev.firn.change.ValueType.Kind;
import java.time.DateTimeException;
import java.time.Duration;
import java.time.Instant;
import java.time.LocalDate;
import java.time.LocalDateTime;
import java.time.LocalTime;
import java.time.OffsetDateTime;
import java.time.ZoneOffset;
import java.time.format.DateTimeFormatter;
import java.time.temporal.ChronoUnit;
import java.util.Map;
import java.util.function.LongFunction;
import java.util.function.UnaryOperator;
import org.jspecify.annotations.Nullable;

/**
 * Debezium's and Connect's dates and times. They come as numbers, or as text that is ISO 8601
 * already. One outside its type's range gets a text that overflows.
 */
final class Temporals {
  /** What Debezium sends for PostgreSQL's infinite timestamps, by its release and the unit. */
  private static final Map<Long, String> INFINITE =
      Map.of(
          9223372036825200000L,
          "infinity",
          -9223372036832400000L,
          "-infinity",
          Long.MAX_VALUE,
          "infinity",
          Long.MIN_VALUE,
          "-infinity");

  private Temporals() {}

  /** By the last part of the schema's name; null where that is no date or time. */
  static @Nullable ConnectType of(String name) {
    ChronoUnit unit =
        name.startsWith("Nano")
            ? ChronoUnit.NANOS
            : name.startsWith("Micro") ? ChronoUnit.MICROS : ChronoUnit.MILLIS;
    return switch (name.replaceFirst("^(Micro|Nano|Iso)", "")) {
      case "Date" ->
          type(
              Kind.DATE,
              name,
              days -> LocalDate.ofEpochDay(days).toString(),
              text -> LocalDate.parse(text).toString());
      case "Time" ->
          type(
              Kind.TIME,
              name,
              amount -> time(Duration.of(amount, unit)),
              text -> DateTimeFormatter.ISO_LOCAL_TIME.format(LocalTime.parse(text)));
      case "Timestamp" ->
          type(
              Kind.TIMESTAMP,
              name,
              amount -> timestamp(amount, unit),
              text -> DateTimeFormatter.ISO_LOCAL_DATE_TIME.format(LocalDateTime.parse(text)));
      case "ZonedTimestamp" ->
          ConnectType.of(Kind.INSTANT, name, json -> instant(ConnectType.text(json)));
      case "Duration" ->
          type(Kind.TEXT, name, amount -> Duration.of(amount, unit).toString(), text -> text);
      default -> null;
    };
  }

  private static ConnectType type(
      Kind kind, String name, LongFunction<String> ofNumber, UnaryOperator<String> ofText) {
    return ConnectType.of(
        kind,
        name,
        json -> {
          try {
            // Debezium ends a local time with a Z that stands for no zone.
            return json.isTextual()
                ? ofText.apply(json.textValue().replaceFirst("Z$", ""))
                : ofNumber.apply(
                    ConnectType.require(json, json.isIntegralNumber() && json.canConvertToLong())
                        .longValue());
          } catch (DateTimeException | ArithmeticException e) {
            return json.asText();
          }
        });
  }

  /** MySQL's times run from -838 to 838 hours. */
  private static String time(Duration sinceMidnight) {
    Duration length = sinceMidnight.abs();
    String withinHour =
        DateTimeFormatter.ISO_LOCAL_TIME.format(LocalTime.MIDNIGHT.plus(length)).substring(2);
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
        : DateTimeFormatter.ISO_LOCAL_DATE_TIME.format(
            Instant.EPOCH.plus(amount, unit).atOffset(ZoneOffset.UTC));
  }

  private static String instant(String text) {
    try {
      return DateTimeFormatter.ISO_LOCAL_DATE_TIME.format(
              OffsetDateTime.parse(text).withOffsetSameInstant(ZoneOffset.UTC))
          + "Z";
    } catch (DateTimeException e) {
      return text;
    }
  }
}
