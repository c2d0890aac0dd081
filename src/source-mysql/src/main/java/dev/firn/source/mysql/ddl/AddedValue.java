package dev.firn.source.mysql.ddl;

import static java.nio.charset.StandardCharsets.US_ASCII;

import dev.firn.change.ValueType;
import dev.firn.source.ColumnChanges;
import dev.firn.source.mysql.catalog.MySqlColumn;
import dev.firn.source.mysql.catalog.MySqlDataType;
import dev.firn.source.mysql.connection.MySqlSqlText;
import dev.firn.source.mysql.value.MySqlValues;
import java.math.BigDecimal;
import java.math.BigInteger;
import java.math.RoundingMode;
import java.time.DateTimeException;
import java.time.LocalDate;
import java.time.LocalDateTime;
import java.time.LocalTime;
import java.time.ZoneOffset;
import java.time.format.DateTimeFormatter;
import java.time.temporal.ChronoField;
import java.time.temporal.TemporalAccessor;
import java.util.Arrays;
import java.util.HexFormat;
import java.util.List;
import java.util.Locale;
import java.util.Optional;
import java.util.Set;
import java.util.regex.Pattern;

/**
 * The value that a table's rows get in a column that is added, in the form of {@link
 * ValueType.Kind}. The server has refused any default that does not fit. Each method is empty for
 * all but the spellings whose outcome is sure.
 */
record AddedValue(MySqlColumn column, StatementSettings settings) {
  private static final Pattern STRING = Pattern.compile("(?s)'(?:[^'\\\\]++|\\\\.|'')*+'");
  private static final Pattern NUMBER = Pattern.compile("[+-]?\\d+(\\.\\d+)?");
  private static final Pattern BITS = Pattern.compile("[bB]'[01]+'");
  private static final Pattern HEX = Pattern.compile("0x(\\p{XDigit}{2})+|[xX]'(\\p{XDigit}{2})*'");
  private static final Pattern NOW =
      Pattern.compile("(?i)(CURRENT_TIMESTAMP|NOW|LOCALTIME|LOCALTIMESTAMP)(\\(\\d?\\))?");
  private static final Pattern DATETIME =
      Pattern.compile("(?!0000)\\d{4}-\\d\\d-\\d\\d( \\d\\d:\\d\\d:\\d\\d(\\.\\d{1,6})?)?");
  private static final Pattern TIME = Pattern.compile("\\d\\d:\\d\\d:\\d\\d(\\.\\d{1,6})?");

  /** Within an expression, the server prints and parses a literal again, and may mangle it. */
  private static final Pattern PLAIN_EXPRESSION = Pattern.compile("\\('[ -~&&[^'\\\\]]{0,63}'\\)");

  /** These have the printable characters of ASCII at its codes. */
  private static final Set<String> COMMON_CHARSETS =
      Set.of("utf8mb4", "utf8mb3", "latin1", "ascii");

  private static final String ZERO_DATE = "0000-00-00";
  private static final String ZERO_DATETIME = ZERO_DATE + " 00:00:00";
  private static final int FIRST_YEAR = 1901;
  private static final int NANO_DIGITS = 9;

  /**
   * @param defaultAltered whether another clause of the statement alters the column too
   */
  void note(
      MySqlTableEditor.DeclaredColumn declared, boolean defaultAltered, ColumnChanges changes) {
    String name = column.name();
    String given = declared.defaultText();
    boolean hasDefault = given != null && !given.equalsIgnoreCase("NULL");
    if (column.generated() || column.autoIncrement()) {
      changes.read(name, "was added with values that the server generates");
    } else if (defaultAltered) {
      changes.read(name, "was added and altered in one statement");
    } else if (hasDefault || !column.nullable() || declared.isNotNullByMode(settings)) {
      (given != null && hasDefault ? of(given) : implicit())
          .ifPresentOrElse(
              value -> changes.fill(name, value),
              () ->
                  changes.read(name, "was added with a default whose value only the server knows"));
    }
  }

  /** Of a column that may be NOT NULL and has no default. */
  private Optional<?> implicit() {
    return switch (column.type().family) {
      case INTEGER, DECIMAL, FLOAT, DOUBLE, BIT -> of("0");
      case YEAR -> Optional.of(0L);
      case TEXT, SET -> Optional.of("");
      case BYTES -> bytes("''");
      case ENUM -> text(column.labels().get(0));
      case DATE -> Optional.of(ZERO_DATE);
      case TIME -> Optional.of("00:00:00");
      case DATETIME -> Optional.of(ZERO_DATETIME);
      case TIMESTAMP, PRINTED, JSON, GEOMETRY -> Optional.empty();
    };
  }

  /** Takes what follows DEFAULT, without the spaces between its tokens. */
  private Optional<?> of(String literal) {
    if (literal.startsWith("(")) {
      return ofExpression(literal);
    }
    return switch (column.type().family) {
      case INTEGER -> number(literal).flatMap(AddedValue::integer);
      case DECIMAL ->
          number(literal)
              .map(number -> number.setScale(column.scale(), RoundingMode.HALF_UP).toPlainString());
      case FLOAT -> approximate(literal).map(number -> MySqlValues.widen(number.floatValue()));
      case DOUBLE -> approximate(literal);
      case BIT -> bits(literal).map(bits -> column.length() == 1 ? (Object) (bits == 1) : bits);
      case YEAR ->
          number(literal)
              .filter(year -> year.intValue() >= FIRST_YEAR)
              .flatMap(AddedValue::integer);
      case TEXT -> characters(literal).flatMap(this::fitted);
      case BYTES -> bytes(literal);
      case ENUM -> string(literal).filter(column.labels()::contains).flatMap(this::text);
      case SET -> string(literal).flatMap(this::members).flatMap(this::text);
      case DATE, DATETIME, TIMESTAMP -> dateTime(literal);
      case TIME -> string(literal).flatMap(this::time);
      case PRINTED, JSON, GEOMETRY -> Optional.empty();
    };
  }

  /** A TEXT or a JSON can have a default only in brackets. */
  private Optional<String> ofExpression(String expression) {
    if (column.type() == MySqlDataType.JSON || column.type() == MySqlDataType.JSON_TEXT) {
      return switch (expression.toUpperCase(Locale.ROOT)) {
        case "('[]')", "(JSON_ARRAY())" -> Optional.of("[]");
        case "('{}')", "(JSON_OBJECT())" -> Optional.of("{}");
        default -> Optional.empty();
      };
    }
    return column.type().family == MySqlDataType.Family.TEXT
            && PLAIN_EXPRESSION.matcher(expression).matches()
        ? fitted(expression.substring(2, expression.length() - 2))
        : Optional.empty();
  }

  private static Optional<String> string(String literal) {
    return STRING.matcher(literal).matches()
        ? Optional.of(MySqlSqlText.string(literal))
        : Optional.empty();
  }

  private static Optional<BigDecimal> number(String literal) {
    String digits =
        switch (literal.toUpperCase(Locale.ROOT)) {
          case "TRUE" -> "1";
          case "FALSE" -> "0";
          default -> string(literal).orElse(literal);
        };
    return NUMBER.matcher(digits).matches()
        ? Optional.of(new BigDecimal(digits))
        : Optional.empty();
  }

  private static Optional<Object> integer(BigDecimal number) {
    BigInteger whole = number.toBigInteger();
    return number.compareTo(new BigDecimal(whole)) == 0
        ? Optional.of(whole.bitLength() < Long.SIZE ? (Object) whole.longValue() : whole)
        : Optional.empty();
  }

  /** With declared digits the server rounds in binary, and a string can give a negative zero. */
  private Optional<Double> approximate(String literal) {
    return number(literal)
        .filter(number -> column.length() == 0 || integer(number).isPresent())
        .filter(number -> number.signum() != 0 || !literal.contains("-"))
        .map(number -> Double.valueOf(number.toString()));
  }

  /** In quotes, digits would stand for their characters' codes. */
  private static Optional<Long> bits(String literal) {
    Optional<BigInteger> bits =
        BITS.matcher(literal).matches()
            ? Optional.of(new BigInteger(literal.substring(2, literal.length() - 1), 2))
            : number(literal)
                .filter(number -> !literal.startsWith("'") && number.scale() == 0)
                .map(BigDecimal::toBigInteger);
    return bits.filter(number -> number.signum() >= 0 && number.bitLength() < Long.SIZE)
        .map(BigInteger::longValue);
  }

  private static Optional<String> characters(String literal) {
    return literal.matches("0|-?[1-9]\\d{0,17}") ? Optional.of(literal) : string(literal);
  }

  /** The server drops the spaces that do not fit, and a CHAR has none at its end. */
  private Optional<String> fitted(String given) {
    String kept = column.type() == MySqlDataType.CHAR ? given.replaceFirst(" +\\z", "") : given;
    return text(kept)
        .filter(
            text ->
                ColumnConversion.holdsCharacters(column, text.codePointCount(0, text.length())));
  }

  /** If it is sure to pass unchanged from the session's character set to the column's. */
  private Optional<String> text(String text) {
    boolean passes =
        !column.blurredLabels()
            && COMMON_CHARSETS.contains(column.charset())
            && text.codePoints().allMatch(code -> code < 0x80 || isBeyondAsciiKept(code));
    return passes ? Optional.of(text) : Optional.empty();
  }

  /** U+FFFD may stand for bytes of the statement that were no character. */
  private boolean isBeyondAsciiKept(int code) {
    return settings.fullUnicode()
        && code < 0xFFFD
        && (column.charset().startsWith("utf8")
            || (column.charset().equals("latin1") && code >= 0xA0 && code <= 0xFF));
  }

  /** A set prints its members in the order of its definition. */
  private Optional<String> members(String given) {
    List<String> members = given.isEmpty() ? List.of() : List.of(given.split(",", -1));
    return column.labels().containsAll(members) && !column.labels().contains("")
        ? Optional.of(String.join(",", column.labels().stream().filter(members::contains).toList()))
        : Optional.empty();
  }

  private Optional<String> bytes(String literal) {
    Optional<byte[]> given =
        HEX.matcher(literal).matches()
            ? Optional.of(HexFormat.of().parseHex(literal.substring(2).replace("'", "")))
            : string(literal)
                .filter(text -> text.isEmpty() || settings.fullUnicode())
                .filter(US_ASCII.newEncoder()::canEncode)
                .map(text -> text.getBytes(US_ASCII));
    boolean padded = column.type() == MySqlDataType.BINARY;
    return given
        .filter(bytes -> column.type() != MySqlDataType.VECTOR)
        .map(bytes -> MySqlValues.binary(padded ? Arrays.copyOf(bytes, column.length()) : bytes));
  }

  private Optional<String> dateTime(String literal) {
    if (NOW.matcher(literal).matches()) {
      return now();
    }
    String text = string(literal).orElse("");
    if (text.equals(ZERO_DATE) || text.equals(ZERO_DATETIME)) {
      return Optional.of(column.type() == MySqlDataType.DATE ? ZERO_DATE : ZERO_DATETIME);
    } else if (!DATETIME.matcher(text).matches()) {
      return Optional.empty();
    }
    try {
      if (column.type() == MySqlDataType.DATE) {
        return Optional.of(LocalDate.parse(text).toString());
      }
      LocalDateTime time =
          LocalDateTime.parse(text.contains(" ") ? text.replace(' ', 'T') : text + "T00:00");
      if (!fitsScale(time)) {
        return Optional.empty();
      }
      return column.type() == MySqlDataType.DATETIME
          ? Optional.of(printed(time))
          : settings.offset().map(zone -> printed(time.minusSeconds(zone.getTotalSeconds())) + "Z");
    } catch (DateTimeException onNoRealDay) {
      return Optional.empty();
    }
  }

  /** All rows get the time at which the statement began, cut off at the column's digits. */
  private Optional<String> now() {
    boolean instant = column.type() == MySqlDataType.TIMESTAMP;
    Optional<ZoneOffset> zone = instant ? Optional.of(ZoneOffset.UTC) : settings.offset();
    return settings
        .began()
        .flatMap(began -> zone.map(offset -> LocalDateTime.ofInstant(began, offset)))
        .map(time -> time.minusNanos(excessNanos(time)))
        .map(time -> printed(time) + (instant ? "Z" : ""));
  }

  private Optional<String> time(String text) {
    try {
      return Optional.of(text)
          .filter(TIME.asMatchPredicate())
          .map(LocalTime::parse)
          .filter(this::fitsScale)
          .map(DateTimeFormatter.ISO_LOCAL_TIME::format);
    } catch (DateTimeException beyondADay) {
      return Optional.empty();
    }
  }

  /** Further digits are rounded or cut off, as sql_mode says. */
  private boolean fitsScale(TemporalAccessor time) {
    return excessNanos(time) == 0;
  }

  private int excessNanos(TemporalAccessor time) {
    int unit = BigInteger.TEN.pow(NANO_DIGITS - column.scale()).intValueExact();
    return time.get(ChronoField.NANO_OF_SECOND) % unit;
  }

  private static String printed(LocalDateTime time) {
    return DateTimeFormatter.ISO_LOCAL_DATE_TIME.format(time);
  }
}
