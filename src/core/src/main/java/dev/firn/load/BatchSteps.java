package dev.firn.load;

import static java.util.Objects.requireNonNull;

import dev.failsafe.Failsafe;
import dev.failsafe.RetryPolicy;
import dev.firn.buffer.SourceBuffer;
import dev.firn.buffer.format.EnvelopeReader;
import dev.firn.buffer.format.Format;
import dev.firn.buffer.state.DeadLetter;
import dev.firn.buffer.state.Landed;
import dev.firn.buffer.state.LastNullOverflow;
import dev.firn.buffer.state.Position;
import dev.firn.change.Digests;
import dev.firn.change.TableId;
import dev.firn.change.TableSchema;
import dev.firn.config.Mode;
import dev.firn.config.TableRules;
import dev.firn.snowflake.Append;
import dev.firn.warehouse.ChangeLog;
import dev.firn.warehouse.LogRow;
import java.sql.SQLException;
import java.time.Duration;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.SortedMap;
import java.util.TreeMap;
import java.util.concurrent.ConcurrentHashMap;
import org.apache.camel.Exchange;
import org.apache.camel.component.kafka.KafkaConstants;
import org.apache.kafka.clients.consumer.ConsumerRecord;
import org.apache.kafka.common.TopicPartition;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** The steps that the load route takes once for each batch. These do all of its I/O. */
public final class BatchSteps {

  private static final String ARRIVALS = "FirnArrivals";
  private static final Logger LOG = LoggerFactory.getLogger(BatchSteps.class);

  /** A transaction's records can be readable a moment before the state that it wrote. */
  private static final RetryPolicy<Boolean> UNTIL_VISIBLE =
      RetryPolicy.<Boolean>builder()
          .handleResult(false)
          .withDelay(Duration.ofMillis(100))
          .withMaxRetries(100)
          .abortOn(RuntimeException.class)
          .build();

  private record Known(
      @Nullable TableSchema schema,
      @Nullable EnvelopeReader reader,
      boolean keepsBefore,
      boolean superseded) {
    static final Known UNKNOWN = new Known(null, null, false, false);
    static final Known SUPERSEDED = new Known(null, null, false, true);
  }

  private final TableRules rules;
  private final SourceBuffer buffer;
  private final ChangeLogs logs;
  private final Landings landings;
  private final Map<Long, Known> versions = new ConcurrentHashMap<>();

  private final BeforeSnowflake steps;
  private volatile long lastSeq;

  BatchSteps(
      TableRules rules,
      SourceBuffer buffer,
      ChangeLogs logs,
      Landings landings,
      BeforeSnowflake steps) {
    this.steps = steps;
    this.rules = rules;
    this.buffer = buffer;
    this.logs = logs;
    this.landings = landings;
  }

  /** Finds each record's schema, and leaves the body a list of records to split. */
  public void findSchemas(Exchange exchange) {
    steps.begin(exchange.getContext());
    List<Arrival> arrivals = new ArrayList<>();
    for (ConsumerRecord<byte[], byte[]> record : WholeBatches.recordsOf(exchange)) {
      Arrival arrival = new Arrival(record);
      Format.requireKnownVersion(arrival.headers, arrival.partition.topic());
      long version = Format.number(arrival.headers, Format.SCHEMA_HEADER);
      if (!wasGivenOut(Math.max(arrival.seq, version))) {
        // As a channel's offset token, such a number would have every later record skipped.
        arrival.seq = 0;
        version = 0;
      }
      Known known = versions.computeIfAbsent(version, this::lookUp);
      if (known.superseded() || landings.isApplied(arrival)) {
        continue;
      }
      arrival.schema = known.schema();
      arrival.keepsBefore = known.keepsBefore();
      arrival.reader = known.reader();
      arrivals.add(arrival);
    }
    exchange.setProperty(ARRIVALS, arrivals);
    // The splitter would copy them for each record.
    exchange.getMessage().removeHeader(KafkaConstants.MANUAL_COMMIT);
    exchange.getMessage().setBody(arrivals);
  }

  /** Writes the records that were set aside to the dead-letter topic. */
  public void sendDeadLetters(Exchange exchange) {
    steps.post();
    for (Arrival arrival : arrivals(exchange)) {
      if (arrival.setAsideFor != null) {
        DeadLetter letter = arrival.deadLetter(arrival.setAsideFor);
        buffer.deadLetters().add(letter, arrival.value, arrival.headers);
        LOG.warn(
            "Record {} was set aside: {}. See `firn dead-letters list`.",
            letter.id(),
            letter.cause());
      }
    }
  }

  /** Makes the body the appends of the rows that {@code copyRow} has noted, if any. */
  public void gatherCopies(Exchange exchange) {
    Map<String, Map<TopicPartition, SortedMap<Long, Append.Row>>> tables = new HashMap<>();
    for (Arrival arrival : arrivals(exchange)) {
      arrival.copies.forEach(
          (table, json) ->
              tables
                  .computeIfAbsent(table, first -> new HashMap<>())
                  .computeIfAbsent(arrival.partition, first -> new TreeMap<>())
                  .put(arrival.seq, new Append.Row(arrival.seq, json)));
    }
    List<Append> appends = new ArrayList<>();
    tables.forEach(
        (table, partitions) ->
            partitions.forEach(
                (partition, rows) -> {
                  Append append =
                      new Append(
                          table,
                          "COPY_" + Digests.hex(partition.toString()),
                          "seq",
                          List.copyOf(rows.values()));
                  landings.awaitCopy(partition, append);
                  appends.add(append);
                }));
    exchange.getMessage().setBody(appends);
  }

  /** Makes the body one append for each partition, with its rows in Kafka's order. */
  public void gatherAppends(Exchange exchange) throws SQLException {
    Map<TopicPartition, List<Arrival>> partitions = new LinkedHashMap<>();
    for (Arrival arrival : arrivals(exchange)) {
      if (arrival.schema != null && arrival.seq > 0) {
        List<Arrival> run =
            partitions.computeIfAbsent(arrival.partition, partition -> new ArrayList<>());
        // After a rebalance, a batch can hold the same records twice.
        if (run.isEmpty() || arrival.seq > run.get(run.size() - 1).seq) {
          run.add(arrival);
        }
      }
    }
    postNullOverflows(exchange);
    List<Append> appends = new ArrayList<>();
    for (List<Arrival> run : partitions.values()) {
      Arrival last = run.get(run.size() - 1);
      ChangeLog log = logs.ensure(requireNonNull(last.schema).table());
      List<Append.Row> rows =
          run.stream()
              .map(
                  each ->
                      new Append.Row(each.seq, each.row == null ? LogRow.stub(each.seq) : each.row))
              .toList();
      Append append =
          new Append(
              log.sqlName(),
              "PARTITION_" + last.partition.partition(),
              landings.stream(last.partition),
              rows);
      landings.await(append, last);
      appends.add(append);
    }
    exchange.removeProperty(ARRIVALS);
    exchange.getMessage().setBody(appends);
  }

  private void postNullOverflows(Exchange exchange) {
    Map<String, LastNullOverflow> last = new HashMap<>();
    for (Arrival arrival : arrivals(exchange)) {
      if (arrival.hasNullOverflow) {
        String topic = arrival.partition.topic();
        last.put(
            Landed.key(topic, arrival.partition.partition()),
            new LastNullOverflow(topic, arrival.seq));
      }
    }
    if (!last.isEmpty()) {
      buffer.board().post(LastNullOverflow.SECTION, last);
    }
  }

  private boolean wasGivenOut(long seq) {
    return seq <= lastSeq
        || Failsafe.with(UNTIL_VISIBLE)
            .get(
                () -> {
                  lastSeq = position().seq();
                  return seq <= lastSeq;
                });
  }

  private Position position() {
    return buffer
        .state()
        .position()
        .orElseThrow(
            () ->
                new IllegalStateException(
                    "Topic "
                        + buffer.topics().state()
                        + " is empty. If it was lost, start capture, which reads every table again."));
  }

  private Known lookUp(long version) {
    if (version == 0) {
      return Known.UNKNOWN;
    }
    if (version < position().epoch()) {
      // Capture has lost its state since, and reads every table again.
      return Known.SUPERSEDED;
    }
    TableSchema schema = buffer.state().schema(version).orElse(null);
    if (schema == null) {
      return Known.UNKNOWN;
    }
    TableId table = schema.table();
    return new Known(
        schema,
        new EnvelopeReader(schema),
        rules.ruleFor(table.source(), table.schema(), table.table()).mode() == Mode.LOG,
        false);
  }

  @SuppressWarnings("unchecked")
  private static List<Arrival> arrivals(Exchange exchange) {
    return exchange.getProperty(ARRIVALS, List.class);
  }
}
