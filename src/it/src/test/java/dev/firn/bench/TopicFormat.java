package dev.firn.bench;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.ObjectMapper;
import com.fasterxml.jackson.databind.node.ObjectNode;
import com.google.protobuf.ByteString;
import dev.firn.testing.TestRegistry;
import java.io.IOException;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import org.apache.avro.io.BinaryEncoder;
import org.apache.avro.io.EncoderFactory;

/** Writes JSON documents of one shape in a format, with a schema made from the first. */
enum TopicFormat {
  JSON,
  AVRO,
  PROTOBUF,
  JSON_SCHEMA;

  private static final ObjectMapper MAPPER = new ObjectMapper();

  List<byte[]> encode(TestRegistry registry, List<String> documents) throws Exception {
    JsonNode first = MAPPER.readTree(documents.get(0));
    ByteString header =
        switch (this) {
          case JSON -> ByteString.EMPTY;
          case AVRO -> registry.header("value", "AVRO", avroSchema("value", first).toString());
          case PROTOBUF ->
              registry.header("value", "PROTOBUF", "syntax = 'proto3';" + proto("Value", first));
          case JSON_SCHEMA -> registry.header("value", "JSON", jsonSchema(first).toString());
        };
    List<byte[]> records = new ArrayList<>();
    for (String document : documents) {
      ByteString.Output out = ByteString.newOutput();
      header.writeTo(out);
      switch (this) {
        case JSON, JSON_SCHEMA -> out.write(document.getBytes(UTF_8));
        case AVRO ->
            avro(MAPPER.readTree(document), EncoderFactory.get().directBinaryEncoder(out, null));
        case PROTOBUF -> protobuf(MAPPER.readTree(document)).writeTo(out);
      }
      records.add(out.toByteString().toByteArray());
    }
    return records;
  }

  private static String scalar(JsonNode value, String integer, String real, String flag) {
    if (value.isNumber()) {
      return value.isIntegralNumber() ? integer : real;
    }
    return value.isBoolean() ? flag : "string";
  }

  private static JsonNode avroSchema(String name, JsonNode value) {
    if (!value.isObject()) {
      return MAPPER.valueToTree(
          value.isNull() ? "null" : scalar(value, "long", "double", "boolean"));
    }
    ObjectNode record = MAPPER.createObjectNode().put("type", "record").put("name", name);
    value.forEachEntry(
        (field, each) ->
            record
                .withArray("fields")
                .addObject()
                .put("name", field)
                .set("type", avroSchema(field, each)));
    return record;
  }

  private static String proto(String name, JsonNode object) {
    StringBuilder text = new StringBuilder("message " + name + " {");
    int number = 0;
    for (Map.Entry<String, JsonNode> field : object.properties()) {
      JsonNode value = field.getValue();
      String type = value.isObject() ? "M" + number : scalar(value, "int64", "double", "bool");
      text.append(value.isObject() ? proto(type, value) : "");
      text.append("optional %s %s = %d;".formatted(type, field.getKey(), ++number));
    }
    return text + "}";
  }

  private static JsonNode jsonSchema(JsonNode value) {
    ObjectNode schema = MAPPER.createObjectNode();
    value.forEachEntry(
        (field, each) -> schema.withObjectProperty("properties").set(field, jsonSchema(each)));
    String type = value.isNull() ? "null" : scalar(value, "integer", "number", "boolean");
    return schema.put("type", value.isObject() ? "object" : type);
  }

  private static void avro(JsonNode value, BinaryEncoder out) throws IOException {
    if (value.isTextual()) {
      out.writeString(value.textValue());
    } else if (value.isIntegralNumber()) {
      out.writeLong(value.longValue());
    } else if (value.isNumber()) {
      out.writeDouble(value.doubleValue());
    } else if (value.isBoolean()) {
      out.writeBoolean(value.booleanValue());
    }
    for (JsonNode field : value) {
      avro(field, out);
    }
  }

  private static ByteString protobuf(JsonNode object) throws IOException {
    List<Object> fields = new ArrayList<>();
    for (JsonNode value : object) {
      fields.add(value.isObject() ? protobuf(value) : MAPPER.treeToValue(value, Object.class));
    }
    return TestRegistry.message(fields.toArray());
  }
}
