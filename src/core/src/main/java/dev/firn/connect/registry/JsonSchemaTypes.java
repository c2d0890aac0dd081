package dev.firn.connect.registry;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.fasterxml.jackson.core.JsonProcessingException;
import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.ArrayNode;
import com.fasterxml.jackson.databind.node.JsonNodeFactory;
import com.fasterxml.jackson.databind.node.ObjectNode;
import dev.firn.buffer.format.LosslessJson;
import dev.firn.buffer.format.RegisteredSchema;
import dev.firn.connect.ConnectSchemas;
import java.net.URLDecoder;
import java.util.Comparator;
import java.util.HashMap;
import java.util.IdentityHashMap;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;

/**
 * The Connect schema of a JSON Schema. Confluent's converter keeps a semantic type's name in {@code
 * title}, and the rest in keywords that begin with {@code connect.}. What may be of several types,
 * lies inside itself or cannot be found gets no type, and so becomes JSON. Nothing is fetched from
 * the address in a {@code $ref}.
 */
final class JsonSchemaTypes {
  private static final JsonNodeFactory NODES = JsonNodeFactory.instance;
  private static final String INDEX = "connect.index";

  /** By each one's name in the registry, and by its {@code $id}. */
  private final Map<String, JsonNode> documents = new HashMap<>();

  private final IdentityHashMap<JsonNode, ObjectNode> done = new IdentityHashMap<>();
  private boolean plain = true;

  private JsonSchemaTypes() {}

  static DeclaredSchema of(RegisteredSchema schema) {
    JsonSchemaTypes types = new JsonSchemaTypes();
    try {
      for (RegisteredSchema.Reference reference : schema.references()) {
        types.documents.put(reference.name(), types.parse(reference.text()));
      }
      JsonNode root = types.parse(schema.text());
      ObjectNode whole = types.convert(root, root);
      return DeclaredSchema.of(whole, types.plain);
    } catch (JsonProcessingException | IllegalArgumentException e) {
      throw schema.invalid("JSON Schema", e);
    }
  }

  private JsonNode parse(String text) throws JsonProcessingException {
    JsonNode document = LosslessJson.JSON.readTree(text);
    documents.put(document.path("$id").asText(), document);
    return document;
  }

  private ObjectNode convert(JsonNode schema, JsonNode document) {
    ObjectNode connect = done.putIfAbsent(schema, NODES.objectNode());
    if (connect != null) {
      return connect;
    }
    connect = NODES.objectNode();
    if (schema.path("$ref").isTextual()) {
      merge(connect, referred(schema.path("$ref").textValue(), document));
    }
    for (JsonNode part : schema.path("allOf")) {
      merge(connect, convert(part, document));
    }
    List<JsonNode> choices =
        Stream.concat(schema.path("oneOf").valueStream(), schema.path("anyOf").valueStream())
            .filter(choice -> !choice.path("type").asText().equals("null"))
            .toList();
    if (choices.size() == 1) {
      merge(connect, convert(choices.get(0), document));
    }
    merge(connect, own(schema, document));
    done.put(schema, connect);
    return connect;
  }

  private ObjectNode referred(String reference, JsonNode document) {
    String[] parts = reference.split("#", 2);
    JsonNode target =
        parts[0].isEmpty() ? document : documents.getOrDefault(parts[0], NODES.missingNode());
    String pointer = parts.length < 2 ? "" : URLDecoder.decode(parts[1].replace("+", "%2B"), UTF_8);
    return pointer.isEmpty() || pointer.startsWith("/")
        ? convert(target.at(pointer), target)
        : NODES.objectNode();
  }

  /** The parts of a struct add up. Others' trees are shared, and so are not changed. */
  private static void merge(ObjectNode connect, ObjectNode part) {
    Map<String, JsonNode> fields = ConnectSchemas.fields(connect);
    ConnectSchemas.fields(part)
        .forEach(
            (name, field) ->
                fields.merge(name, field, (first, next) -> next.has("type") ? next : first));
    connect.setAll(part);
    if (!fields.isEmpty()) {
      connect.putArray("fields").addAll(fields.values());
    }
  }

  private ObjectNode own(JsonNode schema, JsonNode document) {
    ObjectNode connect = NODES.objectNode();
    String given = schema.path("connect.type").asText();
    switch (type(schema)) {
      case "integer" -> connect.put("type", given.isEmpty() ? "int64" : given);
      case "number" -> connect.put("type", given.isEmpty() ? "double" : given);
      case "string" -> connect.put("type", given.isEmpty() ? "string" : given);
      case "boolean" -> connect.put("type", "boolean");
      case "array" ->
          connect.put("type", "array").set("items", convert(schema.path("items"), document));
      case "object" -> {
        if (given.equals("map")) {
          connect.put("type", "map");
          connect.set("values", convert(schema.path("additionalProperties"), document));
        } else if (!schema.path("properties").isEmpty()) {
          connect.put("type", "struct").set("fields", fields(schema.path("properties"), document));
        }
      }
      default -> {}
    }
    if (schema.has("title") && connect.has("type")) {
      connect.set("name", schema.get("title"));
      connect.set("parameters", schema.get("connect.parameters"));
    }
    if (schema.hasNonNull("default")) {
      connect.set("default", schema.get("default"));
    }
    plain &= !connect.has("default") && !ConnectSchemas.isLogical(connect.path("name").asText());
    return connect;
  }

  /** The one type that its values have beside null; else empty. */
  private static String type(JsonNode schema) {
    JsonNode type = schema.path("type");
    if (type.isMissingNode()) {
      List<JsonNode> values =
          Stream.concat(schema.path("enum").valueStream(), Stream.ofNullable(schema.get("const")))
              .filter(value -> !value.isNull())
              .toList();
      if (!values.isEmpty() && values.stream().allMatch(JsonNode::isTextual)) {
        return "string";
      }
      return schema.has("properties") ? "object" : "";
    }
    List<String> names =
        (type.isArray() ? type.valueStream() : Stream.of(type))
            .map(JsonNode::asText)
            .filter(name -> !name.equals("null"))
            .toList();
    return names.size() == 1 ? names.get(0) : "";
  }

  /** The registry does not keep the order of properties, so the converter numbers them. */
  private ArrayNode fields(JsonNode properties, JsonNode document) {
    ArrayNode fields = NODES.arrayNode();
    properties
        .propertyStream()
        .sorted(Comparator.comparingInt(each -> each.getValue().path(INDEX).asInt()))
        .forEach(
            each ->
                fields
                    .addObject()
                    .put("field", each.getKey())
                    .setAll(convert(each.getValue(), document)));
    return fields;
  }
}
