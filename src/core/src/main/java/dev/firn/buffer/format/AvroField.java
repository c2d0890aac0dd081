package dev.firn.buffer.format;

import dev.firn.change.ApproximateValue;
import dev.firn.change.Column;
import dev.firn.change.ValueType;
import java.io.IOException;
import java.math.BigDecimal;
import java.time.DateTimeException;
import java.time.Instant;
import java.time.LocalDate;
import java.time.LocalDateTime;
import java.time.ZoneOffset;
import java.util.ArrayList;
import java.util.Base64;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import java.util.stream.Collectors;
import org.apache.avro.LogicalTypes;
import org.apache.avro.Schema;
import org.apache.avro.io.Encoder;
import org.jspecify.annotations.Nullable;

/** A column as a field of {@link AvroEnvelope}'s rows. */
record AvroField(String name, Column column) {

  /**
   * Avro's names have only letters, digits and {@code _}, so others are simplified and numbered.
   */
  static List<AvroField> of(List<Column> columns) {
    Set<String> taken =
        columns.stream().map(Column::name).collect(Collectors.toCollection(HashSet::new));
    List<AvroField> fields = new ArrayList<>();
    for (Column column : columns) {
      String name = legal(column.name());
      while (!name.equals(column.name()) && !taken.add(name)) {
        name += "_" + column.id();
      }
      fields.add(new AvroField(name, column));
    }
    return List.copyOf(fields);
  }

  static String legal(String name) {
    return name.replaceAll("[^A-Za-z0-9_]", "_").replaceFirst("^(?=[0-9]|$)", "_");
  }

  Schema type() {
    ValueType type = column.type();
    return switch (type.kind()) {
      case INTEGER -> Schema.create(Schema.Type.LONG);
      case DECIMAL ->
          LogicalTypes.decimal(type.precision(), type.scale())
              .addToSchema(Schema.create(Schema.Type.BYTES));
      case FLOAT -> Schema.create(Schema.Type.DOUBLE);
      case BOOLEAN -> Schema.create(Schema.Type.BOOLEAN);
      case TEXT -> Schema.create(Schema.Type.STRING);
      case BINARY -> Schema.create(Schema.Type.BYTES);
      case DATE -> LogicalTypes.date().addToSchema(Schema.create(Schema.Type.INT));
      case TIME -> LogicalTypes.timeMicros().addToSchema(Schema.create(Schema.Type.LONG));
      case TIMESTAMP ->
          LogicalTypes.localTimestampMicros().addToSchema(Schema.create(Schema.Type.LONG));
      case INSTANT -> LogicalTypes.timestampMicros().addToSchema(Schema.create(Schema.Type.LONG));
      case JSON -> {
        Schema text = Schema.create(Schema.Type.STRING);
        text.addProp("connect.name", "io.debezium.data.Json");
        yield text;
      }
    };
  }

  /**
   * Writes the value, or the nearest that the field can hold, or else null.
   *
   * @return whether reading the field gives the very same value back
   */
  boolean write(Object value, Encoder out) throws IOException {
    Object datum;
    try {
      datum = datum(value instanceof ApproximateValue near ? near.value() : value);
    } catch (DateTimeException | ArithmeticException | IllegalArgumentException e) {
      datum = null;
    }
    out.writeIndex(datum == null ? 0 : 1);
    if (datum instanceof Long number) {
      out.writeLong(number);
    } else if (datum instanceof Double number) {
      out.writeDouble(number);
    } else if (datum instanceof Boolean flag) {
      out.writeBoolean(flag);
    } else if (datum instanceof String text) {
      out.writeString(text);
    } else if (datum instanceof byte[] bytes) {
      out.writeBytes(bytes);
    } else if (datum instanceof BigDecimal number) {
      out.writeBytes(number.unscaledValue().toByteArray());
      return number.toPlainString().equals(value);
    }
    return datum != null && !(value instanceof ApproximateValue);
  }

  private @Nullable Object datum(Object value) {
    ValueType type = column.type();
    if (!(value instanceof String text)) {
      return switch (type.kind()) {
        case INTEGER -> value instanceof Long ? value : null;
        case FLOAT -> value instanceof Double ? value : null;
        case BOOLEAN -> value instanceof Boolean ? value : null;
        case TEXT, JSON, BINARY, DECIMAL, DATE, TIME, TIMESTAMP, INSTANT -> null;
      };
    }
    return switch (type.kind()) {
      case INTEGER, FLOAT, BOOLEAN -> null;
      case TEXT, JSON -> text;
      case BINARY -> Base64.getDecoder().decode(text);
      case DECIMAL -> type.rounded(text);
      case DATE -> {
        Long plain = PlainTemporals.date(text);
        yield plain != null ? plain : days(text);
      }
      case TIME -> PlainTemporals.time(text);
      case TIMESTAMP, INSTANT -> timestamp(text, type.kind() == ValueType.Kind.INSTANT);
    };
  }

  private static @Nullable Long timestamp(String text, boolean utc) {
    Long plain = PlainTemporals.timestamp(text, utc ? "Z" : "");
    if (plain != null) {
      return plain;
    }
    Instant time = utc ? Instant.parse(text) : LocalDateTime.parse(text).toInstant(ZoneOffset.UTC);
    return same(utc ? "timestamp-micros" : "local-timestamp-micros", micros(time), text);
  }

  private static @Nullable Long days(String text) {
    long days = LocalDate.parse(text).toEpochDay();
    return Math.abs(days) > Integer.MAX_VALUE ? null : same("date", days, text);
  }

  static long micros(Instant time) {
    return Math.addExact(
        Math.multiplyExact(time.getEpochSecond(), 1_000_000L), time.getNano() / 1000);
  }

  private static @Nullable Long same(String logicalType, long number, String text) {
    return text.equals(AvroLogicalTypes.temporal(logicalType, number)) ? number : null;
  }
}
