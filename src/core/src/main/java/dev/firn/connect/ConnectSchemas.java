package dev.firn.connect;

import static java.util.Objects.requireNonNullElse;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.ArrayNode;
import com.fasterxml.jackson.databind.node.JsonNodeFactory;
import com.fasterxml.jackson.databind.node.ObjectNode;
import dev.firn.buffer.format.RecordFormat;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;
import org.apache.avro.Schema;
import org.jspecify.annotations.Nullable;

/**
 * Schemas as Kafka Connect's JSON converter writes them. A registry's schemas are put in the same
 * form, so that one reader serves all.
 */
public final class ConnectSchemas {

  private static final String CONNECT = "org.apache.kafka.connect.data.";
  public static final String DECIMAL = CONNECT + "Decimal";
  public static final String DATE = CONNECT + "Date";
  public static final String TIME = CONNECT + "Time";
  public static final String TIMESTAMP = CONNECT + "Timestamp";

  /** For Avro's logical types that Connect lacks. They end as Debezium's of the same meaning do. */
  private static final String AVRO = "org.apache.avro.logical.";

  public static final String AVRO_MICRO_TIME = AVRO + "MicroTime";
  public static final String AVRO_TIMESTAMP = AVRO + "ZonedTimestamp";
  public static final String AVRO_LOCAL_TIMESTAMP = AVRO + "IsoTimestamp";

  /** Marks a Protobuf field that reads as 0, '' or false where it was not set. */
  public static final String IMPLICIT_PRESENCE = "implicit.presence";

  private static final String PRECISION = "connect.decimal.precision";

  private ConnectSchemas() {}

  /** A struct's fields by name, in their order. */
  public static Map<String, JsonNode> fields(JsonNode struct) {
    Map<String, JsonNode> fields = new LinkedHashMap<>();
    struct.path("fields").forEach(field -> fields.put(field.path("field").asText(), field));
    return fields;
  }

  /** Of a decimal; 0 where it has none. */
  public static int precision(JsonNode schema) {
    return schema.path("parameters").path(PRECISION).asInt();
  }

  public static int scale(JsonNode schema) {
    return schema.path("parameters").path("scale").asInt();
  }

  /** Makes the schema a decimal's. What is no number counts as 0. */
  public static ObjectNode decimal(
      ObjectNode schema, @Nullable Object precision, @Nullable Object scale) {
    schema
        .putObject("parameters")
        .put("scale", String.valueOf(scale))
        .put(PRECISION, String.valueOf(precision));
    return schema.put("name", DECIMAL);
  }

  /** Whether it names a decimal, date or time of Connect's own. */
  public static boolean isLogical(String name) {
    return name.startsWith(CONNECT);
  }

  static boolean mayBeTemporal(String name) {
    return name.startsWith("io.debezium.time.") || isLogical(name) || name.startsWith(AVRO);
  }

  /**
   * An Avro record's fields by name, with only their Avro types: nothing that is nested in them.
   */
  public static Map<String, JsonNode> fields(Schema avro) {
    Schema record = withoutNull(avro);
    Map<String, JsonNode> fields = new LinkedHashMap<>();
    if (record.getType() == Schema.Type.RECORD) {
      record
          .getFields()
          .forEach(field -> fields.put(field.name(), typeOf(withoutNull(field.schema()))));
    }
    return fields;
  }

  /** The whole schema, with the semantic types that Connect's Avro converter has put in it. */
  public static ObjectNode ofAvro(Schema avro) {
    return ofAvro(avro, List.of());
  }

  /** A union of several types, or a record inside itself, gets no type, and so becomes JSON. */
  private static ObjectNode ofAvro(Schema nullable, List<String> enclosing) {
    Schema avro = withoutNull(nullable);
    ObjectNode connect = typeOf(avro);
    if (avro.getType() == Schema.Type.RECORD) {
      if (enclosing.contains(avro.getFullName())) {
        return connect.removeAll();
      }
      List<String> inside =
          Stream.concat(enclosing.stream(), Stream.of(avro.getFullName())).toList();
      ArrayNode fields = connect.put("name", avro.getFullName()).putArray("fields");
      for (Schema.Field field : avro.getFields()) {
        fields.add(ofAvro(field.schema(), inside).put("field", field.name()));
      }
    } else if (avro.getType() == Schema.Type.ARRAY) {
      connect.set("items", ofAvro(avro.getElementType(), enclosing));
    } else if (avro.getType() == Schema.Type.MAP) {
      connect.set("values", ofAvro(avro.getValueType(), enclosing));
    }
    String name = avro.getProp("connect.name");
    if (name != null) {
      connect.put("name", name);
      connect.set(
          "parameters", RecordFormat.JSON.valueToTree(avro.getObjectProp("connect.parameters")));
    }
    return connect;
  }

  private static Schema withoutNull(Schema avro) {
    List<Schema> types =
        avro.isUnion()
            ? avro.getTypes().stream().filter(type -> !type.isNullable()).toList()
            : List.of();
    return types.size() == 1 ? types.get(0) : avro;
  }

  private static ObjectNode typeOf(Schema avro) {
    String type =
        switch (avro.getType()) {
          case RECORD -> "struct";
          case INT -> "int32";
          case LONG -> "int64";
          case ENUM -> "string";
          case FIXED -> "bytes";
          case STRING, BYTES, FLOAT, DOUBLE, BOOLEAN, NULL, ARRAY, MAP, UNION ->
              avro.getType().getName();
        };
    ObjectNode connect = JsonNodeFactory.instance.objectNode().put("type", type);
    return switch (requireNonNullElse(avro.getProp("logicalType"), "")) {
      case "decimal" ->
          decimal(connect, avro.getObjectProp("precision"), avro.getObjectProp("scale"));
      case "date" -> connect.put("name", DATE);
      case "time-millis" -> connect.put("name", TIME);
      case "time-micros" -> connect.put("name", AVRO_MICRO_TIME);
      case "timestamp-millis", "timestamp-micros", "timestamp-nanos" ->
          connect.put("name", AVRO_TIMESTAMP);
      case "local-timestamp-millis", "local-timestamp-micros", "local-timestamp-nanos" ->
          connect.put("name", AVRO_LOCAL_TIMESTAMP);
      case "uuid", "duration" -> connect.put("type", "string");
      default -> connect;
    };
  }
}
