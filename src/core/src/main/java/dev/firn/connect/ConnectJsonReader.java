package dev.firn.connect;

import static java.nio.charset.StandardCharsets.ISO_8859_1;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.JsonNodeFactory;
import com.fasterxml.jackson.databind.node.ObjectNode;
import dev.firn.buffer.format.LosslessJson;
import java.io.IOException;
import java.util.Arrays;
import java.util.HashMap;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/**
 * Parses JSON, but a schema in Connect's wrapper only once: each record repeats it, and it is most
 * of the record. The trees share their schemas, which must not be changed. For one thread.
 */
public final class ConnectJsonReader {
  private static final byte[] START = "{\"schema\":{\"".getBytes(ISO_8859_1);
  private static final String MIDDLE = ",\"payload\":{\"";

  /** Of the two marks, what belongs to the object that follows. */
  private static final int OPENING = "{\"".length();

  private static final int MOST_SCHEMA_BYTES = 2 << 20;

  private final Map<String, JsonNode> schemas = new HashMap<>();
  private int schemaBytes;

  public JsonNode read(byte[] bytes) throws IOException {
    JsonNode wrapper = readWrapper(bytes);
    return wrapper == null ? LosslessJson.JSON.readTree(bytes) : wrapper;
  }

  /** Null unless it is spelt as Connect's converter spells it. */
  private @Nullable JsonNode readWrapper(byte[] bytes) {
    int end = bytes.length - 1;
    if (end < START.length
        || bytes[end] != '}'
        || !Arrays.equals(bytes, 0, START.length, START, 0, START.length)) {
      return null;
    }
    String text = new String(bytes, ISO_8859_1);
    int middle = text.indexOf(MIDDLE, START.length);
    if (middle < 0) {
      return null;
    }
    int payload = middle + MIDDLE.length() - OPENING;
    try {
      ObjectNode wrapper = JsonNodeFactory.instance.objectNode();
      wrapper.set("schema", schema(text.substring(START.length - OPENING, middle)));
      return wrapper.set("payload", LosslessJson.JSON.readTree(bytes, payload, end - payload));
    } catch (IOException cutElsewhere) {
      // Only a cut between the wrapper's own two fields leaves two whole documents.
      return null;
    }
  }

  private JsonNode schema(String text) throws IOException {
    JsonNode schema = schemas.get(text);
    if (schema == null) {
      schema = LosslessJson.JSON.readTree(text.getBytes(ISO_8859_1));
      schemaBytes += text.length();
      if (schemaBytes > MOST_SCHEMA_BYTES) {
        schemas.clear();
        schemaBytes = text.length();
      }
      schemas.put(text, schema);
    }
    return schema;
  }
}
