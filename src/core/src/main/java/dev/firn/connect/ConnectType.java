package dev.firn.connect;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.ArrayNode;
import com.fasterxml.jackson.databind.node.JsonNodeFactory;
import com.fasterxml.jackson.databind.node.ObjectNode;
import dev.firn.change.ValueType;
import dev.firn.change.ValueType.Kind;
import java.math.BigDecimal;
import java.math.BigInteger;
import java.util.Base64;
import java.util.HexFormat;
import java.util.LinkedHashMap;
import java.util.Map;
import java.util.function.Function;
import org.apache.commons.lang3.ArrayUtils;
import org.apache.commons.lang3.StringUtils;

/**
 * What one of Kafka Connect's schemas means, with Debezium's semantic types.
 *
 * @param reader gives a value that is not null the form of {@link ConnectValue#value}. It throws
 *     {@link IllegalArgumentException} if the value is not of this type
 */
public record ConnectType(ValueType type, String name, Function<JsonNode, Object> reader) {

  private static final int LONGEST_BITS = 10_000;

  public ConnectValue read(JsonNode json) {
    return new ConnectValue(
        type, name, json.isNull() || json.isMissingNode() ? null : reader.apply(json));
  }

  /** The fields of a struct, in their order. */
  public static Map<String, ConnectType> fields(JsonNode struct, boolean postgres) {
    Map<String, ConnectType> fields = new LinkedHashMap<>();
    ConnectSchemas.fields(struct).forEach((name, field) -> fields.put(name, of(field, postgres)));
    return fields;
  }

  /**
   * @param schema as Connect's JSON converter writes it
   * @param postgres whether bits are a string, as there, or a number, as in MySQL
   */
  private static ConnectType of(JsonNode schema, boolean postgres) {
    String name = schema.path("name").asText();
    String brief = name.substring(name.lastIndexOf('.') + 1);
    ConnectType temporal = ConnectSchemas.mayBeTemporal(name) ? ConnectTemporals.of(brief) : null;
    if (temporal != null) {
      return temporal;
    }
    int length = schema.path("parameters").path("length").asInt();
    return switch (name) {
      case ConnectSchemas.DECIMAL ->
          decimalType(ConnectSchemas.precision(schema), ConnectSchemas.scale(schema));
      case "io.debezium.data.VariableScaleDecimal" ->
          new ConnectType(
              ValueType.BARE_DECIMAL,
              brief,
              json -> decimal(json.path("value"), json.path("scale").asInt()));
      case "io.debezium.data.Json" -> of(Kind.JSON, brief, ConnectType::text);
      case "io.debezium.data.Bits" ->
          postgres
              ? of(Kind.TEXT, brief, json -> bitString(json, length))
              : of(Kind.INTEGER, brief, json -> ConnectValue.integer(bits(json)));
      case "io.debezium.data.geometry.Geometry",
          "io.debezium.data.geometry.Geography",
          "io.debezium.data.geometry.Point" ->
          of(Kind.JSON, brief, ConnectType::geometry);
      default -> plain(schema, postgres);
    };
  }

  static ConnectType of(Kind kind, String name, Function<JsonNode, Object> reader) {
    return new ConnectType(ValueType.of(kind), name, reader);
  }

  private static ConnectType plain(JsonNode schema, boolean postgres) {
    String type = schema.path("type").asText();
    return switch (type) {
      case "int8", "int16", "int32", "int64" -> of(Kind.INTEGER, type, ConnectType::integer);
      case "float", "double", "float32", "float64" ->
          of(
              Kind.FLOAT,
              type,
              json -> json.isNumber() ? json.doubleValue() : Double.parseDouble(text(json)));
      case "boolean" ->
          of(Kind.BOOLEAN, type, json -> require(json, json.isBoolean()).booleanValue());
      case "string" -> of(Kind.TEXT, type, ConnectType::text);
      case "bytes" -> of(Kind.BINARY, type, ConnectType::text);
      case "array" -> {
        ConnectType items = of(schema.path("items"), postgres);
        yield of(Kind.JSON, type, json -> elements(json, items));
      }
      case "map" -> {
        ConnectType keys = of(schema.path("keys"), postgres);
        ConnectType values = of(schema.path("values"), postgres);
        yield of(Kind.JSON, type, json -> entries(json, keys, values));
      }
      case "struct" -> {
        Map<String, ConnectType> fields = fields(schema, postgres);
        yield of(Kind.JSON, type, json -> members(json, fields));
      }
      default -> of(Kind.JSON, "json", JsonNode::toString);
    };
  }

  /** Without a precision it is an unsigned bigint, or money. */
  private static ConnectType decimalType(int precision, int scale) {
    if (precision == 0 && scale == 0) {
      return of(
          Kind.INTEGER,
          "Decimal",
          json ->
              json.isNumber() ? integer(json) : ConnectValue.integer(new BigInteger(bytes(json))));
    }
    int digits = precision == 0 ? ValueType.MOST_DIGITS : precision;
    return new ConnectType(
        ValueType.decimal(digits, scale),
        "Decimal(" + digits + "," + scale + ")",
        json -> decimal(json, scale));
  }

  /**
   * Connect sends the unscaled value as bytes, or under {@code decimal.format} the number itself.
   */
  private static BigDecimal decimal(JsonNode json, int scale) {
    return ConnectValue.bounded(json.isNumber() ? json.decimalValue() : unscaled(json, scale));
  }

  public static BigDecimal unscaled(JsonNode base64, int scale) {
    return new BigDecimal(new BigInteger(bytes(base64)), scale);
  }

  private static Object integer(JsonNode json) {
    require(
        json,
        json.isIntegralNumber()
            || (json.isNumber()
                && ConnectValue.bounded(json.decimalValue()).stripTrailingZeros().scale() <= 0));
    return ConnectValue.integer(json);
  }

  /** The lowest byte comes first. */
  private static BigInteger bits(JsonNode json) {
    byte[] bytes = bytes(json);
    ArrayUtils.reverse(bytes);
    return new BigInteger(1, bytes);
  }

  private static String bitString(JsonNode json, int length) {
    String digits = json.asText().isEmpty() ? "" : bits(json).toString(2);
    return length > LONGEST_BITS ? digits : StringUtils.leftPad(digits, length, '0');
  }

  private static String geometry(JsonNode json) {
    if (!json.hasNonNull("wkb")) {
      return json.toString();
    }
    return JsonNodeFactory.instance
        .objectNode()
        .put("wkb", HexFormat.of().formatHex(bytes(json.path("wkb"))))
        .put("srid", json.path("srid").asInt())
        .toString();
  }

  private static String elements(JsonNode json, ConnectType items) {
    ArrayNode array = JsonNodeFactory.instance.arrayNode();
    require(json, json.isArray()).forEach(item -> array.add(items.read(item).json()));
    return array.toString();
  }

  /** Where its keys are not strings, a map comes as an array of pairs. */
  private static String entries(JsonNode json, ConnectType keys, ConnectType values) {
    ObjectNode object = JsonNodeFactory.instance.objectNode();
    if (require(json, json.isContainerNode()).isArray()) {
      json.forEach(
          pair -> object.set(keys.read(pair.path(0)).text(), values.read(pair.path(1)).json()));
    }
    json.properties()
        .forEach(entry -> object.set(entry.getKey(), values.read(entry.getValue()).json()));
    return object.toString();
  }

  private static String members(JsonNode json, Map<String, ConnectType> fields) {
    require(json, json.isObject());
    ObjectNode object = JsonNodeFactory.instance.objectNode();
    fields.forEach((name, field) -> object.set(name, field.read(json.path(name)).json()));
    return object.toString();
  }

  private static byte[] bytes(JsonNode json) {
    return Base64.getDecoder().decode(text(json));
  }

  static String text(JsonNode json) {
    return require(json, json.isTextual()).textValue();
  }

  static JsonNode require(JsonNode json, boolean fits) {
    if (!fits) {
      throw new IllegalArgumentException();
    }
    return json;
  }
}
