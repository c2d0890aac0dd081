package dev.firn.connect.registry;

import com.google.protobuf.DescriptorProtos.DescriptorProto;
import com.google.protobuf.DescriptorProtos.EnumDescriptorProto;
import com.google.protobuf.DescriptorProtos.FieldDescriptorProto;
import com.google.protobuf.DescriptorProtos.FieldDescriptorProto.Label;
import com.google.protobuf.DescriptorProtos.FileDescriptorProto;
import com.squareup.wire.schema.Field;
import com.squareup.wire.schema.Location;
import com.squareup.wire.schema.internal.parser.EnumElement;
import com.squareup.wire.schema.internal.parser.FieldElement;
import com.squareup.wire.schema.internal.parser.GroupElement;
import com.squareup.wire.schema.internal.parser.MessageElement;
import com.squareup.wire.schema.internal.parser.OneOfElement;
import com.squareup.wire.schema.internal.parser.ProtoFileElement;
import com.squareup.wire.schema.internal.parser.ProtoParser;
import com.squareup.wire.schema.internal.parser.TypeElement;
import java.util.List;
import java.util.Locale;
import java.util.Objects;
import java.util.function.Consumer;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/**
 * Makes a descriptor of a .proto file's text, with what reading needs. The parser is Wire's, as in
 * Confluent's and Apicurio's registries. The messages that maps and groups imply come after the
 * written ones, which a record's message indexes count.
 */
final class ProtoText {
  private static final Pattern MAP = Pattern.compile("map<(.+), *(.+)>");
  private static final Pattern SCALAR =
      Pattern.compile("double|float|bool|string|bytes|([us]?int|s?fixed)(32|64)");

  private final boolean proto3;

  private ProtoText(boolean proto3) {
    this.proto3 = proto3;
  }

  static FileDescriptorProto.Builder parse(String name, String text) {
    ProtoFileElement source = ProtoParser.Companion.parse(Location.get(name), text);
    FileDescriptorProto.Builder file =
        FileDescriptorProto.newBuilder()
            .setSyntax(Objects.toString(source.getSyntax(), "proto2"))
            .setPackage(Objects.toString(source.getPackageName(), ""))
            .addAllDependency(source.getImports())
            .addAllDependency(source.getWeakImports());
    for (String path : source.getPublicImports()) {
      file.addPublicDependency(file.getDependencyCount()).addDependency(path);
    }
    new ProtoText(file.getSyntax().equals("proto3"))
        .types(source.getTypes(), file::addMessageType, file::addEnumType);
    return file;
  }

  private void types(
      List<TypeElement> types,
      Consumer<DescriptorProto> messages,
      Consumer<EnumDescriptorProto> enums) {
    for (TypeElement type : types) {
      if (type instanceof MessageElement message) {
        messages.accept(message(message));
      } else if (type instanceof EnumElement source) {
        EnumDescriptorProto.Builder values =
            EnumDescriptorProto.newBuilder().setName(source.getName());
        source
            .getConstants()
            .forEach(
                each -> values.addValueBuilder().setName(each.getName()).setNumber(each.getTag()));
        enums.accept(values.build());
      }
    }
  }

  private DescriptorProto message(MessageElement source) {
    DescriptorProto.Builder message = DescriptorProto.newBuilder().setName(source.getName());
    types(source.getNestedTypes(), message::addNestedType, message::addEnumType);
    if (source.getOptions().stream()
        .anyMatch(each -> each.getName().equals("map_entry") && each.getValue().equals("true"))) {
      message.getOptionsBuilder().setMapEntry(true);
    }
    for (OneOfElement oneof : source.getOneOfs()) {
      int index = message.getOneofDeclCount();
      message.addOneofDeclBuilder().setName(oneof.getName());
      oneof.getFields().forEach(each -> field(message, each).setOneofIndex(index));
      oneof.getGroups().forEach(each -> group(message, each).setOneofIndex(index));
    }
    source.getFields().forEach(each -> field(message, each));
    source.getGroups().forEach(each -> group(message, each));
    return message.build();
  }

  private FieldDescriptorProto.Builder field(DescriptorProto.Builder message, FieldElement source) {
    Matcher map = MAP.matcher(source.getType());
    if (map.matches()) {
      String name = "Map_" + source.getTag() + "_Entry";
      DescriptorProto.Builder entry = message.addNestedTypeBuilder().setName(name);
      entry.getOptionsBuilder().setMapEntry(true);
      add(entry, map.group(1), "key", 1);
      add(entry, map.group(2), "value", 2);
      return add(message, name, source.getName(), source.getTag()).setLabel(Label.LABEL_REPEATED);
    }
    FieldDescriptorProto.Builder field =
        add(message, source.getType(), source.getName(), source.getTag())
            .setOptions(FieldMeta.options(source.getOptions()));
    if (source.getLabel() == Field.Label.REPEATED) {
      field.setLabel(Label.LABEL_REPEATED);
    } else if (source.getLabel() == Field.Label.REQUIRED) {
      field.setLabel(Label.LABEL_REQUIRED);
    } else if (source.getLabel() == Field.Label.OPTIONAL && proto3) {
      // As protoc says that such a field may be absent.
      field.setProto3Optional(true).setOneofIndex(message.getOneofDeclCount());
      message.addOneofDeclBuilder().setName("_" + source.getTag());
    }
    return field;
  }

  private FieldDescriptorProto.Builder group(DescriptorProto.Builder message, GroupElement source) {
    DescriptorProto.Builder group = message.addNestedTypeBuilder().setName(source.getName());
    source.getFields().forEach(each -> field(group, each));
    boolean repeated = source.getLabel() == Field.Label.REPEATED;
    return add(
            message, source.getName(), source.getName().toLowerCase(Locale.ROOT), source.getTag())
        .setType(FieldDescriptorProto.Type.TYPE_GROUP)
        .setLabel(repeated ? Label.LABEL_REPEATED : Label.LABEL_OPTIONAL);
  }

  /** Linking finds out whether a named type is a message or an enum. */
  private static FieldDescriptorProto.Builder add(
      DescriptorProto.Builder message, String type, String name, int number) {
    FieldDescriptorProto.Builder field = message.addFieldBuilder().setName(name).setNumber(number);
    return SCALAR.matcher(type).matches()
        ? field.setType(FieldDescriptorProto.Type.valueOf("TYPE_" + type.toUpperCase(Locale.ROOT)))
        : field.setTypeName(type);
  }
}
