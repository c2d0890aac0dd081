package dev.firn.rawtopic;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.ArrayNode;
import com.fasterxml.jackson.databind.node.JsonNodeFactory;
import com.fasterxml.jackson.databind.node.MissingNode;
import com.fasterxml.jackson.databind.node.NullNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import com.fasterxml.jackson.databind.node.TextNode;
import dev.firn.buffer.format.RegistryFraming;
import dev.firn.buffer.format.StrictUtf8;
import dev.firn.buffer.format.UnreadableException;
import dev.firn.config.TopicSettings;
import dev.firn.config.TopicSettings.Encoding;
import dev.firn.connect.ConnectJson;
import dev.firn.connect.ConnectSchemas;
import dev.firn.connect.registry.DeclaredSchema;
import dev.firn.connect.registry.RegistryDecoder;
import dev.firn.rawtopic.table.VariantJson;
import dev.firn.rawtopic.table.VerbatimJson;
import java.util.Base64;
import org.apache.kafka.clients.consumer.ConsumerRecord;
import org.apache.kafka.common.header.Header;
import org.apache.kafka.common.header.Headers;
import org.apache.kafka.common.record.TimestampType;
import org.jspecify.annotations.Nullable;

/**
 * Reads a record's value as JSON, and the rest of it as the connector's {@code RECORD_METADATA}.
 */
final class RawRecordReader {
  private final TopicSettings block;
  private final @Nullable RegistryDecoder registry;

  RawRecordReader(TopicSettings block) {
    this.block = block;
    this.registry = RegistryDecoder.of(block);
  }

  /** Null has no bytes, and Connect's JSON converter takes no bytes for null too. */
  boolean isTombstone(ConsumerRecord<byte[], byte[]> record) {
    return record.value() == null
        || (record.value().length == 0 && block.valueFormat() != Encoding.TEXT);
  }

  /**
   * Returns the value, or a missing node for a tombstone.
   *
   * @throws UnreadableException if the record is at fault
   */
  JsonNode read(RawRecord raw) {
    return read(raw, false);
  }

  /** The same where no step looks at the value, which then need not be a tree. */
  JsonNode readUnseen(RawRecord raw) {
    return read(raw, !block.typedColumns());
  }

  private JsonNode read(RawRecord raw, boolean mayBeVerbatim) {
    ConsumerRecord<byte[], byte[]> record = raw.record;
    ObjectNode metadata = JsonNodeFactory.instance.objectNode();
    metadata.put("topic", record.topic());
    metadata.put("partition", record.partition());
    metadata.put("offset", record.offset());
    if (record.timestampType() != TimestampType.NO_TIMESTAMP_TYPE) {
      metadata.put(record.timestampType().name, record.timestamp());
    }
    metadata.put("SnowflakeConnectorPushTime", System.currentTimeMillis());
    if (record.key() != null) {
      metadata.set("key", key(record.key(), metadata));
    }
    addHeaders(record.headers(), metadata);
    raw.metadata = metadata;
    return isTombstone(record) ? MissingNode.getInstance() : value(raw, metadata, mayBeVerbatim);
  }

  /** As for the connector, {@code headers} has each name's last value. */
  private static void addHeaders(Headers headers, ObjectNode metadata) {
    for (Header header : headers) {
      JsonNode value = header.value() == null ? NullNode.instance : text(header.value());
      JsonNode earlier = metadata.withObjectProperty("headers").replace(header.key(), value);
      if (earlier != null) {
        ArrayNode all =
            metadata.withObjectProperty("repeatedHeaders").withArrayProperty(header.key());
        if (all.isEmpty()) {
          all.add(earlier);
        }
        all.add(value);
      }
    }
  }

  private JsonNode value(RawRecord raw, ObjectNode metadata, boolean mayBeVerbatim) {
    byte[] bytes = raw.record.value();
    Encoding format = block.valueFormat();
    if (isFramed(format, bytes)) {
      if (registry == null) {
        throw new UnreadableException(
            "it looks like Avro, Protobuf or JSON Schema, which need "
                + block.settingName("schema-registry"));
      }
      RegistryDecoder.Decoded decoded =
          registry.decode(bytes, (json, schema) -> document(json, schema, mayBeVerbatim));
      metadata.put("schema_id", decoded.schemaId());
      raw.declared = decoded.schema().fields();
      return decoded.value();
    }
    if (format == Encoding.TEXT) {
      return text(bytes);
    }
    JsonNode json = json(bytes, mayBeVerbatim);
    if (block.unwraps() && ConnectJson.isWrapper(json)) {
      raw.declared = ConnectSchemas.fields(json.path("schema"));
      return ConnectJson.payload(json);
    }
    return json;
  }

  private JsonNode key(byte[] bytes, ObjectNode metadata) {
    Encoding format = block.keyFormat();
    try {
      if (registry != null && isFramed(format, bytes)) {
        RegistryDecoder.Decoded decoded =
            registry.decode(bytes, (json, schema) -> document(json, schema, true));
        metadata.put("key_schema_id", decoded.schemaId());
        return VariantJson.forVariant(decoded.value());
      }
      return format == Encoding.JSON
          ? jsonKey(bytes)
          : format == Encoding.AUTO ? guessedKey(bytes) : text(bytes);
    } catch (UnreadableException e) {
      throw new UnreadableException(
          "of its key: %s; see %s".formatted(e.getMessage(), block.settingName("key-format")));
    }
  }

  private static boolean isFramed(Encoding format, byte[] bytes) {
    return format.needsRegistry() || (format == Encoding.AUTO && RegistryFraming.isFramed(bytes));
  }

  private JsonNode document(byte[] bytes, DeclaredSchema schema, boolean mayBeVerbatim) {
    return schema.plain()
        ? json(bytes, mayBeVerbatim)
        : ConnectJson.completed(schema.whole().get(), json(bytes, false));
  }

  private JsonNode guessedKey(byte[] bytes) {
    try {
      return bytes.length > 0 && (bytes[0] == '{' || bytes[0] == '[')
          ? jsonKey(bytes)
          : text(bytes);
    } catch (UnreadableException e) {
      return text(bytes);
    }
  }

  private JsonNode jsonKey(byte[] bytes) {
    JsonNode json = json(bytes, true);
    return VariantJson.forVariant(
        block.unwraps() && ConnectJson.isWrapper(json) ? ConnectJson.payload(json) : json);
  }

  private JsonNode json(byte[] bytes, boolean mayBeVerbatim) {
    JsonNode verbatim = mayBeVerbatim && !block.unwraps() ? VerbatimJson.of(bytes) : null;
    if (verbatim != null) {
      return verbatim;
    }
    String text = StrictUtf8.decode(bytes);
    if (text == null) {
      throw new UnreadableException("it is not JSON in UTF-8");
    }
    return VariantJson.read(text);
  }

  /** Bytes that are no text are given in base64, as the connector gives bytes. */
  private static JsonNode text(byte[] bytes) {
    String text = StrictUtf8.decode(bytes);
    return TextNode.valueOf(
        text == null || text.indexOf(0) >= 0 ? Base64.getEncoder().encodeToString(bytes) : text);
  }
}
