package dev.firn.standin.translate.function;

import dev.firn.standin.sql.SqlError;
import dev.firn.standin.sql.SqlType;
import dev.firn.standin.translate.TypedSql;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.function.Function;

/** The functions that the stand-in knows. Any other is refused by name. */
public final class FunctionRegistry {
  static final int ANY = Integer.MAX_VALUE;

  /** In a template, a parameter that DuckDB wants as a small integer. */
  static final SqlType INDEX = SqlType.number(9, 0);

  public static final FunctionRegistry ALL = new FunctionRegistry();

  public enum Role {
    SCALAR,
    AGGREGATE,
    WINDOW
  }

  public record Signature(
      Role role, int min, int max, Function<FunctionCall, TypedSql> translation) {}

  private final Map<String, List<Signature>> byName = new HashMap<>();

  private FunctionRegistry() {
    GeneralFunctions.addTo(this);
    TextFunctions.addTo(this);
    SystemFunctions.addTo(this);
    GetDdlFunction.addTo(this);
    NumberFunctions.addTo(this);
    TimeFunctions.addTo(this);
    VariantFunctions.addTo(this);
    GeospatialFunctions.addTo(this);
    AggregateFunctions.addTo(this);
  }

  public Signature find(String name, int arguments) {
    List<Signature> signatures = byName.get(name);
    if (signatures == null) {
      throw SqlError.compilation(
          2140,
          "42601",
          "Unknown function " + name + ". The stand-in knows only some of Snowflake's.");
    }
    return signatures.stream()
        .filter(signature -> signature.min() <= arguments && arguments <= signature.max())
        .findFirst()
        .orElseThrow(
            () ->
                SqlError.compilation(
                    939, "22023", "function " + name + " cannot take " + arguments + " arguments"));
  }

  /** The names are synonyms, separated by spaces. */
  private void add(String names, Signature signature) {
    for (String name : names.split(" ", -1)) {
      byName.computeIfAbsent(name, unused -> new ArrayList<>()).add(signature);
    }
  }

  void aggregate(String names, int min, int max, Function<FunctionCall, TypedSql> translation) {
    add(names, new Signature(Role.AGGREGATE, min, max, translation));
  }

  void window(String names, int min, int max, Function<FunctionCall, TypedSql> translation) {
    add(names, new Signature(Role.WINDOW, min, max, translation));
  }

  void scalar(String names, int min, int max, Function<FunctionCall, TypedSql> translation) {
    add(names, new Signature(Role.SCALAR, min, max, translation));
  }

  /** A function that is a format string over its arguments, once they have these types. */
  void template(String names, SqlType result, String format, SqlType... parameters) {
    scalar(
        names,
        parameters.length,
        parameters.length,
        call -> {
          Object[] sql = new Object[parameters.length];
          for (int i = 0; i < sql.length; i++) {
            sql[i] =
                parameters[i].equals(INDEX) ? call.integer(i) : call.as(i, parameters[i]).sql();
          }
          return new TypedSql(format.formatted(sql), result);
        });
  }
}
