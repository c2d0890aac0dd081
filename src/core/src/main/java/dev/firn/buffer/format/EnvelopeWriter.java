package dev.firn.buffer.format;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.fasterxml.jackson.core.JsonGenerator;
import com.fasterxml.jackson.core.io.SerializedString;
import com.fasterxml.jackson.core.util.ByteArrayBuilder;
import dev.firn.change.Change;
import dev.firn.change.ChangeOrigin;
import dev.firn.change.Column;
import dev.firn.change.TableId;
import dev.firn.change.TableSchema;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.time.Instant;
import java.util.Map;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * Writes keys, and Debezium's JSON envelope without the schema part. This is capture's hot path, so
 * it keeps one generator, and encodes each name once. Not safe for several threads.
 */
final class EnvelopeWriter {
  private static final SerializedString BEFORE = new SerializedString("before");
  private static final SerializedString AFTER = new SerializedString("after");
  private static final SerializedString SOURCE = new SerializedString("source");
  private static final SerializedString MILLIS = new SerializedString("ts_ms");
  private static final SerializedString OP = new SerializedString("op");

  /** The names of one version of a table's schema. */
  static final class Names {
    private final SerializedString[] columns;
    private final SerializedString[] key;

    Names(TableSchema schema) {
      columns = encoded(schema.columns().stream().map(Column::name));
      key = encoded(schema.key().stream());
    }

    private static SerializedString[] encoded(Stream<String> names) {
      return names.map(SerializedString::new).toArray(SerializedString[]::new);
    }
  }

  private final ByteArrayBuilder bytes = new ByteArrayBuilder();
  private final JsonGenerator out;

  // The last source block, which the changes of one range or transaction share.
  private @Nullable TableId table;
  private @Nullable ChangeOrigin origin;
  private SerializedString source = new SerializedString("");

  EnvelopeWriter() {
    try {
      out = RecordFormat.JSON.getFactory().createGenerator(bytes).setRootValueSeparator(null);
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }

  byte[] key(Change change, Names names) throws IOException {
    Map<String, @Nullable Object> row = change.row();
    out.writeStartObject();
    for (SerializedString column : names.key) {
      out.writeFieldName(column);
      writeValue(row.get(column.getValue()));
    }
    out.writeEndObject();
    return take();
  }

  byte[] value(Change change, Names names) throws IOException {
    describeSource(change);
    out.writeStartObject();
    writeRow(BEFORE, change.before(), names);
    writeRow(AFTER, change.after(), names);
    out.writeFieldName(SOURCE);
    out.writeRawValue(source);
    out.writeFieldName(OP);
    out.writeString(change.op().letter());
    out.writeFieldName(MILLIS);
    out.writeNumber(change.origin().time().toEpochMilli());
    out.writeEndObject();
    return take();
  }

  private void writeRow(
      SerializedString field, @Nullable Map<String, @Nullable Object> row, Names names)
      throws IOException {
    out.writeFieldName(field);
    if (row == null) {
      out.writeNull();
      return;
    }
    out.writeStartObject();
    // Only the schema's columns are written, which is what keeps an excluded value out of Kafka.
    for (SerializedString column : names.columns) {
      Object value = row.get(column.getValue());
      if (value != null || row.containsKey(column.getValue())) {
        out.writeFieldName(column);
        writeValue(value);
      }
    }
    out.writeEndObject();
  }

  private void writeValue(@Nullable Object value) throws IOException {
    if (value instanceof String text) {
      out.writeString(text);
    } else if (value instanceof Long number) {
      out.writeNumber(number);
    } else if (value instanceof Double number) {
      out.writeNumber(number);
    } else if (value instanceof Boolean flag) {
      out.writeBoolean(flag);

    } else {
      out.writePOJO(value);
    }
  }

  private void describeSource(Change change) throws IOException {
    TableId id = change.schema().table();
    if (change.origin().equals(origin) && id.equals(table)) {
      return;
    }
    Instant time = change.origin().time();
    out.writeStartObject();
    out.writeStringField("name", id.source());
    out.writeStringField("schema", id.schema());
    out.writeStringField("table", id.table());
    out.writeNumberField("ts_ms", time.toEpochMilli());
    out.writeNumberField("ts_us", time.getEpochSecond() * 1_000_000 + time.getNano() / 1000);
    if (change.origin().transaction() != null) {
      out.writeStringField("transaction", change.origin().transaction());
    }
    if (change.origin().position() != null) {
      out.writeStringField("position", change.origin().position());
    }
    out.writeEndObject();
    source = new SerializedString(new String(take(), UTF_8));
    origin = change.origin();
    table = id;
  }

  private byte[] take() throws IOException {
    out.flush();
    byte[] json = bytes.toByteArray();
    bytes.reset();
    return json;
  }
}
