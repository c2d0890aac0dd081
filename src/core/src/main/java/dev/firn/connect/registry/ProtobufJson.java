package dev.firn.connect.registry;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.ArrayNode;
import com.fasterxml.jackson.databind.node.DecimalNode;
import com.fasterxml.jackson.databind.node.JsonNodeFactory;
import com.fasterxml.jackson.databind.node.ObjectNode;
import com.google.protobuf.ByteString;
import com.google.protobuf.Descriptors.Descriptor;
import com.google.protobuf.Descriptors.EnumValueDescriptor;
import com.google.protobuf.Descriptors.FieldDescriptor;
import com.google.protobuf.Descriptors.OneofDescriptor;
import com.google.protobuf.Message;
import dev.firn.buffer.format.AvroJsonReader;
import dev.firn.connect.ConnectType;
import java.io.IOException;
import java.math.BigDecimal;
import java.math.BigInteger;
import java.time.DateTimeException;
import java.time.Instant;
import java.time.LocalDate;
import java.time.LocalTime;
import java.time.format.DateTimeFormatter;
import java.util.Base64;
import java.util.List;

/**
 * One message as JSON, in the shape that Confluent's converter and Snowflake's connector give it.
 * Every field is there: null if Protobuf can tell that it was not set, and else with its default.
 */
final class ProtobufJson {
  private static final JsonNodeFactory NODES = JsonNodeFactory.instance;
  private static final int MOST_SCALE = 200_000;

  private final boolean unwraps;

  /** A default takes no bytes, so the record's size alone does not bound its JSON. */
  private long fieldsLeft;

  ProtobufJson(boolean unwraps, int recordBytes) {
    this.unwraps = unwraps;
    this.fieldsLeft = recordBytes + 1_000_000L;
  }

  /** The converter writes a bare key or value as a wrapper. */
  JsonNode root(Message message) throws IOException {
    return message(message, true);
  }

  private JsonNode message(Message message, boolean unwrap) throws IOException {
    Descriptor type = message.getDescriptorForType();
    requireFit(message);
    if (unwrap && ProtobufTypes.isWrapper(type)) {
      return field(message, type.getFields().get(0));
    }
    ObjectNode object = NODES.objectNode();
    for (OneofDescriptor oneof : type.getRealOneofs()) {
      object.set(ProtobufTypes.name(oneof), oneof(message, oneof));
    }
    for (FieldDescriptor field : type.getFields()) {
      if (field.getRealContainingOneof() == null) {
        object.set(field.getName(), field(message, field));
      }
    }
    return logical(type.getFullName(), object);
  }

  /** The parser passes over a field of another type, as it does over one that it does not know. */
  private static void requireFit(Message message) throws IOException {
    for (int number : message.getUnknownFields().asMap().keySet()) {
      FieldDescriptor field = message.getDescriptorForType().findFieldByNumber(number);
      if (field != null) {
        throw new IOException("its value for " + field.getFullName() + " is not of that type");
      }
    }
  }

  private JsonNode oneof(Message message, OneofDescriptor oneof) throws IOException {
    if (!message.hasOneof(oneof)) {
      return NODES.nullNode();
    }
    ObjectNode members = NODES.objectNode();
    for (FieldDescriptor field : oneof.getFields()) {
      members.set(field.getName(), field(message, field));
    }
    return members;
  }

  private JsonNode field(Message message, FieldDescriptor field) throws IOException {
    if (--fieldsLeft < 0) {
      throw new IOException("it has too many fields for a row");
    } else if (ProtobufTypes.isMap(field)) {
      return map(field, (List<?>) message.getField(field));
    } else if (field.isRepeated()) {
      ArrayNode array = NODES.arrayNode();
      for (Object element : (List<?>) message.getField(field)) {
        array.add(value(field, element));
      }
      return array;
    } else if (!field.hasPresence() || message.hasField(field)) {
      return value(field, message.getField(field));
    } else if (field.isRequired()) {
      throw new IOException("it lacks " + field.getFullName() + ", which is required");
    }
    return NODES.nullNode();
  }

  /** Pairs where the keys are no strings, or where a list that looks like a map repeats one. */
  private JsonNode map(FieldDescriptor field, List<?> entries) throws IOException {
    ArrayNode pairs = NODES.arrayNode();
    ObjectNode object = NODES.objectNode();
    boolean fitsObject =
        field.getMessageType().getFields().get(0).getType() == FieldDescriptor.Type.STRING;
    for (Object each : entries) {
      JsonNode entry = value(field, each);
      JsonNode key = entry.path("key");
      pairs.addArray().add(key).add(entry.path("value"));
      fitsObject &= object.replace(key.asText(), entry.path("value")) == null || field.isMapField();
    }
    return fitsObject ? object : pairs;
  }

  private JsonNode value(FieldDescriptor field, Object value) throws IOException {
    return switch (field.getType()) {
      case INT32, SINT32, SFIXED32 -> NODES.numberNode((int) value);
      case UINT32, FIXED32 -> NODES.numberNode(Integer.toUnsignedLong((int) value));
      case INT64, SINT64, SFIXED64 -> NODES.numberNode((long) value);
      case UINT64, FIXED64 -> unsigned((long) value);
      case FLOAT -> AvroJsonReader.real((float) value);
      case DOUBLE -> AvroJsonReader.real((double) value);
      case BOOL -> NODES.booleanNode((boolean) value);
      case STRING -> NODES.textNode((String) value);
      case BYTES ->
          NODES.textNode(Base64.getEncoder().encodeToString(((ByteString) value).toByteArray()));
      case ENUM -> NODES.textNode(((EnumValueDescriptor) value).getName());
      case MESSAGE, GROUP -> message((Message) value, unwraps);
    };
  }

  private static JsonNode unsigned(long bits) {
    return bits >= 0
        ? NODES.numberNode(bits)
        : NODES.numberNode(new BigInteger(Long.toUnsignedString(bits)));
  }

  /** One that is not valid, such as a date without a day, stays an object of its parts. */
  private static JsonNode logical(String type, ObjectNode parts) {
    try {
      return switch (type) {
        case ProtobufTypes.DECIMAL -> decimal(parts);
        case ProtobufTypes.DATE -> date(parts);
        case ProtobufTypes.TIME -> time(parts);
        case ProtobufTypes.TIMESTAMP ->
            NODES.textNode(
                Instant.ofEpochSecond(parts.path("seconds").asLong(), part(parts, "nanos"))
                    .toString());
        default -> parts;
      };
    } catch (DateTimeException | ArithmeticException | IllegalArgumentException e) {
      return parts;
    }
  }

  private static JsonNode decimal(ObjectNode parts) {
    int scale = part(parts, "scale");
    if (Math.abs((long) scale) > MOST_SCALE) {
      return parts;
    }
    JsonNode bytes = parts.path("value");
    return DecimalNode.valueOf(
        bytes.asText().isEmpty()
            ? BigDecimal.valueOf(0, scale)
            : ConnectType.unscaled(bytes, scale));
  }

  /** The year 0 stands for none, as in a birthday. */
  private static JsonNode date(ObjectNode parts) {
    LocalDate date = LocalDate.of(part(parts, "year"), part(parts, "month"), part(parts, "day"));
    return date.getYear() == 0 ? parts : NODES.textNode(date.toString());
  }

  private static JsonNode time(ObjectNode parts) {
    LocalTime time =
        LocalTime.of(
            part(parts, "hours"),
            part(parts, "minutes"),
            part(parts, "seconds"),
            part(parts, "nanos"));
    return NODES.textNode(DateTimeFormatter.ISO_LOCAL_TIME.format(time));
  }

  private static int part(ObjectNode parts, String name) {
    return parts.path(name).asInt();
  }
}
