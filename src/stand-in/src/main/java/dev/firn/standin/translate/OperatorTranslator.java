package dev.firn.standin.translate;

import dev.firn.standin.sql.SqlError;
import dev.firn.standin.sql.SqlType;
import dev.firn.standin.sql.SqlType.Kind;
import dev.firn.standin.translate.function.FunctionCall;
import dev.firn.standin.translate.function.JavaFunction;
import java.math.BigInteger;
import java.util.List;

/** Logic, comparison and arithmetic, with the scales that Snowflake gives to results. */
public final class OperatorTranslator {
  private static final int MAX_ADDED_SCALE = 12;
  private static final int SCALE_OF_DIVISION = 6;

  /** How far HUGEINT reaches beyond the greatest NUMBER. */
  private static final BigInteger SPARE =
      BigInteger.TWO.pow(127).subtract(BigInteger.TEN.pow(SqlType.MAX_PRECISION));

  private final CastTranslator casts;

  OperatorTranslator(CastTranslator casts) {
    this.casts = casts;
  }

  public TypedSql apply(String operator, List<TypedSql> operands) {
    TypedSql first = operands.get(0);
    return switch (operator) {
      case "AND", "OR" ->
          truth(DuckDbSql.chain(operator, operands.stream().map(this::condition).toList()));
      case "NOT" -> truth("(NOT " + condition(first) + ")");
      case "IS NULL" -> truth("(" + first.sql() + " IS NULL)");
      case "IN" -> in(operands);
      case "NEGATE" -> arithmetic("*", first, new TypedSql("(-1)", SqlType.number(1, 0)));
      case "+", "-", "*", "/", "%" -> arithmetic(operator, first, operands.get(1));
      default -> compare(operator, first, operands.get(1));
    };
  }

  public String condition(TypedSql term) {
    return casts.implicit(term, SqlType.BOOLEAN).sql();
  }

  public TypedSql compare(String operator, TypedSql left, TypedSql right) {
    SqlType type = Coercion.comparable(List.of(left, right));
    boolean orders = operator.matches("[<>]=?");
    return truth(
        DuckDbSql.chain(
            operator,
            List.of(left, right).stream()
                .map(term -> casts.explicit(term, type))
                .map(term -> orders ? CastTranslator.sortKey(term) : term.sql())
                .toList()));
  }

  public TypedSql arithmetic(String operator, TypedSql left, TypedSql right) {
    if (left.is(Kind.DATE) || right.is(Kind.DATE)) {
      return days(operator, left, right);
    }
    TypedSql a = casts.implicit(left, Coercion.numeric(left));
    TypedSql b = casts.implicit(right, Coercion.numeric(right));
    if (a.is(Kind.FLOAT) || b.is(Kind.FLOAT)) {
      return binary(operator, a, b, SqlType.FLOAT);
    }
    int scaleOfA = a.type().scale();
    int scale = Math.max(scaleOfA, b.type().scale());
    return switch (operator) {
      case "/" -> {
        int kept = Math.max(scaleOfA, Math.min(scaleOfA + SCALE_OF_DIVISION, MAX_ADDED_SCALE));
        String digits =
            JavaFunction.DIVIDE.call(
                DuckDbSql.cast(a.sql(), SqlType.TEXT), DuckDbSql.cast(b.sql(), SqlType.TEXT), kept);
        yield new TypedSql(TextCasts.unscaled(digits, kept), widest(kept));
      }
      case "*" -> {
        SqlType type =
            widest(Math.min(scaleOfA + b.type().scale(), Math.max(scale, MAX_ADDED_SCALE)));
        String product = factor(a, type) + " * " + factor(b, type);
        yield inRange(DuckDbSql.cast(product, type), type);
      }
      case "%" -> remainder(a, b, widest(scale));
      default -> inRange(binary(operator, a, b, widest(scale)).sql(), widest(scale));
    };
  }

  /**
   * DuckDB's widest integer has one digit more than NUMBER. Shifting a value to either end of that
   * range fails if it has the digit, and needs no division as a cast to DECIMAL and back does.
   */
  public static TypedSql inRange(String sql, SqlType type) {
    String shifted =
        "(CAST(%1$s AS HUGEINT) + %2$s - %3$s + %4$s)"
            .formatted(
                sql, SPARE, SPARE.shiftLeft(1).add(BigInteger.ONE), SPARE.add(BigInteger.ONE));
    return new TypedSql(type.equals(SqlType.INTEGER) ? shifted : sql, type);
  }

  public static SqlType widest(int scale) {
    return SqlType.number(SqlType.MAX_PRECISION, scale);
  }

  /** DuckDB divides 64 bits far faster than 128. */
  private static TypedSql remainder(TypedSql a, TypedSql b, SqlType type) {
    if (type.scale() > 0 || !b.sql().matches("[1-9]\\d{0,17}")) {
      return binary("%", a, b, type);
    }
    String either =
        "coalesce(CAST(TRY_CAST(%1$s AS UBIGINT) %% %2$s::UBIGINT AS HUGEINT), %1$s %% %2$s)";
    return new TypedSql(DuckDbSql.once(a.sql(), value -> either.formatted(value, b.sql())), type);
  }

  private static String factor(TypedSql term, SqlType product) {
    return DuckDbSql.cast(
        term.sql(), product.scale() == 0 ? "HUGEINT" : DuckDbSql.decimal(term.type().scale()));
  }

  private static TypedSql binary(String operator, TypedSql a, TypedSql b, SqlType type) {
    String right = DuckDbSql.cast(b.sql(), type);
    if (operator.equals("/") || operator.equals("%")) {
      String failure = DuckDbSql.fail(SqlError.divisionByZero());
      right = DuckDbSql.once(right, divisor -> DuckDbSql.when(divisor + " = 0", failure, divisor));
    }
    return new TypedSql(
        DuckDbSql.chain(operator, List.of(DuckDbSql.cast(a.sql(), type), right)), type);
  }

  private TypedSql days(String operator, TypedSql left, TypedSql right) {
    if (operator.equals("-") && left.is(Kind.DATE) && right.is(Kind.DATE)) {
      return new TypedSql(
          DuckDbSql.chain(operator, List.of(left.sql(), right.sql())), SqlType.number(9, 0));
    } else if (operator.equals("+") && !left.is(Kind.DATE)) {
      return days(operator, right, left);
    } else if (!left.is(Kind.DATE) || !(operator.equals("+") || operator.equals("-"))) {
      throw FunctionCall.invalidTypes(operator, List.of(left, right));
    }
    String count = DuckDbSql.cast(casts.implicit(right, SqlType.INTEGER).sql(), "INTEGER");
    return new TypedSql(DuckDbSql.chain(operator, List.of(left.sql(), count)), SqlType.DATE);
  }

  private TypedSql in(List<TypedSql> operands) {
    List<String> sql = casts.all(operands, Coercion.comparable(operands));
    return truth("(" + sql.get(0) + DuckDbSql.call(" IN ", sql.subList(1, sql.size())) + ")");
  }

  private static TypedSql truth(String sql) {
    return new TypedSql(sql, SqlType.BOOLEAN);
  }
}
