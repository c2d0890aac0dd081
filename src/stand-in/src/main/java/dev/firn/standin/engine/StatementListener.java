package dev.firn.standin.engine;

import com.fasterxml.jackson.databind.node.ObjectNode;
import dev.firn.standin.sql.SqlError;
import dev.firn.standin.sql.SqlStatement;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** Where a running statement reports. */
public interface StatementListener {
  /** Called before the statement does work that Snowflake would bill; perhaps more than once. */
  void useWarehouse();

  /** Called when a statement within a block has run. */
  default void ranInBlock(SqlStatement statement) {}

  /** What the driver needs to carry out a PUT or GET. */
  default void transfer(ObjectNode instructions) {
    throw SqlError.unsupported("PUT or GET in a task or block");
  }

  /** Whether each asynchronous child job is a transaction of its own. */
  default boolean detachesChildJobs() {
    return false;
  }

  /** Called before a child job that Snowflake would have run at the same time as the last one. */
  default void overlapNext() {}

  default boolean roundsFloats() {
    return false;
  }

  /** One row, each value as text in the form that Snowflake's JSON results have. */
  void row(List<@Nullable String> cells);
}
