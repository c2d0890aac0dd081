package dev.firn.sandbox.translate;

import static dev.firn.sandbox.translate.Functions.Role.AGGREGATE;
import static dev.firn.sandbox.translate.Functions.Role.WINDOW;

import dev.firn.sandbox.sql.Type;
import dev.firn.sandbox.sql.Type.Kind;
import java.util.List;
import java.util.Locale;
import java.util.Map;

/** Aggregate and window functions. */
final class AggregateFunctions {
  private AggregateFunctions() {}

  static void addTo(Functions f) {
    f.add(AGGREGATE, "COUNT", 1, Functions.ANY, AggregateFunctions::count);
    f.add(AGGREGATE, "COUNT_IF", 1, 1, call -> ofCondition(call, "count_if", Type.COUNT));
    f.add(AGGREGATE, "BOOLOR_AGG", 1, 1, call -> ofCondition(call, "bool_or", Type.BOOLEAN));
    f.add(AGGREGATE, "BOOLAND_AGG", 1, 1, call -> ofCondition(call, "bool_and", Type.BOOLEAN));
    f.add(AGGREGATE, "SUM", 1, 1, AggregateFunctions::sum);
    f.add(AGGREGATE, "AVG", 1, 1, call -> call.operators().arithmetic("/", sum(call), count(call)));
    f.add(AGGREGATE, "MIN MAX", 1, 1, AggregateFunctions::extreme);
    f.add(
        AGGREGATE,
        "MIN_BY",
        2,
        2,
        call -> ofFirst(call, "arg_min_null", Casts.sortKey(call.get(1))));
    f.add(
        AGGREGATE,
        "MAX_BY",
        2,
        2,
        call -> ofFirst(call, "arg_max_null", Casts.sortKey(call.get(1))));
    f.add(AGGREGATE, "ANY_VALUE", 1, 1, call -> ofFirst(call, "first"));
    f.add(
        AGGREGATE,
        "APPROX_COUNT_DISTINCT HLL",
        1,
        1,
        call -> new Term(call.aggregate("approx_count_distinct", call.get(0).sql()), Type.COUNT));
    for (String operator : List.of("AND", "OR", "XOR")) {
      f.add(
          AGGREGATE,
          "BIT" + operator + "_AGG",
          1,
          1,
          call ->
              new Term(
                  call.aggregate("bit_" + operator, call.as(0, Type.INTEGER).sql()), Type.INTEGER));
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
                        new Term(call.aggregate(duck, call.as(0, Type.FLOAT).sql()), Type.FLOAT)));
    f.add(AGGREGATE, "LISTAGG", 1, 2, AggregateFunctions::list);
    f.add(
        AGGREGATE,
        "ARRAY_AGG ARRAYAGG",
        1,
        1,
        call -> new Term(joined(call, "[", call.json(0), "]"), Type.ARRAY));
    f.add(AGGREGATE, "OBJECT_AGG", 2, 2, AggregateFunctions::object);
    f.add(
        WINDOW,
        "ROW_NUMBER RANK DENSE_RANK",
        0,
        0,
        call -> new Term(call.aggregate(same(call)), Type.COUNT));
    f.add(
        WINDOW,
        "PERCENT_RANK CUME_DIST",
        0,
        0,
        call -> new Term(call.aggregate(same(call)), Type.FLOAT));
    f.add(
        WINDOW,
        "NTILE",
        1,
        1,
        call -> new Term(call.aggregate("ntile", call.integer(0)), Type.COUNT));
    f.add(WINDOW, "FIRST_VALUE LAST_VALUE", 1, 1, call -> ofFirst(call, same(call)));
    f.add(WINDOW, "NTH_VALUE", 2, 2, call -> ofFirst(call, "nth_value", call.integer(1)));
    f.add(WINDOW, "LAG LEAD", 1, 3, AggregateFunctions::neighbour);
  }

  private static String same(Arguments call) {
    return call.function().toLowerCase(Locale.ROOT);
  }

  /** Of several arguments, only rows without a NULL count. */
  private static Term count(Arguments call) {
    Term counted = call.get(0);
    if (call.count() > 1) {
      String row = Duck.call("row", call.terms().stream().map(Term::sql).toList());
      counted = GeneralFunctions.nullIfAnyIs(call, new Term(row, Type.OBJECT));
    }
    return new Term(call.aggregate("count", counted.sql()), Type.COUNT);
  }

  private static Term ofCondition(Arguments call, String duckFunction, Type result) {
    return new Term(call.aggregate(duckFunction, call.as(0, Type.BOOLEAN).sql()), result);
  }

  /** A function whose result has the type of its first argument. */
  private static Term ofFirst(Arguments call, String duckFunction, String... more) {
    Term value = call.get(0);
    String arguments =
        more.length == 0 ? value.sql() : value.sql() + ", " + String.join(", ", more);
    return new Term(call.aggregate(duckFunction, arguments), value.type());
  }

  private static Term sum(Arguments call) {
    Term number = call.number(0);
    Type type = number.is(Kind.FLOAT) ? Type.FLOAT : Operators.widest(number.type().scale());
    return Operators.inRange(call.aggregate("sum", number.sql()), type);
  }

  private static Term extreme(Arguments call) {
    return call.get(0).is(Kind.VARIANT)
        ? ofFirst(call, "arg_" + same(call), Casts.sortKey(call.get(0)))
        : ofFirst(call, same(call));
  }

  private static Term median(Arguments call) {
    Term number = call.number(0);
    Type type =
        number.is(Kind.FLOAT)
            ? Type.FLOAT
            : Operators.widest(Math.min(number.type().scale() + 3, 37));
    return new Term(call.aggregate("median", Duck.cast(number.sql(), type)), type);
  }

  private static Term list(Arguments call) {
    String separator = Duck.literal(call.count() == 2 ? call.constant(1) : "");
    return new Term(
        "coalesce(" + call.aggregate("string_agg", call.text(0), separator) + ", '')", Type.TEXT);
  }

  private static Term object(Arguments call) {
    String member =
        "CAST(to_json("
            + call.text(0)
            + ") AS VARCHAR) || ':' || "
            + call.as(1, Type.VARIANT).sql();
    return new Term(
        JavaFunction.PARSE_JSON.call(joined(call, "{", member, "}"), false), Type.OBJECT);
  }

  private static String joined(Arguments call, String open, String item, String close) {
    return "('%s' || coalesce(%s, '') || '%s')"
        .formatted(open, call.aggregate("string_agg", item, "','"), close);
  }

  private static Term neighbour(Arguments call) {
    List<Term> values = List.of(call.get(0), call.count() == 3 ? call.get(2) : Term.NULL);
    Type type = Coercion.common(values);
    List<String> sql = call.casts().all(values, type);
    String distance = call.count() > 1 ? call.integer(1) : "1";
    return new Term(call.aggregate(same(call), sql.get(0), distance, sql.get(1)), type);
  }
}
