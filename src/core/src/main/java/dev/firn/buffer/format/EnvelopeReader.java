package dev.firn.buffer.format;

import com.fasterxml.jackson.core.JsonParseException;
import com.fasterxml.jackson.core.JsonParser;
import com.fasterxml.jackson.core.JsonToken;
import dev.firn.change.ApproximateValue;
import dev.firn.change.ArrayRow;
import dev.firn.change.BulkChange;
import dev.firn.change.Change;
import dev.firn.change.ChangeOrigin;
import dev.firn.change.MissingValue;
import dev.firn.change.Op;
import dev.firn.change.TableSchema;
import dev.firn.change.ValueType;
import java.io.IOException;
import java.time.Instant;
import java.time.temporal.ChronoUnit;
import java.util.Map;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/** Reads one table's changes from Debezium's JSON envelope, as {@link EnvelopeWriter} writes it. */
public final class EnvelopeReader {

  private static final Set<String> NOT_FINITE = Set.of("NaN", "Infinity", "-Infinity");

  private final TableSchema schema;
  private final ArrayRow.ColumnIndex columns;

  public EnvelopeReader(TableSchema schema) {
    this.schema = schema;
    this.columns = ArrayRow.ColumnIndex.of(schema);
  }

  /** Takes Avro too. The message of an {@link IOException} may quote the data. */
  public Change read(byte[] value, long seq) throws IOException {
    ArrayRow before = null;
    ArrayRow after = null;
    ChangeOrigin origin = null;
    String op = null;
    BulkChange bulk = null;
    try (JsonParser in = RecordFormat.JSON.createParser(AvroEnvelope.asJson(value, schema))) {
      in.nextToken();
      for (String field = firstField(in); field != null; field = in.nextFieldName()) {
        if (in.nextToken() == JsonToken.VALUE_NULL) {
          continue;
        }
        switch (field) {
          case "before" -> before = row(in);
          case "after" -> after = row(in);
          case "source" -> origin = origin(in);
          case "bulk" -> bulk = in.readValueAs(BulkChange.class);
          case "op" -> op = text(in);
          default -> in.skipChildren();
        }
      }
    }
    if (origin == null || op == null) {
      throw new IllegalArgumentException("it has no source or no op, so it is no change event");
    }
    if (bulk != null && op.equals(Op.BULK.letter())) {
      return Change.of(schema, seq, origin, bulk.with(restore(bulk.values())));
    }
    return new Change(schema, seq, Op.of(op), origin, before, after);
  }

  /** Gives the values of a row that has been through JSON their own Java forms again. */
  public Map<String, @Nullable Object> restore(Map<String, @Nullable Object> parsed) {
    ArrayRow row = columns.newRow();
    parsed.forEach((name, value) -> put(row, name, value));
    return row;
  }

  private ArrayRow row(JsonParser in) throws IOException {
    ArrayRow row = columns.newRow();
    for (String name = firstField(in); name != null; name = in.nextFieldName()) {
      Object value =
          switch (in.nextToken()) {
            case VALUE_STRING -> in.getText();
            case VALUE_NUMBER_INT, VALUE_NUMBER_FLOAT -> in.getNumberValue();
            case VALUE_TRUE, VALUE_FALSE -> in.getBooleanValue();
            case VALUE_NULL -> null;
            default -> in.readValueAs(Object.class);
          };
      put(row, name, value);
    }
    return row;
  }

  private void put(ArrayRow row, String name, @Nullable Object value) {
    int index = columns.indexOf(name);
    if (index < 0) {
      row.put(name, value);
    } else {
      row.set(index, value == null ? null : restore(value, schema.columns().get(index).type()));
    }
  }

  private static Object restore(Object value, ValueType type) {
    boolean isFloat = type.kind() == ValueType.Kind.FLOAT;
    if (value instanceof String text) {
      // JSON has NaN and the infinities only as strings. Any other string is an overflow.
      return isFloat && NOT_FINITE.contains(text) ? Double.valueOf(text) : text;
    } else if (value instanceof Number number) {
      if (isFloat) {
        return number.doubleValue();
      }
      return number instanceof Integer ? (Object) number.longValue() : number;
    }
    return !(value instanceof Boolean) && value instanceof Map<?, ?> marker
        ? marked(marker)
        : value;
  }

  private static Object marked(Map<?, ?> marker) {
    if (marker.get(ApproximateValue.VALUE_FIELD) instanceof String value
        && marker.get(ApproximateValue.EXACT_FIELD) instanceof String exact) {
      return new ApproximateValue(value, exact);
    }
    return marker.get(MissingValue.FIELD) instanceof String reason
        ? new MissingValue(reason)
        : marker;
  }

  private static ChangeOrigin origin(JsonParser in) throws IOException {
    long micros = 0;
    String transaction = null;
    String position = null;
    for (String field = firstField(in); field != null; field = in.nextFieldName()) {
      if (in.nextToken() == JsonToken.VALUE_NULL) {
        continue;
      }
      switch (field) {
        case "ts_us" -> micros = in.getLongValue();
        case "transaction" -> transaction = text(in);
        case "position" -> position = text(in);
        default -> in.skipChildren();
      }
    }
    return new ChangeOrigin(Instant.EPOCH.plus(micros, ChronoUnit.MICROS), transaction, position);
  }

  private static @Nullable String firstField(JsonParser in) throws IOException {
    if (!in.isExpectedStartObjectToken()) {
      throw new JsonParseException(in, "an object was expected");
    }
    return in.nextFieldName();
  }

  private static String text(JsonParser in) throws IOException {
    if (!in.currentToken().isScalarValue()) {
      throw new JsonParseException(in, "text was expected");
    }
    return in.getText();
  }
}
