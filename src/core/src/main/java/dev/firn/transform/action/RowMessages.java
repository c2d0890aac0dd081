package dev.firn.transform.action;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import dev.firn.buffer.format.LosslessJson;
import dev.firn.change.ApproximateValue;
import dev.firn.change.MissingValue;
import dev.firn.change.Op;
import dev.firn.change.TableId;
import dev.firn.change.TableSchema;
import dev.firn.change.ValueType;
import java.math.BigInteger;
import java.util.LinkedHashMap;
import java.util.Map;
import java.util.Objects;
import org.apache.camel.Message;
import org.jspecify.annotations.Nullable;

/** A row as a user's steps get it, and as they give it back. */
public final class RowMessages {
  public static final String KEY = "FirnKey";

  public static final String SCHEMA = "CamelFirnShape";

  private RowMessages() {}

  public static void setHeaders(Message message, TableId table, Op op) {
    message.setHeader("FirnSource", table.source());
    message.setHeader("FirnSchema", table.schema());
    message.setHeader("FirnTable", table.table());
    message.setHeader("FirnOp", op.letter());
  }

  public static void setHeaders(Message message, TableId table, Op op, boolean isBefore) {
    setHeaders(message, table, op);
    message.setHeader("FirnImage", isBefore ? "before" : "after");
  }

  /** Makes the message a change as the source kamelets emit it. */
  public static void setChange(
      Message message, TableSchema schema, Op op, Map<String, @Nullable Object> row) {
    setHeaders(message, schema.table(), op);
    message.setHeader(SCHEMA, schema);
    message.setBody(row);
    if (!schema.keyless() && op != Op.TRUNCATE) {
      Map<String, @Nullable Object> key = new LinkedHashMap<>();
      schema.key().forEach(column -> key.put(column, row.get(column)));
      message.setHeader(KEY, LosslessJson.JSON.valueToTree(key).toString());
    }
  }

  /** A copy in which a value that could not be carried is null, and an approximation is plain. */
  public static Map<String, @Nullable Object> copyForSteps(Map<String, @Nullable Object> row) {
    Map<String, @Nullable Object> copy = new LinkedHashMap<>(row);
    copy.replaceAll((name, value) -> plain(value));
    return copy;
  }

  private static @Nullable Object plain(@Nullable Object value) {
    if (value instanceof ApproximateValue near) {
      return near.value();
    }
    return value instanceof MissingValue ? null : value;
  }

  /**
   * What steps have made of a copy of the row. Values that they left alone are the very same,
   * others are cast to their columns, and a column that they removed is null.
   */
  public static Map<String, @Nullable Object> readFromSteps(
      Object body, Map<String, @Nullable Object> original, Map<String, ValueType> types) {
    Map<String, @Nullable Object> row = new LinkedHashMap<>();
    original.keySet().forEach(name -> row.put(name, null));
    row.putAll(map(body));
    row.replaceAll(
        (name, value) -> {
          Object was = original.get(name);
          ValueType type = types.get(name);
          if (Objects.equals(value, was) || Objects.equals(value, plain(was))) {
            return was;
          }
          return type == null ? value : ValueCasts.to(type, value, name);
        });
    return row;
  }

  /** A body that is a map, or jq's object. */
  public static Map<String, @Nullable Object> map(@Nullable Object body) {
    Map<String, @Nullable Object> row = new LinkedHashMap<>();
    if (body instanceof Map<?, ?> map) {
      map.forEach((name, value) -> row.put(String.valueOf(name), value));
    } else if (body instanceof ObjectNode object) {
      object.properties().forEach(field -> row.put(field.getKey(), value(field.getValue())));
    } else {
      throw new StepFailedException("a step replaced the row with something that is not a map");
    }
    return row;
  }

  /** An array or an object stays as it is. */
  static @Nullable Object value(JsonNode node) {
    if (node.isIntegralNumber()) {
      return integer(node.bigIntegerValue());
    } else if (node.isNumber()) {
      return node.numberValue();
    } else if (node.isBoolean()) {
      return node.booleanValue();
    }
    return node.isContainerNode() ? node : node.textValue();
  }

  static Object integer(BigInteger number) {
    return number.bitLength() < Long.SIZE ? (Object) number.longValue() : number;
  }
}
