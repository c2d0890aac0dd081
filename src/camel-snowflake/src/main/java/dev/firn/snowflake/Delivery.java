package dev.firn.snowflake;

import dev.firn.snowflake.Append.Row;
import dev.firn.warehouse.Target;
import java.util.List;
import java.util.concurrent.CompletableFuture;

/**
 * Rows on their way to a channel, and who waits for them.
 *
 * @param strict whether the outcome is a failure if Snowflake skips one of them
 */
record Delivery(
    Target table,
    String channel,
    String stream,
    List<Row> rows,
    boolean strict,
    CompletableFuture<Void> outcome) {

  /** The memory that it holds until it has been compressed. */
  long memory() {
    return Backlog.WAITER_BYTES + Backlog.memory(rows);
  }
}
