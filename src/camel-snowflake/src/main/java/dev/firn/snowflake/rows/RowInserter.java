package dev.firn.snowflake.rows;

import dev.firn.snowflake.Append.Row;
import dev.firn.snowflake.channel.PendingAppend;
import dev.firn.snowflake.channel.RowSender;
import dev.firn.snowflake.sql.QualifiedName;
import java.util.ArrayList;
import java.util.List;
import java.util.Locale;
import java.util.UUID;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.RejectedExecutionException;
import java.util.function.BooleanSupplier;
import org.jspecify.annotations.Nullable;

/** Numbers the rows that come without offsets, as a stream that lasts as long as their producer. */
final class RowInserter {
  private final RowSender sender;
  private final QualifiedName table;
  private final String stream = UUID.randomUUID().toString().replace("-", "");
  private final String channel;
  private final boolean temporary;
  private long next;

  /**
   * Without a channel's name it makes one up, so that any number of producers can share a table.
   */
  RowInserter(RowSender sender, QualifiedName table, @Nullable String channel) {
    this.sender = sender;
    this.table = table;
    this.temporary = channel == null;
    this.channel = (channel == null ? "CAMEL_" + stream : channel).toUpperCase(Locale.ROOT);
  }

  /** Sends rows. If their sender waits, it knows of each failure, so none need bar later rows. */
  CompletableFuture<Void> send(List<byte[]> rows, boolean awaited, BooleanSupplier giveUp)
      throws InterruptedException {
    RuntimeException failure = awaited ? null : sender.failureOf(table, channel);
    if (failure != null) {
      throw new RejectedExecutionException(
          failure.getMessage() + " Then restart the route.", failure);
    }
    CompletableFuture<Void> outcome = new CompletableFuture<>();
    sender.reserve(numbered(rows, 0, outcome).memory(), giveUp);
    synchronized (this) {
      sender.send(List.of(numbered(rows, next, outcome)), awaited);
      next += rows.size();
    }
    return outcome;
  }

  /** Has later rows see the table's new columns. */
  void reopen() {
    sender.reopen(table, channel);
  }

  synchronized void dropChannel() throws InterruptedException {
    if (temporary && next > 0) {
      sender.drop(table, channel);
    }
  }

  private PendingAppend numbered(List<byte[]> json, long first, CompletableFuture<Void> outcome) {
    List<Row> rows = new ArrayList<>(json.size());
    for (byte[] row : json) {
      rows.add(new Row(first + rows.size(), row));
    }
    return new PendingAppend(table, channel, stream, rows, true, false, outcome);
  }
}
