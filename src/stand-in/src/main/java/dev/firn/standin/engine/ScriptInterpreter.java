package dev.firn.standin.engine;

import static java.util.Objects.requireNonNull;

import dev.firn.standin.catalog.CatalogColumn;
import dev.firn.standin.sql.ObjectName;
import dev.firn.standin.sql.ScriptStatement;
import dev.firn.standin.sql.SqlError;
import dev.firn.standin.sql.SqlExpression;
import dev.firn.standin.sql.SqlStatement;
import dev.firn.standin.sql.SqlType;
import dev.firn.standin.sql.StatementParser;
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
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/** Runs one Snowflake Scripting block. It is no transaction: each statement commits as usual. */
final class ScriptInterpreter {
  private static final String ROW_COUNT = "SQLROWCOUNT";
  private static final String OF_STATEMENT = "STATEMENT_ERROR";
  private static final String OF_EXPRESSION = "EXPRESSION_ERROR";

  private record Variable(SqlExpression value, @Nullable SqlType type) {}

  private record Result(List<CatalogColumn> columns, List<List<@Nullable String>> rows) {}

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

  /** Runs a statement, and returns the columns of its rows. */
  interface Runner extends BiFunction<SqlStatement, StatementListener, List<CatalogColumn>> {}

  private final Runner session;
  private final Runner ofChildJobs;
  private final ChildJobs jobs;
  private final StatementListener listener;
  private final Deque<Map<String, Variable>> scopes = new ArrayDeque<>();
  private final Map<String, SqlExpression> globals =
      new HashMap<>(Map.of(ROW_COUNT, SqlExpression.NULL));
  private final Map<String, SqlError> exceptions = new HashMap<>();
  private final Deque<Raised> handled = new ArrayDeque<>();

  ScriptInterpreter(Runner session, Runner ofChildJobs, StatementListener listener) {
    this.ofChildJobs = ofChildJobs;
    this.jobs = new ChildJobs(listener);
    this.session = session;
    this.listener = listener;
  }

  List<CatalogColumn> run(ScriptStatement.Block block) {
    try {
      Optional<Result> result = block(block);
      listener.row(
          result.map(value -> value.rows().get(0)).orElse(Collections.singletonList(null)));
      return List.of(
          CatalogColumn.of(
              1,
              "anonymous block",
              result.map(value -> value.columns().get(0).type()).orElse(SqlType.TEXT)));
    } catch (Raised raised) {
      throw new SqlError(
          Math.abs(raised.error.code()),
          raised.error.sqlState(),
          "Uncaught exception of type '" + raised.name + "' : " + raised.error.text());
    }
  }

  /** A result means that a RETURN was reached. */
  private Optional<Result> block(ScriptStatement.Block block) {
    scopes.push(new HashMap<>());
    try {
      return steps(block.steps());
    } catch (Raised raised) {
      ScriptStatement.Handler handler =
          block.handlers().stream()
              .filter(each -> each.catches(raised.name))
              .findFirst()
              .orElseThrow(() -> raised);
      globals.put("SQLCODE", SqlExpression.number(raised.error.code()));
      globals.put("SQLERRM", SqlExpression.text(raised.error.text()));
      globals.put("SQLSTATE", SqlExpression.text(raised.error.sqlState()));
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

  private Optional<Result> steps(List<ScriptStatement> steps) {
    for (ScriptStatement step : steps) {
      Optional<Result> result = step(step);
      if (result.isPresent()) {
        return result;
      }
    }
    return Optional.empty();
  }

  private Optional<Result> step(ScriptStatement step) {
    if (step instanceof ScriptStatement.Block block) {
      return block(block);
    } else if (step instanceof ScriptStatement.If choice) {
      return steps(holds(choice.condition()) ? choice.then() : choice.otherwise());
    } else if (step instanceof ScriptStatement.Repeat loop) {
      Optional<Result> result;
      do {
        result = steps(loop.steps());
      } while (result.isEmpty() && !holds(loop.until()));
      return result;
    } else if (step instanceof ScriptStatement.Return value) {
      return Optional.of(evaluate(value.value(), null));
    } else if (step instanceof ScriptStatement.Let let) {
      assign(let);
    } else if (step instanceof ScriptStatement.NamedException named) {
      exceptions.put(named.name(), new SqlError(named.code(), "P0001", named.message()));
    } else if (step instanceof ScriptStatement.Raise raise) {
      throw raised(raise.name());
    } else if (step instanceof ScriptStatement.ResultSet declared) {
      jobs.declare(declared.name());
    } else if (step instanceof ScriptStatement.Async job) {
      SqlStatement statement = StatementParser.statement(job.text(), this::find, false);
      jobs.start(job.resultSet(), () -> rowCount(ofChildJobs, statement));
      globals.put(ROW_COUNT, SqlExpression.NULL);
    } else if (step instanceof ScriptStatement.Await job) {
      globals.put(ROW_COUNT, raising(OF_STATEMENT, () -> jobs.await(job.resultSet())));
    } else if (step instanceof ScriptStatement.Sql sql) {
      SqlStatement statement = StatementParser.statement(sql.text(), this::find, false);
      globals.put(ROW_COUNT, raising(OF_STATEMENT, () -> rowCount(session, statement)));
      if (statement instanceof SqlStatement.Control) {
        jobs.runStragglers();
      }
    }
    return Optional.empty();
  }

  private SqlExpression rowCount(Runner runner, SqlStatement statement) {
    Result result = execute(runner, statement);
    return statement instanceof SqlStatement.Dml && !(statement instanceof SqlStatement.Truncate)
        ? SqlExpression.number(result.rows().get(0).stream().mapToLong(Long::parseLong).sum())
        : SqlExpression.NULL;
  }

  private boolean holds(String condition) {
    return "1".equals(evaluate(condition, SqlType.BOOLEAN).rows().get(0).get(0));
  }

  private RuntimeException raised(@Nullable String name) {
    if (name == null) {
      return handled.isEmpty()
          ? SqlError.invalid("RAISE needs a name outside a handler.")
          : handled.getFirst();
    }
    SqlError error = exceptions.get(name);
    return error == null
        ? SqlError.invalidIdentifier(ObjectName.of(name))
        : new Raised(name, error);
  }

  private void assign(ScriptStatement.Let let) {
    Map<String, Variable> scope =
        let.declares()
            ? scopes.getFirst()
            : scopes.stream()
                .filter(each -> each.containsKey(let.name()))
                .findFirst()
                .orElseThrow(() -> SqlError.invalidIdentifier(ObjectName.of(let.name())));
    SqlType declared = let.declares() ? let.type() : requireNonNull(scope.get(let.name())).type();
    Result result = evaluate(let.value(), declared);
    SqlType type = result.columns().get(0).type();
    scope.put(
        let.name(),
        new Variable(
            ResultCells.constant(result.rows().get(0).get(0), type),
            type.is(SqlType.Kind.NUMBER)
                ? SqlType.number(SqlType.MAX_PRECISION, type.scale())
                : type.is(SqlType.Kind.TEXT) ? SqlType.TEXT : type));
  }

  private Optional<SqlExpression> find(String name) {
    return scopes.stream()
        .map(scope -> scope.get(name))
        .filter(Objects::nonNull)
        .map(Variable::value)
        .findFirst()
        .or(() -> Optional.ofNullable(globals.get(name)));
  }

  private Result evaluate(String expression, @Nullable SqlType type) {
    String typed = type == null ? expression : "CAST((" + expression + "\n) AS " + type + ")";
    SqlStatement query = StatementParser.statement("SELECT " + typed, this::find, true);
    return raising(OF_EXPRESSION, () -> execute(session, query));
  }

  private Result execute(Runner runner, SqlStatement statement) {
    List<List<@Nullable String>> rows = new ArrayList<>();
    StatementListener first =
        new StatementListener() {
          @Override
          public void useWarehouse() {
            listener.useWarehouse();
          }

          @Override
          public void row(List<@Nullable String> cells) {
            if (rows.isEmpty()) {
              rows.add(cells);
            }
          }
        };
    Result result = new Result(runner.apply(statement, first), rows);
    listener.ranInBlock(statement);
    return result;
  }

  private static <T> T raising(String exception, Supplier<T> work) {
    try {
      return work.get();
    } catch (SqlError e) {
      throw e.stopsRequest() ? e : new Raised(exception, e);
    }
  }
}
