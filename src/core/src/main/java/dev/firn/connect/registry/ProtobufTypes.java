package dev.firn.connect.registry;

import com.fasterxml.jackson.databind.node.ArrayNode;
import com.fasterxml.jackson.databind.node.JsonNodeFactory;
import com.fasterxml.jackson.databind.node.ObjectNode;
import com.google.protobuf.Descriptors.Descriptor;
import com.google.protobuf.Descriptors.FieldDescriptor;
import com.google.protobuf.Descriptors.OneofDescriptor;
import dev.firn.change.ValueType;
import dev.firn.connect.ConnectSchemas;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;

/** The Connect schema of what {@link ProtobufJson} makes of a message. */
final class ProtobufTypes {
  static final String DECIMAL = "confluent.type.Decimal";
  static final String DATE = "google.type.Date";
  static final String TIME = "google.type.TimeOfDay";
  static final String TIMESTAMP = "google.protobuf.Timestamp";

  private static final Set<String> WRAPPERS =
      Set.of(
          "google.protobuf.DoubleValue",
          "google.protobuf.FloatValue",
          "google.protobuf.Int64Value",
          "google.protobuf.UInt64Value",
          "google.protobuf.Int32Value",
          "google.protobuf.UInt32Value",
          "google.protobuf.BoolValue",
          "google.protobuf.StringValue",
          "google.protobuf.BytesValue");

  private final boolean unwraps;
  private final Map<Descriptor, ObjectNode> structs = new HashMap<>();

  ProtobufTypes(boolean unwraps) {
    this.unwraps = unwraps;
  }

  static boolean isWrapper(Descriptor type) {
    return WRAPPERS.contains(type.getFullName()) && type.getFields().size() == 1;
  }

  /** By its shape, since Confluent's converter does not mark the maps that it writes. */
  static boolean isMap(FieldDescriptor field) {
    if (!field.isRepeated() || field.getJavaType() != FieldDescriptor.JavaType.MESSAGE) {
      return false;
    }
    List<FieldDescriptor> parts = field.getMessageType().getFields();
    return field.getMessageType().getName().endsWith("Entry")
        && parts.size() == 2
        && parts.get(0).getName().equals("key")
        && parts.get(1).getName().equals("value")
        && !parts.get(0).isRepeated()
        && !parts.get(1).isRepeated();
  }

  /** As Confluent's converter names it. */
  static String name(OneofDescriptor oneof) {
    return oneof.getName() + "_" + oneof.getIndex();
  }

  /** A message inside itself gets no type, and so becomes JSON. */
  ObjectNode message(Descriptor type) {
    ObjectNode struct = structs.putIfAbsent(type, JsonNodeFactory.instance.objectNode());
    if (struct == null) {
      struct = type("struct").put("name", structName(type));
      ArrayNode fields = struct.putArray("fields");
      for (OneofDescriptor oneof : type.getRealOneofs()) {
        fields.addObject().put("field", name(oneof));
      }
      for (FieldDescriptor field : type.getFields()) {
        if (field.getRealContainingOneof() == null) {
          fields.addObject().put("field", field.getName()).setAll(field(field));
        }
      }
      structs.put(type, struct);
    }
    return struct;
  }

  /** Of Debezium's semantic types, the converter keeps only a struct's name, less its package. */
  private static String structName(Descriptor type) {
    List<String> fields = type.getFields().stream().map(FieldDescriptor::getName).toList();
    if (type.getName().equals("VariableScaleDecimal") && fields.equals(List.of("scale", "value"))) {
      return "io.debezium.data.VariableScaleDecimal";
    }
    return type.getName().matches("Geometry|Geography|Point") && fields.contains("wkb")
        ? "io.debezium.data.geometry." + type.getName()
        : type.getFullName();
  }

  private ObjectNode field(FieldDescriptor field) {
    if (isMap(field)) {
      List<FieldDescriptor> parts = field.getMessageType().getFields();
      return type("map")
          .<ObjectNode>set("keys", single(parts.get(0)))
          .set("values", single(parts.get(1)));
    }
    if (field.isRepeated()) {
      return type("array").set("items", single(field));
    }
    ObjectNode single = single(field);
    return field.hasPresence() ? single : single.put(ConnectSchemas.IMPLICIT_PRESENCE, true);
  }

  private ObjectNode single(FieldDescriptor field) {
    return switch (field.getJavaType()) {
      case INT -> type("int32");
      case LONG -> type("int64");
      case FLOAT -> type("float");
      case DOUBLE -> type("double");
      case BOOLEAN -> type("boolean");
      case STRING, ENUM -> type("string");
      case BYTE_STRING -> type("bytes");
      case MESSAGE -> nested(field, field.getMessageType());
    };
  }

  private ObjectNode nested(FieldDescriptor field, Descriptor type) {
    return switch (type.getFullName()) {
      case DECIMAL -> decimal(FieldMeta.params(field));
      case DATE -> type("int32").put("name", ConnectSchemas.DATE);
      case TIME -> type("int32").put("name", ConnectSchemas.TIME);
      case TIMESTAMP -> type("int64").put("name", ConnectSchemas.TIMESTAMP);
      default -> unwraps && isWrapper(type) ? single(type.getFields().get(0)) : message(type);
    };
  }

  /** Each value has a scale of its own, so a field that states none may have fractions. */
  private static ObjectNode decimal(Map<String, String> params) {
    return ConnectSchemas.decimal(
        type("bytes"),
        params.get("precision"),
        params.getOrDefault("scale", Integer.toString(ValueType.BARE_DECIMAL.scale())));
  }

  private static ObjectNode type(String type) {
    return JsonNodeFactory.instance.objectNode().put("type", type);
  }
}
