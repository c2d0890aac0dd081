package dev.firn.standin.translate;

import dev.firn.standin.sql.SqlError;
import dev.firn.standin.sql.SqlType;
import dev.firn.standin.sql.SqlType.Kind;
import dev.firn.standin.value.ScalarParser;
import java.util.List;

/** Which conversions Snowflake makes unasked, and where values of different types meet. */
public final class Coercion {
  private static final SqlType NUMBER_IN_TEXT = SqlType.number(18, 5);
  private static final SqlType NUMBER_IN_VARIANT = SqlType.number(SqlType.MAX_PRECISION, 12);

  private Coercion() {}

  public static boolean allowed(SqlType from, SqlType to) {
    if (from.standsAlone() || to.standsAlone()) {
      return from.equals(to) || from.is(Kind.NULL);
    } else if (from.is(to.kind()) || from.is(Kind.NULL)) {
      return true;
    } else if (from.is(Kind.BINARY) || to.is(Kind.BINARY)) {
      return false;
    } else if (from.is(Kind.VARIANT)) {
      return true;
    } else if (to.is(Kind.VARIANT)) {
      return from.semiStructured() || from.numeric() || from.is(Kind.BOOLEAN);
    } else if (from.semiStructured() || to.semiStructured()) {
      return false;
    }
    return from.is(Kind.TEXT)
        || to.is(Kind.TEXT)
        || (from.temporal() && to.temporal())
        || (from.numeric() && (to.numeric() || to.is(Kind.BOOLEAN)));
  }

  /** The type as which an operand takes part in arithmetic. */
  public static SqlType numeric(TypedSql term) {
    String constant = term.constant();
    return switch (term.type().kind()) {
      case NUMBER, FLOAT -> term.type();
      case NULL -> SqlType.COUNT;
      case TEXT ->
          constant != null && ScalarParser.isNumber(constant)
              ? ScalarParser.typeOf(constant)
              : NUMBER_IN_TEXT;
      default -> SqlType.FLOAT;
    };
  }

  /** The type of a CASE, COALESCE or UNION over these. */
  public static SqlType common(List<TypedSql> terms) {
    boolean anyNumber = terms.stream().anyMatch(term -> term.is(Kind.NUMBER));
    return terms.stream()
        .map(term -> anyNumber && term.is(Kind.TEXT) ? numeric(term) : term.type())
        .reduce(SqlType.NULL, Coercion::wider);
  }

  /** The type as which these are compared: beside a scalar, a VARIANT gives up its content. */
  static SqlType comparable(List<TypedSql> terms) {
    terms.forEach(Coercion::requireComparable);
    List<TypedSql> others = terms.stream().filter(term -> !term.is(Kind.VARIANT)).toList();
    SqlType type = common(others);
    if (others.size() == terms.size() || type.is(Kind.NULL) || type.semiStructured()) {
      return common(terms);
    }
    return type.is(Kind.NUMBER) ? wider(type, NUMBER_IN_VARIANT) : unbounded(type);
  }

  /** Snowflake neither compares, sorts nor groups by shapes. */
  static TypedSql requireComparable(TypedSql term) {
    if (term.type().geospatial()) {
      throw SqlError.invalid("Expressions of type " + term.type() + " cannot be compared.");
    }
    return term;
  }

  private static SqlType wider(SqlType a, SqlType b) {
    if (a.is(Kind.NUMBER) && b.is(Kind.NUMBER)) {
      int scale = Math.max(a.scale(), b.scale());
      int whole = Math.max(a.size() - a.scale(), b.size() - b.scale());
      return SqlType.number(Math.min(SqlType.MAX_PRECISION, whole + scale), scale);
    } else if (a.is(b.kind()) && allowed(a, b)) {
      return new SqlType(a.kind(), Math.max(a.size(), b.size()), Math.max(a.scale(), b.scale()));
    } else if (a.is(Kind.NULL) || b.is(Kind.NULL)) {
      return a.is(Kind.NULL) ? b : a;
    }
    SqlType weak = strength(a) < strength(b) ? a : b;
    SqlType strong = strength(a) < strength(b) ? b : a;
    if (weak.is(Kind.TEXT) && strong.is(Kind.VARIANT)) {
      return SqlType.TEXT;
    } else if (!allowed(weak, strong) || (weak.is(Kind.TIME) && strong.temporal())) {
      throw SqlError.compilation(1790, "42601", "incompatible types: [" + a + "] and [" + b + "]");
    }
    return unbounded(strong);
  }

  private static SqlType unbounded(SqlType type) {
    if (type.timestamp() || type.is(Kind.TIME)) {
      return new SqlType(type.kind(), 0, 9);
    }
    return type.is(Kind.TEXT) ? SqlType.TEXT : type;
  }

  /** Of two kinds that meet, the weaker is converted. */
  private static int strength(SqlType type) {
    return switch (type.kind()) {
      case NULL, TEXT -> 0;
      case NUMBER, TIME, BINARY, OBJECT, ARRAY, GEOGRAPHY, GEOMETRY, VECTOR -> 1;
      case FLOAT, DATE -> 2;
      case BOOLEAN, TIMESTAMP_NTZ -> 3;
      case TIMESTAMP_LTZ -> 4;
      case TIMESTAMP_TZ -> 5;
      case VARIANT -> 6;
    };
  }
}
