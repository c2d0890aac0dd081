package dev.firn.sandbox.translate;

import dev.firn.sandbox.sql.SqlError;
import dev.firn.sandbox.sql.Type;
import dev.firn.sandbox.sql.Type.Kind;
import dev.firn.sandbox.value.Scalars;
import java.util.List;

/** Which conversions Snowflake makes unasked, and where values of different types meet. */
final class Coercion {
  private static final Type NUMBER_IN_TEXT = Type.number(18, 5);
  private static final Type NUMBER_IN_VARIANT = Type.number(Type.MAX_PRECISION, 12);

  private Coercion() {}

  static boolean allowed(Type from, Type to) {
    if (from.is(to.kind()) || from.is(Kind.NULL)) {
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
  static Type numeric(Term term) {
    String constant = term.constant();
    return switch (term.type().kind()) {
      case NUMBER, FLOAT -> term.type();
      case NULL -> Type.COUNT;
      case TEXT ->
          constant != null && Scalars.isNumber(constant)
              ? Scalars.typeOf(constant)
              : NUMBER_IN_TEXT;
      default -> Type.FLOAT;
    };
  }

  /** The type of a CASE, COALESCE or UNION over these. */
  static Type common(List<Term> terms) {
    boolean anyNumber = terms.stream().anyMatch(term -> term.is(Kind.NUMBER));
    return terms.stream()
        .map(term -> anyNumber && term.is(Kind.TEXT) ? numeric(term) : term.type())
        .reduce(Type.NULL, Coercion::wider);
  }

  /** The type as which these are compared: beside a scalar, a VARIANT gives up its content. */
  static Type comparable(List<Term> terms) {
    List<Term> others = terms.stream().filter(term -> !term.is(Kind.VARIANT)).toList();
    Type type = common(others);
    if (others.size() == terms.size() || type.is(Kind.NULL) || type.semiStructured()) {
      return common(terms);
    }
    return type.is(Kind.NUMBER) ? wider(type, NUMBER_IN_VARIANT) : unbounded(type);
  }

  private static Type wider(Type a, Type b) {
    if (a.is(Kind.NUMBER) && b.is(Kind.NUMBER)) {
      int scale = Math.max(a.scale(), b.scale());
      int whole = Math.max(a.size() - a.scale(), b.size() - b.scale());
      return Type.number(Math.min(Type.MAX_PRECISION, whole + scale), scale);
    } else if (a.is(b.kind())) {
      return new Type(a.kind(), Math.max(a.size(), b.size()), Math.max(a.scale(), b.scale()));
    } else if (a.is(Kind.NULL) || b.is(Kind.NULL)) {
      return a.is(Kind.NULL) ? b : a;
    }
    Type weak = strength(a) < strength(b) ? a : b;
    Type strong = strength(a) < strength(b) ? b : a;
    if (weak.is(Kind.TEXT) && strong.is(Kind.VARIANT)) {
      return Type.TEXT;
    } else if (!allowed(weak, strong) || (weak.is(Kind.TIME) && strong.temporal())) {
      throw SqlError.compilation(1790, "42601", "incompatible types: [" + a + "] and [" + b + "]");
    }
    return unbounded(strong);
  }

  private static Type unbounded(Type type) {
    if (type.timestamp() || type.is(Kind.TIME)) {
      return new Type(type.kind(), 0, 9);
    }
    return type.is(Kind.TEXT) ? Type.TEXT : type;
  }

  /** Of two kinds that meet, the weaker is converted. */
  private static int strength(Type type) {
    return switch (type.kind()) {
      case NULL, TEXT -> 0;
      case NUMBER, TIME, BINARY, OBJECT, ARRAY -> 1;
      case FLOAT, DATE -> 2;
      case BOOLEAN, TIMESTAMP_NTZ -> 3;
      case TIMESTAMP_LTZ -> 4;
      case TIMESTAMP_TZ -> 5;
      case VARIANT -> 6;
    };
  }
}
