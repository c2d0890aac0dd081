package dev.firn.warehouse;

import dev.firn.snowflake.sql.SnowflakeSession;
import java.sql.SQLException;
import java.util.List;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;

/**
 * A statement of a transaction, or a condition that must hold at its place there.
 *
 * @param rows how many rows it must change, or else the transaction is rolled back; null for any
 * @param repeated if any, the statements that it consists of; see {@link #repeating}
 * @param lane if any, names the statements whose order it must keep; see {@link #inLane}
 */
public record TransactionStep(
    String sql,
    @Nullable Long rows,
    boolean isCondition,
    List<String> repeated,
    @Nullable String lane) {
  private static final int MAX_PASSES = 50;

  public TransactionStep(String sql, @Nullable Long rows) {
    this(sql, rows, false, List.of(), null);
  }

  public static TransactionStep requiring(String condition) {
    return new TransactionStep("COALESCE(" + condition + ", FALSE)", null, true, List.of(), null);
  }

  /** Statements that run in turn until none changes a row. If that takes too long, it stops. */
  public static TransactionStep repeating(List<String> statements) {
    String pass =
        statements.stream()
            .map(statement -> statement + ";\nCHANGED := CHANGED + SQLROWCOUNT;\n")
            .collect(Collectors.joining());
    String loop =
        "REPEAT\nCHANGED := 0;\n%sPASSES := PASSES + 1;\nUNTIL (CHANGED = 0 OR PASSES = %s) END REPEAT"
            .formatted(pass, MAX_PASSES);
    return new TransactionStep(loop, null, false, statements, null);
  }

  /**
   * Lets a {@link ScriptingBlock} run it at the same time as its neighbours of other lanes, whose
   * rows it must not touch.
   */
  public TransactionStep inLane(String name) {
    return isCondition || !repeated.isEmpty()
        ? this
        : new TransactionStep(sql, rows, false, repeated, name);
  }

  /** Sends it outside any block, and returns whether the transaction may go on. */
  public boolean passes(SnowflakeSession session) throws SQLException {
    if (isCondition) {
      return session.queryOne("SELECT " + sql, row -> row.getBoolean(1));
    } else if (!repeated.isEmpty()) {
      return settles(session);
    }
    long changed = session.execute(sql);
    return rows == null || rows == changed;
  }

  private boolean settles(SnowflakeSession session) throws SQLException {
    long changed = 1;
    for (int pass = 0; pass < MAX_PASSES && changed > 0; pass++) {
      changed = 0;
      for (String statement : repeated) {
        changed += session.execute(statement);
      }
    }
    return changed == 0;
  }

  /** As Snowflake Scripting, with the statements to run where the transaction must not go on. */
  public String scripted(String otherwise) {
    if (isCondition) {
      return "IF (NOT %s) THEN %s END IF;".formatted(sql, otherwise);
    } else if (!repeated.isEmpty()) {
      return "DECLARE PASSES NUMBER DEFAULT 0; CHANGED NUMBER; BEGIN %s;\nIF (CHANGED > 0) THEN %s END IF; END;"
          .formatted(sql, otherwise);
    }
    return sql + ";" + rowCountCheck(otherwise);
  }

  /** What follows the statement, or the AWAIT for it. */
  String rowCountCheck(String otherwise) {
    return rows == null
        ? ""
        : "\nIF (SQLROWCOUNT <> %s) THEN %s END IF;".formatted(rows, otherwise);
  }
}
