package dev.firn.sandbox.translate;

import dev.firn.sandbox.sql.Expr;
import dev.firn.sandbox.sql.Query;
import dev.firn.sandbox.sql.SqlError;
import dev.firn.sandbox.sql.Type;
import dev.firn.sandbox.translate.Functions.Role;
import dev.firn.sandbox.value.Scalars;
import java.util.ArrayList;
import java.util.List;
import java.util.Set;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;

/** Translates the expressions of one scope. */
final class Expressions {
  private static final Set<String> PICK_FROM_FRAME =
      Set.of("FIRST_VALUE", "LAST_VALUE", "NTH_VALUE");
  private static final Set<String> NEIGHBOURS = Set.of("LAG", "LEAD");
  private static final Set<String> ORDERED = Set.of("LISTAGG", "ARRAY_AGG", "ARRAYAGG");
  private static final String WHOLE_PARTITION =
      "ROWS BETWEEN UNBOUNDED PRECEDING AND UNBOUNDED FOLLOWING";

  private final Translation translation;
  private final Casts casts;
  private final Scope scope;
  private final List<String> aggregates = new ArrayList<>();
  private boolean sawWindow;

  Expressions(Translation translation, Scope scope) {
    this.translation = translation;
    this.casts = translation.casts();
    this.scope = scope;
  }

  boolean sawWindow() {
    return sawWindow;
  }

  /** Whether a term of this scope holds an aggregate or window function. */
  boolean aggregates(Term term) {
    return aggregates.stream().anyMatch(term.sql()::contains);
  }

  String condition(Expr expr) {
    return translation.operators().condition(translate(expr));
  }

  /** The clause with its keyword, or nothing. */
  String clause(String keyword, @Nullable Expr expr) {
    return expr == null ? "" : " " + keyword + " " + condition(expr);
  }

  Term translate(Expr expr) {
    if (expr instanceof Expr.Column column) {
      return scope.resolve(column.name());
    } else if (expr instanceof Expr.Literal literal) {
      return literal(literal);
    } else if (expr instanceof Expr.Call call) {
      return call(call);
    } else if (expr instanceof Expr.Operator operator) {
      return operator(operator);
    } else if (expr instanceof Expr.Cast cast) {
      Term operand = translate(cast.operand());
      return cast.lenient()
          ? casts.lenient(operand, cast.type())
          : casts.explicit(
              cast.type().semiStructured() ? operand : translation.textIfMember(operand),
              cast.type());
    } else if (expr instanceof Expr.Case choice) {
      List<Term> results = new ArrayList<>(all(choice.results()));
      results.add(translate(choice.otherwise()));
      return GeneralFunctions.firstMatch(translation, all(choice.conditions()), results);
    } else if (expr instanceof Expr.Subquery subquery) {
      Rows rows = subquery(subquery.query(), 1);
      return new Term(rows.parenthesized(), rows.terms().get(0).type());
    } else if (expr instanceof Expr.Exists exists) {
      Rows rows = new Queries(translation).translate(exists.query(), scope);
      return new Term("(EXISTS " + rows.parenthesized() + ")", Type.BOOLEAN);
    } else if (expr instanceof Expr.InQuery in) {
      return inQuery(all(in.operands()), subquery(in.query(), in.operands().size()));
    }
    throw SqlError.invalid("* and INTERVAL are not allowed here.");
  }

  static String sortedBy(Term term, Query.Order order) {
    return Casts.sortKey(neverAPosition(term))
        + (order.descending() ? " DESC" : " ASC")
        + (order.nullsFirst() ? " NULLS FIRST" : " NULLS LAST");
  }

  /** DuckDB would take a bare number for the position of a column. */
  static Term neverAPosition(Term term) {
    boolean bare = term.constant() != null || term.is(Type.Kind.NULL);
    return bare ? new Term(Duck.cast(term.sql(), term.type()), term.type()) : term;
  }

  private List<Term> all(List<Expr> exprs) {
    return exprs.stream().map(this::translate).toList();
  }

  private Term literal(Expr.Literal literal) {
    String value = literal.value();
    return switch (literal.kind()) {
      case TEXT -> Term.text(value);
      case BOOLEAN -> new Term(value, Type.BOOLEAN);
      case BINARY -> new Term(Duck.call("from_hex", Duck.literal(value)), Type.BINARY);
      case NUMBER -> {
        Type type = Scalars.typeOf(value);
        boolean small = value.matches("\\d{1,18}");
        yield new Term(small ? value : casts.explicit(Term.text(value), type).sql(), type, value);
      }
      default -> Term.NULL;
    };
  }

  private Term operator(Expr.Operator operator) {
    String name = operator.name();
    List<Expr> operands = operator.operands();
    if (name.equals("ROW")) {
      throw SqlError.unsupported("a row of values outside IN (SELECT ...)");
    }
    if ((name.equals("+") || name.equals("-"))
        && operands.get(1) instanceof Expr.Interval interval) {
      String amount = name + "(" + interval.amount() + ")";
      return TimeFunctions.add(casts, interval.unit(), amount, translate(operands.get(0)));
    }
    return translation.operators().apply(name, all(operands));
  }

  private Rows subquery(Query query, int columns) {
    Rows rows = new Queries(translation).translate(query, scope);
    if (rows.fields().size() != columns) {
      throw SqlError.invalid("The subquery must return " + columns + " column(s).");
    }
    return rows;
  }

  private Term inQuery(List<Term> operands, Rows rows) {
    List<String> left = new ArrayList<>();
    List<String> right = new ArrayList<>();
    for (int i = 0; i < operands.size(); i++) {
      List<Term> pair = List.of(operands.get(i), rows.terms().get(i));
      List<String> sql = casts.all(pair, Coercion.comparable(pair));
      left.add(sql.get(0));
      right.add(sql.get(1));
    }
    return new Term(
        "((%s) IN (SELECT %s FROM %s))"
            .formatted(String.join(", ", left), String.join(", ", right), rows.parenthesized()),
        Type.BOOLEAN);
  }

  private Term call(Expr.Call call) {
    List<Term> arguments = new ArrayList<>();
    call.arguments().forEach(argument -> arguments.addAll(argument(call, argument)));
    Functions.Signature function = Functions.ALL.find(call.name(), arguments.size());
    checkClauses(call, function.role());
    Expr.Window window = call.window();
    Arguments.Clauses clauses =
        new Arguments.Clauses(
            call.distinct() ? "DISTINCT " : "",
            orderBy(call.withinGroup()),
            call.ignoreNulls() ? " IGNORE NULLS" : "",
            window == null ? "" : over(call.name(), window));
    Term result =
        function.translation().apply(new Arguments(call.name(), arguments, clauses, translation));
    if (function.role() != Role.SCALAR) {
      aggregates.add(result.sql());
    }
    return result;
  }

  private List<Term> argument(Expr.Call call, Expr argument) {
    if (!(argument instanceof Expr.Star star)) {
      return List.of(translate(argument));
    } else if (call.name().startsWith("OBJECT_CONSTRUCT")) {
      return scope.expand(star).stream()
          .flatMap(field -> List.of(Term.text(field.name()), field.term()).stream())
          .toList();
    } else if (call.name().equals("COUNT")
        && !call.distinct()
        && star.qualifier().parts().isEmpty()) {
      return List.of(new Term("*", Type.COUNT));
    }
    return scope.expand(star).stream().map(Field::term).toList();
  }

  private static void checkClauses(Expr.Call call, Role role) {
    String name = call.name();
    Expr.Window window = call.window();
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
  private String over(String function, Expr.Window window) {
    sawWindow = true;
    String partition =
        all(window.partitionBy()).stream().map(Term::sql).collect(Collectors.joining(", "));
    boolean whole = window.frame().isEmpty() && PICK_FROM_FRAME.contains(function);
    return " OVER (%s%s %s)"
        .formatted(
            partition.isEmpty() ? "" : "PARTITION BY " + partition,
            orderBy(window.orderBy()),
            whole ? WHOLE_PARTITION : window.frame());
  }

  private String orderBy(List<Query.Order> orders) {
    return orders.isEmpty()
        ? ""
        : orders.stream()
            .map(order -> sortedBy(translate(order.expr()), order))
            .collect(Collectors.joining(", ", " ORDER BY ", ""));
  }
}
