package dev.firn.buffer.format;

import static dev.firn.change.scalar.TemporalText.DATE_LENGTH;
import static java.nio.charset.StandardCharsets.UTF_8;

import dev.firn.change.scalar.TemporalText;
import java.time.LocalDate;
import org.jspecify.annotations.Nullable;

/**
 * Reads the ordinary dates and times, which {@link AvroLogicalTypes} prints back letter for letter:
 * a year has four digits, and a fraction up to six and no zero at its end. Any other text is null.
 */
final class PlainTemporals {
  private static final long MICROS_PER_DAY = 86_400_000_000L;

  private PlainTemporals() {}

  static @Nullable Long date(String text) {
    byte[] bytes = text.getBytes(UTF_8);
    return bytes.length == DATE_LENGTH ? days(bytes) : null;
  }

  static @Nullable Long time(String text) {
    byte[] bytes = text.getBytes(UTF_8);
    return micros(bytes, 0, bytes.length);
  }

  /**
   * @param zone what must end it
   */
  static @Nullable Long timestamp(String text, String zone) {
    byte[] bytes = text.getBytes(UTF_8);
    Long micros = micros(bytes, DATE_LENGTH + 1, bytes.length - zone.length());
    if (micros == null || bytes[DATE_LENGTH] != 'T' || !text.endsWith(zone)) {
      return null;
    }
    Long days = days(bytes);
    return days == null ? null : days * MICROS_PER_DAY + micros;
  }

  private static @Nullable Long days(byte[] text) {
    int date = TemporalText.date(text, 0);
    return date == TemporalText.INVALID
        ? null
        : LocalDate.of(date / 10_000, date / 100 % 100, date % 100).toEpochDay();
  }

  private static @Nullable Long micros(byte[] text, int start, int end) {
    long micros = TemporalText.micros(text, start, end);
    boolean padded = end - start > TemporalText.CLOCK_LENGTH && text[end - 1] == '0';
    return micros == TemporalText.INVALID || padded ? null : micros;
  }
}
