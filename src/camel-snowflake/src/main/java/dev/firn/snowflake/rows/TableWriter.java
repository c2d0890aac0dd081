package dev.firn.snowflake.rows;

import dev.firn.snowflake.IngestException;
import dev.firn.snowflake.SnowflakeConfiguration;
import dev.firn.snowflake.channel.CallRetry;
import dev.firn.snowflake.channel.RowSender;
import dev.firn.snowflake.sql.QualifiedName;
import dev.firn.snowflake.sql.SnowflakeSessionPool;
import dev.firn.snowflake.sql.TableColumn;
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
public final class TableWriter {
  private final SnowflakeConfiguration options;
  private final QualifiedName table;
  private final Set<String> ignored;
  private final TableSchemaUpdater schemaUpdater;
  private final RowInserter inserter;
  private final RowUpserter upserter;
  private List<TableColumn> channelColumns = List.of();
  private volatile @Nullable String outage;

  public TableWriter(
      SnowflakeConfiguration options,
      QualifiedName table,
      RowSender sender,
      SnowflakeSessionPool sql) {
    this.options = options;
    this.table = table;
    this.ignored = JsonFields.named(options.getIgnoreFields());
    this.schemaUpdater =
        new TableSchemaUpdater(sql, table, options.isCreateTable(), options.isAddColumns());
    this.inserter = new RowInserter(sender, table, options.getChannel());
    this.upserter = new RowUpserter(sql, table, JsonFields.named(options.getKey()));
  }

  public CompletableFuture<Void> write(Exchange exchange, BooleanSupplier giveUp)
      throws IOException, InterruptedException {
    Message message = exchange.getMessage();
    RowOperation operation =
        RowOperation.parse(
            message.getHeader(RowOperation.HEADER, options.getOperation(), String.class),
            options.getKey());
    List<byte[]> rows = JsonFields.without(ignored, JsonRows.of(message.getBody(), exchange));
    if (rows.isEmpty()) {
      return CompletableFuture.completedFuture(null);
    }
    try {
      if (operation == RowOperation.INSERT) {
        return insert(rows, giveUp);
      }
      if (operation == RowOperation.UPSERT) {
        schemaUpdater.fit(rows).requireColumnForEachField(table, rows);
      }
      upserter.merge(rows, operation == RowOperation.DELETE);
      return CompletableFuture.completedFuture(null);
    } catch (IngestException e) {
      schemaUpdater.forget();
      throw e;
    }
  }

  /** Why inserts wait for the table's columns, if they do. */
  public Stream<String> outage() {
    return Stream.ofNullable(outage);
  }

  private CompletableFuture<Void> insert(List<byte[]> rows, BooleanSupplier giveUp)
      throws IOException, InterruptedException {
    JsonRows.requireFit(rows);
    FieldMapping columns = awaitColumns(rows, giveUp);
    columns.requireColumnForEachField(table, rows);
    reopenIfChanged(columns.all());
    return inserter
        .send(columns.withoutVariantNulls(rows), options.isWaitForCommit(), giveUp)
        .whenComplete(
            (done, error) -> {
              if (error != null) {
                schemaUpdater.forget();
              }
            });
  }

  private synchronized void reopenIfChanged(List<TableColumn> columns) {
    if (!columns.equals(channelColumns)) {
      channelColumns = columns;
      inserter.reopen();
    }
  }

  /** An insert outlasts an outage, here as it does in its channel. */
  private FieldMapping awaitColumns(List<byte[]> rows, BooleanSupplier giveUp)
      throws IOException, InterruptedException {
    CallRetry retry = new CallRetry();
    try {
      while (true) {
        long began = System.nanoTime();
        try {
          return schemaUpdater.fit(rows);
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

  public void dropChannel() throws InterruptedException {
    inserter.dropChannel();
  }
}
