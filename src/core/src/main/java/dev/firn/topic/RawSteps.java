package dev.firn.topic;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.JsonNodeFactory;
import com.fasterxml.jackson.databind.node.ObjectNode;
import dev.firn.buffer.SourceBuffer;
import dev.firn.buffer.format.Format;
import dev.firn.buffer.format.UnreadableException;
import dev.firn.config.TopicSettings;
import dev.firn.snowflake.Append;
import dev.firn.warehouse.Target;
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
public final class RawSteps {
  private static final Logger LOG = LoggerFactory.getLogger(RawSteps.class);
  private static final String BATCH = "FirnBatch";

  private final TopicSettings block;
  private final RecordReader reader;
  private final Letters letters;
  private final GapReporter gaps;
  private final Tables tables;
  private final Holds holds;
  private final Ledger ledger;

  /** The tables on which the route's producer may have a channel open. */
  private final Set<Target> written = ConcurrentHashMap.newKeySet();

  RawSteps(TopicSettings block, SourceBuffer buffer, Tables tables, Holds holds, Ledger ledger) {
    this.block = block;
    this.reader = new RecordReader(block);
    this.letters = new Letters(buffer.deadLetters());
    this.gaps = new GapReporter(buffer.board());
    this.tables = tables;
    this.holds = holds;
    this.ledger = ledger;
  }

  /** Leaves the body a list of messages to split, without those that will be read again. */
  public void openBatch(Exchange exchange) {
    List<Incoming> batch = new ArrayList<>();
    List<Message> messages = new ArrayList<>();
    for (Object record : exchange.getMessage().getBody(List.class)) {
      Message message = ((Exchange) record).getMessage();
      Incoming incoming = (Incoming) message.getBody();
      if (incoming.lane.isOpen() && !ledger.restartAsked()) {
        message.setHeader(Incoming.HEADER, incoming);
        message.setHeader("FirnTombstone", reader.isTombstone(incoming.record));
        batch.add(incoming);
        messages.add(message);
      } else {
        incoming.lane.close();
      }
    }
    exchange.setProperty(BATCH, batch);
    exchange.getMessage().setBody(messages);
  }

  /** Makes the body the record's value, as a Jackson tree. */
  public void readRecord(Exchange exchange) {
    exchange.getMessage().setBody(reader.read(Incoming.of(exchange)));
  }

  /** Takes the body as what is to land. A record that does not get here is dropped. */
  public void keep(Exchange exchange) {
    Object body = exchange.getMessage().getBody();
    JsonNode json = body instanceof JsonNode tree ? tree : Format.JSON.valueToTree(body);
    Incoming.of(exchange).content = ExactJson.forVariant(json);
  }

  public void setAside(Exchange exchange) {
    Exception failure = exchange.getProperty(Exchange.EXCEPTION_CAUGHT, Exception.class);
    Incoming.of(exchange).setAsideFor = failure.getMessage();
  }

  /** Adds the columns that new fields need, and makes each record's row. */
  public void makeRows(Exchange exchange) {
    Map<Target, List<Incoming>> byTable =
        batch(exchange).stream().collect(Collectors.groupingBy(incoming -> incoming.lane.table));
    byTable.forEach(
        (table, records) -> {
          try {
            Columns columns = columnsFor(table, records);
            records.forEach(incoming -> makeRow(columns, incoming));
          } catch (HeldException e) {
            for (Lane lane : records.stream().map(each -> each.lane).distinct().toList()) {
              lane.close();
              holds.hold(lane.partition.topic(), e);
            }
          }
        });
    batch(exchange).removeIf(incoming -> !incoming.lane.isOpen());
    gaps.reportNullOverflows(batch(exchange));
  }

  private Columns columnsFor(Target table, List<Incoming> records) {
    Columns columns = tables.ready(table);
    Map<String, String> missing = new LinkedHashMap<>();
    for (Incoming incoming : records) {
      if (block.typedColumns() && incoming.content != null) {
        TypedRows.addMissing(columns, incoming.content, incoming.declared, missing);
      }
    }
    if (missing.isEmpty()) {
      return columns;
    }
    Columns widened = tables.add(table, missing);
    if (written.contains(table)) {
      // A channel that is open may not see the new columns, and would drop their values.
      records.forEach(incoming -> incoming.lane.close());
      ledger.askForRestart();
    }
    return widened;
  }

  private void makeRow(Columns columns, Incoming incoming) {
    JsonNode content = incoming.content;
    if (content == null) {
      return;
    }
    try {
      ObjectNode row = JsonNodeFactory.instance.objectNode();
      if (block.typedColumns()) {
        row = TypedRows.row(columns, content, column -> incoming.nullOverflow = column);
      } else {
        row.set(Columns.CONTENT, content.isMissingNode() ? row.objectNode() : content);
      }
      byte[] json = ExactJson.write(row.set(Columns.METADATA, incoming.metadata));
      if (!Append.fits(json) || json.length > Incoming.MOST_BYTES) {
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
    for (Incoming incoming : batch(exchange)) {
      if (incoming.setAsideFor != null) {
        letters.add(incoming.deadLetter(incoming.setAsideFor), incoming.record, false);
        LOG.warn(
            "Record {} was set aside: {}. See `firn dead-letters list`.",
            incoming,
            incoming.setAsideFor);
      }
    }
  }

  /** Makes the body one append for each partition, with its rows in Kafka's order. */
  public void gatherAppends(Exchange exchange) {
    Map<Lane, List<Incoming>> byLane = new LinkedHashMap<>();
    batch(exchange)
        .forEach(each -> byLane.computeIfAbsent(each.lane, lane -> new ArrayList<>()).add(each));
    List<Append> appends = new ArrayList<>();
    byLane.forEach(
        (lane, records) -> {
          List<Append.Row> rows = new ArrayList<>();
          for (Incoming incoming : records) {
            if (incoming.row != null) {
              rows.add(new Append.Row(incoming.place, incoming.row));
            }
          }
          CompletionStage<Void> committed = CompletableFuture.completedFuture(null);
          if (!rows.isEmpty()) {
            Append append = new Append(lane.table.sql(), lane.channel, lane.stream, rows);
            written.add(lane.table);
            appends.add(append);
            committed = ledger.follow(append);
          }
          lane.send(records.get(records.size() - 1).place + 1, committed);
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
  private static List<Incoming> batch(Exchange exchange) {
    return exchange.getProperty(BATCH, List.class);
  }
}
