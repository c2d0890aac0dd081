package dev.firn.topic;

import static java.util.Objects.requireNonNullElse;

import java.util.HashMap;
import java.util.List;
import java.util.Map;
import org.apache.avro.Schema;

/** The column types for the fields of an Avro record. */
final class AvroTypes {
  private AvroTypes() {}

  static Map<String, String> ofFields(Schema schema) {
    Schema record = withoutNull(schema);
    Map<String, String> types = new HashMap<>();
    if (record.getType() == Schema.Type.RECORD) {
      record.getFields().forEach(field -> types.put(field.name(), of(withoutNull(field.schema()))));
    }
    return types;
  }

  private static Schema withoutNull(Schema schema) {
    if (!schema.isUnion()) {
      return schema;
    }
    List<Schema> others = schema.getTypes().stream().filter(type -> !type.isNullable()).toList();
    return others.size() == 1 ? others.get(0) : schema;
  }

  private static String of(Schema schema) {
    return switch (requireNonNullElse(schema.getProp("logicalType"), "")) {
      case "decimal" ->
          TypedRows.decimal(
              schema.getObjectProp("precision") instanceof Integer digits ? digits : 0,
              schema.getObjectProp("scale") instanceof Integer scale ? scale : 0);
      case "date" -> "DATE";
      case "time-millis", "time-micros" -> "TIME(6)";
      case "timestamp-millis", "timestamp-micros", "timestamp-nanos" -> "TIMESTAMP_TZ(6)";
      case "local-timestamp-millis", "local-timestamp-micros", "local-timestamp-nanos" ->
          "TIMESTAMP_NTZ(6)";
      case "uuid", "duration" -> "VARCHAR";
      default ->
          switch (schema.getType()) {
            case INT, LONG -> TypedRows.INTEGER;
            case FLOAT, DOUBLE -> "FLOAT";
            case BOOLEAN -> "BOOLEAN";
            case STRING, ENUM -> "VARCHAR";
            case BYTES, FIXED -> "BINARY";
            case RECORD, ARRAY, MAP, UNION, NULL -> "VARIANT";
          };
    };
  }
}
