package dev.firn.sandbox.translate;

import dev.firn.sandbox.sql.SqlError;
import dev.firn.sandbox.sql.Type;
import java.util.List;
import java.util.stream.Collectors;

/** One call of a function, as the function's translation sees it. */
record Arguments(String function, List<Term> terms, Clauses clauses, Translation translation) {
  /** What an aggregate or window function has besides arguments, as DuckDB SQL or empty. */
  record Clauses(String distinct, String withinGroup, String ignoreNulls, String over) {}

  static SqlError invalidTypes(String function, List<Term> terms) {
    String types =
        terms.stream().map(term -> term.type().toString()).collect(Collectors.joining(", "));
    return SqlError.compilation(
        1044, "42P13", "Invalid argument types for function '" + function + "': (" + types + ")");
  }

  SqlError invalidTypes() {
    return invalidTypes(function, terms);
  }

  Casts casts() {
    return translation.casts();
  }

  Operators operators() {
    return translation.operators();
  }

  int count() {
    return terms.size();
  }

  Term get(int index) {
    return terms.get(index);
  }

  Term as(int index, Type type) {
    if (!Coercion.allowed(get(index).type(), type)) {
      throw invalidTypes();
    }
    return casts().explicit(get(index), type);
  }

  String text(int index) {
    return as(index, Type.TEXT).sql();
  }

  /** For DuckDB's parameters that take no wider integer. */
  String integer(int index) {
    return Duck.cast(as(index, Type.INTEGER).sql(), "INTEGER");
  }

  Term number(int index) {
    return as(index, Coercion.numeric(get(index)));
  }

  /** Any value, as it is stored inside a VARIANT. */
  String json(int index) {
    return casts().explicit(get(index), Type.VARIANT).sql();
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
  String aggregate(String duckFunction, String... arguments) {
    return "%s(%s%s%s%s)%s"
        .formatted(
            duckFunction,
            clauses.distinct(),
            String.join(", ", arguments),
            clauses.withinGroup(),
            clauses.ignoreNulls(),
            clauses.over());
  }
}
