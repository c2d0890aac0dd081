package dev.firn.source.postgres;

import dev.firn.source.SourceException;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Fills in the generated values that the log leaves out, by having the server evaluate their
 * expressions over each change's own row. The thread that reads the log hands rows in, and the one
 * that polls has them filled a batch at a time. What cannot be worked out stays absent.
 */
final class GeneratedValues {

  private record Waiting(Map<String, @Nullable Object> row, Map<Integer, @Nullable String> texts) {}

  /** A table from one description in the log to the next, which any new expression brings. */
  final class Rows {
    private final Table table;
    private @Nullable List<GenerationExpression> expressions;

    Rows(Table table) {
      this.table = table;
    }

    /** Takes a row, and by attnum the texts that the log has for it. */
    void accept(Map<String, @Nullable Object> row, Map<Integer, @Nullable String> logged) {
      synchronized (GeneratedValues.this) {
        waiting.computeIfAbsent(this, first -> new ArrayList<>()).add(new Waiting(row, logged));
      }
    }
  }

  private static final Logger LOG = LoggerFactory.getLogger(GeneratedValues.class);
  private static final int CHARACTERS_PER_QUERY = 1024 * 1024;

  private final PostgresSession session;
  private Map<Rows, List<Waiting>> waiting = new LinkedHashMap<>();

  GeneratedValues(PostgresSession session) {
    this.session = session;
  }

  private synchronized Map<Rows, List<Waiting>> takeWaiting() {
    Map<Rows, List<Waiting>> taken = waiting;
    waiting = new LinkedHashMap<>();
    return taken;
  }

  /** Completes all the rows that have been handed in so far. */
  void fill() {
    takeWaiting().forEach(this::fill);
  }

  private void fill(Rows owner, List<Waiting> rows) {
    try {
      if (owner.expressions == null) {
        session.execute("SET default_transaction_read_only = on");
        owner.expressions = GenerationExpression.of(session, owner.table);
      }
      owner.expressions.forEach(expression -> fill(expression, rows));
    } catch (SourceException e) {
      if (!session.isConnected()) {
        throw e;
      }
      // Its message may quote a value.
      LOG.debug("Generated values of {}: SQLSTATE {}", owner.table.id(), e.sqlState());
    }
  }

  private void fill(GenerationExpression expression, List<Waiting> rows) {
    String column = expression.column().name();
    LoggedText texts = new LoggedText(session.encoding());
    int next = 0;
    while (next < rows.size()) {
      List<Waiting> some = new ArrayList<>();
      List<String> arguments = new ArrayList<>();
      for (long size = 0; size < CHARACTERS_PER_QUERY && next < rows.size(); next++) {
        Waiting each = rows.get(next);
        String inputs =
            each.row().containsKey(column) ? null : expression.arguments(each.texts(), texts);
        if (inputs != null) {
          some.add(each);
          arguments.add(inputs);
          size += inputs.length();
        }
      }
      if (!some.isEmpty()) {
        List<@Nullable Object> values = expression.evaluate(session, arguments);
        for (int i = 0; i < some.size(); i++) {
          some.get(i).row().put(column, values.get(i));
        }
      }
    }
  }
}
