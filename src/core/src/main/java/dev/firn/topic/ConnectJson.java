package dev.firn.topic;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.ArrayNode;
import com.fasterxml.jackson.databind.node.DecimalNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import com.fasterxml.jackson.databind.node.TextNode;
import dev.firn.buffer.format.UnreadableException;
import java.math.BigDecimal;
import java.math.BigInteger;
import java.time.DateTimeException;
import java.time.Duration;
import java.time.Instant;
import java.time.LocalDate;
import java.time.LocalTime;
import java.time.format.DateTimeFormatter;
import java.util.Base64;
import java.util.HashMap;
import java.util.Map;

/** Opens the {@code schema} and {@code payload} wrapper of Connect's JSON converter. */
final class ConnectJson {
  private static final String DECIMAL = "org.apache.kafka.connect.data.Decimal";
  private static final String DATE = "org.apache.kafka.connect.data.Date";
  private static final String TIME = "org.apache.kafka.connect.data.Time";
  private static final String TIMESTAMP = "org.apache.kafka.connect.data.Timestamp";

  private ConnectJson() {}

  static boolean isWrapper(JsonNode json) {
    JsonNode schema = json.path("schema");
    return json.size() == 2 && json.has("payload") && (schema.isNull() || schema.has("type"));
  }

  /** The payload, with Connect's decimals as numbers and its dates and times in ISO 8601. */
  static JsonNode payload(JsonNode wrapper) {
    try {
      return value(wrapper.path("schema"), wrapper.path("payload"));
    } catch (IllegalArgumentException | DateTimeException | ArithmeticException e) {
      throw new UnreadableException("its payload does not fit its schema");
    }
  }

  static Map<String, String> fieldTypes(JsonNode wrapper) {
    Map<String, String> types = new HashMap<>();
    for (JsonNode field : wrapper.path("schema").path("fields")) {
      types.put(field.path("field").asText(), type(field));
    }
    return types;
  }

  private static JsonNode value(JsonNode schema, JsonNode json) {
    if (json instanceof ObjectNode object) {
      Map<String, JsonNode> fields = new HashMap<>();
      schema.path("fields").forEach(field -> fields.put(field.path("field").asText(), field));
      for (Map.Entry<String, JsonNode> member : object.properties()) {
        JsonNode own = fields.getOrDefault(member.getKey(), schema.path("values"));
        member.setValue(value(own, member.getValue()));
      }
    } else if (json instanceof ArrayNode array) {
      for (int i = 0; i < array.size(); i++) {
        array.set(i, value(schema.path("items"), array.get(i)));
      }
    } else if (json.isTextual() && schema.path("name").asText().equals(DECIMAL)) {
      BigInteger unscaled = new BigInteger(Base64.getDecoder().decode(json.textValue()));
      return DecimalNode.valueOf(
          new BigDecimal(unscaled, schema.path("parameters").path("scale").asInt()));
    } else if (json.isIntegralNumber() && json.canConvertToLong()) {
      return temporal(schema.path("name").asText(), json);
    }
    return json;
  }

  private static JsonNode temporal(String name, JsonNode json) {
    long amount = json.longValue();
    return switch (name) {
      case DATE -> TextNode.valueOf(LocalDate.ofEpochDay(amount).toString());
      // Debezium puts MySQL's times here, which may lie outside a day.
      case TIME ->
          amount < 0 || amount >= Duration.ofDays(1).toMillis()
              ? json
              : TextNode.valueOf(
                  DateTimeFormatter.ISO_LOCAL_TIME.format(
                      LocalTime.ofNanoOfDay(amount * 1_000_000)));
      case TIMESTAMP -> TextNode.valueOf(Instant.ofEpochMilli(amount).toString());
      default -> json;
    };
  }

  private static String type(JsonNode schema) {
    JsonNode parameters = schema.path("parameters");
    return switch (schema.path("name").asText()) {
      case DECIMAL ->
          TypedRows.decimal(
              parameters.path("connect.decimal.precision").asInt(),
              parameters.path("scale").asInt());
      case DATE -> "DATE";
      case TIME -> "TIME(6)";
      case TIMESTAMP -> "TIMESTAMP_TZ(6)";
      default ->
          switch (schema.path("type").asText()) {
            case "int8", "int16", "int32", "int64" -> TypedRows.INTEGER;
            case "float", "double", "float32", "float64" -> "FLOAT";
            case "boolean" -> "BOOLEAN";
            case "string" -> "VARCHAR";
            case "bytes" -> "BINARY";
            default -> "VARIANT";
          };
    };
  }
}
