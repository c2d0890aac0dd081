package dev.firn.connect.registry;

import com.fasterxml.jackson.databind.JsonNode;
import com.google.protobuf.CodedInputStream;
import com.google.protobuf.Descriptors.Descriptor;
import com.google.protobuf.Descriptors.FileDescriptor;
import com.google.protobuf.DynamicMessage;
import com.google.protobuf.Message;
import dev.firn.buffer.format.RegisteredSchema;
import dev.firn.buffer.format.RegistryFraming;
import dev.firn.buffer.format.UnreadableException;
import dev.firn.config.TopicSettings.MapEntries;
import dev.firn.connect.registry.RegistryDecoder.Decoded;
import dev.firn.connect.registry.RegistryDecoder.DocumentReader;
import java.io.IOException;
import java.util.List;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import org.jspecify.annotations.Nullable;

/** Reads the records of one .proto file. Each begins by saying which of its messages it is. */
final class ProtobufWriterSchema implements RegistryDecoder.WriterSchema {
  /** As in Protobuf's own parsers. */
  private static final int MOST_DEPTH = 100;

  private final int id;
  private final boolean unwraps;
  private final MapEntries mapEntries;
  private final List<Descriptor> messages;
  private final Map<Descriptor, DeclaredSchema> declared = new ConcurrentHashMap<>();

  ProtobufWriterSchema(RegisteredSchema schema, boolean unwraps, MapEntries mapEntries) {
    FileDescriptor file = ProtoLinker.link(schema);
    // A file that only re-exports another stands for it.
    while (file.getMessageTypes().isEmpty() && file.getPublicDependencies().size() == 1) {
      file = file.getPublicDependencies().get(0);
    }
    this.id = schema.id();
    this.unwraps = unwraps;
    this.mapEntries = mapEntries;
    this.messages = file.getMessageTypes();
  }

  @Override
  public Decoded read(byte[] framed, DocumentReader documents) {
    int start = RegistryFraming.HEADER_BYTES;
    CodedInputStream in = CodedInputStream.newInstance(framed, start, framed.length - start);
    in.setRecursionLimit(MOST_DEPTH);
    try {
      Descriptor type = messageType(in);
      Message message = DynamicMessage.newBuilder(type).mergeFrom(in).buildPartial();
      in.checkLastTagWas(0);
      JsonNode value = new ProtobufJson(unwraps, framed.length).root(message);
      return new Decoded(id, declared.computeIfAbsent(type, this::declare), value);
    } catch (IOException e) {
      throw new UnreadableException(
          "its bytes do not fit its Protobuf schema, number %d: %s".formatted(id, cause(e)));
    }
  }

  /**
   * A count, then a path of indexes through the nested messages. No path means the first. Most
   * serializers count the types of maps' entries, JavaScript's does not, and no record says which.
   */
  private Descriptor messageType(CodedInputStream in) throws IOException {
    int count = in.readSInt32();
    Descriptor top = at(messages, count > 0 ? in.readSInt32() : count);
    Descriptor counted = mapEntries == MapEntries.SKIPPED ? null : top;
    Descriptor skipped = mapEntries == MapEntries.COUNTED ? null : top;
    for (int level = 1; level < count; level++) {
      int index = in.readSInt32();
      counted = counted == null ? null : at(counted.getNestedTypes(), index);
      skipped = skipped == null ? null : at(withoutEntries(skipped.getNestedTypes()), index);
    }
    if (counted == null || counted.getOptions().getMapEntry()) {
      if (skipped == null) {
        throw new IOException("its message indexes name no message there");
      }
      return skipped;
    }
    if (skipped != null && !skipped.equals(counted)) {
      throw new UnreadableException(
          "its message indexes may mean %s or %s. Set topic.*.map-entries to counted for the first, or to skipped for the second, and replay it"
              .formatted(counted.getFullName(), skipped.getFullName()));
    }
    return counted;
  }

  private static @Nullable Descriptor at(List<Descriptor> types, int index) {
    return index < 0 || index >= types.size() ? null : types.get(index);
  }

  private static List<Descriptor> withoutEntries(List<Descriptor> types) {
    return types.stream().filter(type -> !type.getOptions().getMapEntry()).toList();
  }

  private DeclaredSchema declare(Descriptor type) {
    return DeclaredSchema.of(new ProtobufTypes(unwraps).message(type), true);
  }

  /** The library's messages hold no data, but two of them speak to its programmer. */
  private static String cause(IOException e) {
    String message = String.valueOf(e.getMessage());
    if (message.contains("ended unexpectedly")) {
      return "it is truncated";
    }
    return message.contains("levels of nesting")
        ? "it is nested more than " + MOST_DEPTH + " deep"
        : message;
  }
}
