package dev.firn.rawtopic;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.JsonNodeFactory;
import com.fasterxml.jackson.databind.node.ObjectNode;
import dev.firn.buffer.SourceBuffer;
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
import java.util.stream.Collectors;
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

  RawTopicSteps(
      TopicSettings block,
      SourceBuffer buffer,
      RawTableManager tables,
      HeldTopics holds,
      RawProgressTracker progress) {
    this.block = block;
    this.reader = new RawRecordReader(block);
    this.deadLetters = new DeadLetterRecords(buffer.deadLetters());
    this.gaps = new GapReporter(buffer.controlTopic());
    this.tables = tables;
    this.holds = holds;
    this.progress = progress;
  }

  /** Leaves the body a list of messages to split, without those that will be read again. */
  public void openBatch(Exchange exchange) {
    List<RawRecord> batch = new ArrayList<>();
    List<Message> messages = new ArrayList<>();
    for (Object record : exchange.getMessage().getBody(List.class)) {
      Message message = ((Exchange) record).getMessage();
      RawRecord incoming = (RawRecord) message.getBody();
      if (incoming.openPartition.isOpen() && !progress.restartRequested()) {
        message.setHeader(RawRecord.HEADER, incoming);
        message.setHeader("FirnTombstone", reader.isTombstone(incoming.record));
        batch.add(incoming);
        messages.add(message);
      } else {
        incoming.openPartition.close();
      }
    }
    exchange.setProperty(BATCH, batch);
    exchange.getMessage().setBody(messages);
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
        batch(exchange).stream()
            .collect(Collectors.groupingBy(incoming -> incoming.openPartition.table));
    byTable.forEach(
        (table, records) -> {
          try {
            RawTableColumns columns = columnsFor(table, records);
            records.forEach(incoming -> makeRow(columns, incoming));
          } catch (TopicHeldException e) {
            for (OpenPartition opened :
                records.stream().map(each -> each.openPartition).distinct().toList()) {
              opened.close();
              holds.hold(opened.topicPartition.topic(), e);
            }
          }
        });
    batch(exchange).removeIf(incoming -> !incoming.openPartition.isOpen());
    gaps.reportNullOverflows(batch(exchange));
  }

  private RawTableColumns columnsFor(QualifiedName table, List<RawRecord> records) {
    RawTableColumns columns = tables.ready(table);
    Map<String, String> missing = new LinkedHashMap<>();
    for (RawRecord incoming : records) {
      if (block.typedColumns() && incoming.content != null) {
        TypedRowMapper.addMissing(columns, incoming.content, incoming.declared, missing);
      }
    }
    if (missing.isEmpty()) {
      return columns;
    }
    RawTableColumns widened = tables.add(table, missing);
    if (written.contains(table)) {
      // A channel that is open may not see the new columns, and would drop their values.
      records.forEach(incoming -> incoming.openPartition.close());
      progress.askForRestart();
    }
    return widened;
  }

  private void makeRow(RawTableColumns columns, RawRecord incoming) {
    JsonNode content = incoming.content;
    if (content == null) {
      return;
    }
    try {
      ObjectNode row = JsonNodeFactory.instance.objectNode();
      if (block.typedColumns()) {
        row = TypedRowMapper.row(columns, content, column -> incoming.nullOverflow = column);
      } else {
        row.set(RawTableColumns.CONTENT, content.isMissingNode() ? row.objectNode() : content);
      }
      byte[] json = VariantJson.write(row.set(RawTableColumns.METADATA, incoming.metadata));
      if (!Append.fits(json) || json.length > RawRecord.MOST_BYTES) {
        throw new UnreadableException(
            "it is too large for Snowflake, which takes 16 MB, and 4 MB compressed");
      }
      incoming.row = json;
    } catch (UnreadableException e) {
      incoming.setAsideFor = e.getMessage();
    }
    incoming.content = null;
    incoming.metadata = null;
  }

  /** Writes the records that were set aside to the dead-letter topic. */
  public void sendDeadLetters(Exchange exchange) {
    for (RawRecord incoming : batch(exchange)) {
      if (incoming.setAsideFor != null) {
        deadLetters.add(incoming.deadLetter(incoming.setAsideFor), incoming.record, false);
        LOG.warn(
            "Record {} was set aside: {}. See `firn dead-letters list`.",
            incoming,
            incoming.setAsideFor);
      }
    }
  }

  /** Makes the body one append for each partition, with its rows in Kafka's order. */
  public void gatherAppends(Exchange exchange) {
    Map<OpenPartition, List<RawRecord>> byPartition = new LinkedHashMap<>();
    batch(exchange)
        .forEach(
            each ->
                byPartition
                    .computeIfAbsent(each.openPartition, opened -> new ArrayList<>())
                    .add(each));
    List<Append> appends = new ArrayList<>();
    byPartition.forEach(
        (opened, records) -> {
          List<Append.Row> rows = new ArrayList<>();
          for (RawRecord incoming : records) {
            if (incoming.row != null) {
              rows.add(new Append.Row(incoming.streamOffset, incoming.row));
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
