package dev.firn.connect;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.ArrayNode;
import com.fasterxml.jackson.databind.node.DecimalNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import com.fasterxml.jackson.databind.node.TextNode;
import dev.firn.buffer.format.UnreadableException;
import java.time.DateTimeException;
import java.time.Duration;
import java.time.Instant;
import java.time.LocalDate;
import java.time.LocalTime;
import java.time.format.DateTimeFormatter;
import java.util.Map;

/** Opens the {@code schema} and {@code payload} wrapper of Connect's JSON converter. */
public final class ConnectJson {

  private ConnectJson() {}

  public static boolean isWrapper(JsonNode json) {
    JsonNode schema = json.path("schema");
    return json.size() == 2 && json.has("payload") && (schema.isNull() || schema.has("type"));
  }

  public static JsonNode payload(JsonNode wrapper) {
    return completed(wrapper.path("schema"), wrapper.path("payload"));
  }

  /**
   * Changes the payload: Connect's decimals become numbers, its dates and times ISO 8601, and an
   * absent field gets its default.
   */
  public static JsonNode completed(JsonNode schema, JsonNode payload) {
    try {
      return value(schema, payload);
    } catch (IllegalArgumentException | DateTimeException | ArithmeticException e) {
      throw new UnreadableException("its payload does not fit its schema");
    }
  }

  private static JsonNode value(JsonNode schema, JsonNode json) {
    if (json instanceof ObjectNode object) {
      for (JsonNode field : schema.path("fields")) {
        String name = field.path("field").asText();
        if (object.has(name)) {
          object.set(name, value(field, object.get(name)));
        } else if (field.hasNonNull("default")) {
          object.set(name, value(field, field.get("default").deepCopy()));
        }
      }
      if (schema.has("values")) {
        for (Map.Entry<String, JsonNode> member : object.properties()) {
          member.setValue(value(schema.get("values"), member.getValue()));
        }
      }
    } else if (json instanceof ArrayNode array) {
      for (int i = 0; i < array.size(); i++) {
        array.set(i, value(schema.path("items"), array.get(i)));
      }
    } else if (json.isTextual() && schema.path("name").asText().equals(ConnectSchemas.DECIMAL)) {
      return DecimalNode.valueOf(ConnectType.unscaled(json, ConnectSchemas.scale(schema)));
    } else if (json.isIntegralNumber() && json.canConvertToLong()) {
      return temporal(schema.path("name").asText(), json);
    }
    return json;
  }

  private static JsonNode temporal(String name, JsonNode json) {
    long amount = json.longValue();
    return switch (name) {
      case ConnectSchemas.DATE -> TextNode.valueOf(LocalDate.ofEpochDay(amount).toString());
      // Debezium puts MySQL's times here, which may lie outside a day.
      case ConnectSchemas.TIME ->
          amount < 0 || amount >= Duration.ofDays(1).toMillis()
              ? json
              : TextNode.valueOf(
                  DateTimeFormatter.ISO_LOCAL_TIME.format(
                      LocalTime.ofNanoOfDay(amount * 1_000_000)));
      case ConnectSchemas.TIMESTAMP -> TextNode.valueOf(Instant.ofEpochMilli(amount).toString());
      default -> json;
    };
  }
}
