package dev.firn.warehouse;

import dev.firn.snowflake.sql.SnowflakeSession;
import java.sql.SQLException;
import org.jspecify.annotations.Nullable;

/**
 * A statement of a transaction, or a condition that must hold at its place there.
 *
 * @param rows how many rows it must change, or else the transaction is rolled back; null for any
 */
public record TransactionStep(String sql, @Nullable Long rows, boolean isCondition) {
  public TransactionStep(String sql, @Nullable Long rows) {
    this(sql, rows, false);
  }

  public static TransactionStep requiring(String condition) {
    return new TransactionStep("COALESCE(" + condition + ", FALSE)", null, true);
  }

  /** Sends it outside any block, and returns whether the transaction may go on. */
  public boolean passes(SnowflakeSession session) throws SQLException {
    if (isCondition) {
      return session.queryOne("SELECT " + sql, row -> row.getBoolean(1));
    }
    long changed = session.execute(sql);
    return rows == null || rows == changed;
  }

  /** As Snowflake Scripting, with the statements to run where the transaction must not go on. */
  public String scripted(String otherwise) {
    if (isCondition) {
      return "IF (NOT %s) THEN %s END IF;".formatted(sql, otherwise);
    }
    return rows == null
        ? sql + ";"
        : "%s;\nIF (SQLROWCOUNT <> %s) THEN %s END IF;".formatted(sql, rows, otherwise);
  }
}
