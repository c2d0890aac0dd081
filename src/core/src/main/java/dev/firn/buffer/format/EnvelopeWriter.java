package dev.firn.buffer.format;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.fasterxml.jackson.core.JsonGenerator;
import com.fasterxml.jackson.core.io.JsonStringEncoder;
import dev.firn.change.ArrayRow;
import dev.firn.change.Change;
import dev.firn.change.ChangeOrigin;
import dev.firn.change.Column;
import dev.firn.change.TableId;
import dev.firn.change.TableSchema;
import dev.firn.change.TextBuffer;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.time.Instant;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/**
 * Writes keys, and Debezium's JSON envelope without the schema part. This is capture's hot path, so
 * it encodes each name once, and copies values from the log's bytes where it can. Not safe for
 * several threads.
 */
final class EnvelopeWriter {
  private static final byte[] BEFORE = "{\"before\":".getBytes(UTF_8);
  private static final byte[] AFTER = ",\"after\":".getBytes(UTF_8);
  private static final byte[] NULL = "null".getBytes(UTF_8);

  /** Some of a table's columns, as the fields of an object. */
  private static final class Fields {
    private final List<String> columns;

    /** Each name in quotes, between a comma and a colon. */
    private final byte[][] labels;

    // Each column's place in the last row, which the next is likely to share.
    private ArrayRow.@Nullable ColumnIndex placed;
    private final int[] places;

    Fields(List<String> columns) {
      this.columns = columns;
      this.labels = columns.stream().map(Fields::label).toArray(byte[][]::new);
      this.places = new int[labels.length];
    }

    private static byte[] label(String column) {
      TextBuffer label = new TextBuffer();
      label.writeAscii(",\"");
      label.write(JsonStringEncoder.getInstance().quoteAsUTF8(column));
      label.writeAscii("\":");
      return label.take();
    }

    int[] placesIn(ArrayRow row) {
      if (row.columns() != placed) {
        placed = row.columns();
        Arrays.setAll(places, i -> row.columns().indexOf(columns.get(i)));
      }
      return places;
    }
  }

  /** What the records of one version of a table's schema share. */
  static final class Names {
    private final Fields columns;
    private final Fields key;

    // From the last record's source block to its op's letter, and what follows that. The changes of
    // one range or transaction share them.
    private @Nullable ChangeOrigin origin;
    private byte[] beforeOp = {};
    private byte[] afterOp = {};

    Names(TableSchema schema) {
      columns = new Fields(schema.columns().stream().map(Column::name).toList());
      key = new Fields(schema.key());
    }
  }

  private final TextBuffer out = new TextBuffer();

  /** For the values that are objects. It writes to {@link #out}. */
  private final JsonGenerator generator;

  EnvelopeWriter() {
    try {
      generator = RecordFormat.JSON.createGenerator(out).setRootValueSeparator(null);
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }

  byte[] key(Change change, Names names) throws IOException {
    writeRow(change.row(), names.key, true);
    return out.take();
  }

  byte[] value(Change change, Names names) throws IOException {
    if (!change.origin().equals(names.origin)) {
      describeSource(change, names);
    }
    // Only the schema's columns are written, which is what keeps an excluded value out of Kafka.
    out.write(BEFORE);
    writeRow(change.before(), names.columns, false);
    out.write(AFTER);
    writeRow(change.after(), names.columns, false);
    writeField(",\"bulk\":", change.bulk());
    out.write(names.beforeOp);
    out.writeAscii(change.op().letter());
    out.write(names.afterOp);
    return out.take();
  }

  private void writeRow(
      @Nullable Map<String, @Nullable Object> row, Fields fields, boolean absentAsNull)
      throws IOException {
    if (row == null) {
      out.write(NULL);
      return;
    }
    out.write('{');
    int start = out.size();
    for (int i = 0; i < fields.labels.length; i++) {
      int end = out.size();
      int comma = end == start ? 1 : 0;
      out.write(fields.labels[i], comma, fields.labels[i].length - comma);
      boolean present =
          row instanceof ArrayRow array
              ? writeCell(array, fields.placesIn(array)[i])
              : writeCell(row, fields.columns.get(i));
      if (!present && absentAsNull) {
        out.write(NULL);
      } else if (!present) {
        out.truncate(end);
      }
    }
    out.write('}');
  }

  private boolean writeCell(ArrayRow row, int place) throws IOException {
    boolean present = place >= 0 && row.has(place);
    if (present && !row.tryWriteJson(place, out)) {
      writeValue(row.at(place));
    }
    return present;
  }

  private boolean writeCell(Map<String, @Nullable Object> row, String column) throws IOException {
    Object value = row.get(column);
    boolean present = value != null || row.containsKey(column);
    if (present) {
      writeValue(value);
    }
    return present;
  }

  private void writeValue(@Nullable Object value) throws IOException {
    if (value == null) {
      out.write(NULL);
    } else if (value instanceof Long number) {
      out.writeNumber(number);
    } else if (value instanceof Boolean flag) {
      out.writeAscii(flag.toString());
    } else {
      if (value instanceof String text) {
        generator.writeString(text);
      } else if (value instanceof Double number) {
        generator.writeNumber(number);
      } else {
        generator.writePOJO(value);
      }
      generator.flush();
    }
  }

  private void describeSource(Change change, Names names) throws IOException {
    TableId id = change.schema().table();
    ChangeOrigin origin = change.origin();
    Instant time = origin.time();
    writeField(",\"source\":{\"name\":", id.source());
    writeField(",\"schema\":", id.schema());
    writeField(",\"table\":", id.table());
    writeField(",\"ts_ms\":", time.toEpochMilli());
    writeField(",\"ts_us\":", time.getEpochSecond() * 1_000_000 + time.getNano() / 1000);
    writeField(",\"transaction\":", origin.transaction());
    writeField(",\"position\":", origin.position());
    out.writeAscii("},\"op\":\"");
    names.beforeOp = out.take();
    writeField("\",\"ts_ms\":", time.toEpochMilli());
    out.write('}');
    names.afterOp = out.take();
    names.origin = origin;
  }

  private void writeField(String label, @Nullable Object value) throws IOException {
    if (value != null) {
      out.writeAscii(label);
      writeValue(value);
    }
  }
}
