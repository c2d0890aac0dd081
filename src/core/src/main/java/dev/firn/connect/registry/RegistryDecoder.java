package dev.firn.connect.registry;

import com.fasterxml.jackson.databind.JsonNode;
import dev.firn.buffer.format.AvroJsonReader;
import dev.firn.buffer.format.RegisteredSchema;
import dev.firn.buffer.format.RegistryFraming;
import dev.firn.buffer.format.SchemaRegistryClient;
import dev.firn.buffer.format.SchemaRegistryException;
import dev.firn.buffer.format.UnreadableException;
import dev.firn.config.TopicSettings;
import dev.firn.config.TopicSettings.MapEntries;
import dev.firn.connect.ConnectSchemas;
import java.io.IOException;
import java.util.Arrays;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import org.apache.avro.AvroRuntimeException;
import org.apache.avro.Schema;
import org.jspecify.annotations.Nullable;

/**
 * Turns a record in a registry's framing into JSON, by the schema that wrote it. The registry says
 * which format that is. An id's schema never changes, so each is fetched once. Any number of
 * threads may share one.
 */
public final class RegistryDecoder {
  private final SchemaRegistryClient registry;
  private final boolean unwraps;
  private final MapEntries mapEntries;
  private final Map<Integer, WriterSchema> schemas = new ConcurrentHashMap<>();

  /** A datum, and the schema that wrote it. */
  public record Decoded(int schemaId, DeclaredSchema schema, JsonNode value) {
    @Override
    public String toString() {
      return "a datum of schema " + schemaId;
    }
  }

  /** Parses the datum of a JSON Schema, as its caller parses any other JSON. */
  public interface DocumentReader {
    JsonNode read(byte[] json, DeclaredSchema schema);
  }

  interface WriterSchema {
    Decoded read(byte[] framed, DocumentReader documents);
  }

  /**
   * @param unwraps whether a field of one of Protobuf's wrapper types gives its bare value
   */
  public RegistryDecoder(SchemaRegistryClient registry, boolean unwraps, MapEntries mapEntries) {
    this.registry = registry;
    this.unwraps = unwraps;
    this.mapEntries = mapEntries;
  }

  /** Null where the block has no registry. */
  public static @Nullable RegistryDecoder of(TopicSettings block) {
    SchemaRegistryClient registry = SchemaRegistryClient.of(block.registry());
    boolean unwraps = block.unwraps() || block.as() == TopicSettings.RecordKind.DEBEZIUM;
    return registry == null ? null : new RegistryDecoder(registry, unwraps, block.mapEntries());
  }

  /**
   * Reads a key or a value.
   *
   * @throws UnreadableException if the record is at fault
   * @throws SchemaRegistryException if the registry could not be asked: try again
   */
  public Decoded decode(byte[] bytes, DocumentReader documents) {
    int id = RegistryFraming.schemaId(bytes);
    WriterSchema schema = schemas.get(id);
    if (schema == null) {
      schema = parse(registry.schema(id));
      schemas.put(id, schema);
    }
    return schema.read(bytes, documents);
  }

  private WriterSchema parse(RegisteredSchema schema) {
    try {
      return switch (schema.type()) {
        case "AVRO" -> avro(schema.id(), schema.avro());
        case "PROTOBUF" -> new ProtobufWriterSchema(schema, unwraps, mapEntries);
        case "JSON" -> json(schema.id(), JsonSchemaTypes.of(schema));
        default ->
            throw new UnreadableException(
                "its schema %d is %s, and Firn reads Avro, Protobuf and JSON Schema"
                    .formatted(schema.id(), schema.type()));
      };
    } catch (UnreadableException e) {
      // Kept, or each of its records would fetch and parse it again.
      return (framed, documents) -> {
        throw e;
      };
    }
  }

  private static WriterSchema avro(int id, Schema avro) {
    DeclaredSchema declared =
        new DeclaredSchema(ConnectSchemas.fields(avro), () -> ConnectSchemas.ofAvro(avro), true);
    return (framed, documents) -> {
      try {
        return new Decoded(id, declared, new AvroJsonReader(framed).read(avro));
      } catch (IOException | AvroRuntimeException | IndexOutOfBoundsException e) {
        throw new UnreadableException("its bytes do not fit its Avro schema, number " + id);
      }
    };
  }

  private static WriterSchema json(int id, DeclaredSchema declared) {
    return (framed, documents) -> {
      byte[] json = Arrays.copyOfRange(framed, RegistryFraming.HEADER_BYTES, framed.length);
      return new Decoded(id, declared, documents.read(json, declared));
    };
  }
}
