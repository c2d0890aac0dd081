package dev.firn.sandbox.engine;

import static java.util.Objects.requireNonNull;

import dev.firn.sandbox.catalog.Column;
import dev.firn.sandbox.sql.Expr;
import dev.firn.sandbox.sql.Name;
import dev.firn.sandbox.sql.Parser;
import dev.firn.sandbox.sql.SqlError;
import dev.firn.sandbox.sql.Statement;
import dev.firn.sandbox.sql.Step;
import dev.firn.sandbox.sql.Type;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Collections;
import java.util.Deque;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.function.BiFunction;
import org.jspecify.annotations.Nullable;

/** Runs one Snowflake Scripting block. It is no transaction: each statement commits as usual. */
final class Script {
  private static final String ROW_COUNT = "SQLROWCOUNT";
  private static final String OF_STATEMENT = "STATEMENT_ERROR";
  private static final String OF_EXPRESSION = "EXPRESSION_ERROR";

  private record Variable(Expr value, @Nullable Type type) {}

  private record Result(List<Column> columns, List<List<@Nullable String>> rows) {}

  private static final class Raised extends RuntimeException {
    private static final long serialVersionUID = 1;
    private final String name;
    private final SqlError error;

    Raised(String name, SqlError error) {
      super(name, null, false, false);
      this.name = name;
      this.error = error;
    }
  }

  private final BiFunction<Statement, Output, List<Column>> session;
  private final Output output;
  private final Deque<Map<String, Variable>> scopes = new ArrayDeque<>();
  private final Map<String, Expr> globals = new HashMap<>(Map.of(ROW_COUNT, Expr.NULL));
  private final Map<String, SqlError> exceptions = new HashMap<>();
  private final Deque<Raised> handled = new ArrayDeque<>();

  Script(BiFunction<Statement, Output, List<Column>> session, Output output) {
    this.session = session;
    this.output = output;
  }

  List<Column> run(Step.Block block) {
    try {
      Optional<Result> result = block(block);
      output.row(result.map(value -> value.rows().get(0)).orElse(Collections.singletonList(null)));
      return List.of(
          Column.of(
              1,
              "anonymous block",
              result.map(value -> value.columns().get(0).type()).orElse(Type.TEXT)));
    } catch (Raised raised) {
      throw new SqlError(
          Math.abs(raised.error.code()),
          raised.error.sqlState(),
          "Uncaught exception of type '" + raised.name + "' : " + raised.error.text());
    }
  }

  /** A result means that a RETURN was reached. */
  private Optional<Result> block(Step.Block block) {
    scopes.push(new HashMap<>());
    try {
      return steps(block.steps());
    } catch (Raised raised) {
      Step.Handler handler =
          block.handlers().stream()
              .filter(
                  each ->
                      each.exceptions().contains(raised.name)
                          || each.exceptions().contains("OTHER"))
              .findFirst()
              .orElseThrow(() -> raised);
      globals.put(
          "SQLCODE", new Expr.Literal(Type.Kind.NUMBER, String.valueOf(raised.error.code())));
      globals.put("SQLERRM", Expr.text(raised.error.text()));
      globals.put("SQLSTATE", Expr.text(raised.error.sqlState()));
      handled.push(raised);
      try {
        return steps(handler.steps());
      } finally {
        handled.pop();
      }
    } finally {
      scopes.pop();
    }
  }

  private Optional<Result> steps(List<Step> steps) {
    for (Step step : steps) {
      Optional<Result> result = step(step);
      if (result.isPresent()) {
        return result;
      }
    }
    return Optional.empty();
  }

  private Optional<Result> step(Step step) {
    if (step instanceof Step.Block block) {
      return block(block);
    } else if (step instanceof Step.If choice) {
      return steps(
          "1".equals(evaluate(choice.condition(), Type.BOOLEAN).rows().get(0).get(0))
              ? choice.then()
              : choice.otherwise());
    } else if (step instanceof Step.Return value) {
      return Optional.of(evaluate(value.value(), null));
    } else if (step instanceof Step.Let let) {
      assign(let);
    } else if (step instanceof Step.NamedException named) {
      exceptions.put(named.name(), new SqlError(named.code(), "P0001", named.message()));
    } else if (step instanceof Step.Raise raise) {
      throw raised(raise.name());
    } else if (step instanceof Step.Sql sql) {
      Statement statement = Parser.statement(sql.text(), this::find, false);
      Result result = execute(statement, OF_STATEMENT);
      boolean counts =
          statement instanceof Statement.Dml && !(statement instanceof Statement.Truncate);
      globals.put(
          ROW_COUNT,
          counts
              ? new Expr.Literal(
                  Type.Kind.NUMBER,
                  String.valueOf(result.rows().get(0).stream().mapToLong(Long::parseLong).sum()))
              : Expr.NULL);
    }
    return Optional.empty();
  }

  private RuntimeException raised(@Nullable String name) {
    if (name == null) {
      return handled.isEmpty()
          ? SqlError.invalid("RAISE needs a name outside a handler.")
          : handled.getFirst();
    }
    SqlError error = exceptions.get(name);
    return error == null ? SqlError.invalidIdentifier(Name.of(name)) : new Raised(name, error);
  }

  private void assign(Step.Let let) {
    Map<String, Variable> scope =
        let.declares()
            ? scopes.getFirst()
            : scopes.stream()
                .filter(each -> each.containsKey(let.name()))
                .findFirst()
                .orElseThrow(() -> SqlError.invalidIdentifier(Name.of(let.name())));
    Type declared = let.declares() ? let.type() : requireNonNull(scope.get(let.name())).type();
    Result result = evaluate(let.value(), declared);
    Type type = result.columns().get(0).type();
    scope.put(
        let.name(),
        new Variable(
            Cells.constant(result.rows().get(0).get(0), type),
            type.is(Type.Kind.NUMBER)
                ? Type.number(Type.MAX_PRECISION, type.scale())
                : type.is(Type.Kind.TEXT) ? Type.TEXT : type));
  }

  private Optional<Expr> find(String name) {
    return scopes.stream()
        .map(scope -> scope.get(name))
        .filter(Objects::nonNull)
        .map(Variable::value)
        .findFirst()
        .or(() -> Optional.ofNullable(globals.get(name)));
  }

  private Result evaluate(String expression, @Nullable Type type) {
    String typed = type == null ? expression : "CAST((" + expression + "\n) AS " + type + ")";
    return execute(Parser.statement("SELECT " + typed, this::find, true), OF_EXPRESSION);
  }

  private Result execute(Statement statement, String exception) {
    List<List<@Nullable String>> rows = new ArrayList<>();
    Output first =
        new Output() {
          @Override
          public void useWarehouse() {
            output.useWarehouse();
          }

          @Override
          public void row(List<@Nullable String> cells) {
            if (rows.isEmpty()) {
              rows.add(cells);
            }
          }
        };
    try {
      Result result = new Result(session.apply(statement, first), rows);
      output.ranInBlock(statement);
      return result;
    } catch (SqlError e) {
      throw e.stopsRequest() ? e : new Raised(exception, e);
    }
  }
}
