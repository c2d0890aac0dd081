package dev.firn.apply;

import dev.firn.snowflake.SnowflakeFault;
import java.sql.SQLException;

/** Tells a statement's own failure, which holds one table, from one that ends the round. */
final class Failures {
  private Failures() {}

  /** Whether one statement failed, while the session and the account are fine. */
  static boolean isOfStatement(SQLException failure) {
    return SnowflakeFault.classify(failure) == SnowflakeFault.Kind.OTHER;
  }

  static void rethrowUnlessOfStatement(SQLException failure) throws SQLException {
    if (!isOfStatement(failure)) {
      throw failure;
    }
  }

  /** Restores the thread's flag, and gives a failure that counts as an outage. */
  static SQLException stopped(InterruptedException cause) {
    Thread.currentThread().interrupt();
    return new SQLException("The apply stage has stopped.", "08003", cause);
  }
}
