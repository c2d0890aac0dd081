package dev.firn.capture.foreign;

import static java.util.Objects.requireNonNullElse;

import com.fasterxml.jackson.databind.node.ArrayNode;
import com.fasterxml.jackson.databind.node.JsonNodeFactory;
import com.fasterxml.jackson.databind.node.ObjectNode;
import dev.firn.buffer.format.Format;
import java.util.List;
import java.util.stream.Stream;
import org.apache.avro.Schema;

/** Says an Avro schema in the words of Connect's JSON converter, so that one reader serves both. */
final class AvroSchemas {
  private AvroSchemas() {}

  static ObjectNode asConnect(Schema schema) {
    return asConnect(schema, List.of());
  }

  /** A union of several types, or a record inside itself, gets no type, and so becomes JSON. */
  private static ObjectNode asConnect(Schema schema, List<String> enclosing) {
    ObjectNode connect = JsonNodeFactory.instance.objectNode();
    switch (schema.getType()) {
      case UNION -> {
        List<Schema> types = schema.getTypes().stream().filter(type -> !type.isNullable()).toList();
        return types.size() == 1 ? asConnect(types.get(0), enclosing) : connect;
      }
      case RECORD -> {
        if (enclosing.contains(schema.getFullName())) {
          return connect;
        }
        List<String> inside =
            Stream.concat(enclosing.stream(), Stream.of(schema.getFullName())).toList();
        ArrayNode fields =
            connect.put("type", "struct").put("name", schema.getFullName()).putArray("fields");
        schema
            .getFields()
            .forEach(
                field -> fields.add(asConnect(field.schema(), inside).put("field", field.name())));
      }
      case ARRAY ->
          connect.put("type", "array").set("items", asConnect(schema.getElementType(), enclosing));
      case MAP ->
          connect.put("type", "map").set("values", asConnect(schema.getValueType(), enclosing));
      case INT -> connect.put("type", "int32");
      case LONG -> connect.put("type", "int64");
      case ENUM -> connect.put("type", "string");
      case FIXED -> connect.put("type", "bytes");
      case STRING, BYTES, FLOAT, DOUBLE, BOOLEAN, NULL ->
          connect.put("type", schema.getType().getName());
    }
    String name = schema.getProp("connect.name");
    if (name == null) {
      return withLogicalType(schema, connect);
    }
    return connect
        .put("name", name)
        .set("parameters", Format.JSON.valueToTree(schema.getObjectProp("connect.parameters")));
  }

  private static ObjectNode withLogicalType(Schema schema, ObjectNode connect) {
    return switch (requireNonNullElse(schema.getProp("logicalType"), "")) {
      case "decimal" -> {
        connect
            .putObject("parameters")
            .put("scale", String.valueOf(schema.getObjectProp("scale")))
            .put("connect.decimal.precision", String.valueOf(schema.getObjectProp("precision")));
        yield connect.put("name", "org.apache.kafka.connect.data.Decimal");
      }
      case "date" -> connect.put("name", "io.debezium.time.Date");
      case "time-millis" -> connect.put("name", "io.debezium.time.Time");
      case "time-micros" -> connect.put("name", "io.debezium.time.MicroTime");
      case "timestamp-millis", "timestamp-micros", "timestamp-nanos" ->
          connect.put("name", "io.debezium.time.ZonedTimestamp");
      case "local-timestamp-millis", "local-timestamp-micros", "local-timestamp-nanos" ->
          connect.put("name", "io.debezium.time.IsoTimestamp");
      case "uuid", "duration" -> connect.put("type", "string");
      default -> connect;
    };
  }
}
