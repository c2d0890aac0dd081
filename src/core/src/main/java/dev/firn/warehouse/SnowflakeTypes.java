package dev.firn.warehouse;

import dev.firn.change.ValueType;
import dev.firn.change.ValueType.Natural;
import dev.firn.snowflake.sql.Sql;
import java.time.Instant;
import java.time.temporal.ChronoUnit;
import java.util.Arrays;

/** Snowflake's type for each kind of value, and the SQL that reads one from a change log's cell. */
public final class SnowflakeTypes {

  public static final String INTEGER = "NUMBER(38,0)";
  public static final String TEXT = "VARCHAR";
  public static final String INSTANT = "TIMESTAMP_TZ(6)";

  /** Ends a CREATE TABLE. An inherited collation would make one key of 'a' and 'A'. */
  public static final String UNCOLLATED = "DEFAULT_DDL_COLLATION = ''";

  private SnowflakeTypes() {}

  public static String of(ValueType type) {
    Natural natural = type.natural();
    if (natural != null) {
      return natural == Natural.VECTOR ? "VECTOR(FLOAT, " + type.precision() + ")" : natural.name();
    }
    return switch (type.kind()) {
      case INTEGER -> INTEGER;
      case DECIMAL -> "NUMBER(" + type.precision() + "," + type.scale() + ")";
      case FLOAT -> "FLOAT";
      case BOOLEAN -> "BOOLEAN";
      case TEXT -> TEXT + length(type);
      case BINARY -> "BINARY" + length(type);
      case DATE -> "DATE";
      case TIME -> "TIME(6)";
      case TIMESTAMP -> "TIMESTAMP_NTZ(6)";
      case INSTANT -> INSTANT;
      case JSON -> "VARIANT";
    };
  }

  private static String length(ValueType type) {
    return type.isLong() ? "(" + type.precision() + ")" : "";
  }

  /** The cell's value; NULL where it is null, absent or has overflowed with no approximation. */
  public static String value(ValueType type, String cell) {
    return parsed(type, "CAST(IFF(IS_ARRAY(%1$s), GET(%1$s, 1), %1$s) AS VARCHAR)".formatted(cell));
  }

  /** The same without approximations. */
  public static String exactValue(ValueType type, String cell) {
    return parsed(type, "IFF(IS_ARRAY(%1$s), NULL, CAST(%1$s AS VARCHAR))".formatted(cell));
  }

  /** The same for a cell that is known not to have overflowed. */
  public static String fittingValue(ValueType type, String cell) {
    return parsed(type, "CAST(%s AS VARCHAR)".formatted(cell));
  }

  /** Snowflake casts no NULL to a shape. */
  public static String nullOf(ValueType type) {
    return type.isShape()
        ? parsed(type, "CAST(NULL AS VARCHAR)")
        : "CAST(NULL AS " + of(type) + ")";
  }

  /** The value of a text that is sure to cast. */
  public static String parsed(ValueType type, String text) {
    if (type.isShape()) {
      String wkb = "CAST(GET(TRY_PARSE_JSON(%s), 'wkb') AS VARCHAR)".formatted(text);
      return type.natural() == Natural.GEOGRAPHY
          ? "TRY_TO_GEOGRAPHY(" + wkb + ")"
          : "TRY_TO_GEOMETRY(%s, CAST(GET(TRY_PARSE_JSON(%s), 'srid') AS %s))"
              .formatted(wkb, text, INTEGER);
    } else if (type.natural() == Natural.VECTOR) {
      return "CAST(PARSE_JSON(%s) AS %s)".formatted(text, of(type));
    }
    return switch (type.kind()) {
      case TEXT -> sized(type, text);
      case BINARY -> sized(type, "TO_BINARY(" + text + ", 'BASE64')");
      case JSON -> "PARSE_JSON(" + text + ")";
      case INTEGER, DECIMAL, FLOAT, BOOLEAN, DATE, TIME, TIMESTAMP, INSTANT ->
          "CAST(" + text + " AS " + of(type) + ")";
    };
  }

  /** A table that is made from a query gets the default length unless the query names another. */
  private static String sized(ValueType type, String value) {
    return type.isLong() ? "CAST(" + value + " AS " + of(type) + ")" : value;
  }

  /** A text that {@link #parsed} gives the value back for. A float's may be rounded. */
  public static String text(ValueType type, String value) {
    Natural natural = type.natural();
    if (natural != null) {
      return switch (natural) {
        case BOOLEAN -> "CASE WHEN %1$s THEN '1' WHEN NOT %1$s THEN '0' END".formatted(value);
        case VECTOR -> "TO_JSON(CAST(%s AS ARRAY))".formatted(value);
        case GEOGRAPHY, GEOMETRY ->
            "CONCAT('{\"wkb\":\"', LOWER(HEX_ENCODE(ST_ASWKB(%1$s))), '\",\"srid\":', TO_VARCHAR(ST_SRID(%1$s)), '}')"
                .formatted(value);
      };
    }
    return switch (type.kind()) {
      case TEXT -> value;
      case BINARY -> "BASE64_ENCODE(" + value + ")";
      case JSON -> "TO_JSON(" + value + ")";
      case DATE -> "TO_VARCHAR(" + value + ", 'YYYY-MM-DD')";
      case TIME -> "TO_VARCHAR(" + value + ", 'HH24:MI:SS.FF6')";
      case TIMESTAMP -> "TO_VARCHAR(" + value + ", 'YYYY-MM-DD HH24:MI:SS.FF6')";
      case INSTANT -> "TO_VARCHAR(" + value + ", 'YYYY-MM-DD HH24:MI:SS.FF6 TZH:TZM')";
      case INTEGER, DECIMAL, FLOAT, BOOLEAN -> "CAST(" + value + " AS VARCHAR)";
    };
  }

  /** The text of a cell that has overflowed; NULL for any other. */
  public static String overflow(String cell) {
    return "IFF(IS_ARRAY(%1$s), CAST(GET(%1$s, 0) AS VARCHAR), NULL)".formatted(cell);
  }

  /** The same, and also the text of a shape that Snowflake refuses or alters. */
  public static String overflow(ValueType type, String cell) {
    return orAltered(
        overflow(cell), type, "IFF(IS_ARRAY(%1$s), NULL, CAST(%1$s AS VARCHAR))".formatted(cell));
  }

  /**
   * An overflow, or else the text of a shape that does not come back as it was. Snowflake rounds
   * coordinates, repairs some shapes and refuses others, by rules that only it knows.
   */
  public static String orAltered(String overflow, ValueType type, String text) {
    return type.isShape()
        ? "COALESCE(%1$s, IFF(%2$s = %3$s, NULL, %3$s))"
            .formatted(overflow, text(type, parsed(type, text)), text)
        : overflow;
  }

  /** What stands for a value where it is compared or grouped by, as a shape cannot be. */
  public static String comparable(ValueType type, String value) {
    return type.natural() == null ? value : text(type, value);
  }

  /** Whether a value that a source can use as a key may not fit this type. */
  public static boolean overflowsAsKey(ValueType type) {
    return switch (type.kind()) {
      case INTEGER, FLOAT, BOOLEAN, TEXT, BINARY -> false;
      case DECIMAL, DATE, TIME, TIMESTAMP, INSTANT, JSON -> true;
    };
  }

  /**
   * Whether a column of the first type, as DESCRIBE prints it, takes values of the second without
   * rounding them. One that is too short is fine, since it refuses a value instead of changing it.
   */
  public static boolean takes(String actual, String wanted) {
    String kind = kind(wanted);
    if (kind.equals("VECTOR")) {
      return actual.replace(" ", "").equals(wanted.replace(" ", ""));
    }
    return kind(actual).equals(kind) && fraction(actual) >= fraction(wanted);
  }

  /** Whether ALTER COLUMN can turn the first type into the second, and that makes it larger. */
  public static boolean widens(String actual, String wanted) {
    return (wanted.startsWith("NUMBER(") || wanted.startsWith(TEXT + "("))
        && actual.startsWith(kind(wanted) + "(")
        && fraction(actual) == fraction(wanted)
        && arguments(actual)[0] < arguments(wanted)[0];
  }

  private static String kind(String type) {
    return type.split("[( ]", 2)[0];
  }

  private static int fraction(String type) {
    return switch (kind(type)) {
      case "NUMBER" -> arguments(type)[1];
      case "TIME", "TIMESTAMP_NTZ", "TIMESTAMP_TZ" -> arguments(type)[0];
      default -> 0;
    };
  }

  private static int[] arguments(String type) {
    String inside = type.substring(type.indexOf('(') + 1, type.indexOf(')'));
    return Arrays.stream(inside.split(",", -1))
        .map(String::strip)
        .mapToInt(Integer::parseInt)
        .toArray();
  }

  public static String literal(Instant instant) {
    return "CAST(%s AS %s)"
        .formatted(Sql.text(instant.truncatedTo(ChronoUnit.MICROS).toString()), INSTANT);
  }
}
