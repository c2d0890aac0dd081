package dev.firn.sandbox.sql;

import dev.firn.sandbox.sql.Query.Alias;
import dev.firn.sandbox.sql.Query.From;
import dev.firn.sandbox.sql.Token.Kind;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Set;
import java.util.function.IntFunction;
import org.jspecify.annotations.Nullable;

/** Reads queries. */
final class QueryParser {
  private static final Set<String> NEVER_AN_ALIAS =
      Tokens.words(
          """
          CROSS FULL INNER JOIN LATERAL LEFT NATURAL RIGHT USING WHEN EXCEPT LIMIT OFFSET FETCH ASOF
          PIVOT UNPIVOT""");
  private static final Set<String> OUTER_JOINS = Tokens.words("LEFT RIGHT FULL");
  private static final Set<String> SET_OPERATORS = Tokens.words("UNION EXCEPT MINUS");

  private static final int MAX_SAMPLED_ROWS = 1_000_000;

  private final Tokens tokens;
  private final ExpressionParser expressions;
  private int subqueries;

  QueryParser(Tokens tokens, IntFunction<Expr> binds) {
    this.tokens = tokens;
    this.expressions = new ExpressionParser(tokens, this, binds);
  }

  ExpressionParser expressions() {
    return expressions;
  }

  boolean atSubquery() {
    return tokens.at("(", "SELECT") || tokens.at("(", "WITH");
  }

  Query subquery() {
    subqueries++;
    Query query = tokens.parenthesized(this::query);
    subqueries--;
    return query;
  }

  boolean inSubquery() {
    return subqueries > 0;
  }

  Query query() {
    if (tokens.accept("WITH")) {
      if (tokens.at("RECURSIVE")) {
        throw tokens.unsupportedAfter("WITH");
      }
      return new Query.With(tokens.list(this::namedQuery), query());
    }
    Query body = union();
    List<Query.Order> orderBy = orderBy();
    Expr limit = tokens.accept("LIMIT") ? expressions.addition() : null;
    Expr offset = limit != null && tokens.accept("OFFSET") ? expressions.addition() : null;
    if (limit == null && (tokens.accept("FETCH", "FIRST") || tokens.accept("FETCH", "NEXT"))) {
      limit = expressions.addition();
      tokens.expect(tokens.at("ROW") ? "ROW" : "ROWS", "ONLY");
    }
    if (body instanceof Query.Ordered top && top.orderBy().isEmpty() && limit == null) {
      return new Query.Ordered(top.body(), orderBy, top.limit(), top.offset());
    }
    return orderBy.isEmpty() && limit == null
        ? body
        : new Query.Ordered(body, orderBy, limit, offset);
  }

  private Query.Named namedQuery() {
    Alias alias = aliasWithColumns();
    tokens.expect("AS");
    return new Query.Named(alias, subquery());
  }

  private Query union() {
    Query left = intersection();
    while (tokens.atAny(SET_OPERATORS)) {
      String operator = tokens.next().is("UNION") ? "UNION" : "EXCEPT";
      if (operator.equals("UNION") && !tokens.accept("DISTINCT") && tokens.accept("ALL")) {
        operator = "UNION ALL";
      }
      List<Query> operands = new ArrayList<>();
      if (left instanceof Query.SetOperation chain && chain.operator().equals(operator)) {
        operands.addAll(chain.operands());
      } else {
        operands.add(left);
      }
      operands.add(intersection());
      left = new Query.SetOperation(operator, operands);
    }
    return left;
  }

  private Query intersection() {
    List<Query> operands = new ArrayList<>();
    do {
      operands.add(tokens.at("(") ? fenced(subquery()) : select());
    } while (tokens.accept("INTERSECT"));
    return operands.size() == 1 ? operands.get(0) : new Query.SetOperation("INTERSECT", operands);
  }

  /** Keeps an ORDER BY after the parentheses apart from a LIMIT inside them. */
  private static Query fenced(Query query) {
    return query instanceof Query.Ordered ? new Query.With(List.of(), query) : query;
  }

  private Query select() {
    tokens.expect("SELECT");
    boolean distinct = !tokens.accept("ALL") && tokens.accept("DISTINCT");
    Expr top =
        tokens.peek(1).kind() == Kind.NUMBER && tokens.accept("TOP")
            ? new Expr.Literal(Type.Kind.NUMBER, tokens.next().value())
            : null;
    List<Query.Item> items = tokens.list(this::item);
    From from = tokens.accept("FROM") ? from() : null;
    Expr where = clause("WHERE");
    boolean groupByAll = tokens.accept("GROUP", "BY", "ALL");
    List<Expr> groupBy =
        !groupByAll && tokens.accept("GROUP", "BY")
            ? tokens.list(expressions::expression)
            : List.of();
    Query select =
        new Query.Select(
            distinct, items, from, where, groupByAll, groupBy, clause("HAVING"), clause("QUALIFY"));
    return top == null ? select : new Query.Ordered(select, List.of(), top, null);
  }

  @Nullable Expr clause(String keyword) {
    return tokens.accept(keyword) ? expressions.expression() : null;
  }

  Query.Item item() {
    if (atStar()) {
      return new Query.Item(star(), "*", false);
    }
    Token first = tokens.peek();
    Expr expr = expressions.expression();
    String written = tokens.textFrom(first);
    if (atAlias()) {
      return new Query.Item(expr, tokens.identifier(), true);
    }
    String name =
        expr instanceof Expr.Column column
            ? column.name().last()
            : written.toUpperCase(Locale.ROOT);
    return new Query.Item(expr, name, false);
  }

  boolean atStar() {
    int ahead = 0;
    while (tokens.peek(ahead + 1).is(".")) {
      ahead += 2;
    }
    return tokens.peek(ahead).is("*");
  }

  Expr star() {
    Name qualifier = Name.of();
    while (!tokens.accept("*")) {
      qualifier = qualifier.child(tokens.identifier());
      tokens.expect(".");
    }
    if (!tokens.accept("EXCLUDE")) {
      return new Expr.Star(qualifier, List.of());
    }
    return new Expr.Star(
        qualifier, tokens.at("(") ? tokens.identifiers() : List.of(tokens.identifier()));
  }

  List<Query.Order> orderBy() {
    return tokens.accept("ORDER", "BY") ? tokens.list(this::order) : List.of();
  }

  /** Unless told otherwise, Snowflake sorts NULL as the greatest value. */
  private Query.Order order() {
    Expr expr = expressions.expression();
    boolean descending = !tokens.accept("ASC") && tokens.accept("DESC");
    boolean nullsFirst =
        tokens.accept("NULLS", "FIRST") || (!tokens.accept("NULLS", "LAST") && descending);
    return new Query.Order(expr, descending, nullsFirst);
  }

  From from() {
    From left = source();
    while (true) {
      if (tokens.accept(",") || tokens.accept("CROSS", "JOIN")) {
        left = new Query.Join("CROSS", left, source(), null, List.of());
      } else if (tokens.accept("JOIN") || tokens.accept("INNER", "JOIN")) {
        left = join("INNER", left);
      } else if (tokens.atAny(OUTER_JOINS)) {
        String kind = tokens.next().value();
        tokens.accept("OUTER");
        tokens.expect("JOIN");
        left = join(kind, left);
      } else {
        return left;
      }
    }
  }

  private From join(String kind, From left) {
    From right = source();
    return tokens.accept("USING")
        ? new Query.Join(kind, left, right, null, tokens.identifiers())
        : new Query.Join(kind, left, right, clause("ON"), List.of());
  }

  From source() {
    From from = wholeSource();
    return tokens.accept("SAMPLE") || tokens.accept("TABLESAMPLE") ? sample(from) : from;
  }

  private From sample(From from) {
    boolean byBlock = tokens.accept("SYSTEM") || tokens.accept("BLOCK");
    if (!byBlock && !tokens.accept("BERNOULLI")) {
      tokens.accept("ROW");
    }
    tokens.expect("(");
    String size = tokens.expect(Kind.NUMBER);
    boolean ofRows = tokens.accept("ROWS");
    tokens.expect(")");
    Integer seed =
        tokens.accept("SEED") || tokens.accept("REPEATABLE")
            ? tokens.parenthesized(tokens::integer)
            : null;
    if (Double.parseDouble(size) > (ofRows ? MAX_SAMPLED_ROWS : 100)
        || (ofRows && (byBlock || seed != null || !size.matches("\\d+")))
        || (seed != null && !(from instanceof Query.Table))) {
      throw SqlError.invalid(
          "SAMPLE takes up to 100 percent, with a seed only on a table, or up to 1,000,000 ROWS without SYSTEM or a seed.");
    }
    return new Query.Sample(from, size, ofRows, seed);
  }

  private From wholeSource() {
    if (tokens.accept("LATERAL")) {
      if (tokens.at("(")) {
        throw SqlError.unsupported("LATERAL subquery");
      }
      return new Query.TableFunction(tokens.name(), functionArguments(), alias());
    } else if (tokens.accept("TABLE", "(")) {
      Name name = tokens.name();
      Map<String, Expr> arguments = functionArguments();
      tokens.expect(")");
      return new Query.TableFunction(name, arguments, alias());
    } else if (tokens.at("VALUES")) {
      return new Query.Derived(values(), alias());
    } else if (tokens.at("(", "VALUES")) {
      return new Query.Derived(tokens.parenthesized(this::values), alias());
    } else if (tokens.at("(")) {
      return new Query.Derived(subquery(), alias());
    }
    return table();
  }

  Query.Table table() {
    return new Query.Table(tokens.name(), alias());
  }

  Query values() {
    tokens.expect("VALUES");
    List<List<Expr>> rows = new ArrayList<>(List.of(expressions.expressions()));
    while (tokens.at(",", "(") && tokens.accept(",")) {
      rows.add(expressions.expressions());
    }
    return new Query.Values(rows);
  }

  private Map<String, Expr> functionArguments() {
    Map<String, Expr> arguments = new LinkedHashMap<>();
    tokens.expect("(");
    if (tokens.accept(")")) {
      return arguments;
    }
    do {
      String name = String.valueOf(arguments.size() + 1);
      if (tokens.peek(1).is("=>")) {
        name = tokens.expect(Kind.WORD);
        tokens.expect("=>");
      }
      arguments.put(name, expressions.expression());
    } while (tokens.accept(","));
    tokens.expect(")");
    return arguments;
  }

  @Nullable Alias alias() {
    return atAlias() ? aliasWithColumns() : null;
  }

  private boolean atAlias() {
    return tokens.accept("AS") || (tokens.atIdentifier() && !tokens.atAny(NEVER_AN_ALIAS));
  }

  private Alias aliasWithColumns() {
    return new Alias(tokens.identifier(), tokens.at("(") ? tokens.identifiers() : List.of());
  }
}
