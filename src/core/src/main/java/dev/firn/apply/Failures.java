package dev.firn.apply;

import dev.firn.snowflake.SnowflakeFault;
import java.sql.SQLException;
import org.jspecify.annotations.Nullable;

/** Reads Snowflake's errors. */
final class Failures {

  private Failures() {}

  /** Whether one statement failed, while the session and the account are fine. */
  static boolean isOfStatement(SQLException failure) {
    return SnowflakeFault.classify(failure) == SnowflakeFault.Kind.OTHER;
  }

  /** The same for an error as TASK_HISTORY gives it. One without a code may be about data. */
  static String describeRun(@Nullable String code, @Nullable String message) {
    return code == null || message == null || !code.matches("-?[0-9]{1,9}")
        ? "TASK_HISTORY has the details"
        : describe(new SQLException(message, "in a task", Integer.parseInt(code)));
  }

  /** Leaves out the text of an error about data, since Snowflake quotes the values in it. */
  static String describe(Exception failure) {
    return SnowflakeFault.quote(failure);
  }
}
