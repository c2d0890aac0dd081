package dev.firn.standin.engine;

import dev.firn.standin.catalog.CatalogObject;
import org.jspecify.annotations.Nullable;

/** What is stored about a streaming channel; it commits together with the channel's rows. */
public record StoredChannel(
    long table,
    String name,
    long createdAtMillis,
    @Nullable String offsetToken,
    long rowsInserted,
    long rowErrors,
    @Nullable RowError lastError) {

  /** A row that was skipped, with the offset token of its append. */
  public record RowError(String message, @Nullable String offsetToken, long atMillis) {}

  public static StoredChannel of(CatalogObject table, String name) {
    return new StoredChannel(table.id(), name, System.currentTimeMillis(), null, 0, 0, null);
  }

  /** Without a token, the earlier one stays. */
  public StoredChannel advanced(@Nullable String token, long inserted) {
    return new StoredChannel(
        table,
        name,
        createdAtMillis,
        token == null ? offsetToken : token,
        rowsInserted + inserted,
        rowErrors,
        lastError);
  }

  public StoredChannel failed(String message, @Nullable String token) {
    RowError error = new RowError(message, token, System.currentTimeMillis());
    return new StoredChannel(
        table, name, createdAtMillis, offsetToken, rowsInserted, rowErrors + 1, error);
  }
}
