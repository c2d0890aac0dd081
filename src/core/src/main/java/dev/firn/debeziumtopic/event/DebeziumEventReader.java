package dev.firn.debeziumtopic.event;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNullElse;

import com.fasterxml.jackson.databind.JsonNode;
import dev.firn.buffer.DeadLetter;
import dev.firn.buffer.format.SchemaRegistryException;
import dev.firn.buffer.format.UnreadableException;
import dev.firn.change.ChangeOrigin;
import dev.firn.change.Op;
import dev.firn.change.TableId;
import dev.firn.connect.ConnectSchemas;
import dev.firn.connect.registry.RegistryDecoder;
import dev.firn.debeziumtopic.event.PayloadReader.Payload;
import dev.firn.source.SourceException;
import java.time.Instant;
import java.time.temporal.ChronoUnit;
import java.util.Arrays;
import java.util.List;
import org.apache.kafka.clients.consumer.ConsumerRecord;
import org.jspecify.annotations.Nullable;

/** Reads records as Debezium's change events. */
public final class DebeziumEventReader {

  /** Debezium adds it to keys when it routes several tables to one topic. */
  private static final String ROUTING_FIELD = "__dbz__physicalTableIdentifier";

  private static final Instant LATEST = Instant.parse("9999-01-01T00:00:00Z");

  private final String block;
  private final PayloadReader payloads;

  public DebeziumEventReader(String block, @Nullable RegistryDecoder registry) {
    this.block = block;
    this.payloads = new PayloadReader(block, registry);
  }

  /**
   * Null for a record of Debezium's that changes no table.
   *
   * @throws UnreadableException if the record is at fault
   */
  public @Nullable DebeziumEvent read(ConsumerRecord<byte[], byte[]> record) {
    try {
      return event(record);
    } catch (SchemaRegistryException e) {
      throw new SourceException(
          e.refused() ? SourceException.Kind.REFUSED : SourceException.Kind.OUTAGE,
          "topic." + block + ": " + e.getMessage(),
          e);
    }
  }

  private @Nullable DebeziumEvent event(ConsumerRecord<byte[], byte[]> record) {
    Payload payload = payloads.value(record.value());
    JsonNode envelope = payload.value();
    if (isAside(envelope)) {
      return null;
    }
    JsonNode source = envelope.path("source");
    boolean postgres = source.path("connector").asText().equals("postgresql");
    EventRow key = payloads.row(payloads.key(record.key()), postgres);
    if (key != null) {
      key.values().remove(ROUTING_FIELD);
    }
    List<String> keyColumns = key == null ? List.of() : List.copyOf(key.values().keySet());
    Instant sentAt = time(envelope, Instant.ofEpochMilli(Math.max(record.timestamp(), 0)));
    String position = DeadLetter.place(record);
    if (envelope.isNull()) {
      ChangeOrigin origin = new ChangeOrigin(sentAt, null, position);
      return new DebeziumEvent(
          null, Op.DELETE, origin, keyColumns, key, null, Instant.MIN, EventSourceInfo.NONE, false);
    }
    Op op = op(envelope);
    EventRow before =
        op == Op.UPDATE || op == Op.DELETE ? payloads.row(payload.field("before"), postgres) : null;
    EventRow after =
        op == Op.DELETE || op == Op.TRUNCATE
            ? null
            : payloads.row(payload.field("after"), postgres);
    if (op != Op.DELETE && op != Op.TRUNCATE && (after == null || after.values().isEmpty())) {
      throw new UnreadableException("it has no row under after");
    }
    // For PostgreSQL, Debezium has done so itself, and what is left in the row before is padding.
    if (after != null && before != null && !postgres) {
      after.fillUnavailableFrom(before);
    }
    if (op == Op.DELETE && before == null) {
      before = key;
    }
    EventRow row = after == null ? before : after;
    if (key != null && row != null) {
      row.fillUnavailableFrom(key);
      key.values().forEach(row.values()::putIfAbsent);
    }
    if (key == null && row != null) {
      keyColumns = printedKey(record.key(), row);
    }
    ChangeOrigin origin =
        new ChangeOrigin(
            time(source, sentAt), op == Op.READ ? null : transaction(source), position);
    TableId table = table(source, record.topic());
    // Debezium declares it nullable, so it shows what the converter does with nullable columns.
    boolean blanksNulls = payload.field("ts_ms").schema().has(ConnectSchemas.IMPLICIT_PRESENCE);
    return new DebeziumEvent(
        table,
        op,
        origin,
        keyColumns,
        before,
        after,
        sentAt,
        EventSourceInfo.of(source, op),
        blanksNulls);
  }

  /** The columns of a key as Connect's StringConverter prints it: {@code Struct{id=7,part=a}}. */
  private static List<String> printedKey(byte @Nullable [] key, EventRow row) {
    String text = key == null ? "" : new String(key, UTF_8);
    if (!text.startsWith("Struct{")) {
      return List.of();
    }
    return row.values().keySet().stream()
        .filter(name -> text.startsWith("Struct{" + name + "=") || text.contains("," + name + "="))
        .toList();
  }

  /** A heartbeat, a schema change, the edge of a transaction, or a logical message. */
  private static boolean isAside(JsonNode envelope) {
    return envelope.has("op")
        ? envelope.path("op").asText().equals("m")
        : (envelope.size() == 1 && envelope.has("ts_ms"))
            || (envelope.has("ddl") && envelope.has("source"))
            || (envelope.has("status") && envelope.has("event_count"));
  }

  private static Op op(JsonNode envelope) {
    try {
      return Op.of(envelope.path("op").asText());
    } catch (IllegalArgumentException e) {
      throw new UnreadableException(
          "it is not Debezium's envelope, which has an op of c, u, d, r or t");
    }
  }

  /** Where the envelope does not name its table, the last two parts of the topic's name do. */
  private TableId table(JsonNode source, String topic) {
    String table = first(source, "table");
    if (table != null) {
      return new TableId(
          block, requireNonNullElse(first(source, "schema", "db", "keyspace"), "public"), table);
    }
    List<String> parts =
        Arrays.stream(topic.split("\\.", -1)).filter(part -> !part.isEmpty()).toList();
    int last = parts.size() - 1;
    return new TableId(
        block, last > 0 ? parts.get(last - 1) : "public", last < 0 ? topic : parts.get(last));
  }

  private static @Nullable String transaction(JsonNode source) {
    return first(source, "txId", "gtid", "commit_lsn", "transaction");
  }

  private static @Nullable String first(JsonNode object, String... fields) {
    for (String field : fields) {
      String text = object.path(field).asText("");
      if (!text.isEmpty()) {
        return text;
      }
    }
    return null;
  }

  /** Old releases give a snapshot's rows the time 0. */
  private static Instant time(JsonNode object, Instant otherwise) {
    long micros = object.path("ts_us").asLong();
    Instant time =
        micros > 0
            ? Instant.EPOCH.plus(micros, ChronoUnit.MICROS)
            : Instant.ofEpochMilli(object.path("ts_ms").asLong());
    return time.isAfter(Instant.EPOCH) && time.isBefore(LATEST) ? time : otherwise;
  }
}
