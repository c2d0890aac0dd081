package dev.firn.standin.translate.function;

import dev.firn.standin.sql.SqlError;
import dev.firn.standin.sql.SqlType;
import dev.firn.standin.translate.CastTranslator;
import dev.firn.standin.translate.Coercion;
import dev.firn.standin.translate.DuckDbSql;
import dev.firn.standin.translate.OperatorTranslator;
import dev.firn.standin.translate.Translation;
import dev.firn.standin.translate.TypedSql;
import java.util.List;
import java.util.stream.Collectors;

/** One call of a function, as the function's translation sees it. */
public record FunctionCall(
    String function, List<TypedSql> terms, Clauses clauses, Translation translation) {
  /** What an aggregate or window function has besides arguments, as DuckDB SQL or empty. */
  public record Clauses(String distinct, String withinGroup, String ignoreNulls, String over) {}

  public static SqlError invalidTypes(String function, List<TypedSql> terms) {
    String types =
        terms.stream().map(term -> term.type().toString()).collect(Collectors.joining(", "));
    return SqlError.compilation(
        1044, "42P13", "Invalid argument types for function '" + function + "': (" + types + ")");
  }

  SqlError invalidTypes() {
    return invalidTypes(function, terms);
  }

  CastTranslator casts() {
    return translation.casts();
  }

  OperatorTranslator operators() {
    return translation.operators();
  }

  int count() {
    return terms.size();
  }

  TypedSql get(int index) {
    return terms.get(index);
  }

  TypedSql as(int index, SqlType type) {
    if (!Coercion.allowed(get(index).type(), type)) {
      throw invalidTypes();
    }
    return casts().explicit(get(index), type);
  }

  String text(int index) {
    return as(index, SqlType.TEXT).sql();
  }

  /** For DuckDB's parameters that take no wider integer. */
  String integer(int index) {
    return DuckDbSql.cast(as(index, SqlType.INTEGER).sql(), "INTEGER");
  }

  TypedSql number(int index) {
    return as(index, Coercion.numeric(get(index)));
  }

  /** Any value, as it is stored inside a VARIANT. */
  String json(int index) {
    return casts().explicit(get(index), SqlType.VARIANT).sql();
  }

  String constant(int index) {
    String constant = get(index).constant();
    if (constant == null) {
      throw SqlError.compilation(
          1015,
          "22023",
          "argument %s to function %s needs to be constant".formatted(index + 1, function));
    }
    return constant;
  }

  int constantInteger(int index, int fallback) {
    if (index >= count()) {
      return fallback;
    } else if (!constant(index).matches("-?\\d{1,9}")) {
      throw invalidTypes();
    }
    return Integer.parseInt(constant(index));
  }

  /** Calls an aggregate or window function of DuckDB with this call's clauses. */
  TypedSql aggregate(SqlType result, String duckFunction, String... arguments) {
    String inside =
        clauses.distinct()
            + String.join(", ", arguments)
            + clauses.withinGroup()
            + clauses.ignoreNulls();
    return new TypedSql(duckFunction + "(" + inside + ")" + clauses.over(), result);
  }
}
