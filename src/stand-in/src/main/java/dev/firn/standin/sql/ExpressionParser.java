package dev.firn.standin.sql;

import dev.firn.standin.sql.SqlExpression.Call;
import dev.firn.standin.sql.SqlExpression.Literal;
import dev.firn.standin.sql.SqlExpression.Operator;
import dev.firn.standin.sql.SqlToken.Kind;
import java.util.ArrayList;
import java.util.List;
import java.util.Locale;
import java.util.Optional;
import java.util.Set;
import java.util.function.Function;
import java.util.function.IntFunction;
import java.util.function.Supplier;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.IntStream;

/** Reads expressions, one method for each level of precedence, the loosest first. */
final class ExpressionParser {
  static final Set<String> WITHOUT_PARENTHESES =
      TokenCursor.words(
          "CURRENT_DATE CURRENT_TIME CURRENT_TIMESTAMP CURRENT_USER LOCALTIME LOCALTIMESTAMP");
  private static final Set<String> COMPARISONS = TokenCursor.words("= <> != < <= > >=");
  private static final Set<String> MATCHES = TokenCursor.words("LIKE ILIKE RLIKE REGEXP");
  private static final Set<String> ADDITIONS = TokenCursor.words("+ - ||");
  private static final Set<String> MULTIPLICATIONS = TokenCursor.words("* / %");
  private static final Set<String> TYPED_LITERALS = TokenCursor.words("DATE TIME TIMESTAMP");
  private static final Pattern INTERVAL = Pattern.compile("\\s*(-?\\d+)\\s*([A-Za-z]*)\\s*");

  private final TokenCursor tokens;
  private final QueryParser queries;
  private final TypeParser types;
  private final CallParser calls;
  private final IntFunction<SqlExpression> binds;
  private int bindsTaken;
  private Function<String, Optional<SqlExpression>> variables = name -> Optional.empty();
  private boolean bareVariables;

  ExpressionParser(TokenCursor tokens, QueryParser queries, IntFunction<SqlExpression> binds) {
    this.tokens = tokens;
    this.queries = queries;
    this.types = new TypeParser(tokens);
    this.calls = new CallParser(tokens, this, queries);
    this.binds = binds;
  }

  ExpressionParser withVariables(Function<String, Optional<SqlExpression>> values, boolean bare) {
    variables = values;
    bareVariables = bare;
    return this;
  }

  SqlExpression expression() {
    return chain("OR", () -> chain("AND", this::negation));
  }

  List<SqlExpression> expressions() {
    return tokens.parenthesized(() -> tokens.list(this::expression));
  }

  /** Long chains stay flat, so that generated SQL does not exhaust the stack. */
  private SqlExpression chain(String operator, Supplier<SqlExpression> operand) {
    List<SqlExpression> operands = tokens.list(operator, operand);
    return operands.size() == 1 ? operands.get(0) : new Operator(operator, operands);
  }

  private SqlExpression negation() {
    return tokens.accept("NOT") ? new Operator("NOT", negation()) : predicate();
  }

  private SqlExpression predicate() {
    SqlExpression left = addition();
    while (true) {
      if (tokens.atAny(COMPARISONS)) {
        left = new Operator(tokens.next().value().replace("!=", "<>"), left, addition());
      } else if (tokens.accept("IS")) {
        boolean negated = tokens.accept("NOT");
        left = negatedIf(negated, afterIs(left));
      } else if (tokens.accept("NOT")) {
        left = new Operator("NOT", membership(left));
      } else if (tokens.at("IN") || tokens.at("BETWEEN") || tokens.atAny(MATCHES)) {
        left = membership(left);
      } else {
        return left;
      }
    }
  }

  private static SqlExpression negatedIf(boolean negated, SqlExpression expr) {
    return negated ? new Operator("NOT", expr) : expr;
  }

  private SqlExpression afterIs(SqlExpression left) {
    if (tokens.accept("NULL")) {
      return new Operator("IS NULL", left);
    }
    tokens.expect("DISTINCT", "FROM");
    return new Operator("IS DISTINCT FROM", left, addition());
  }

  private SqlExpression membership(SqlExpression left) {
    List<SqlExpression> operands = new ArrayList<>(List.of(left));
    if (tokens.accept("BETWEEN")) {
      SqlExpression low = addition();
      tokens.expect("AND");
      return new Operator(
          "AND", new Operator(">=", left, low), new Operator("<=", left, addition()));
    } else if (tokens.accept("IN")) {
      if (queries.atSubquery()) {
        boolean row = left instanceof Operator operator && operator.name().equals("ROW");
        return new SqlExpression.InQuery(
            row ? ((Operator) left).operands() : operands, queries.subquery());
      }
      operands.addAll(expressions());
      return left instanceof Operator row && row.name().equals("ROW")
          ? new Operator(
              "OR", operands.stream().skip(1).map(other -> equalRows(row, other)).toList())
          : new Operator("IN", operands);
    }
    tokens.require(tokens.atAny(MATCHES));
    String match = tokens.next().value().replace("REGEXP", "RLIKE");
    if (!match.equals("RLIKE") && tokens.accept("ANY")) {
      return new Operator(
          "OR",
          expressions().stream()
              .<SqlExpression>map(pattern -> new Call(match, left, pattern))
              .toList());
    }
    operands.add(addition());
    if (tokens.accept("ESCAPE")) {
      operands.add(SqlExpression.text(tokens.string()));
    }
    return new Call(match, operands.toArray(SqlExpression[]::new));
  }

  private static SqlExpression equalRows(Operator row, SqlExpression other) {
    int width = row.operands().size();
    if (!(other instanceof Operator values)
        || !values.name().equals("ROW")
        || values.operands().size() != width) {
      throw SqlError.invalid("Each row after IN must have " + width + " values.");
    }
    return new Operator(
        "AND",
        IntStream.range(0, width)
            .<SqlExpression>mapToObj(
                i -> new Operator("=", row.operands().get(i), values.operands().get(i)))
            .toList());
  }

  SqlExpression addition() {
    SqlExpression left = multiplication();
    while (tokens.atAny(ADDITIONS)) {
      if (tokens.at("||")) {
        List<SqlExpression> parts = new ArrayList<>(List.of(left));
        while (tokens.accept("||")) {
          parts.add(multiplication());
        }
        left = new Call("CONCAT", parts.toArray(SqlExpression[]::new));
      } else {
        left = new Operator(tokens.next().value(), left, multiplication());
      }
    }
    return left;
  }

  private SqlExpression multiplication() {
    SqlExpression left = signed();
    while (tokens.atAny(MULTIPLICATIONS)) {
      left = new Operator(tokens.next().value(), left, signed());
    }
    return left;
  }

  private SqlExpression signed() {
    if (tokens.accept("-")) {
      SqlExpression operand = signed();
      return operand instanceof Literal number
              && number.kind() == SqlType.Kind.NUMBER
              && !number.value().startsWith("-")
          ? SqlExpression.number("-" + number.value())
          : new Operator("NEGATE", operand);
    }
    return tokens.accept("+") ? signed() : postfix(primary());
  }

  /** Casts with {@code ::} and paths into a VARIANT. */
  private SqlExpression postfix(SqlExpression start) {
    SqlExpression result = start;
    boolean inPath = false;
    while (true) {
      if (tokens.accept("::")) {
        result = new SqlExpression.Cast(result, types.castType(), false);
        inPath = false;
      } else if (tokens.accept(":") || (inPath && tokens.accept("."))) {
        result = new Call("GET", result, SqlExpression.text(pathKey()));
        inPath = true;
      } else if (tokens.accept("[")) {
        result = new Call("GET", result, expression());
        tokens.expect("]");
        inPath = true;
      } else {
        return result;
      }
    }
  }

  private String pathKey() {
    return tokens.at(Kind.WORD) ? tokens.textFrom(tokens.next()) : tokens.expect(Kind.QUOTED);
  }

  private SqlExpression primary() {
    return switch (tokens.peek().kind()) {
      case NUMBER -> SqlExpression.number(tokens.next().value());
      case STRING -> SqlExpression.text(tokens.string());
      case HEX -> new Literal(SqlType.Kind.BINARY, tokens.next().value());
      case QUOTED -> column();
      case WORD -> word();
      case SYMBOL, STAGE, END -> bracketed();
    };
  }

  private SqlExpression bracketed() {
    if (tokens.accept("?")) {
      return binds.apply(++bindsTaken);
    } else if (tokens.accept(":")) {
      if (tokens.at(Kind.NUMBER)) {
        return binds.apply(tokens.integer());
      }
      String name = tokens.identifier();
      return variables
          .apply(name)
          .orElseThrow(() -> SqlError.invalidIdentifier(ObjectName.of(name)));
    } else if (queries.atSubquery()) {
      return new SqlExpression.Subquery(queries.subquery());
    } else if (tokens.accept("[")) {
      List<SqlExpression> elements = tokens.at("]") ? List.of() : tokens.list(this::expression);
      tokens.expect("]");
      return new Call("ARRAY_CONSTRUCT", elements.toArray(SqlExpression[]::new));
    } else if (tokens.accept("{")) {
      List<List<SqlExpression>> members = tokens.at("}") ? List.of() : tokens.list(this::member);
      tokens.expect("}");
      return new Call(
          "OBJECT_CONSTRUCT", members.stream().flatMap(List::stream).toArray(SqlExpression[]::new));
    }
    List<SqlExpression> items = expressions();
    return items.size() == 1 ? items.get(0) : new Operator("ROW", items);
  }

  private List<SqlExpression> member() {
    SqlExpression key = SqlExpression.text(tokens.string());
    tokens.expect(":");
    return List.of(key, expression());
  }

  private SqlExpression word() {
    boolean beforeString = tokens.peek(1).kind() == Kind.STRING;
    if (tokens.accept("NULL")) {
      return SqlExpression.NULL;
    } else if (tokens.at("TRUE") || tokens.at("FALSE")) {
      return new Literal(SqlType.Kind.BOOLEAN, tokens.next().value());
    } else if (tokens.accept("CASE")) {
      return caseExpression();
    } else if (tokens.at("CAST") || tokens.at("TRY_CAST")) {
      return cast(tokens.next().is("TRY_CAST"));
    } else if (tokens.accept("EXISTS")) {
      return new SqlExpression.Exists(queries.subquery());
    } else if (beforeString && tokens.accept("INTERVAL")) {
      return interval();
    } else if (beforeString && tokens.atAny(TYPED_LITERALS)) {
      SqlType type = types.castType();
      return new SqlExpression.Cast(SqlExpression.text(tokens.string()), type, false);
    } else if (tokens.peek(1).is("(") && (tokens.atIdentifier() || tokens.atAny(MATCHES))) {
      return calls.call();
    } else if (tokens.atAny(WITHOUT_PARENTHESES)) {
      return new Call(tokens.next().value());
    }
    return column();
  }

  private SqlExpression column() {
    ObjectName name = tokens.name();
    boolean mayBeVariable = bareVariables && !queries.inSubquery() && name.parts().size() == 1;
    return (mayBeVariable ? variables.apply(name.last()) : Optional.<SqlExpression>empty())
        .orElse(new SqlExpression.Column(name));
  }

  private SqlExpression cast(boolean lenient) {
    tokens.expect("(");
    SqlExpression operand = expression();
    tokens.expect("AS");
    SqlType type = types.castType();
    tokens.expect(")");
    return new SqlExpression.Cast(operand, type, lenient);
  }

  private SqlExpression caseExpression() {
    SqlExpression subject = tokens.at("WHEN") ? null : expression();
    List<SqlExpression> conditions = new ArrayList<>();
    List<SqlExpression> results = new ArrayList<>();
    do {
      tokens.expect("WHEN");
      conditions.add(subject == null ? expression() : new Operator("=", subject, expression()));
      tokens.expect("THEN");
      results.add(expression());
    } while (tokens.at("WHEN"));
    SqlExpression otherwise = tokens.accept("ELSE") ? expression() : SqlExpression.NULL;
    tokens.expect("END");
    return new SqlExpression.Case(conditions, results, otherwise);
  }

  private SqlExpression interval() {
    String text = tokens.string();
    Matcher parts = INTERVAL.matcher(text);
    if (!parts.matches()) {
      throw SqlError.unsupported("INTERVAL " + text);
    }
    String unit = parts.group(2).toUpperCase(Locale.ROOT);
    return new SqlExpression.Interval(parts.group(1), unit.isEmpty() ? "SECOND" : unit);
  }
}
