package dev.firn.connect.registry;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.google.protobuf.DescriptorProtos.FileDescriptorProto;
import com.google.protobuf.Descriptors.DescriptorValidationException;
import com.google.protobuf.Descriptors.FileDescriptor;
import dev.firn.buffer.format.RegisteredSchema;
import java.io.IOException;
import java.io.InputStream;
import java.util.ArrayList;
import java.util.Base64;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/** Joins a Protobuf schema with the files that it imports. */
final class ProtoLinker {
  private static final String DECIMAL =
      """
      syntax = "proto3";
      package confluent.type;
      message Decimal { bytes value = 1; uint32 precision = 2; int32 scale = 3; }""";

  /** The files that have not been linked yet. Taking one out as it begins ends a cycle. */
  private final Map<String, String> texts =
      new HashMap<>(Map.of("confluent/type/decimal.proto", DECIMAL));

  private final Map<String, FileDescriptor> linked = new HashMap<>();

  private ProtoLinker() {}

  static FileDescriptor link(RegisteredSchema schema) {
    ProtoLinker linker = new ProtoLinker();
    schema.references().forEach(each -> linker.texts.put(each.name(), each.text()));
    try {
      return linker.link("schema", schema.text());
    } catch (IOException
        | DescriptorValidationException
        | IllegalArgumentException
        | IllegalStateException e) {
      throw schema.invalid("Protobuf", e);
    }
  }

  /** An import that is not to be had is left out: many, as confluent/meta.proto, hold options. */
  private FileDescriptor link(String name, String text)
      throws IOException, DescriptorValidationException {
    FileDescriptorProto.Builder file = parse(name, text).setName(name).clearService();
    if (!List.of("", "proto2", "proto3").contains(file.getSyntax())) {
      throw new IOException("Firn reads proto2 and proto3, and no editions");
    }
    // Otherwise proto2 would replace the bytes that are not UTF-8.
    file.getOptionsBuilder().setJavaStringCheckUtf8(true);
    List<FileDescriptor> imports = new ArrayList<>();
    for (String path : file.getDependencyList()) {
      String imported = linked.containsKey(path) ? null : text(path);
      if (imported != null) {
        linked.put(path, link(path, imported));
      }
      if (linked.containsKey(path)) {
        imports.add(linked.get(path));
      }
    }
    return FileDescriptor.buildFrom(file.build(), imports.toArray(FileDescriptor[]::new));
  }

  /** Most clients but Java's register a descriptor in base64, which Apicurio returns as it is. */
  private static FileDescriptorProto.Builder parse(String name, String text) throws IOException {
    return text.matches("[A-Za-z0-9+/=]+")
        ? FileDescriptorProto.parseFrom(Base64.getDecoder().decode(text)).toBuilder()
        : ProtoText.parse(name, text);
  }

  /** Registries know Google's types without a reference, and their jars have the files. */
  private @Nullable String text(String path) throws IOException {
    if (texts.containsKey(path) || !path.matches("google/(protobuf|type)/\\w+\\.proto")) {
      return texts.remove(path);
    }
    try (InputStream in = ProtoLinker.class.getResourceAsStream("/" + path)) {
      return in == null ? null : new String(in.readAllBytes(), UTF_8);
    }
  }
}
