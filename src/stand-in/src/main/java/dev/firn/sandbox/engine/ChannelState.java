package dev.firn.sandbox.engine;

import dev.firn.sandbox.catalog.Entry;
import org.jspecify.annotations.Nullable;

/** What is stored about a streaming channel; it commits together with the channel's rows. */
public record ChannelState(
    long table,
    String name,
    long createdAtMillis,
    @Nullable String offsetToken,
    long rowsInserted,
    long rowErrors,
    @Nullable RowError lastError) {

  /** A row that was skipped, with the offset token of its append. */
  public record RowError(String message, @Nullable String offsetToken, long atMillis) {}

  public static ChannelState of(Entry table, String name) {
    return new ChannelState(table.id(), name, System.currentTimeMillis(), null, 0, 0, null);
  }

  /** Without a token, the earlier one stays. */
  public ChannelState advanced(@Nullable String token, long inserted) {
    return new ChannelState(
        table,
        name,
        createdAtMillis,
        token == null ? offsetToken : token,
        rowsInserted + inserted,
        rowErrors,
        lastError);
  }

  public ChannelState failed(String message, @Nullable String token) {
    RowError error = new RowError(message, token, System.currentTimeMillis());
    return new ChannelState(
        table, name, createdAtMillis, offsetToken, rowsInserted, rowErrors + 1, error);
  }
}
