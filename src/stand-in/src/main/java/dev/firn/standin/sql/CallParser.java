package dev.firn.standin.sql;

import dev.firn.standin.sql.SqlExpression.Call;
import dev.firn.standin.sql.SqlToken.Kind;
import java.util.ArrayList;
import java.util.List;
import java.util.Set;

/** Reads a function call, with its ordering and window. */
final class CallParser {
  private static final Set<String> UNIT_FIRST =
      TokenCursor.words(
          "DATEADD TIMEADD TIMESTAMPADD DATEDIFF TIMEDIFF TIMESTAMPDIFF DATE_PART DATE_TRUNC EXTRACT");

  private final TokenCursor tokens;
  private final ExpressionParser expressions;
  private final QueryParser queries;

  CallParser(TokenCursor tokens, ExpressionParser expressions, QueryParser queries) {
    this.tokens = tokens;
    this.expressions = expressions;
    this.queries = queries;
  }

  SqlExpression call() {
    String name = tokens.next().value();
    tokens.expect("(");
    boolean distinct = tokens.accept("DISTINCT");
    List<SqlExpression> arguments = tokens.at(")") ? List.of() : arguments(name);
    boolean ignoreNulls = ignoreNulls();
    tokens.expect(")");
    ignoreNulls |= ignoreNulls();
    List<ParsedQuery.Order> withinGroup =
        tokens.accept("WITHIN", "GROUP") ? tokens.parenthesized(queries::orderBy) : List.of();
    SqlExpression.Window window = tokens.accept("OVER") ? tokens.parenthesized(this::window) : null;
    return new Call(name, arguments, distinct, ignoreNulls, withinGroup, window);
  }

  private List<SqlExpression> arguments(String function) {
    List<SqlExpression> arguments = new ArrayList<>();
    if (UNIT_FIRST.contains(function)) {
      arguments.add(
          SqlExpression.text(tokens.at(Kind.WORD) ? tokens.next().value() : tokens.string()));
      tokens.expect(function.equals("EXTRACT") && tokens.at("FROM") ? "FROM" : ",");
    } else if (function.equals("POSITION")) {
      arguments.add(expressions.addition());
      tokens.expect(tokens.at("IN") ? "IN" : ",");
    }
    arguments.addAll(
        tokens.list(() -> queries.atStar() ? queries.star() : expressions.expression()));
    return arguments;
  }

  private boolean ignoreNulls() {
    return !tokens.accept("RESPECT", "NULLS") && tokens.accept("IGNORE", "NULLS");
  }

  private SqlExpression.Window window() {
    List<SqlExpression> partitionBy =
        tokens.accept("PARTITION", "BY") ? tokens.list(expressions::expression) : List.of();
    List<ParsedQuery.Order> orderBy = queries.orderBy();
    if (orderBy.isEmpty() || !(tokens.at("ROWS") || tokens.at("RANGE"))) {
      return new SqlExpression.Window(partitionBy, orderBy, "");
    }
    String frame = tokens.next().value();
    if (tokens.accept("BETWEEN")) {
      frame += " BETWEEN " + bound();
      tokens.expect("AND");
      frame += " AND";
    }
    return new SqlExpression.Window(partitionBy, orderBy, frame + " " + bound());
  }

  private String bound() {
    if (tokens.accept("CURRENT", "ROW")) {
      return "CURRENT ROW";
    }
    String distance = tokens.accept("UNBOUNDED") ? "UNBOUNDED" : String.valueOf(tokens.integer());
    String direction = tokens.at("FOLLOWING") ? "FOLLOWING" : "PRECEDING";
    tokens.expect(direction);
    return distance + " " + direction;
  }
}
