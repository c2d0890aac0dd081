package dev.firn.buffer.format;

import static java.util.stream.Collectors.joining;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import dev.firn.change.Change;
import dev.firn.change.ChangeOrigin;
import dev.firn.change.TableId;
import dev.firn.change.TableSchema;
import dev.firn.change.TextBuffer;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.util.Collections;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.WeakHashMap;
import java.util.stream.Stream;
import org.apache.avro.AvroRuntimeException;
import org.apache.avro.Schema;
import org.apache.avro.SchemaBuilder;
import org.apache.avro.io.Encoder;
import org.apache.avro.io.EncoderFactory;
import org.jspecify.annotations.Nullable;

/**
 * A change's envelope as Avro. Its schema follows from the table's alone, so Firn reads its own
 * records without the registry; that makes the schema a stored format.
 */
final class AvroEnvelope {
  /** By {@code after.COLUMN} or {@code before.COLUMN}: the value's JSON, or nothing if absent. */
  private static final String EXACT = "firn_exact";

  private static final String SCHEMA =
      """
      {"type": "record", "name": "Envelope", "namespace": "%s", "fields": [
        {"name": "before", "type": ["null", "Value"], "default": null},
        {"name": "after", "type": ["null", "Value"], "default": null},
        {"name": "source", "type": {"type": "record", "name": "dev.firn.Source", "fields": [
          {"name": "name", "type": "string"},
          {"name": "schema", "type": "string"},
          {"name": "table", "type": "string"},
          {"name": "ts_ms", "type": "long"},
          {"name": "ts_us", "type": "long"},
          {"name": "transaction", "type": ["null", "string"], "default": null},
          {"name": "position", "type": ["null", "string"], "default": null}]}},
        {"name": "op", "type": "string"},
        {"name": "ts_ms", "type": ["null", "long"], "default": null},
        {"name": "%s", "type": {"type": "map", "values": "string"}, "default": {}}]}
      """;

  private static final Map<TableSchema, AvroEnvelope> KNOWN =
      Collections.synchronizedMap(new WeakHashMap<>());

  private final List<AvroField> fields;
  private final Schema schema;

  private AvroEnvelope(TableSchema table) {
    TableId id = table.table();
    String namespace =
        Stream.of(id.source(), id.schema(), id.table()).map(AvroField::legal).collect(joining("."));
    fields = AvroField.of(table.columns());
    SchemaBuilder.FieldAssembler<Schema> value =
        SchemaBuilder.record("Value").namespace(namespace).fields();
    fields.forEach(field -> value.name(field.name()).type().optional().type(field.type()));
    schema =
        new Schema.Parser()
            .addTypes(List.of(value.endRecord()))
            .parse(SCHEMA.formatted(namespace, EXACT));
  }

  static AvroEnvelope of(TableSchema table) {
    return KNOWN.computeIfAbsent(table, AvroEnvelope::new);
  }

  Schema schema() {
    return schema;
  }

  /**
   * @param bytes an empty buffer, which is left so
   */
  byte[] write(Change change, int schemaId, TextBuffer bytes) throws IOException {
    bytes.write(ByteBuffer.allocate(1 + Integer.BYTES).putInt(1, schemaId).array());
    Encoder out = EncoderFactory.get().directBinaryEncoder(bytes, null);
    Map<String, String> exact = new LinkedHashMap<>();
    writeRow(out, "before.", change.before(), exact);
    writeRow(out, "after.", change.after(), exact);
    TableId table = change.schema().table();
    ChangeOrigin origin = change.origin();
    out.writeString(table.source());
    out.writeString(table.schema());
    out.writeString(table.table());
    out.writeLong(origin.time().toEpochMilli());
    out.writeLong(AvroField.micros(origin.time()));
    writeOptional(out, origin.transaction());
    writeOptional(out, origin.position());
    out.writeString(change.op().letter());
    out.writeIndex(1);
    out.writeLong(origin.time().toEpochMilli());
    out.setItemCount(exact.size());
    for (Map.Entry<String, String> entry : exact.entrySet()) {
      out.writeString(entry.getKey());
      out.writeString(entry.getValue());
    }
    out.writeMapEnd();
    return bytes.take();
  }

  private void writeRow(
      Encoder out,
      String side,
      @Nullable Map<String, @Nullable Object> row,
      Map<String, String> exact)
      throws IOException {
    out.writeIndex(row == null ? 0 : 1);
    if (row == null) {
      return;
    }
    for (AvroField field : fields) {
      String column = field.column().name();
      Object value = row.get(column);
      if (value == null) {
        out.writeIndex(0);
        if (!row.containsKey(column)) {
          exact.put(side + column, "");
        }
      } else if (!field.write(value, out)) {
        exact.put(side + column, RecordFormat.JSON.writeValueAsString(value));
      }
    }
  }

  private static void writeOptional(Encoder out, @Nullable String text) throws IOException {
    out.writeIndex(text == null ? 0 : 1);
    if (text != null) {
      out.writeString(text);
    }
  }

  /** A record's value as it would be in JSON. One that is not this table's Avro stays as it is. */
  static byte[] asJson(byte[] value, TableSchema table) {
    try {
      return RegistryFraming.isFramed(value) ? of(table).read(value) : value;
    } catch (IOException
        | AvroRuntimeException
        | IndexOutOfBoundsException
        | UnreadableException e) {
      return value;
    }
  }

  private byte[] read(byte[] value) throws IOException {
    ObjectNode envelope = (ObjectNode) new AvroJsonReader(value).read(schema);
    JsonNode exact = envelope.remove(EXACT);
    for (String side : List.of("before", "after")) {
      JsonNode given = envelope.path(side);
      if (given.isObject()) {
        ObjectNode row = envelope.putObject(side);
        for (AvroField field : fields) {
          String column = field.column().name();
          JsonNode cell = given.path(field.name());
          JsonNode json = exact.isEmpty() ? null : exact.get(side + "." + column);
          if (json == null) {
            row.set(
                column,
                cell.isBigDecimal() ? row.textNode(cell.decimalValue().toPlainString()) : cell);
          } else if (!json.asText().isEmpty()) {
            row.set(column, RecordFormat.JSON.readTree(json.asText()));
          }
        }
      }
    }
    return RecordFormat.JSON.writeValueAsBytes(envelope);
  }
}
