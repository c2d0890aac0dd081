package dev.firn.sandbox.translate;

import dev.firn.sandbox.sql.SqlError;
import dev.firn.sandbox.sql.Type;
import dev.firn.sandbox.sql.Type.Kind;
import java.util.List;

/** Logic, comparison and arithmetic, with the scales that Snowflake gives to results. */
final class Operators {
  private static final int MAX_ADDED_SCALE = 12;
  private static final int SCALE_OF_DIVISION = 6;

  private final Casts casts;

  Operators(Casts casts) {
    this.casts = casts;
  }

  Term apply(String operator, List<Term> operands) {
    Term first = operands.get(0);
    return switch (operator) {
      case "AND", "OR" ->
          truth(Duck.chain(operator, operands.stream().map(this::condition).toList()));
      case "NOT" -> truth("(NOT " + condition(first) + ")");
      case "IS NULL" -> truth("(" + first.sql() + " IS NULL)");
      case "IN" -> in(operands);
      case "NEGATE" -> arithmetic("*", first, new Term("(-1)", Type.number(1, 0)));
      case "+", "-", "*", "/", "%" -> arithmetic(operator, first, operands.get(1));
      default -> compare(operator, first, operands.get(1));
    };
  }

  String condition(Term term) {
    return casts.implicit(term, Type.BOOLEAN).sql();
  }

  Term compare(String operator, Term left, Term right) {
    Type type = Coercion.comparable(List.of(left, right));
    boolean orders = operator.matches("[<>]=?");
    return truth(
        Duck.chain(
            operator,
            List.of(left, right).stream()
                .map(term -> casts.explicit(term, type))
                .map(term -> orders ? Casts.sortKey(term) : term.sql())
                .toList()));
  }

  Term arithmetic(String operator, Term left, Term right) {
    if (left.is(Kind.DATE) || right.is(Kind.DATE)) {
      return days(operator, left, right);
    }
    Term a = casts.implicit(left, Coercion.numeric(left));
    Term b = casts.implicit(right, Coercion.numeric(right));
    if (a.is(Kind.FLOAT) || b.is(Kind.FLOAT)) {
      return binary(operator, a, b, Type.FLOAT);
    }
    int scaleOfA = a.type().scale();
    int scale = Math.max(scaleOfA, b.type().scale());
    return switch (operator) {
      case "/" -> {
        int kept = Math.max(scaleOfA, Math.min(scaleOfA + SCALE_OF_DIVISION, MAX_ADDED_SCALE));
        String digits =
            JavaFunction.DIVIDE.call(
                Duck.cast(a.sql(), Type.TEXT), Duck.cast(b.sql(), Type.TEXT), kept);
        yield new Term(TextCasts.unscaled(digits, kept), widest(kept));
      }
      case "*" -> {
        Type type = widest(Math.min(scaleOfA + b.type().scale(), Math.max(scale, MAX_ADDED_SCALE)));
        String product = factor(a, type) + " * " + factor(b, type);
        yield inRange(Duck.cast(product, type), type);
      }
      default -> inRange(binary(operator, a, b, widest(scale)).sql(), widest(scale));
    };
  }

  /** DuckDB's widest integer has one digit more than NUMBER. */
  static Term inRange(String sql, Type type) {
    return new Term(
        type.equals(Type.INTEGER) ? Duck.cast(Duck.cast(sql, Duck.decimal(0)), type) : sql, type);
  }

  static Type widest(int scale) {
    return Type.number(Type.MAX_PRECISION, scale);
  }

  private static String factor(Term term, Type product) {
    return Duck.cast(
        term.sql(), product.scale() == 0 ? "HUGEINT" : Duck.decimal(term.type().scale()));
  }

  private static Term binary(String operator, Term a, Term b, Type type) {
    String right = Duck.cast(b.sql(), type);
    if (operator.equals("/") || operator.equals("%")) {
      String failure = Duck.fail(SqlError.divisionByZero());
      right = Duck.once(right, divisor -> Duck.when(divisor + " = 0", failure, divisor));
    }
    return new Term(Duck.chain(operator, List.of(Duck.cast(a.sql(), type), right)), type);
  }

  private Term days(String operator, Term left, Term right) {
    if (operator.equals("-") && left.is(Kind.DATE) && right.is(Kind.DATE)) {
      return new Term(Duck.chain(operator, List.of(left.sql(), right.sql())), Type.number(9, 0));
    } else if (operator.equals("+") && !left.is(Kind.DATE)) {
      return days(operator, right, left);
    } else if (!left.is(Kind.DATE) || !(operator.equals("+") || operator.equals("-"))) {
      throw Arguments.invalidTypes(operator, List.of(left, right));
    }
    String count = Duck.cast(casts.implicit(right, Type.INTEGER).sql(), "INTEGER");
    return new Term(Duck.chain(operator, List.of(left.sql(), count)), Type.DATE);
  }

  private Term in(List<Term> operands) {
    List<String> sql = casts.all(operands, Coercion.comparable(operands));
    return truth("(" + sql.get(0) + Duck.call(" IN ", sql.subList(1, sql.size())) + ")");
  }

  private static Term truth(String sql) {
    return new Term(sql, Type.BOOLEAN);
  }
}
