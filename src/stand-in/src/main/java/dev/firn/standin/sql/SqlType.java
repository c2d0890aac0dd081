package dev.firn.standin.sql;

/**
 * A Snowflake data type.
 *
 * @param size the precision of a number, or the length of text, binary or a vector
 * @param scale digits after the point, of a number or of seconds
 */
public record SqlType(Kind kind, int size, int scale) {
  /** Named as INFORMATION_SCHEMA names them. NULL is the type of the bare literal. */
  public enum Kind {
    NUMBER,
    FLOAT,
    TEXT,
    BOOLEAN,
    BINARY,
    DATE,
    TIME,
    TIMESTAMP_NTZ,
    TIMESTAMP_LTZ,
    TIMESTAMP_TZ,
    VARIANT,
    OBJECT,
    ARRAY,
    GEOGRAPHY,
    GEOMETRY,
    VECTOR,
    NULL
  }

  public static final int MAX_PRECISION = 38;
  public static final int MAX_TEXT_LENGTH = 134_217_728;
  public static final int MAX_BINARY_LENGTH = 67_108_864;

  public static final SqlType INTEGER = number(MAX_PRECISION, 0);
  public static final SqlType COUNT = number(18, 0);
  public static final SqlType FLOAT = of(Kind.FLOAT);
  public static final SqlType TEXT = new SqlType(Kind.TEXT, MAX_TEXT_LENGTH, 0);
  public static final SqlType BOOLEAN = of(Kind.BOOLEAN);
  public static final SqlType BINARY = new SqlType(Kind.BINARY, MAX_BINARY_LENGTH, 0);
  public static final SqlType DATE = of(Kind.DATE);
  public static final SqlType TIME = new SqlType(Kind.TIME, 0, 9);
  public static final SqlType TIMESTAMP_NTZ = new SqlType(Kind.TIMESTAMP_NTZ, 0, 9);
  public static final SqlType TIMESTAMP_LTZ = new SqlType(Kind.TIMESTAMP_LTZ, 0, 9);
  public static final SqlType TIMESTAMP_TZ = new SqlType(Kind.TIMESTAMP_TZ, 0, 9);
  public static final SqlType VARIANT = of(Kind.VARIANT);
  public static final SqlType OBJECT = of(Kind.OBJECT);
  public static final SqlType ARRAY = of(Kind.ARRAY);
  public static final SqlType GEOGRAPHY = of(Kind.GEOGRAPHY);
  public static final SqlType GEOMETRY = of(Kind.GEOMETRY);
  public static final SqlType NULL = of(Kind.NULL);

  public static SqlType number(int precision, int scale) {
    return new SqlType(Kind.NUMBER, precision, scale);
  }

  private static SqlType of(Kind kind) {
    return new SqlType(kind, 0, 0);
  }

  public boolean is(Kind other) {
    return kind == other;
  }

  public boolean numeric() {
    return kind == Kind.NUMBER || kind == Kind.FLOAT;
  }

  public boolean semiStructured() {
    return kind == Kind.VARIANT || kind == Kind.OBJECT || kind == Kind.ARRAY;
  }

  public boolean geospatial() {
    return kind == Kind.GEOGRAPHY || kind == Kind.GEOMETRY;
  }

  /** Whether it meets no other type unasked, and no VARIANT or clustering key holds it. */
  public boolean standsAlone() {
    return geospatial() || kind == Kind.VECTOR;
  }

  public boolean timestamp() {
    return kind == Kind.TIMESTAMP_NTZ || instant();
  }

  /** Whether a value is a point in time, rather than the reading of a clock. */
  public boolean instant() {
    return kind == Kind.TIMESTAMP_LTZ || kind == Kind.TIMESTAMP_TZ;
  }

  public boolean temporal() {
    return timestamp() || kind == Kind.DATE || kind == Kind.TIME;
  }

  /** As DESCRIBE TABLE prints it. */
  @Override
  public String toString() {
    return switch (kind) {
      case NUMBER -> "NUMBER(" + size + "," + scale + ")";
      case TEXT -> "VARCHAR(" + size + ")";
      case BINARY -> "BINARY(" + size + ")";
      case TIME, TIMESTAMP_NTZ, TIMESTAMP_LTZ, TIMESTAMP_TZ -> kind + "(" + scale + ")";
      case VECTOR -> "VECTOR(FLOAT, " + size + ")";
      case FLOAT, BOOLEAN, DATE, VARIANT, OBJECT, ARRAY, GEOGRAPHY, GEOMETRY, NULL -> kind.name();
    };
  }
}
