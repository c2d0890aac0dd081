package dev.firn.standin.translate.function;

import static dev.firn.standin.sql.SqlType.FLOAT;

import dev.firn.standin.sql.SqlError;
import dev.firn.standin.sql.SqlType;
import dev.firn.standin.sql.SqlType.Kind;
import dev.firn.standin.translate.DuckDbSql;
import dev.firn.standin.translate.OperatorTranslator;
import dev.firn.standin.translate.TypedSql;
import java.util.List;

/** Functions of numbers. */
final class NumberFunctions {
  private static final TypedSql ZERO = new TypedSql("0", SqlType.number(1, 0), "0");

  private NumberFunctions() {}

  static void addTo(FunctionRegistry f) {
    f.scalar("ABS", 1, 1, call -> sameType(call, "abs(%s)"));
    f.scalar(
        "SIGN",
        1,
        1,
        call -> new TypedSql("sign(" + call.number(0).sql() + ")", SqlType.number(2, 0)));
    f.scalar("ROUND", 1, 2, call -> rounded(call, "round", call.constantInteger(1, 0)));
    f.scalar("TRUNC TRUNCATE", 1, 2, call -> rounded(call, "trunc", call.constantInteger(1, 0)));
    f.scalar("FLOOR", 1, 1, call -> rounded(call, "floor", 0));
    f.scalar("CEIL", 1, 1, call -> rounded(call, "ceil", 0));
    f.scalar("MOD", 2, 2, call -> call.operators().apply("%", call.terms()));
    f.scalar(
        "DIV0", 2, 2, call -> ifZero(call, 1, ZERO, call.operators().apply("/", call.terms())));
    f.scalar("NULLIFZERO", 1, 1, call -> ifZero(call, 0, TypedSql.NULL, call.number(0)));
    f.scalar("ZEROIFNULL", 1, 1, call -> sameType(call, "coalesce(%s, 0)"));
    f.template("POWER POW", FLOAT, "pow(%s, %s)", FLOAT, FLOAT);
    f.template("SQRT", FLOAT, "sqrt(%s)", FLOAT);
    f.template("EXP", FLOAT, "exp(%s)", FLOAT);
    f.template("LN", FLOAT, "ln(%s)", FLOAT);
    f.template("LOG", FLOAT, "log(%s, %s)", FLOAT, FLOAT);
    SqlType integer = SqlType.INTEGER;
    f.template("BITAND", integer, "(%s::HUGEINT & %s::HUGEINT)", integer, integer);
    f.template("BITOR", integer, "(%s::HUGEINT | %s::HUGEINT)", integer, integer);
    f.template("BITXOR", integer, "xor(%s::HUGEINT, %s::HUGEINT)", integer, integer);
    f.template("PI", FLOAT, "pi()");
    f.template("RANDOM", SqlType.number(19, 0), "CAST((random() - 0.5) * 1.8e19 AS BIGINT)");
    f.template("SEQ4 SEQ8", SqlType.number(19, 0), "(row_number() OVER () - 1)");
  }

  private static TypedSql sameType(FunctionCall call, String format) {
    return new TypedSql(format.formatted(call.number(0).sql()), call.number(0).type());
  }

  private static TypedSql rounded(FunctionCall call, String duckFunction, int digits) {
    if (call.get(0).type().temporal()) {
      throw SqlError.unsupported(call.function() + " of " + call.get(0).type());
    }
    TypedSql number = call.number(0);
    SqlType type =
        number.is(Kind.FLOAT)
            ? FLOAT
            : OperatorTranslator.widest(Math.max(0, Math.min(digits, number.type().scale())));
    String value =
        number.is(Kind.FLOAT)
            ? number.sql()
            : DuckDbSql.cast(number.sql(), DuckDbSql.decimal(number.type().scale()));
    List<String> arguments = digits == 0 ? List.of(value) : List.of(value, String.valueOf(digits));
    return TypedSql.cast(DuckDbSql.call(duckFunction, arguments), type);
  }

  private static TypedSql ifZero(FunctionCall call, int index, TypedSql then, TypedSql otherwise) {
    TypedSql isZero = call.operators().compare("=", call.number(index), ZERO);
    return GeneralFunctions.firstMatch(
        call.translation(), List.of(isZero), List.of(then, otherwise));
  }
}
