package dev.firn.apply.state;

import dev.firn.snowflake.sql.SnowflakeSession;
import java.sql.SQLException;

/** Tells a statement's own failure, which holds one table, from one that ends the round. */
public final class StatementFailures {
  private StatementFailures() {}

  public static void rethrowUnlessOfStatement(SQLException failure) throws SQLException {
    if (!SnowflakeSession.isStatementError(failure)) {
      throw failure;
    }
  }

  /** Restores the thread's flag, and gives a failure that counts as an outage. */
  public static SQLException stopped(InterruptedException cause) {
    Thread.currentThread().interrupt();
    return new SQLException("The apply stage has stopped.", "08003", cause);
  }
}
