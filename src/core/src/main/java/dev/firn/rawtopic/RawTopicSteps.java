package dev.firn.rawtopic;

import static java.util.stream.Collectors.groupingBy;
import static java.util.stream.Collectors.toList;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.JsonNodeFactory;
import com.fasterxml.jackson.databind.node.ObjectNode;
import dev.firn.buffer.format.RecordFormat;
import dev.firn.buffer.format.UnreadableException;
import dev.firn.config.TopicSettings;
import dev.firn.rawtopic.table.RawTableColumns;
import dev.firn.rawtopic.table.RawTableManager;
import dev.firn.rawtopic.table.TopicHeldException;
import dev.firn.rawtopic.table.TypedRowMapper;
import dev.firn.rawtopic.table.VariantJson;
import dev.firn.snowflake.Append;
import dev.firn.snowflake.sql.QualifiedName;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CompletionStage;
import java.util.concurrent.ConcurrentHashMap;
import org.apache.camel.Exchange;
import org.apache.camel.Message;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** The steps of {@code routes/topic.yaml}. Only those for a whole batch write anywhere. */
public final class RawTopicSteps {
  private static final Logger LOG = LoggerFactory.getLogger(RawTopicSteps.class);
  private static final String BATCH = "FirnBatch";

  private final TopicSettings block;
  private final RawRecordReader reader;
  private final DeadLetterRecords deadLetters;
  private final GapReporter gaps;
  private final RawTableManager tables;
  private final HeldTopics holds;
  private final RawProgressTracker progress;

  /** The tables on which the route's producer may have a channel open. */
  private final Set<QualifiedName> written = ConcurrentHashMap.newKeySet();

  RawTopicSteps(RawTopicConsumer.SharedState shared) {
    this.block = shared.block();
    this.reader = new RawRecordReader(block);
    this.deadLetters = new DeadLetterRecords(shared.buffer().deadLetters());
    this.gaps = new GapReporter(shared.buffer().controlTopic());
    this.tables = shared.opener().tables();
    this.holds = shared.holds();
    this.progress = shared.progress();
  }

  /**
   * Leaves the body a list of messages to split, without those that will be read again. Records
   * that came in a bundle are read here, and need no split.
   */
  public void openBatch(Exchange exchange) {
    List<RawRecord> batch = new ArrayList<>();
    List<Message> messages = new ArrayList<>();
    for (Object record : exchange.getMessage().getBody(List.class)) {
      Message message = ((Exchange) record).getMessage();
      if (message.getBody() instanceof RawRecordBundle bundle) {
        for (RawRecord raw : bundle.records()) {
          if (admit(raw, batch)) {
            readAndKeep(raw);
          }
        }
      } else if (message.getBody() instanceof RawRecord raw && admit(raw, batch)) {
        message.setHeader(RawRecord.HEADER, raw);
        message.setHeader("FirnTombstone", reader.isTombstone(raw.record));
        messages.add(message);
      }
    }
    exchange.setProperty(BATCH, batch);
    exchange.getMessage().setBody(messages);
  }

  private boolean admit(RawRecord raw, List<RawRecord> batch) {
    if (raw.openPartition.isOpen() && !progress.restartRequested()) {
      return batch.add(raw);
    }
    raw.openPartition.close();
    return false;
  }

  /** What the built-in route's split does with a record. */
  private void readAndKeep(RawRecord raw) {
    if (block.keepsTombstones() || !reader.isTombstone(raw.record)) {
      try {
        raw.content = VariantJson.forVariant(reader.readUnseen(raw));
      } catch (UnreadableException e) {
        raw.setAsideFor = e.getMessage();
      }
    }
  }

  /** Makes the body the record's value, as a Jackson tree. */
  public void readRecord(Exchange exchange) {
    exchange.getMessage().setBody(reader.read(RawRecord.of(exchange)));
  }

  /** Takes the body as what is to land. A record that does not get here is dropped. */
  public void keep(Exchange exchange) {
    Object body = exchange.getMessage().getBody();
    JsonNode json = body instanceof JsonNode tree ? tree : RecordFormat.JSON.valueToTree(body);
    RawRecord.of(exchange).content = VariantJson.forVariant(json);
  }

  public void setAside(Exchange exchange) {
    Exception failure = exchange.getProperty(Exchange.EXCEPTION_CAUGHT, Exception.class);
    RawRecord.of(exchange).setAsideFor = failure.getMessage();
  }

  /** Adds the columns that new fields need, and makes each record's row. */
  public void makeRows(Exchange exchange) {
    Map<QualifiedName, List<RawRecord>> byTable =
        batch(exchange).stream().collect(groupingBy(raw -> raw.openPartition.table));
    byTable.forEach(
        (table, records) -> {
          try {
            RawTableColumns columns = columnsFor(table, records);
            records.forEach(raw -> makeRow(columns, raw));
          } catch (TopicHeldException e) {
            for (OpenPartition opened :
                records.stream().map(each -> each.openPartition).distinct().toList()) {
              opened.close();
              holds.hold(opened.topicPartition.topic(), e);
            }
          }
        });
    batch(exchange).removeIf(raw -> !raw.openPartition.isOpen());
    gaps.reportNullOverflows(batch(exchange));
  }

  private RawTableColumns columnsFor(QualifiedName table, List<RawRecord> records) {
    RawTableColumns columns = tables.ready(table);
    Map<String, String> missing = new LinkedHashMap<>();
    for (RawRecord raw : records) {
      if (block.typedColumns() && raw.content != null) {
        TypedRowMapper.addMissing(columns, raw.content, raw.declared, missing);
      }
    }
    if (missing.isEmpty()) {
      return columns;
    }
    RawTableColumns widened = tables.add(table, missing);
    if (written.contains(table)) {
      // A channel that is open may not see the new columns, and would drop their values.
      records.forEach(raw -> raw.openPartition.close());
      progress.askForRestart();
    }
    return widened;
  }

  private void makeRow(RawTableColumns columns, RawRecord raw) {
    JsonNode content = raw.content;
    if (content == null) {
      return;
    }
    try {
      ObjectNode row = JsonNodeFactory.instance.objectNode();
      if (block.typedColumns()) {
        row = TypedRowMapper.row(columns, content, column -> raw.nullOverflow = column);
      } else {
        row.set(RawTableColumns.CONTENT, content.isMissingNode() ? row.objectNode() : content);
      }
      byte[] json = VariantJson.write(row.set(RawTableColumns.METADATA, raw.metadata));
      if (!Append.fits(json) || json.length > RawRecord.MOST_BYTES) {
        throw new UnreadableException(
            "it is too large for Snowflake, which takes 16 MB, and 4 MB compressed");
      }
      raw.row = json;
    } catch (UnreadableException e) {
      raw.setAsideFor = e.getMessage();
    }
    raw.content = null;
    raw.metadata = null;
  }

  /** Writes the records that were set aside to the dead-letter topic. */
  public void sendDeadLetters(Exchange exchange) {
    for (RawRecord raw : batch(exchange)) {
      if (raw.setAsideFor != null) {
        deadLetters.add(raw.deadLetter(raw.setAsideFor), raw.record, false);
        LOG.warn(
            "Record {} went to the dead-letter queue: {}. See `firn dead-letters list`.",
            raw,
            raw.setAsideFor);
      }
    }
  }

  /** Makes the body one append for each partition, with its rows in Kafka's order. */
  public void gatherAppends(Exchange exchange) {
    Map<OpenPartition, List<RawRecord>> byPartition =
        batch(exchange).stream()
            .collect(groupingBy(raw -> raw.openPartition, LinkedHashMap::new, toList()));
    List<Append> appends = new ArrayList<>();
    byPartition.forEach(
        (opened, records) -> {
          List<Append.Row> rows = new ArrayList<>();
          for (RawRecord raw : records) {
            if (raw.row != null) {
              rows.add(new Append.Row(raw.streamOffset, raw.row));
            }
          }
          CompletionStage<Void> committed = CompletableFuture.completedFuture(null);
          if (!rows.isEmpty()) {
            Append append = new Append(opened.table.sql(), opened.channel, opened.stream, rows);
            written.add(opened.table);
            appends.add(append);
            committed = progress.follow(append);
          }
          opened.send(records.get(records.size() - 1).streamOffset + 1, committed);
        });
    exchange.removeProperty(BATCH);
    exchange.getMessage().setBody(appends);
  }

  /** The route has stopped, and with it the producer that had channels open. */
  void forget() {
    written.clear();
    tables.close();
  }

  @SuppressWarnings("unchecked")
  private static List<RawRecord> batch(Exchange exchange) {
    return exchange.getProperty(BATCH, List.class);
  }
}
