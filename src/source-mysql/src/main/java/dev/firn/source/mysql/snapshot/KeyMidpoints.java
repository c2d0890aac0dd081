package dev.firn.source.mysql.snapshot;

import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static java.nio.charset.StandardCharsets.UTF_8;

import dev.firn.source.mysql.catalog.MySqlColumn;
import java.math.BigDecimal;
import java.math.RoundingMode;
import java.nio.charset.Charset;
import java.time.DateTimeException;
import java.time.Duration;
import java.time.LocalDateTime;
import java.time.temporal.ChronoUnit;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.HexFormat;
import java.util.List;
import java.util.stream.Stream;

/**
 * Guesses at a value halfway between two of a column, all as {@link KeysetColumn#exact} has them.
 * Only the server knows a collation's order, so a guess may lie outside.
 */
final class KeyMidpoints {

  private static final HexFormat HEX = HexFormat.of();

  private KeyMidpoints() {}

  /** The best guess comes first. */
  static List<String> between(MySqlColumn column, String one, String other) {
    try {
      return switch (column.type().family) {
        case INTEGER, DECIMAL, BIT, YEAR, ENUM, SET ->
            List.of(
                new BigDecimal(one)
                    .add(new BigDecimal(other))
                    .divide(BigDecimal.valueOf(2), RoundingMode.FLOOR)
                    .toPlainString());
        case FLOAT, DOUBLE ->
            List.of(Double.toString(Double.parseDouble(one) / 2 + Double.parseDouble(other) / 2));
        case DATE -> List.of(time(one + " 00:00", other + " 00:00").toLocalDate().toString());
        case DATETIME, TIMESTAMP -> List.of(time(one, other).toString().replace('T', ' '));
        case BYTES -> strings(one, other, ISO_8859_1, false);
        case TEXT -> texts(column.charset(), one, other);
        case TIME, PRINTED, JSON, GEOMETRY -> List.of();
      };
    } catch (DateTimeException noRealDay) {
      return List.of();
    }
  }

  private static LocalDateTime time(String one, String other) {
    LocalDateTime start = LocalDateTime.parse(one.replace(' ', 'T'));
    LocalDateTime end = LocalDateTime.parse(other.replace(' ', 'T'));
    return start.plus(Duration.between(start, end).dividedBy(2)).truncatedTo(ChronoUnit.SECONDS);
  }

  private static List<String> texts(String charset, String one, String other) {
    if (charset.startsWith("utf8")) {
      return strings(one, other, UTF_8, true);
    }
    if (charset.matches("ucs2|utf.*")) {
      return List.of();
    }
    // The other character sets have ASCII in common, and a part of any other character is no text.
    return strings(one, other, ISO_8859_1, true).stream()
        .filter(hex -> hex.matches("([0-7].)*+"))
        .toList();
  }

  /** What the two begin with, and a little more. */
  private static List<String> strings(String one, String other, Charset charset, boolean text) {
    int[] first = new String(HEX.parseHex(one), charset).codePoints().toArray();
    int[] second = new String(HEX.parseHex(other), charset).codePoints().toArray();
    int common = Arrays.mismatch(first, second);
    if (common < 0) {
      return List.of();
    }
    int least = text ? '0' : 0;
    int a = common < first.length ? first[common] : least;
    int b = common < second.length ? second[common] : least;
    List<Integer> characters = new ArrayList<>();
    int digitA = Character.digit(a, Character.MAX_RADIX);
    int digitB = Character.digit(b, Character.MAX_RADIX);
    // Collations agree that digits come before letters, though not on what lies between.
    if (text && digitA >= 0 && digitB >= 0) {
      char middle = Character.forDigit((digitA + digitB + 1) / 2, Character.MAX_RADIX);
      boolean upper = Character.isUpperCase(Math.max(a, b));
      characters.add((int) (upper ? Character.toUpperCase(middle) : middle));
    }
    characters.addAll(List.of((a + b + 1) / 2, b));
    String prefix = new String(first, 0, common);
    // The last is for where one end is no more than the prefix and its character.
    return Stream.concat(
            characters.stream().distinct().map(Character::toString),
            Stream.of(Character.toString(Math.min(a, b)) + (text ? 'z' : (char) 0xFF)))
        .map(rest -> HEX.formatHex((prefix + rest).getBytes(charset)))
        .toList();
  }
}
