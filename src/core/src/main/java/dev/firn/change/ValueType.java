package dev.firn.change;

import com.fasterxml.jackson.annotation.JsonIgnore;
import com.fasterxml.jackson.annotation.JsonInclude;
import java.math.BigDecimal;
import java.math.RoundingMode;
import org.jspecify.annotations.Nullable;

/**
 * What a column holds, apart from any one database's name for it.
 *
 * @param precision the digits of a {@link Kind#DECIMAL}, the length of a type that {@link #isLong},
 *     or the dimension of a {@link Natural#VECTOR}; 0 for others
 * @param scale the digits of a {@link Kind#DECIMAL} after its point; 0 for other kinds
 * @param defaulted whether Firn chose it for a vector, or for decimals that no warehouse number
 *     holds whole. A column that exists does not change to such a type unasked
 * @param natural the type that a rule has given its warehouse column. Its values keep their form
 */
public record ValueType(
    Kind kind,
    int precision,
    int scale,
    @JsonInclude(JsonInclude.Include.NON_DEFAULT) boolean defaulted,
    @JsonInclude(JsonInclude.Include.NON_NULL) @Nullable Natural natural) {
  public ValueType(Kind kind, int precision, int scale, boolean defaulted) {
    this(kind, precision, scale, defaulted, null);
  }

  /** Named as in Snowflake. */
  public enum Natural {
    /** Of an integer that is 0 or 1. */
    BOOLEAN,
    /** Of {@code {"wkb":"hex","srid":4326}}. */
    GEOGRAPHY,
    /** Of the same with any SRID. */
    GEOMETRY,
    /** Of a JSON array of numbers. */
    VECTOR;

    /** Of the values that it is for. */
    public Kind kind() {
      return this == BOOLEAN ? Kind.INTEGER : Kind.JSON;
    }
  }

  /**
   * Each kind has one Java form, the same from the log and from a snapshot. A value that has no
   * such form, like the date {@code infinity}, is the {@code String} that its database prints.
   */
  public enum Kind {
    /** {@code Long}, or {@code BigInteger} beyond its range. */
    INTEGER,
    /** A {@code String} of plain digits, with the scale that the source prints. */
    DECIMAL,
    /** {@code Double}. */
    FLOAT,
    /** {@code Boolean}. */
    BOOLEAN,
    /** {@code String}. */
    TEXT,
    /** A {@code String} in padded base64. */
    BINARY,
    /** A {@code String} like {@code 2024-02-29}. */
    DATE,
    /** A {@code String} like {@code 13:14:00} or {@code 13:14:15.5}: no zeros end a fraction. */
    TIME,
    /** A {@code String}: a date, {@code T} and a time. */
    TIMESTAMP,
    /** A {@code String}: a timestamp in UTC, and {@code Z}. */
    INSTANT,
    /** A {@code String} that holds a JSON document. */
    JSON
  }

  /** Of the warehouse's exact numbers. */
  public static final int MOST_DIGITS = 38;

  /** Of the warehouse's longest text. Its longest binary value has half as many. */
  public static final int MOST_BYTES = 128 * 1024 * 1024;

  /** For decimals whose source declares no precision. */
  public static final ValueType BARE_DECIMAL = defaultedDecimal(9);

  /** An array of numbers, whose text is that of the VARCHAR which release 0.1.0 made of it. */
  public static final ValueType VECTOR = new ValueType(Kind.JSON, 0, 0, true);

  /** Leaves twenty digits before the point. */
  private static final int LARGEST_WIDE_SCALE = 18;

  public static boolean fitsNumber(long digits, int scale) {
    return digits <= MOST_DIGITS && scale < MOST_DIGITS;
  }

  public static ValueType of(Kind kind) {
    return new ValueType(kind, 0, 0, false);
  }

  /**
   * The same number where the warehouse has it, and otherwise its widest one, which rounds. Only
   * what has too many digits before the point for that is text.
   */
  public static ValueType decimal(int precision, int scale) {
    // PostgreSQL allows a scale below zero or above the precision.
    int fraction = Math.max(scale, 0);
    int whole = Math.max(precision - scale, 0);
    if (fitsNumber(whole + fraction, fraction)) {
      return new ValueType(Kind.DECIMAL, whole + fraction, fraction, false);
    } else if (whole > MOST_DIGITS) {
      return of(Kind.TEXT);
    }
    return defaultedDecimal(
        whole + fraction == MOST_DIGITS ? fraction - 1 : Math.min(fraction, LARGEST_WIDE_SCALE));
  }

  /** The dimension is 0 unless it is a vector. */
  public static ValueType of(Natural natural, int dimension) {
    return new ValueType(natural.kind(), dimension, 0, false, natural);
  }

  /** As it would be without a rule. */
  public ValueType plain() {
    return natural == null ? this : of(kind);
  }

  @JsonIgnore
  public boolean isShape() {
    return natural == Natural.GEOGRAPHY || natural == Natural.GEOMETRY;
  }

  public static ValueType defaultedDecimal(int scale) {
    return new ValueType(Kind.DECIMAL, MOST_DIGITS, scale, true);
  }

  /** Text or binary at the warehouse's greatest length. Any other type stays as it is. */
  public ValueType lengthened() {
    return equals(of(Kind.TEXT)) || equals(of(Kind.BINARY))
        ? new ValueType(kind, kind == Kind.TEXT ? MOST_BYTES : MOST_BYTES / 2, 0, false)
        : this;
  }

  /** Whether it has been {@link #lengthened}, which only a warehouse column's type can be. */
  @JsonIgnore
  public boolean isLong() {
    return kind != Kind.DECIMAL && natural == null && precision > 0;
  }

  /** The same type, once the user has asked for it. */
  public ValueType requested() {
    return new ValueType(kind, precision, scale, false);
  }

  /**
   * What a decimal column of this type holds for a value: the value itself, or it rounded half away
   * from zero. Null if it is too large, or no number.
   */
  public @Nullable BigDecimal rounded(String exact) {
    // An exponent is no form of a decimal, and could stand for any number of digits.
    if (exact.indexOf('e') >= 0 || exact.indexOf('E') >= 0) {
      return null;
    }
    try {
      BigDecimal number = new BigDecimal(exact).setScale(scale, RoundingMode.HALF_UP);
      return number.precision() <= precision ? number : null;
    } catch (NumberFormatException e) {
      return null;
    }
  }

  /** Whether a warehouse column of this type can become one of the other in place. */
  public boolean widensTo(ValueType other) {
    if (natural != null || other.natural != null) {
      return equals(other);
    }
    return kind == other.kind && scale == other.scale && precision <= other.precision;
  }
}
