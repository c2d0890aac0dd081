package dev.firn.standin.translate.function;

import static dev.firn.standin.translate.function.FunctionRegistry.Role.AGGREGATE;
import static dev.firn.standin.translate.function.FunctionRegistry.Role.WINDOW;

import dev.firn.standin.sql.SqlType;
import dev.firn.standin.sql.SqlType.Kind;
import dev.firn.standin.translate.CastTranslator;
import dev.firn.standin.translate.Coercion;
import dev.firn.standin.translate.DuckDbSql;
import dev.firn.standin.translate.OperatorTranslator;
import dev.firn.standin.translate.TypedExpression;
import java.util.List;
import java.util.Locale;
import java.util.Map;

/** Aggregate and window functions. */
final class AggregateFunctions {
  private AggregateFunctions() {}

  static void addTo(FunctionRegistry f) {
    f.add(AGGREGATE, "COUNT", 1, FunctionRegistry.ANY, AggregateFunctions::count);
    f.add(AGGREGATE, "COUNT_IF", 1, 1, call -> ofCondition(call, "count_if", SqlType.COUNT));
    f.add(AGGREGATE, "BOOLOR_AGG", 1, 1, call -> ofCondition(call, "bool_or", SqlType.BOOLEAN));
    f.add(AGGREGATE, "BOOLAND_AGG", 1, 1, call -> ofCondition(call, "bool_and", SqlType.BOOLEAN));
    f.add(AGGREGATE, "SUM", 1, 1, AggregateFunctions::sum);
    f.add(AGGREGATE, "AVG", 1, 1, call -> call.operators().arithmetic("/", sum(call), count(call)));
    f.add(AGGREGATE, "MIN MAX", 1, 1, AggregateFunctions::extreme);
    f.add(
        AGGREGATE,
        "MIN_BY",
        2,
        2,
        call -> ofFirst(call, "arg_min_null", CastTranslator.sortKey(call.get(1))));
    f.add(
        AGGREGATE,
        "MAX_BY",
        2,
        2,
        call -> ofFirst(call, "arg_max_null", CastTranslator.sortKey(call.get(1))));
    f.add(AGGREGATE, "ANY_VALUE", 1, 1, call -> ofFirst(call, "first"));
    f.add(
        AGGREGATE,
        "APPROX_COUNT_DISTINCT HLL",
        1,
        1,
        call ->
            new TypedExpression(
                call.aggregate("approx_count_distinct", call.get(0).sql()), SqlType.COUNT));
    for (String operator : List.of("AND", "OR", "XOR")) {
      f.add(
          AGGREGATE,
          "BIT" + operator + "_AGG",
          1,
          1,
          call ->
              new TypedExpression(
                  call.aggregate("bit_" + operator, call.as(0, SqlType.INTEGER).sql()),
                  SqlType.INTEGER));
    }
    f.add(AGGREGATE, "MODE", 1, 1, call -> ofFirst(call, "mode"));
    f.add(AGGREGATE, "MEDIAN", 1, 1, AggregateFunctions::median);
    Map.of(
            "STDDEV STDDEV_SAMP", "stddev_samp",
            "STDDEV_POP", "stddev_pop",
            "VARIANCE VAR_SAMP", "var_samp",
            "VAR_POP", "var_pop")
        .forEach(
            (names, duck) ->
                f.add(
                    AGGREGATE,
                    names,
                    1,
                    1,
                    call ->
                        new TypedExpression(
                            call.aggregate(duck, call.as(0, SqlType.FLOAT).sql()), SqlType.FLOAT)));
    f.add(AGGREGATE, "LISTAGG", 1, 2, AggregateFunctions::list);
    f.add(
        AGGREGATE,
        "ARRAY_AGG ARRAYAGG",
        1,
        1,
        call -> new TypedExpression(joined(call, "[", call.json(0), "]"), SqlType.ARRAY));
    f.add(AGGREGATE, "OBJECT_AGG", 2, 2, AggregateFunctions::object);
    f.add(
        WINDOW,
        "ROW_NUMBER RANK DENSE_RANK",
        0,
        0,
        call -> new TypedExpression(call.aggregate(same(call)), SqlType.COUNT));
    f.add(
        WINDOW,
        "PERCENT_RANK CUME_DIST",
        0,
        0,
        call -> new TypedExpression(call.aggregate(same(call)), SqlType.FLOAT));
    f.add(
        WINDOW,
        "NTILE",
        1,
        1,
        call -> new TypedExpression(call.aggregate("ntile", call.integer(0)), SqlType.COUNT));
    f.add(WINDOW, "FIRST_VALUE LAST_VALUE", 1, 1, call -> ofFirst(call, same(call)));
    f.add(WINDOW, "NTH_VALUE", 2, 2, call -> ofFirst(call, "nth_value", call.integer(1)));
    f.add(WINDOW, "LAG LEAD", 1, 3, AggregateFunctions::neighbour);
  }

  private static String same(FunctionArguments call) {
    return call.function().toLowerCase(Locale.ROOT);
  }

  /** Of several arguments, only rows without a NULL count. */
  private static TypedExpression count(FunctionArguments call) {
    TypedExpression counted = call.get(0);
    if (call.count() > 1) {
      String row = DuckDbSql.call("row", call.terms().stream().map(TypedExpression::sql).toList());
      counted = GeneralFunctions.nullIfAnyIs(call, new TypedExpression(row, SqlType.OBJECT));
    }
    return new TypedExpression(call.aggregate("count", counted.sql()), SqlType.COUNT);
  }

  private static TypedExpression ofCondition(
      FunctionArguments call, String duckFunction, SqlType result) {
    return new TypedExpression(
        call.aggregate(duckFunction, call.as(0, SqlType.BOOLEAN).sql()), result);
  }

  /** A function whose result has the type of its first argument. */
  private static TypedExpression ofFirst(
      FunctionArguments call, String duckFunction, String... more) {
    TypedExpression value = call.get(0);
    String arguments =
        more.length == 0 ? value.sql() : value.sql() + ", " + String.join(", ", more);
    return new TypedExpression(call.aggregate(duckFunction, arguments), value.type());
  }

  private static TypedExpression sum(FunctionArguments call) {
    TypedExpression number = call.number(0);
    SqlType type =
        number.is(Kind.FLOAT) ? SqlType.FLOAT : OperatorTranslator.widest(number.type().scale());
    return OperatorTranslator.inRange(call.aggregate("sum", number.sql()), type);
  }

  private static TypedExpression extreme(FunctionArguments call) {
    return call.get(0).is(Kind.VARIANT)
        ? ofFirst(call, "arg_" + same(call), CastTranslator.sortKey(call.get(0)))
        : ofFirst(call, same(call));
  }

  private static TypedExpression median(FunctionArguments call) {
    TypedExpression number = call.number(0);
    SqlType type =
        number.is(Kind.FLOAT)
            ? SqlType.FLOAT
            : OperatorTranslator.widest(Math.min(number.type().scale() + 3, 37));
    return new TypedExpression(call.aggregate("median", DuckDbSql.cast(number.sql(), type)), type);
  }

  private static TypedExpression list(FunctionArguments call) {
    String separator = DuckDbSql.literal(call.count() == 2 ? call.constant(1) : "");
    return new TypedExpression(
        "coalesce(" + call.aggregate("string_agg", call.text(0), separator) + ", '')",
        SqlType.TEXT);
  }

  private static TypedExpression object(FunctionArguments call) {
    String member =
        "CAST(to_json("
            + call.text(0)
            + ") AS VARCHAR) || ':' || "
            + call.as(1, SqlType.VARIANT).sql();
    return new TypedExpression(
        JavaFunction.PARSE_JSON.call(joined(call, "{", member, "}"), false), SqlType.OBJECT);
  }

  private static String joined(FunctionArguments call, String open, String item, String close) {
    return "('%s' || coalesce(%s, '') || '%s')"
        .formatted(open, call.aggregate("string_agg", item, "','"), close);
  }

  private static TypedExpression neighbour(FunctionArguments call) {
    List<TypedExpression> values =
        List.of(call.get(0), call.count() == 3 ? call.get(2) : TypedExpression.NULL);
    SqlType type = Coercion.common(values);
    List<String> sql = call.casts().all(values, type);
    String distance = call.count() > 1 ? call.integer(1) : "1";
    return new TypedExpression(call.aggregate(same(call), sql.get(0), distance, sql.get(1)), type);
  }
}
