package dev.firn.standin.sql;

import dev.firn.standin.sql.ParsedQuery.Alias;
import dev.firn.standin.sql.ParsedQuery.From;
import dev.firn.standin.sql.SqlToken.Kind;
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
      TokenCursor.words(
          """
          CROSS FULL INNER JOIN LATERAL LEFT NATURAL RIGHT USING WHEN EXCEPT LIMIT OFFSET FETCH ASOF
          PIVOT UNPIVOT""");
  private static final Set<String> OUTER_JOINS = TokenCursor.words("LEFT RIGHT FULL");
  private static final Set<String> SET_OPERATORS = TokenCursor.words("UNION EXCEPT MINUS");

  private static final int MAX_SAMPLED_ROWS = 1_000_000;

  private final TokenCursor tokens;
  private final ExpressionParser expressions;
  private int subqueries;

  QueryParser(TokenCursor tokens, IntFunction<SqlExpression> binds) {
    this.tokens = tokens;
    this.expressions = new ExpressionParser(tokens, this, binds);
  }

  ExpressionParser expressions() {
    return expressions;
  }

  boolean atSubquery() {
    return tokens.at("(", "SELECT") || tokens.at("(", "WITH");
  }

  ParsedQuery subquery() {
    subqueries++;
    ParsedQuery query = tokens.parenthesized(this::query);
    subqueries--;
    return query;
  }

  boolean inSubquery() {
    return subqueries > 0;
  }

  ParsedQuery query() {
    if (tokens.accept("WITH")) {
      if (tokens.at("RECURSIVE")) {
        throw tokens.unsupportedAfter("WITH");
      }
      return new ParsedQuery.With(tokens.list(this::namedQuery), query());
    }
    ParsedQuery body = union();
    List<ParsedQuery.Order> orderBy = orderBy();
    SqlExpression limit = tokens.accept("LIMIT") ? expressions.addition() : null;
    SqlExpression offset = limit != null && tokens.accept("OFFSET") ? expressions.addition() : null;
    if (limit == null && (tokens.accept("FETCH", "FIRST") || tokens.accept("FETCH", "NEXT"))) {
      limit = expressions.addition();
      tokens.expect(tokens.at("ROW") ? "ROW" : "ROWS", "ONLY");
    }
    if (body instanceof ParsedQuery.Ordered top && top.orderBy().isEmpty() && limit == null) {
      return new ParsedQuery.Ordered(top.body(), orderBy, top.limit(), top.offset());
    }
    return orderBy.isEmpty() && limit == null
        ? body
        : new ParsedQuery.Ordered(body, orderBy, limit, offset);
  }

  private ParsedQuery.Named namedQuery() {
    Alias alias = aliasWithColumns();
    tokens.expect("AS");
    return new ParsedQuery.Named(alias, subquery());
  }

  private ParsedQuery union() {
    ParsedQuery left = intersection();
    while (tokens.atAny(SET_OPERATORS)) {
      String operator = tokens.next().is("UNION") ? "UNION" : "EXCEPT";
      if (operator.equals("UNION") && !tokens.accept("DISTINCT") && tokens.accept("ALL")) {
        operator = "UNION ALL";
      }
      List<ParsedQuery> operands = new ArrayList<>();
      if (left instanceof ParsedQuery.SetOperation chain && chain.operator().equals(operator)) {
        operands.addAll(chain.operands());
      } else {
        operands.add(left);
      }
      operands.add(intersection());
      left = new ParsedQuery.SetOperation(operator, operands);
    }
    return left;
  }

  private ParsedQuery intersection() {
    List<ParsedQuery> operands =
        tokens.list("INTERSECT", () -> tokens.at("(") ? fenced(subquery()) : select());
    return operands.size() == 1
        ? operands.get(0)
        : new ParsedQuery.SetOperation("INTERSECT", operands);
  }

  /** Keeps an ORDER BY after the parentheses apart from a LIMIT inside them. */
  private static ParsedQuery fenced(ParsedQuery query) {
    return query instanceof ParsedQuery.Ordered ? new ParsedQuery.With(List.of(), query) : query;
  }

  private ParsedQuery select() {
    tokens.expect("SELECT");
    boolean distinct = !tokens.accept("ALL") && tokens.accept("DISTINCT");
    SqlExpression top =
        tokens.peek(1).kind() == Kind.NUMBER && tokens.accept("TOP")
            ? SqlExpression.number(tokens.next().value())
            : null;
    List<ParsedQuery.Item> items = tokens.list(this::item);
    From from = tokens.accept("FROM") ? from() : null;
    SqlExpression where = clause("WHERE");
    boolean groupByAll = tokens.accept("GROUP", "BY", "ALL");
    List<SqlExpression> groupBy =
        !groupByAll && tokens.accept("GROUP", "BY")
            ? tokens.list(expressions::expression)
            : List.of();
    ParsedQuery select =
        new ParsedQuery.Select(
            distinct, items, from, where, groupByAll, groupBy, clause("HAVING"), clause("QUALIFY"));
    return top == null ? select : new ParsedQuery.Ordered(select, List.of(), top, null);
  }

  @Nullable SqlExpression clause(String keyword) {
    return tokens.accept(keyword) ? expressions.expression() : null;
  }

  ParsedQuery.Item item() {
    if (atStar()) {
      return new ParsedQuery.Item(star(), "*", false);
    }
    SqlToken first = tokens.peek();
    SqlExpression expr = expressions.expression();
    String written = tokens.textFrom(first);
    if (atAlias()) {
      return new ParsedQuery.Item(expr, tokens.identifier(), true);
    }
    String name =
        expr instanceof SqlExpression.Column column
            ? column.name().last()
            : written.toUpperCase(Locale.ROOT);
    return new ParsedQuery.Item(expr, name, false);
  }

  boolean atStar() {
    int ahead = 0;
    while (tokens.peek(ahead + 1).is(".")) {
      ahead += 2;
    }
    return tokens.peek(ahead).is("*");
  }

  SqlExpression star() {
    ObjectName qualifier = ObjectName.of();
    while (!tokens.accept("*")) {
      qualifier = qualifier.child(tokens.identifier());
      tokens.expect(".");
    }
    if (!tokens.accept("EXCLUDE")) {
      return new SqlExpression.Star(qualifier, List.of());
    }
    return new SqlExpression.Star(
        qualifier, tokens.at("(") ? tokens.identifiers() : List.of(tokens.identifier()));
  }

  List<ParsedQuery.Order> orderBy() {
    return tokens.accept("ORDER", "BY") ? tokens.list(this::order) : List.of();
  }

  /** Unless told otherwise, Snowflake sorts NULL as the greatest value. */
  private ParsedQuery.Order order() {
    SqlExpression expr = expressions.expression();
    boolean descending = !tokens.accept("ASC") && tokens.accept("DESC");
    boolean nullsFirst =
        tokens.accept("NULLS", "FIRST") || (!tokens.accept("NULLS", "LAST") && descending);
    return new ParsedQuery.Order(expr, descending, nullsFirst);
  }

  From from() {
    From left = source();
    while (true) {
      if (tokens.accept(",") || tokens.accept("CROSS", "JOIN")) {
        left = new ParsedQuery.Join("CROSS", left, source(), null, List.of());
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
        ? new ParsedQuery.Join(kind, left, right, null, tokens.identifiers())
        : new ParsedQuery.Join(kind, left, right, clause("ON"), List.of());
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
        || (seed != null && !(from instanceof ParsedQuery.Table))) {
      throw SqlError.invalid(
          "SAMPLE takes up to 100 percent, with a seed only on a table, or up to 1,000,000 ROWS without SYSTEM or a seed.");
    }
    return new ParsedQuery.Sample(from, size, ofRows, seed);
  }

  private From wholeSource() {
    if (tokens.accept("LATERAL")) {
      if (tokens.at("(")) {
        throw SqlError.unsupported("LATERAL subquery");
      }
      return new ParsedQuery.TableFunction(tokens.name(), functionArguments(), alias());
    } else if (tokens.accept("TABLE", "(")) {
      ObjectName name = tokens.name();
      Map<String, SqlExpression> arguments = functionArguments();
      tokens.expect(")");
      return new ParsedQuery.TableFunction(name, arguments, alias());
    } else if (tokens.at("VALUES")) {
      return new ParsedQuery.Derived(values(), alias());
    } else if (tokens.at("(", "VALUES")) {
      return new ParsedQuery.Derived(tokens.parenthesized(this::values), alias());
    } else if (tokens.at("(")) {
      return new ParsedQuery.Derived(subquery(), alias());
    }
    return table();
  }

  ParsedQuery.Table table() {
    return new ParsedQuery.Table(tokens.name(), alias());
  }

  ParsedQuery values() {
    tokens.expect("VALUES");
    List<List<SqlExpression>> rows = new ArrayList<>(List.of(expressions.expressions()));
    while (tokens.at(",", "(") && tokens.accept(",")) {
      rows.add(expressions.expressions());
    }
    return new ParsedQuery.Values(rows);
  }

  private Map<String, SqlExpression> functionArguments() {
    Map<String, SqlExpression> arguments = new LinkedHashMap<>();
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
