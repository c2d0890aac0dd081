package dev.firn.standin.translate.function;

import static dev.firn.standin.translate.CastTranslator.sortKey;

import dev.firn.standin.sql.SqlType;
import dev.firn.standin.sql.SqlType.Kind;
import dev.firn.standin.translate.Coercion;
import dev.firn.standin.translate.DuckDbSql;
import dev.firn.standin.translate.OperatorTranslator;
import dev.firn.standin.translate.TypedSql;
import java.util.List;
import java.util.Locale;

/** Aggregate and window functions. */
final class AggregateFunctions {
  private AggregateFunctions() {}

  static void addTo(FunctionRegistry f) {
    f.aggregate("COUNT", 1, FunctionRegistry.ANY, AggregateFunctions::count);
    unary(f, "COUNT_IF", "count_if", SqlType.BOOLEAN, SqlType.COUNT);
    unary(f, "BOOLOR_AGG", "bool_or", SqlType.BOOLEAN, SqlType.BOOLEAN);
    unary(f, "BOOLAND_AGG", "bool_and", SqlType.BOOLEAN, SqlType.BOOLEAN);
    f.aggregate("SUM", 1, 1, AggregateFunctions::sum);
    f.aggregate("AVG", 1, 1, call -> call.operators().arithmetic("/", sum(call), count(call)));
    f.aggregate("MIN MAX", 1, 1, AggregateFunctions::extreme);
    f.aggregate("MIN_BY", 2, 2, call -> ofFirst(call, "arg_min_null", sortKey(call.get(1))));
    f.aggregate("MAX_BY", 2, 2, call -> ofFirst(call, "arg_max_null", sortKey(call.get(1))));
    f.aggregate("ANY_VALUE", 1, 1, call -> ofFirst(call, "first"));
    f.aggregate(
        "APPROX_COUNT_DISTINCT HLL",
        1,
        1,
        call -> call.aggregate(SqlType.COUNT, "approx_count_distinct", call.get(0).sql()));
    for (String bits : List.of("AND", "OR", "XOR")) {
      unary(f, "BIT" + bits + "_AGG", "bit_" + bits, SqlType.INTEGER, SqlType.INTEGER);
    }
    f.aggregate("MODE", 1, 1, call -> ofFirst(call, "mode"));
    f.aggregate("MEDIAN", 1, 1, AggregateFunctions::median);
    unary(f, "STDDEV STDDEV_SAMP", "stddev_samp", SqlType.FLOAT, SqlType.FLOAT);
    unary(f, "STDDEV_POP", "stddev_pop", SqlType.FLOAT, SqlType.FLOAT);
    unary(f, "VARIANCE VAR_SAMP", "var_samp", SqlType.FLOAT, SqlType.FLOAT);
    unary(f, "VAR_POP", "var_pop", SqlType.FLOAT, SqlType.FLOAT);
    f.aggregate("LISTAGG", 1, 2, AggregateFunctions::list);
    f.aggregate(
        "ARRAY_AGG ARRAYAGG",
        1,
        1,
        call -> new TypedSql(joined(call, "[", call.json(0), "]"), SqlType.ARRAY));
    f.aggregate("OBJECT_AGG", 2, 2, AggregateFunctions::object);
    f.window("ROW_NUMBER RANK DENSE_RANK", 0, 0, call -> call.aggregate(SqlType.COUNT, same(call)));
    f.window("PERCENT_RANK CUME_DIST", 0, 0, call -> call.aggregate(SqlType.FLOAT, same(call)));
    f.window("NTILE", 1, 1, call -> call.aggregate(SqlType.COUNT, "ntile", call.integer(0)));
    f.window("FIRST_VALUE LAST_VALUE", 1, 1, call -> ofFirst(call, same(call)));
    f.window("NTH_VALUE", 2, 2, call -> ofFirst(call, "nth_value", call.integer(1)));
    f.window("LAG LEAD", 1, 3, AggregateFunctions::neighbour);
  }

  private static String same(FunctionCall call) {
    return call.function().toLowerCase(Locale.ROOT);
  }

  /** Of several arguments, only rows without a NULL count. */
  private static TypedSql count(FunctionCall call) {
    TypedSql counted = call.get(0);
    if (call.count() > 1) {
      String row = DuckDbSql.call("row", call.terms().stream().map(TypedSql::sql).toList());
      counted = GeneralFunctions.nullIfAnyIs(call, new TypedSql(row, SqlType.OBJECT));
    }
    return call.aggregate(SqlType.COUNT, "count", counted.sql());
  }

  /** A function of one argument, which is converted to a type first. */
  private static void unary(
      FunctionRegistry f, String names, String duckFunction, SqlType argument, SqlType result) {
    f.aggregate(
        names, 1, 1, call -> call.aggregate(result, duckFunction, call.as(0, argument).sql()));
  }

  /** A function whose result has the type of its first argument. */
  private static TypedSql ofFirst(FunctionCall call, String duckFunction, String... more) {
    TypedSql value = call.get(0);
    String arguments =
        more.length == 0 ? value.sql() : value.sql() + ", " + String.join(", ", more);
    return call.aggregate(value.type(), duckFunction, arguments);
  }

  private static TypedSql sum(FunctionCall call) {
    TypedSql number = call.number(0);
    SqlType type =
        number.is(Kind.FLOAT) ? SqlType.FLOAT : OperatorTranslator.widest(number.type().scale());
    return OperatorTranslator.inRange(call.aggregate(type, "sum", number.sql()).sql(), type);
  }

  private static TypedSql extreme(FunctionCall call) {
    return call.get(0).is(Kind.VARIANT)
        ? ofFirst(call, "arg_" + same(call), sortKey(call.get(0)))
        : ofFirst(call, same(call));
  }

  private static TypedSql median(FunctionCall call) {
    TypedSql number = call.number(0);
    SqlType type =
        number.is(Kind.FLOAT)
            ? SqlType.FLOAT
            : OperatorTranslator.widest(Math.min(number.type().scale() + 3, 37));
    return call.aggregate(type, "median", DuckDbSql.cast(number.sql(), type));
  }

  private static TypedSql list(FunctionCall call) {
    String separator = DuckDbSql.literal(call.count() == 2 ? call.constant(1) : "");
    return new TypedSql(concatenated(call, call.text(0), separator), SqlType.TEXT);
  }

  private static TypedSql object(FunctionCall call) {
    String member =
        "CAST(to_json("
            + call.text(0)
            + ") AS VARCHAR) || ':' || "
            + call.as(1, SqlType.VARIANT).sql();
    return new TypedSql(
        JavaFunction.PARSE_JSON.call(joined(call, "{", member, "}"), false), SqlType.OBJECT);
  }

  private static String joined(FunctionCall call, String open, String item, String close) {
    return "('%s' || %s || '%s')".formatted(open, concatenated(call, item, "','"), close);
  }

  private static String concatenated(FunctionCall call, String item, String separator) {
    return "coalesce("
        + call.aggregate(SqlType.TEXT, "string_agg", item, separator).sql()
        + ", '')";
  }

  private static TypedSql neighbour(FunctionCall call) {
    List<TypedSql> values = List.of(call.get(0), call.count() == 3 ? call.get(2) : TypedSql.NULL);
    SqlType type = Coercion.common(values);
    List<String> sql = call.casts().all(values, type);
    String distance = call.count() > 1 ? call.integer(1) : "1";
    return call.aggregate(type, same(call), sql.get(0), distance, sql.get(1));
  }
}
