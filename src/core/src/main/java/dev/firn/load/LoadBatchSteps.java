package dev.firn.load;

import static java.util.Objects.requireNonNull;

import dev.firn.buffer.DeadLetter;
import dev.firn.buffer.DeadLetterTopic;
import dev.firn.buffer.format.ChunkMarker;
import dev.firn.change.Digests;
import dev.firn.change.TableId;
import dev.firn.snowflake.Append;
import dev.firn.warehouse.changelog.ChangeLog;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import org.apache.camel.Exchange;
import org.apache.camel.ExchangeProperty;
import org.apache.camel.component.kafka.KafkaConstants;
import org.apache.commons.lang3.function.FailableFunction;
import org.apache.kafka.clients.consumer.ConsumerRecord;
import org.apache.kafka.common.TopicPartition;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * The steps that the load route takes once for each batch. These do all of its I/O.
 *
 * <p>Each phase of the batch is the body, and also the exchange property {@code FirnBatch}. The
 * steps take it from there, since the body is twice given to {@code snowflake:}.
 */
public final class LoadBatchSteps {
  static final String BATCH = "FirnBatch";
  private static final Logger LOG = LoggerFactory.getLogger(LoadBatchSteps.class);

  private final RecordSchemaResolver schemas;
  private final BeforeSnowflakeSteps userSteps;
  private final PlainRecordMapper plainRecords;
  private final BulkRecordMapper bulkRecords;
  private final DeadLetterTopic deadLetters;
  private final FailableFunction<TableId, ChangeLog, SQLException> changeLogs;
  private final LandedOffsetRepository landedOffsets;
  private final ChunkStager stager;
  private final LargeRows largeRows;

  LoadBatchSteps(
      RecordSchemaResolver schemas,
      BeforeSnowflakeSteps userSteps,
      PlainRecordMapper plainRecords,
      BulkRecordMapper bulkRecords,
      DeadLetterTopic deadLetters,
      FailableFunction<TableId, ChangeLog, SQLException> changeLogs,
      LandedOffsetRepository landedOffsets,
      LargeRows largeRows,
      ChunkStager stager) {
    this.largeRows = largeRows;
    this.stager = stager;
    this.schemas = schemas;
    this.userSteps = userSteps;
    this.plainRecords = plainRecords;
    this.bulkRecords = bulkRecords;
    this.deadLetters = deadLetters;
    this.changeLogs = changeLogs;
    this.landedOffsets = landedOffsets;
  }

  /** Finds each record's schema, and leaves out the records that no table needs any more. */
  public ResolvedBatch findSchemas(Exchange exchange) {
    userSteps.begin(exchange.getContext());
    List<LoadRecord> records = new ArrayList<>();
    for (ConsumerRecord<byte[], byte[]> consumed : WrappedBatchConsumer.recordsOf(exchange)) {
      LoadRecord record = schemas.resolve(consumed);
      if (record != null && !landedOffsets.isApplied(record)) {
        records.add(record);
      }
    }
    bulkRecords.map(records);
    largeRows.admit(records);
    // The splitter would copy them for each record.
    exchange.getMessage().removeHeader(KafkaConstants.MANUAL_COMMIT);
    ResolvedBatch batch = new ResolvedBatch(records);
    exchange.setProperty(BATCH, batch);
    return batch;
  }

  /** Makes the plain records into their rows, and leaves only the others in the body. */
  public void mapPlainRecords(Exchange exchange) {
    if (exchange.getMessage().getBody() instanceof ResolvedBatch batch) {
      plainRecords.map(batch);
      List<LoadRecord> others = new ArrayList<>(batch);
      if (others.removeIf(record -> record.logRow != null)) {
        exchange.getMessage().setBody(others);
      }
    }
  }

  /** Writes the records that were set aside to the dead-letter topic. */
  public MappedBatch sendDeadLetters(
      @ExchangeProperty(BATCH) ResolvedBatch batch, Exchange exchange) {
    userSteps.postAlterations();
    for (LoadRecord record : batch) {
      if (record.deadLetterCause != null) {
        DeadLetter entry = record.deadLetter(record.deadLetterCause);
        deadLetters.add(entry, record.consumed.value(), record.consumed.headers());
        LOG.warn(
            "Record {} went to the dead-letter queue: {}. See `firn dead-letters list`.",
            entry.id(),
            entry.cause());
      }
    }
    MappedBatch mapped = new MappedBatch(batch);
    exchange.setProperty(BATCH, mapped);
    return mapped;
  }

  /** The rows that {@code copyRow} has made, as one append for each table and partition. */
  public List<Append> gatherCopies(@ExchangeProperty(BATCH) MappedBatch batch) {
    List<Append> appends = new ArrayList<>();
    for (Map.Entry<TopicPartition, List<LoadRecord>> run : batch.partitions.entrySet()) {
      for (Map.Entry<String, List<Append.Row>> copies : copiesByTable(run.getValue()).entrySet()) {
        String channel = "COPY_" + Digests.hex(run.getKey().toString());
        Append append = new Append(copies.getKey(), channel, "seq", copies.getValue());
        landedOffsets.alsoAwait(run.getKey(), append.committed());
        appends.add(append);
      }
    }
    return appends;
  }

  private static Map<String, List<Append.Row>> copiesByTable(List<LoadRecord> records) {
    Map<String, List<Append.Row>> tables = new HashMap<>();
    for (LoadRecord record : records) {
      record.copies.forEach(
          (table, json) ->
              tables
                  .computeIfAbsent(table, first -> new ArrayList<>())
                  .add(new Append.Row(record.seq, json)));
    }
    return tables;
  }

  /** Returns how many rows go to the stage. */
  private int stageChunks(List<LoadRecord> records, TableId table, ChangeLog log, Append append) {
    int rows = 0;
    for (LoadRecord record : records) {
      ChunkMarker marker = record.marker;
      if (marker == null || !ChunkExpander.carriesChunk(record.consumed)) {
        continue;
      }
      boolean expanded = ChunkExpander.wasExpanded(record.consumed);
      landedOffsets.alsoAwait(
          record.partition,
          expanded
              ? stager.announce(table, marker, append.committed())
              : stager.stage(table, log, marker));
      rows += expanded ? 0 : marker.rows();
    }
    return rows;
  }

  /** One append for each partition, to its table's change log, and one for any large rows. */
  public List<Append> gatherAppends(@ExchangeProperty(BATCH) MappedBatch batch, Exchange exchange)
      throws SQLException {
    landedOffsets.postNullOverflows(batch);
    List<Append> appends = new ArrayList<>();
    for (List<LoadRecord> records : batch.partitions.values()) {
      LoadRecord last = records.get(records.size() - 1);
      TableId table = requireNonNull(last.decoding).table();
      ChangeLog log = changeLogs.apply(table);
      largeRows.postLongValues(table, records);
      Append append =
          Append.inAnyOrder(
              log.sqlName(),
              "PARTITION_" + last.partition.partition(),
              landedOffsets.stream(last.partition),
              records.stream()
                  .filter(record -> record.marker == null && !record.isLarge)
                  .map(LoadRecord::appendRow)
                  .toList());
      List<LoadRecord> large = records.stream().filter(record -> record.isLarge).toList();
      if (!large.isEmpty()) {
        Append ofLarge = largeRows.append(append, large);
        landedOffsets.alsoAwait(last.partition, ofLarge.committed());
        appends.add(ofLarge);
      }
      landedOffsets.track(
          last,
          append.rows().size() + large.size() + stageChunks(records, table, log, append),
          append.committed());
      appends.add(append);
    }
    // camel-kafka holds the exchange until its next poll.
    exchange.removeProperty(BATCH);
    return appends;
  }
}
