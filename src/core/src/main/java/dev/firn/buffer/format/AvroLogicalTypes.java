package dev.firn.buffer.format;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.DecimalNode;
import com.fasterxml.jackson.databind.node.JsonNodeFactory;
import java.math.BigDecimal;
import java.math.BigInteger;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.time.DateTimeException;
import java.time.Instant;
import java.time.LocalDate;
import java.time.LocalTime;
import java.time.ZoneOffset;
import java.time.format.DateTimeFormatter;
import java.time.temporal.ChronoUnit;
import java.util.Base64;
import java.util.UUID;
import org.apache.avro.Schema;
import org.jspecify.annotations.Nullable;

/**
 * Avro's logical types as JSON: a decimal is a number with every digit, and dates, times and
 * durations are ISO 8601. As the specification says, one that is not valid counts as its base type.
 */
final class AvroLogicalTypes {
  private static final JsonNodeFactory NODES = JsonNodeFactory.instance;
  private static final int MOST_SCALE = 1000;

  private AvroLogicalTypes() {}

  static JsonNode ofInteger(Schema schema, long value) {
    String type = schema.getProp("logicalType");
    try {
      String text = type == null ? null : temporal(type, value);
      return text == null ? NODES.numberNode(value) : NODES.textNode(text);
    } catch (DateTimeException | ArithmeticException e) {
      return NODES.numberNode(value);
    }
  }

  static @Nullable String temporal(String type, long value) {
    return switch (type) {
      case "date" -> LocalDate.ofEpochDay(value).toString();
      case "time-millis" -> time(Math.multiplyExact(value, 1_000_000L));
      case "time-micros" -> time(Math.multiplyExact(value, 1_000L));
      case "timestamp-millis" -> timestamp(value, ChronoUnit.MILLIS) + "Z";
      case "timestamp-micros" -> timestamp(value, ChronoUnit.MICROS) + "Z";
      case "timestamp-nanos" -> timestamp(value, ChronoUnit.NANOS) + "Z";
      case "local-timestamp-millis" -> timestamp(value, ChronoUnit.MILLIS);
      case "local-timestamp-micros" -> timestamp(value, ChronoUnit.MICROS);
      case "local-timestamp-nanos" -> timestamp(value, ChronoUnit.NANOS);
      default -> null;
    };
  }

  private static String time(long nanos) {
    return DateTimeFormatter.ISO_LOCAL_TIME.format(LocalTime.ofNanoOfDay(nanos));
  }

  private static String timestamp(long amount, ChronoUnit unit) {
    return DateTimeFormatter.ISO_LOCAL_DATE_TIME.format(
        Instant.EPOCH.plus(amount, unit).atOffset(ZoneOffset.UTC));
  }

  static JsonNode ofBytes(Schema schema, byte[] value) {
    String type = schema.getProp("logicalType");
    int scale = schema.getObjectProp("scale") instanceof Integer given ? given : 0;
    if ("decimal".equals(type) && value.length > 0 && Math.abs(scale) <= MOST_SCALE) {
      return DecimalNode.valueOf(new BigDecimal(new BigInteger(value), scale));
    }
    ByteBuffer buffer = ByteBuffer.wrap(value);
    if ("uuid".equals(type) && value.length == 16) {
      return NODES.textNode(new UUID(buffer.getLong(), buffer.getLong()).toString());
    }
    if ("duration".equals(type) && value.length == 12) {
      buffer.order(ByteOrder.LITTLE_ENDIAN);
      long months = Integer.toUnsignedLong(buffer.getInt());
      long days = Integer.toUnsignedLong(buffer.getInt());
      BigDecimal seconds = BigDecimal.valueOf(Integer.toUnsignedLong(buffer.getInt()), 3);
      return NODES.textNode("P" + months + "M" + days + "DT" + seconds.toPlainString() + "S");
    }
    return NODES.textNode(Base64.getEncoder().encodeToString(value));
  }
}
