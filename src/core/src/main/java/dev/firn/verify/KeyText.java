package dev.firn.verify;

import static java.util.Objects.requireNonNullElse;
import static java.util.stream.Collectors.joining;

import dev.firn.change.Column;
import dev.firn.change.ValueType;
import dev.firn.config.properties.SettingsException;
import dev.firn.config.syntax.ShellQuoting;
import dev.firn.warehouse.changelog.ChangeLogCell;
import java.math.BigDecimal;
import java.time.DateTimeException;
import java.time.LocalDateTime;
import java.time.OffsetDateTime;
import java.time.ZoneOffset;
import java.time.format.DateTimeFormatter;
import java.util.Base64;
import java.util.HexFormat;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Optional;
import java.util.stream.Stream;
import org.apache.commons.lang3.BooleanUtils;
import org.apache.commons.lang3.Strings;
import org.jspecify.annotations.Nullable;

/** A row's key as a command takes it: one value, or a {@code column=value} for each column. */
public final class KeyText {
  private static final String NULL = "\\N";

  private KeyText() {}

  /** The arguments of {@code trace} for a key, to be pasted into a shell. */
  public static String arguments(Map<String, @Nullable Object> key) {
    return key.entrySet().stream()
        .map(
            part ->
                ShellQuoting.quote(part.getKey())
                    + "="
                    + ShellQuoting.quote(requireNonNullElse(part.getValue(), NULL)))
        .collect(joining(" "));
  }

  /**
   * The text for each of the key's columns.
   *
   * @param aliases a column's further name, which is the source's where a step has renamed it
   */
  static Map<String, String> split(
      List<String> given, List<String> key, Map<String, String> aliases) {
    Map<String, String> texts = new LinkedHashMap<>();
    Map<String, String> columns = new LinkedHashMap<>();
    key.forEach(column -> columns.put(column + "=", column));
    key.forEach(column -> columns.putIfAbsent(aliases.getOrDefault(column, column) + "=", column));
    for (String argument : given) {
      Stream.of(Strings.CS, Strings.CI)
          .flatMap(
              strings ->
                  columns.keySet().stream().filter(name -> strings.startsWith(argument, name)))
          .findFirst()
          .ifPresent(name -> texts.put(columns.get(name), argument.substring(name.length())));
    }
    if (texts.isEmpty() && given.size() == 1 && key.size() == 1) {
      return Map.of(key.get(0), given.get(0));
    } else if (texts.size() != given.size() || texts.size() != key.size()) {
      throw new SettingsException(
          "Give each column of the table's key once, and no other: "
              + key.stream()
                  .map(name -> ShellQuoting.quote(name) + "=VALUE")
                  .collect(joining(" ")));
    }
    return texts;
  }

  /** In the form that capture gives it. A time that no calendar has stays the source's text. */
  static @Nullable Object value(String column, ValueType type, String text) {
    if (text.equals(NULL)) {
      return null;
    }
    try {
      return switch (type.kind()) {
        case INTEGER -> new ChangeLogCell(text, true, null).value(type);
        case DECIMAL -> decimal(type, text);
        case FLOAT -> Double.valueOf(text);
        case BOOLEAN -> BooleanUtils.toBoolean(text.toLowerCase(Locale.ROOT), "true", "false");
        case BINARY -> Base64.getEncoder().encodeToString(bytes(text));
        case TIME -> CanonicalValues.withoutTrailingZeros(text);
        case TIMESTAMP, INSTANT -> timestamp(type, text);
        case TEXT, DATE, JSON -> text;
      };
    } catch (IllegalArgumentException e) {
      throw new SettingsException(
          "The key's column %s takes %s."
              .formatted(
                  column,
                  switch (type.kind()) {
                    case INTEGER -> "a whole number";
                    case BOOLEAN -> "true or false";
                    case BINARY -> "base64, or hex after \\x";
                    default -> "a number";
                  }));
    }
  }

  private static String decimal(ValueType type, String text) {
    if (text.matches("NaN|-?Infinity")) {
      return text;
    } else if (!text.matches("-?\\d+(\\.\\d+)?")) {
      throw new NumberFormatException();
    }
    BigDecimal number = new BigDecimal(text);
    boolean pad = !type.defaulted() && number.stripTrailingZeros().scale() <= type.scale();
    return (pad ? number.setScale(type.scale()) : number).toPlainString();
  }

  private static byte[] bytes(String text) {
    return text.startsWith("\\x")
        ? HexFormat.of().parseHex(text.substring(2))
        : Base64.getDecoder().decode(text);
  }

  /** Without an offset it is in UTC. */
  private static String timestamp(ValueType type, String text) {
    String iso = text.replaceFirst(" ", "T");
    try {
      LocalDateTime time =
          iso.matches(".*T.*[-+Z].*")
              ? LocalDateTime.ofInstant(OffsetDateTime.parse(iso).toInstant(), ZoneOffset.UTC)
              : LocalDateTime.parse(iso);
      return DateTimeFormatter.ISO_LOCAL_DATE_TIME.format(time)
          + (type.kind() == ValueType.Kind.INSTANT ? "Z" : "");
    } catch (DateTimeException e) {
      return text;
    }
  }

  /** Equal for the rows whose values are equal in these columns. */
  static List<Optional<String>> identity(List<Column> key, Map<String, @Nullable Object> row) {
    return key.stream()
        .map(
            column ->
                Optional.ofNullable(row.get(column.name()))
                    .map(value -> CanonicalValues.of(column.type(), value)))
        .toList();
  }
}
