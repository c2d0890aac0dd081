package dev.firn.warehouse;

import dev.firn.snowflake.sql.SnowflakeSession;
import dev.firn.snowflake.sql.Sql;
import java.sql.SQLException;
import org.jspecify.annotations.Nullable;

/**
 * How long Snowflake lets a statement run: the lower of the session's limit and the warehouse's.
 */
public final class StatementTimeout {
  public static final String PARAMETER = "STATEMENT_TIMEOUT_IN_SECONDS";

  /** Firn's own, in place of the account's or the user's. It is the longest that a task may run. */
  public static final int SECONDS = 86_400;

  private static final int TIMED_OUT = 630;

  private StatementTimeout() {}

  public static boolean caused(@Nullable Exception failure) {
    return failure instanceof SQLException sql && sql.getErrorCode() == TIMED_OUT;
  }

  /** The limit in seconds on Firn's statements in that warehouse. Wakes none. */
  public static int in(String warehouse, SnowflakeSession session) throws SQLException {
    return session
        .query(
            "SHOW PARAMETERS LIKE '%s' IN WAREHOUSE %s".formatted(PARAMETER, Sql.name(warehouse)),
            row -> Integer.parseInt(row.getString("value")))
        .stream()
        .filter(seconds -> seconds > 0)
        .reduce(SECONDS, Math::min);
  }
}
