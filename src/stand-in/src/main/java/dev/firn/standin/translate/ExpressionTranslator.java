package dev.firn.standin.translate;

import dev.firn.standin.sql.ParsedQuery;
import dev.firn.standin.sql.SqlError;
import dev.firn.standin.sql.SqlExpression;
import dev.firn.standin.sql.SqlType;
import dev.firn.standin.translate.function.FunctionCall;
import dev.firn.standin.translate.function.FunctionRegistry;
import dev.firn.standin.translate.function.FunctionRegistry.Role;
import dev.firn.standin.translate.function.GeneralFunctions;
import dev.firn.standin.translate.function.TimeFunctions;
import dev.firn.standin.value.ScalarParser;
import java.util.ArrayList;
import java.util.List;
import java.util.Set;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;

/** Translates the expressions of one scope. */
public final class ExpressionTranslator {
  private static final Set<String> PICK_FROM_FRAME =
      Set.of("FIRST_VALUE", "LAST_VALUE", "NTH_VALUE");
  private static final Set<String> NEIGHBOURS = Set.of("LAG", "LEAD");
  private static final Set<String> ORDERED = Set.of("LISTAGG", "ARRAY_AGG", "ARRAYAGG");
  private static final String WHOLE_PARTITION =
      "ROWS BETWEEN UNBOUNDED PRECEDING AND UNBOUNDED FOLLOWING";

  private final Translation translation;
  private final CastTranslator casts;
  private final NameScope scope;
  private final List<String> aggregates = new ArrayList<>();
  private boolean sawWindow;

  public ExpressionTranslator(Translation translation, NameScope scope) {
    this.translation = translation;
    this.casts = translation.casts();
    this.scope = scope;
  }

  boolean sawWindow() {
    return sawWindow;
  }

  /** Whether a term of this scope holds an aggregate or window function. */
  boolean aggregates(TypedSql term) {
    return aggregates.stream().anyMatch(term.sql()::contains);
  }

  String condition(SqlExpression expr) {
    return translation.operators().condition(translate(expr));
  }

  /** The clause with its keyword, or nothing. */
  String clause(String keyword, @Nullable SqlExpression expr) {
    return expr == null ? "" : " " + keyword + " " + condition(expr);
  }

  public TypedSql translate(SqlExpression expr) {
    if (expr instanceof SqlExpression.Column column) {
      return scope.resolve(column.name());
    } else if (expr instanceof SqlExpression.Literal literal) {
      return literal(literal);
    } else if (expr instanceof SqlExpression.Call call) {
      return call(call);
    } else if (expr instanceof SqlExpression.Operator operator) {
      return operator(operator);
    } else if (expr instanceof SqlExpression.Cast cast) {
      TypedSql operand = translate(cast.operand());
      if (cast.type().geospatial() && operand.is(SqlType.Kind.NULL)) {
        throw CastTranslator.impossible(operand, cast.type());
      }
      return cast.lenient()
          ? casts.lenient(operand, cast.type())
          : casts.explicit(operand, cast.type());
    } else if (expr instanceof SqlExpression.Case choice) {
      List<TypedSql> results = new ArrayList<>(all(choice.results()));
      results.add(translate(choice.otherwise()));
      return GeneralFunctions.firstMatch(translation, all(choice.conditions()), results);
    } else if (expr instanceof SqlExpression.Subquery subquery) {
      DuckDbQuery rows = subquery(subquery.query(), 1);
      return new TypedSql(rows.parenthesized(), rows.terms().get(0).type());
    } else if (expr instanceof SqlExpression.Exists exists) {
      DuckDbQuery rows = translation.query(exists.query(), scope);
      return new TypedSql("(EXISTS " + rows.parenthesized() + ")", SqlType.BOOLEAN);
    } else if (expr instanceof SqlExpression.InQuery in) {
      return inQuery(all(in.operands()), subquery(in.query(), in.operands().size()));
    }
    throw SqlError.invalid("* and INTERVAL are not allowed here.");
  }

  static String sortedBy(TypedSql term, ParsedQuery.Order order) {
    return CastTranslator.sortKey(neverAPosition(term))
        + (order.descending() ? " DESC" : " ASC")
        + (order.nullsFirst() ? " NULLS FIRST" : " NULLS LAST");
  }

  /** DuckDB would take a bare number for the position of a column. */
  static TypedSql neverAPosition(TypedSql term) {
    Coercion.requireComparable(term);
    boolean bare = term.constant() != null || term.is(SqlType.Kind.NULL);
    return bare ? TypedSql.cast(term.sql(), term.type()) : term;
  }

  private List<TypedSql> all(List<SqlExpression> exprs) {
    return exprs.stream().map(this::translate).toList();
  }

  private TypedSql literal(SqlExpression.Literal literal) {
    String value = literal.value();
    return switch (literal.kind()) {
      case TEXT -> TypedSql.text(value);
      case BOOLEAN -> new TypedSql(value, SqlType.BOOLEAN);
      case BINARY ->
          new TypedSql(DuckDbSql.call("from_hex", DuckDbSql.literal(value)), SqlType.BINARY);
      case NUMBER -> {
        SqlType type = ScalarParser.typeOf(value);
        boolean small = value.matches("\\d{1,18}");
        yield new TypedSql(
            small ? value : casts.explicit(TypedSql.text(value), type).sql(), type, value);
      }
      default -> TypedSql.NULL;
    };
  }

  private TypedSql operator(SqlExpression.Operator operator) {
    String name = operator.name();
    List<SqlExpression> operands = operator.operands();
    if (name.equals("ROW")) {
      throw SqlError.unsupported("a row of values outside IN (SELECT ...)");
    }
    if ((name.equals("+") || name.equals("-"))
        && operands.get(1) instanceof SqlExpression.Interval interval) {
      String amount = name + "(" + interval.amount() + ")";
      return TimeFunctions.add(casts, interval.unit(), amount, translate(operands.get(0)));
    }
    return translation.operators().apply(name, all(operands));
  }

  private DuckDbQuery subquery(ParsedQuery query, int columns) {
    DuckDbQuery rows = translation.query(query, scope);
    if (rows.fields().size() != columns) {
      throw SqlError.invalid("The subquery must return " + columns + " column(s).");
    }
    return rows;
  }

  private TypedSql inQuery(List<TypedSql> operands, DuckDbQuery rows) {
    List<String> left = new ArrayList<>();
    List<String> right = new ArrayList<>();
    for (int i = 0; i < operands.size(); i++) {
      List<TypedSql> pair = List.of(operands.get(i), rows.terms().get(i));
      List<String> sql = casts.all(pair, Coercion.comparable(pair));
      left.add(sql.get(0));
      right.add(sql.get(1));
    }
    return new TypedSql(
        "((%s) IN (SELECT %s FROM %s))"
            .formatted(String.join(", ", left), String.join(", ", right), rows.parenthesized()),
        SqlType.BOOLEAN);
  }

  private TypedSql call(SqlExpression.Call call) {
    List<TypedSql> arguments = new ArrayList<>();
    call.arguments().forEach(argument -> arguments.addAll(argument(call, argument)));
    FunctionRegistry.Signature function = FunctionRegistry.ALL.find(call.name(), arguments.size());
    checkClauses(call, function.role());
    SqlExpression.Window window = call.window();
    FunctionCall.Clauses clauses =
        new FunctionCall.Clauses(
            call.distinct() ? "DISTINCT " : "",
            orderBy(call.withinGroup()),
            call.ignoreNulls() ? " IGNORE NULLS" : "",
            window == null ? "" : over(call.name(), window));
    TypedSql result =
        function
            .translation()
            .apply(new FunctionCall(call.name(), arguments, clauses, translation));
    if (function.role() != Role.SCALAR) {
      aggregates.add(result.sql());
    }
    return result;
  }

  private List<TypedSql> argument(SqlExpression.Call call, SqlExpression argument) {
    if (!(argument instanceof SqlExpression.Star star)) {
      return List.of(translate(argument));
    } else if (call.name().startsWith("OBJECT_CONSTRUCT")) {
      return scope.expand(star).stream()
          .flatMap(field -> List.of(TypedSql.text(field.name()), field.term()).stream())
          .toList();
    } else if (call.name().equals("COUNT")
        && !call.distinct()
        && star.qualifier().parts().isEmpty()) {
      return List.of(new TypedSql("*", SqlType.COUNT));
    }
    return scope.expand(star).stream().map(NamedSql::term).toList();
  }

  private static void checkClauses(SqlExpression.Call call, Role role) {
    String name = call.name();
    SqlExpression.Window window = call.window();
    if (role == Role.WINDOW && (window == null || window.orderBy().isEmpty())) {
      throw SqlError.compilation(
          2061,
          "42601",
          "Window function type [" + name + "] requires ORDER BY in window specification.");
    }
    boolean skipsNulls = PICK_FROM_FRAME.contains(name) || NEIGHBOURS.contains(name);
    if ((role == Role.SCALAR && window != null)
        || (role != Role.AGGREGATE && call.distinct())
        || (call.ignoreNulls() && !skipsNulls)
        || (!call.withinGroup().isEmpty() && !ORDERED.contains(name))
        || (window != null && !window.frame().isEmpty() && NEIGHBOURS.contains(name))) {
      throw SqlError.invalid("Function " + name + " does not take the clauses that it was given.");
    }
  }

  /** Without a frame, Snowflake's FIRST_VALUE and its kin see the whole partition. */
  private String over(String function, SqlExpression.Window window) {
    sawWindow = true;
    String partition =
        all(window.partitionBy()).stream()
            .map(Coercion::requireComparable)
            .map(TypedSql::sql)
            .collect(Collectors.joining(", "));
    boolean whole = window.frame().isEmpty() && PICK_FROM_FRAME.contains(function);
    return " OVER (%s%s %s)"
        .formatted(
            partition.isEmpty() ? "" : "PARTITION BY " + partition,
            orderBy(window.orderBy()),
            whole ? WHOLE_PARTITION : window.frame());
  }

  private String orderBy(List<ParsedQuery.Order> orders) {
    return orders.isEmpty()
        ? ""
        : orders.stream()
            .map(order -> sortedBy(translate(order.expr()), order))
            .collect(Collectors.joining(", ", " ORDER BY ", ""));
  }
}
