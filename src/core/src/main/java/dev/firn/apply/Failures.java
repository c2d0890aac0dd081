package dev.firn.apply;

import dev.firn.snowflake.SnowflakeSession;
import java.sql.SQLException;

/** Tells a statement's own failure, which holds one table, from one that ends the round. */
final class Failures {
  private Failures() {}

  static void rethrowUnlessOfStatement(SQLException failure) throws SQLException {
    if (!SnowflakeSession.isStatementError(failure)) {
      throw failure;
    }
  }

  /** Restores the thread's flag, and gives a failure that counts as an outage. */
  static SQLException stopped(InterruptedException cause) {
    Thread.currentThread().interrupt();
    return new SQLException("The apply stage has stopped.", "08003", cause);
  }
}
