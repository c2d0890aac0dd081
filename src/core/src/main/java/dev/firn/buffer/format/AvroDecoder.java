package dev.firn.buffer.format;

import com.fasterxml.jackson.databind.JsonNode;
import dev.firn.config.TopicSettings;
import java.io.IOException;
import java.nio.ByteBuffer;
import org.apache.avro.AvroRuntimeException;
import org.apache.avro.Schema;
import org.jspecify.annotations.Nullable;

/**
 * Turns Avro in Confluent's wire format (a zero, the schema's id, the datum) into JSON. Each record
 * is read by the schema that wrote it. Any number of threads may share one.
 *
 * <p>A union is its value, bytes are base64, and NaN and the infinities are strings. For logical
 * types see {@link AvroLogicalTypes}.
 */
public final class AvroDecoder {
  static final int HEADER_BYTES = 5;

  private final SchemaRegistryClient registry;

  /** A datum, and the schema that wrote it. */
  public record Decoded(int schemaId, Schema schema, JsonNode value) {
    @Override
    public String toString() {
      return "a datum of schema " + schemaId;
    }
  }

  public AvroDecoder(SchemaRegistryClient registry) {
    this.registry = registry;
  }

  /** Null where the settings name no registry. */
  public static @Nullable AvroDecoder of(TopicSettings.@Nullable Registry given) {
    SchemaRegistryClient registry = SchemaRegistryClient.of(given);
    return registry == null ? null : new AvroDecoder(registry);
  }

  /** Whether the bytes start as the wire format does, which no JSON or text in UTF-8 does. */
  public static boolean isAvro(byte[] bytes) {
    return bytes.length >= HEADER_BYTES && bytes[0] == 0;
  }

  /**
   * Reads a key or a value.
   *
   * @throws UnreadableException if the record is at fault
   * @throws SchemaRegistryException if the registry could not be asked: try again
   */
  public Decoded decode(byte[] bytes) {
    if (!isAvro(bytes)) {
      throw new UnreadableException("it is not in Confluent's wire format");
    }
    int id = ByteBuffer.wrap(bytes).getInt(1);
    if (id < 0) {
      throw new UnreadableException("it starts like Avro, but has no schema's id");
    }
    Schema schema = registry.schema(id);
    try {
      return new Decoded(id, schema, new AvroJsonReader(bytes).read(schema));
    } catch (IOException | AvroRuntimeException | IndexOutOfBoundsException e) {
      throw new UnreadableException("its bytes do not fit its Avro schema, number " + id);
    }
  }
}
