package dev.firn.warehouse;

import dev.firn.snowflake.SnowflakeFault;
import dev.firn.snowflake.sql.QualifiedName;
import dev.firn.snowflake.sql.SnowflakeSession;
import dev.firn.snowflake.sql.Sql;
import dev.firn.warehouse.ScriptingBlock.Stop;
import java.sql.SQLException;
import java.util.List;
import java.util.Optional;
import java.util.UUID;

/**
 * Tries whether ASYNC child jobs are part of their block's transaction, which Snowflake does not
 * document. They must see its rows, count their own, show them to it, and be rolled back with it.
 */
public final class AsyncProof {
  private static final String COLUMNS = "(SOURCE, TABLE_KEY, FORMAT, REVISION)";

  private final QualifiedName table;

  /** No source has such a name, so nothing else reads these rows. */
  private final String source = Sql.text("*" + UUID.randomUUID());

  private final String rows;

  /**
   * @param table the {@link ApplyStateTable}, which it leaves as it was
   */
  public AsyncProof(QualifiedName table) {
    this.table = table;
    this.rows = "FROM %s WHERE SOURCE = %s".formatted(table.sql(), source);
  }

  /** Says why child jobs cannot be relied on, unless they can. */
  public Optional<String> obstacle(SnowflakeSession session) throws SQLException {
    Optional<String> obstacle;
    try {
      obstacle =
          holds(session, true) && holds(session, false)
              ? Optional.empty()
              : Optional.of("ASYNC child jobs are not part of their block's transaction");
    } catch (SQLException e) {
      if (!SnowflakeSession.isStatementError(e)) {
        throw e;
      }
      obstacle = Optional.of("ASYNC child jobs fail (%s)".formatted(SnowflakeFault.quote(e)));
    }
    if (obstacle.isPresent()) {
      session.execute(List.of("ROLLBACK", "DELETE " + rows));
    }
    return obstacle;
  }

  /**
   * @param whole whether the block begins the transaction itself; a long one begins outside
   */
  private boolean holds(SnowflakeSession session, boolean whole) throws SQLException {
    List<TransactionStep> steps = steps();
    if (!whole) {
      session.execute("BEGIN");
    }
    Stop stop =
        session
            .queryOne(
                new ScriptingBlock(0, steps).sql(whole),
                row -> ScriptingBlock.stop(row.getString(1)))
            .orElse(new Stop(-1, null));
    if (!whole) {
      session.execute("ROLLBACK");
    }
    if (stop.failure() != null) {
      throw stop.failure();
    }
    return stop.statement() == steps.size() - 1
        && session.queryOne("SELECT COUNT(*) " + rows, row -> row.getLong(1)) == 0;
  }

  private List<TransactionStep> steps() {
    String insert = "INSERT INTO %s %s VALUES ".formatted(table.sql(), COLUMNS);
    String merge =
        """
        MERGE INTO %s t USING (SELECT SOURCE %s AND TABLE_KEY = 'a') s
        ON t.SOURCE = s.SOURCE AND t.TABLE_KEY = 'b'
        WHEN NOT MATCHED THEN INSERT %s VALUES %s"""
            .formatted(table.sql(), rows, COLUMNS, row("b"));
    return List.of(
        new TransactionStep(insert + row("a"), 1L),
        new TransactionStep(merge, 1L).inLane("b"),
        new TransactionStep(insert + row("c") + ", " + row("d"), 2L).inLane("c"),
        TransactionStep.requiring("(SELECT COUNT(*) " + rows + ") = 4"),
        // Makes the block roll back.
        TransactionStep.requiring("FALSE"));
  }

  private String row(String key) {
    return "(%s, %s, %s, 0)".formatted(source, Sql.text(key), ApplyStateTable.FORMAT);
  }
}
