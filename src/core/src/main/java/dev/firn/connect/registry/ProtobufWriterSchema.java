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
import dev.firn.connect.registry.RegistryDecoder.Decoded;
import dev.firn.connect.registry.RegistryDecoder.DocumentReader;
import java.io.IOException;
import java.util.List;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;

/** Reads the records of one .proto file. Each begins by saying which of its messages it is. */
final class ProtobufWriterSchema implements RegistryDecoder.WriterSchema {
  /** As in Protobuf's own parsers. */
  private static final int MOST_DEPTH = 100;

  private final int id;
  private final boolean unwraps;
  private final List<Descriptor> messages;
  private final Map<Descriptor, DeclaredSchema> declared = new ConcurrentHashMap<>();

  ProtobufWriterSchema(RegisteredSchema schema, boolean unwraps) {
    FileDescriptor file = ProtoLinker.link(schema);
    // A file that only re-exports another stands for it.
    while (file.getMessageTypes().isEmpty() && file.getPublicDependencies().size() == 1) {
      file = file.getPublicDependencies().get(0);
    }
    this.id = schema.id();
    this.unwraps = unwraps;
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

  /** A count, then a path of indexes through the nested messages. No path means the first. */
  private Descriptor messageType(CodedInputStream in) throws IOException {
    int count = in.readSInt32();
    Descriptor type = at(messages, count > 0 ? in.readSInt32() : count);
    for (int level = 1; level < count; level++) {
      type = at(type.getNestedTypes(), in.readSInt32());
    }
    return type;
  }

  private static Descriptor at(List<Descriptor> types, int index) throws IOException {
    if (index < 0 || index >= types.size()) {
      throw new IOException("its message indexes name no message there");
    }
    // No record is a map's entry, so its writer did not count those, as JavaScript's does not.
    return types.get(index).getOptions().getMapEntry()
        ? at(types.stream().filter(type -> !type.getOptions().getMapEntry()).toList(), index)
        : types.get(index);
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
