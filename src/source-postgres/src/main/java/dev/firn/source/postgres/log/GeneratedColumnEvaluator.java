package dev.firn.source.postgres.log;

import dev.firn.source.SourceException;
import dev.firn.source.postgres.catalog.PostgresTable;
import dev.firn.source.postgres.connection.PostgresSession;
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
final class GeneratedColumnEvaluator {

  private record IncompleteRow(
      Map<String, @Nullable Object> row, Map<Integer, byte @Nullable []> texts) {}

  /** A table from one description in the log to the next, which any new expression brings. */
  final class TableRows {
    private final PostgresTable table;
    private @Nullable List<GenerationExpression> expressions;

    TableRows(PostgresTable table) {
      this.table = table;
    }

    /** Takes a row, and by attnum the texts that the log has for it. */
    void accept(Map<String, @Nullable Object> row, Map<Integer, byte @Nullable []> logged) {
      synchronized (GeneratedColumnEvaluator.this) {
        waiting
            .computeIfAbsent(this, first -> new ArrayList<>())
            .add(new IncompleteRow(row, logged));
      }
    }
  }

  private static final Logger LOG = LoggerFactory.getLogger(GeneratedColumnEvaluator.class);
  private static final int CHARACTERS_PER_QUERY = 1024 * 1024;

  private final PostgresSession session;
  private Map<TableRows, List<IncompleteRow>> waiting = new LinkedHashMap<>();

  GeneratedColumnEvaluator(PostgresSession session) {
    this.session = session;
  }

  private synchronized Map<TableRows, List<IncompleteRow>> takeWaiting() {
    Map<TableRows, List<IncompleteRow>> taken = waiting;
    waiting = new LinkedHashMap<>();
    return taken;
  }

  /** Completes all the rows that have been handed in so far. */
  void fill() {
    takeWaiting().forEach(this::fill);
  }

  private void fill(TableRows owner, List<IncompleteRow> rows) {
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

  private void fill(GenerationExpression expression, List<IncompleteRow> rows) {
    String column = expression.column().name();
    int next = 0;
    while (next < rows.size()) {
      List<IncompleteRow> some = new ArrayList<>();
      List<String> arguments = new ArrayList<>();
      for (long size = 0; size < CHARACTERS_PER_QUERY && next < rows.size(); next++) {
        IncompleteRow each = rows.get(next);
        String inputs =
            each.row().containsKey(column)
                ? null
                : expression.arguments(each.texts(), session.encoding());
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
