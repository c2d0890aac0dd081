package dev.firn.snowflake;

import dev.firn.warehouse.ExistingColumn;
import dev.firn.warehouse.Target;
import java.io.IOException;
import java.util.List;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.function.BooleanSupplier;
import java.util.stream.Stream;
import org.apache.camel.Exchange;
import org.apache.camel.Message;
import org.jspecify.annotations.Nullable;

/** Gets the rows that come without offsets into the table that the endpoint names. */
final class TableWriter {
  private final SnowflakeConfiguration options;
  private final Target table;
  private final Set<String> ignored;
  private final TableShape shape;
  private final PlainRows inserts;
  private final KeyedRows keyed;
  private List<ExistingColumn> channelColumns = List.of();
  private volatile @Nullable String outage;

  TableWriter(SnowflakeConfiguration options, Target table, Sender sender, SqlSessions sql) {
    this.options = options;
    this.table = table;
    this.ignored = Fields.named(options.getIgnoreFields());
    this.shape = new TableShape(sql, table, options.isCreateTable(), options.isAddColumns());
    this.inserts = new PlainRows(sender, table, options.getChannel());
    this.keyed = new KeyedRows(sql, table, Fields.named(options.getKey()));
  }

  CompletableFuture<Void> write(Exchange exchange, BooleanSupplier giveUp)
      throws IOException, InterruptedException {
    Message message = exchange.getMessage();
    Operation operation =
        Operation.parse(
            message.getHeader(Operation.HEADER, options.getOperation(), String.class),
            options.getKey());
    List<byte[]> rows = Fields.without(ignored, JsonRows.of(message.getBody(), exchange));
    if (rows.isEmpty()) {
      return CompletableFuture.completedFuture(null);
    }
    try {
      if (operation == Operation.INSERT) {
        return insert(rows, giveUp);
      }
      if (operation == Operation.UPSERT) {
        shape.fit(rows).requireRoom(table, rows);
      }
      keyed.merge(rows, operation == Operation.DELETE);
      return CompletableFuture.completedFuture(null);
    } catch (IngestException e) {
      shape.forget();
      throw e;
    }
  }

  /** Why inserts wait for the table's columns, if they do. */
  Stream<String> outage() {
    return Stream.ofNullable(outage);
  }

  private CompletableFuture<Void> insert(List<byte[]> rows, BooleanSupplier giveUp)
      throws IOException, InterruptedException {
    JsonRows.requireFit(rows);
    TableColumns columns = awaitColumns(rows, giveUp);
    columns.requireRoom(table, rows);
    reopenIfChanged(columns.all());
    return inserts
        .send(columns.withoutVariantNulls(rows), options.isWaitForCommit(), giveUp)
        .whenComplete(
            (done, error) -> {
              if (error != null) {
                shape.forget();
              }
            });
  }

  private synchronized void reopenIfChanged(List<ExistingColumn> columns) {
    if (!columns.equals(channelColumns)) {
      channelColumns = columns;
      inserts.reopen();
    }
  }

  /** An insert outlasts an outage, here as it does in its channel. */
  private TableColumns awaitColumns(List<byte[]> rows, BooleanSupplier giveUp)
      throws IOException, InterruptedException {
    CallRetry retry = new CallRetry();
    try {
      while (true) {
        long began = System.nanoTime();
        try {
          return shape.fit(rows);
        } catch (IngestException e) {
          if (e.isFinal() || giveUp.getAsBoolean()) {
            throw e;
          }
          retry.failed(began, e);
          outage = retry.lastingFailure();
          retry.awaitDue();
        }
      }
    } finally {
      outage = null;
    }
  }

  void dropChannel() throws InterruptedException {
    inserts.dropChannel();
  }
}
