package dev.firn.debeziumtopic.event;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.MissingNode;
import com.fasterxml.jackson.databind.node.NullNode;
import dev.firn.buffer.format.LosslessJson;
import dev.firn.buffer.format.RegistryFraming;
import dev.firn.buffer.format.UnreadableException;
import dev.firn.connect.ConnectJsonReader;
import dev.firn.connect.ConnectType;
import dev.firn.connect.ConnectValue;
import dev.firn.connect.registry.DeclaredSchema;
import dev.firn.connect.registry.RegistryDecoder;
import java.io.IOException;
import java.util.HashMap;
import java.util.HashSet;
import java.util.IdentityHashMap;
import java.util.LinkedHashMap;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/**
 * Reads keys and values: JSON, with or without Connect's wrapper, or in a registry's framing. For
 * one thread.
 */
final class PayloadReader {
  private static final int MOST_SCHEMAS = 1000;

  private final String block;
  private final @Nullable RegistryDecoder registry;
  private final ConnectJsonReader jsonReader = new ConnectJsonReader();
  private final IdentityHashMap<DeclaredSchema, JsonNode> declared = new IdentityHashMap<>();
  private final Map<Struct, Map<String, ConnectType>> structs = new HashMap<>();

  /**
   * A key or a value.
   *
   * @param schema missing where it has none
   */
  record Payload(JsonNode schema, JsonNode value) {
    static final Payload NONE = new Payload(MissingNode.getInstance(), NullNode.getInstance());

    Payload field(String name) {
      for (JsonNode field : schema.path("fields")) {
        if (field.path("field").asText().equals(name)) {
          return new Payload(field, value.path(name));
        }
      }
      return new Payload(MissingNode.getInstance(), value.path(name));
    }

    @Override
    public String toString() {
      return "a payload";
    }
  }

  private record Struct(JsonNode schema, boolean postgres) {
    /** Of the names alone: the tree's own hash would visit all of it for each row. */
    @Override
    public int hashCode() {
      int hash = schema.path("name").hashCode();
      for (JsonNode field : schema.path("fields")) {
        hash = 31 * hash + field.path("field").hashCode();
      }
      return hash;
    }

    @Override
    public boolean equals(@Nullable Object other) {
      return other instanceof Struct that
          && postgres == that.postgres
          && schema.equals(that.schema);
    }
  }

  PayloadReader(String block, @Nullable RegistryDecoder registry) {
    this.block = block;
    this.registry = registry;
  }

  /** A key that is plain text names no columns, and counts as none. */
  Payload key(byte @Nullable [] bytes) {
    try {
      return read(bytes);
    } catch (IOException e) {
      return Payload.NONE;
    }
  }

  Payload value(byte @Nullable [] bytes) {
    try {
      return read(bytes);
    } catch (IOException e) {
      throw new UnreadableException("it is neither JSON nor in a schema registry's framing");
    }
  }

  private Payload read(byte @Nullable [] bytes) throws IOException {
    if (bytes == null || bytes.length == 0) {
      return Payload.NONE;
    }
    if (RegistryFraming.isFramed(bytes)) {
      if (registry == null) {
        throw new UnreadableException(
            "it looks like Avro, Protobuf or JSON Schema. Set topic.%s.schema-registry, and replay it"
                .formatted(block));
      }
      RegistryDecoder.Decoded decoded = registry.decode(bytes, (json, schema) -> document(json));
      return new Payload(
          declared.computeIfAbsent(decoded.schema(), schema -> schema.whole().get()),
          decoded.value());
    }
    JsonNode json = jsonReader.read(bytes);
    return json.size() == 2 && json.has("schema") && json.has("payload")
        ? new Payload(json.path("schema"), json.path("payload"))
        : new Payload(MissingNode.getInstance(), json);
  }

  private static JsonNode document(byte[] json) {
    try {
      return LosslessJson.JSON.readValue(json, JsonNode.class);
    } catch (IOException e) {
      throw new UnreadableException("it has a JSON Schema, but is not JSON");
    }
  }

  /** An object's values by column, in the schema's order. Null where the payload is no object. */
  @Nullable EventRow row(Payload payload, boolean postgres) {
    JsonNode object = payload.value();
    if (!object.isObject()) {
      return null;
    }
    if (structs.size() > MOST_SCHEMAS) {
      structs.clear();
    }
    Map<String, ConnectType> fields =
        structs.computeIfAbsent(
            new Struct(payload.schema(), postgres),
            struct -> ConnectType.fields(struct.schema(), postgres));
    EventRow row = new EventRow(new LinkedHashMap<>(2 * object.size()), new HashSet<>(), postgres);
    fields.forEach((name, type) -> add(row, name, type, object.path(name)));
    for (Map.Entry<String, JsonNode> field : object.properties()) {
      if (!fields.containsKey(field.getKey())) {
        add(row, field.getKey(), null, field.getValue());
      }
    }
    return row;
  }

  private static void add(EventRow row, String name, @Nullable ConnectType type, JsonNode given) {
    JsonNode json = given;
    if (UnavailableValue.is(given)) {
      row.unavailable().add(name);
      json = NullNode.getInstance();
    }
    try {
      row.values().put(name, type == null ? ConnectValue.inferred(json) : type.read(json));
    } catch (IllegalArgumentException e) {
      throw new UnreadableException(
          "its value for " + name + " is not of the type that its schema gives");
    }
  }
}
