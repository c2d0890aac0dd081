package dev.firn.buffer.format;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.ArrayNode;
import com.fasterxml.jackson.databind.node.JsonNodeFactory;
import com.fasterxml.jackson.databind.node.ObjectNode;
import java.io.EOFException;
import java.io.IOException;
import java.nio.ByteBuffer;
import org.apache.avro.Schema;
import org.apache.avro.io.BinaryDecoder;
import org.apache.avro.io.DecoderFactory;

/**
 * Reads one datum as JSON. Avro's generic reader is not used: it allocates whatever length a broken
 * record states, and loads the classes that a schema names.
 *
 * <p>A union is its value, and bytes are base64. For logical types see {@link AvroLogicalTypes}.
 */
public final class AvroJsonReader {
  private static final JsonNodeFactory NODES = JsonNodeFactory.instance;
  private static final int MOST_DEPTH = 500;

  private final byte[] bytes;
  private final BinaryDecoder in;

  /** A null takes no bytes, so the record's size alone does not bound a count of elements. */
  private long elementsLeft;

  public AvroJsonReader(byte[] bytes) {
    this.bytes = bytes;
    this.elementsLeft = bytes.length + 100_000L;
    int start = RegistryFraming.HEADER_BYTES;
    this.in = DecoderFactory.get().binaryDecoder(bytes, start, bytes.length - start, null);
  }

  public JsonNode read(Schema schema) throws IOException {
    // Confluent's serializer writes a datum that is only bytes without their length.
    return schema.getType() == Schema.Type.BYTES
        ? AvroLogicalTypes.ofBytes(schema, fixed(bytes.length - RegistryFraming.HEADER_BYTES))
        : value(schema, 0);
  }

  private JsonNode value(Schema schema, int depth) throws IOException {
    if (depth > MOST_DEPTH) {
      throw new UnreadableException("it is nested more than " + MOST_DEPTH + " deep");
    }
    return switch (schema.getType()) {
      case NULL -> NODES.nullNode();
      case BOOLEAN -> NODES.booleanNode(in.readBoolean());
      case INT -> AvroLogicalTypes.ofInteger(schema, in.readInt());
      case LONG -> AvroLogicalTypes.ofInteger(schema, in.readLong());
      case FLOAT -> real(in.readFloat());
      case DOUBLE -> real(in.readDouble());
      case STRING -> NODES.textNode(text());
      case ENUM -> NODES.textNode(schema.getEnumSymbols().get(in.readEnum()));
      case BYTES -> AvroLogicalTypes.ofBytes(schema, fixed(in.readLong()));
      case FIXED -> AvroLogicalTypes.ofBytes(schema, fixed(schema.getFixedSize()));
      case UNION -> value(schema.getTypes().get(in.readIndex()), depth);
      case RECORD -> fields(schema, depth + 1);
      case ARRAY -> elements(schema.getElementType(), depth + 1);
      case MAP -> entries(schema.getValueType(), depth + 1);
    };
  }

  private JsonNode fields(Schema schema, int depth) throws IOException {
    ObjectNode object = NODES.objectNode();
    for (Schema.Field field : schema.getFields()) {
      object.set(field.name(), value(field.schema(), depth));
    }
    return object;
  }

  private JsonNode elements(Schema schema, int depth) throws IOException {
    ArrayNode array = NODES.arrayNode();
    for (long left = block(); left > 0; left = left > 1 ? left - 1 : block()) {
      array.add(value(schema, depth));
    }
    return array;
  }

  private JsonNode entries(Schema schema, int depth) throws IOException {
    ObjectNode object = NODES.objectNode();
    for (long left = block(); left > 0; left = left > 1 ? left - 1 : block()) {
      object.set(text(), value(schema, depth));
    }
    return object;
  }

  /** The count of the next block's elements. One below zero is followed by the block's size. */
  private long block() throws IOException {
    long count = in.readLong();
    if (count < 0) {
      in.readLong();
      count = -count;
    }
    if (count < 0 || count > elementsLeft) {
      throw new EOFException();
    }
    elementsLeft -= count;
    return count;
  }

  /** Refuses bytes that are not UTF-8, where a String would replace them. */
  private String text() throws IOException {
    return UTF_8.newDecoder().decode(ByteBuffer.wrap(fixed(in.readLong()))).toString();
  }

  private byte[] fixed(long length) throws IOException {
    if (length < 0 || length > bytes.length) {
      throw new EOFException();
    }
    byte[] value = new byte[(int) length];
    in.readFixed(value);
    return value;
  }

  /** By way of its text, so that 0.1 stays 0.1. */
  public static JsonNode real(float value) {
    return real(Double.parseDouble(Float.toString(value)));
  }

  /** NaN and the infinities are strings. */
  public static JsonNode real(double value) {
    return Double.isFinite(value)
        ? NODES.numberNode(value)
        : NODES.textNode(Double.toString(value));
  }
}
