package dev.firn.snowflake.channel;

import dev.firn.snowflake.Append.Row;
import dev.firn.snowflake.sql.QualifiedName;
import java.util.List;
import java.util.concurrent.CompletableFuture;

/**
 * Rows on their way to a channel, and who waits for them.
 *
 * @param strict whether the outcome is a failure if Snowflake skips one of them
 * @param anyOrder whether its stream may be spread over several channels
 */
public record PendingAppend(
    QualifiedName table,
    String channel,
    String stream,
    List<Row> rows,
    boolean strict,
    boolean anyOrder,
    CompletableFuture<Void> outcome) {

  /** The memory that it holds until it has been compressed. */
  public long memory() {
    return ChannelBuffer.WAITER_BYTES + ChannelBuffer.memory(rows);
  }
}
