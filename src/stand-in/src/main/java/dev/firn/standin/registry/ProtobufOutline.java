package dev.firn.standin.registry;

import static java.util.stream.Collectors.toSet;

import com.google.protobuf.DescriptorProtos.DescriptorProto;
import com.google.protobuf.DescriptorProtos.FieldDescriptorProto;
import com.google.protobuf.DescriptorProtos.FileDescriptorProto;
import com.google.protobuf.InvalidProtocolBufferException;
import com.squareup.wire.schema.Location;
import com.squareup.wire.schema.internal.parser.FieldElement;
import com.squareup.wire.schema.internal.parser.MessageElement;
import com.squareup.wire.schema.internal.parser.ProtoFileElement;
import com.squareup.wire.schema.internal.parser.ProtoParser;
import com.squareup.wire.schema.internal.parser.TypeElement;
import java.util.ArrayList;
import java.util.Base64;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Objects;
import java.util.Set;

/** Of a Protobuf schema, what decides whether it is valid and whether it may follow another. */
final class ProtobufOutline {
  private static final String SCALAR = "double|float|bool|string|bytes|([us]?int|s?fixed)(32|64)";
  private static final String KNOWN_FILE =
      "(google/(protobuf|type)|confluent(/type)?)/\\w+\\.proto";

  /** By full names that begin with a dot. */
  private final Map<String, Map<Integer, Field>> messages = new HashMap<>();

  private final Set<String> enums = new HashSet<>();
  private final List<String> imports = new ArrayList<>();
  private final List<ProtobufOutline> referred;

  private record Field(String label, String type) {}

  /**
   * @param schema a .proto file's text, or its descriptor in base64
   * @throws IllegalArgumentException or IllegalStateException if it is not valid
   */
  ProtobufOutline(String schema, Map<String, ProtobufOutline> references)
      throws InvalidProtocolBufferException {
    referred = List.copyOf(references.values());
    if (schema.matches("[A-Za-z0-9+/=]+")) {
      FileDescriptorProto file = FileDescriptorProto.parseFrom(Base64.getDecoder().decode(schema));
      String scope = file.getPackage().isEmpty() ? "" : "." + file.getPackage();
      imports.addAll(file.getDependencyList());
      file.getEnumTypeList().forEach(each -> enums.add(scope + "." + each.getName()));
      file.getMessageTypeList().forEach(each -> add(scope, each));
    } else {
      ProtoFileElement file = ProtoParser.Companion.parse(Location.get("schema"), schema);
      String scope = file.getPackageName() == null ? "" : "." + file.getPackageName();
      imports.addAll(file.getImports());
      imports.addAll(file.getPublicImports());
      file.getTypes().forEach(each -> add(scope, each));
    }
    for (String path : imports) {
      require(references.containsKey(path) || path.matches(KNOWN_FILE), "no reference for " + path);
    }
    messages.forEach(
        (name, fields) ->
            fields.replaceAll((tag, each) -> new Field(each.label(), kind(name, each.type()))));
  }

  private void add(String scope, TypeElement type) {
    String name = scope + "." + type.getName();
    if (!(type instanceof MessageElement message)) {
      enums.add(name);
      return;
    }
    require(messages.put(name, new HashMap<>()) == null, name + " is defined twice");
    for (FieldElement field : message.getFields()) {
      add(name, field.getTag(), Objects.toString(field.getLabel(), ""), field.getType());
    }
    message.getOneOfs().stream()
        .flatMap(oneof -> oneof.getFields().stream())
        .forEach(field -> add(name, field.getTag(), "ONE_OF", field.getType()));
    message.getNestedTypes().forEach(each -> add(name, each));
  }

  private void add(String scope, DescriptorProto message) {
    String name = scope + "." + message.getName();
    messages.put(name, new HashMap<>());
    for (FieldDescriptorProto field : message.getFieldList()) {
      String scalar = field.getType().name().substring("TYPE_".length()).toLowerCase(Locale.ROOT);
      boolean inOneof = field.hasOneofIndex() && !field.getProto3Optional();
      String label = inOneof ? "ONE_OF" : field.getLabel().name().substring("LABEL_".length());
      add(name, field.getNumber(), label, field.hasTypeName() ? field.getTypeName() : scalar);
    }
    message.getEnumTypeList().forEach(each -> enums.add(name + "." + each.getName()));
    message.getNestedTypeList().forEach(each -> add(name, each));
  }

  private void add(String message, int tag, String label, String type) {
    Map<Integer, Field> fields = Objects.requireNonNull(messages.get(message));
    require(fields.put(tag, new Field(label, type)) == null, message + " has two fields " + tag);
  }

  /** The same for types that may replace each other. */
  private String kind(String scope, String type) {
    if (type.startsWith("map<")) {
      String[] parts = type.substring(4, type.length() - 1).split(", *", 2);
      return kind(scope, parts[0]) + " to " + kind(scope, parts[1]);
    } else if (type.matches(SCALAR)) {
      return type.replaceFirst("^(u?int..|bool)", "number")
          .replaceFirst("^sint..", "sint")
          .replace("sfixed", "fixed")
          .replace("bytes", "string");
    }
    for (int end = scope.length(); end >= 0; end = scope.lastIndexOf('.', end - 1)) {
      String name = type.startsWith(".") ? type : scope.substring(0, end) + "." + type;
      if (knows(name, true)) {
        return "number";
      } else if (knows(name, false)) {
        return name;
      }
    }
    String known = type.replaceFirst("^\\.", "");
    String folder = known.replaceFirst("\\.[A-Z].*", "/").replace('.', '/');
    require(
        imports.stream().anyMatch(path -> path.matches(KNOWN_FILE) && path.startsWith(folder)),
        type + " is not defined");
    return "." + known;
  }

  private boolean knows(String name, boolean asEnum) {
    return (asEnum ? enums : messages.keySet()).contains(name)
        || referred.stream().anyMatch(each -> each.knows(name, asEnum));
  }

  /** No message is gone or in another package, and each reads what it did. */
  boolean reads(ProtobufOutline earlier) {
    return earlier.messages.entrySet().stream()
        .allMatch(
            was -> {
              Map<Integer, Field> fields = messages.get(was.getKey());
              return fields != null && reads(fields, was.getValue());
            });
  }

  private static boolean reads(Map<Integer, Field> fields, Map<Integer, Field> earlier) {
    return labelled(fields, "REQUIRED").equals(labelled(earlier, "REQUIRED"))
        && fields.keySet().containsAll(labelled(earlier, "ONE_OF"))
        && earlier.entrySet().stream()
            .allMatch(
                was ->
                    fields
                        .getOrDefault(was.getKey(), was.getValue())
                        .type()
                        .equals(was.getValue().type()));
  }

  private static Set<Integer> labelled(Map<Integer, Field> fields, String label) {
    return fields.entrySet().stream()
        .filter(each -> each.getValue().label().equals(label))
        .map(Map.Entry::getKey)
        .collect(toSet());
  }

  private static void require(boolean holds, String otherwise) {
    if (!holds) {
      throw new IllegalArgumentException(otherwise);
    }
  }
}
