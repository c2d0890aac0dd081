package dev.firn.connect.registry;

import com.google.protobuf.ByteString;
import com.google.protobuf.DescriptorProtos.FieldOptions;
import com.google.protobuf.Descriptors.FieldDescriptor;
import com.google.protobuf.InvalidProtocolBufferException;
import com.google.protobuf.UnknownFieldSet;
import com.squareup.wire.schema.internal.parser.OptionElement;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * The {@code params} of the option {@code confluent.field_meta}, which give a decimal's precision
 * and scale. A descriptor has them as an unknown field of its options.
 */
final class FieldMeta {
  private static final int EXTENSION = 1088;
  private static final int PARAMS = 2;
  private static final int KEY = 1;
  private static final int VALUE = 2;

  private FieldMeta() {}

  static FieldOptions options(List<OptionElement> written) {
    UnknownFieldSet.Builder options = UnknownFieldSet.newBuilder();
    written.stream()
        .filter(option -> option.getName().endsWith("confluent.field_meta"))
        .flatMap(FieldMeta::entries)
        .forEach(
            entry -> {
              ByteString both = text(KEY, entry.get("key")).concat(text(VALUE, entry.get("value")));
              options.mergeLengthDelimitedField(EXTENSION, field(PARAMS, both));
            });
    return FieldOptions.newBuilder().setUnknownFields(options.build()).build();
  }

  /** They may be written as a list, one by one, or under {@code (confluent.field_meta).params}. */
  private static Stream<Map<?, ?>> entries(Object written) {
    if (written instanceof OptionElement option) {
      return entries(option.getValue());
    } else if (written instanceof List<?> list) {
      return list.stream().flatMap(FieldMeta::entries);
    } else if (written instanceof Map<?, ?> map) {
      return map.containsKey("key") ? Stream.of(map) : entries(List.copyOf(map.values()));
    }
    return Stream.empty();
  }

  private static ByteString text(int number, @Nullable Object text) {
    return field(number, ByteString.copyFromUtf8(String.valueOf(text)));
  }

  private static ByteString field(int number, ByteString bytes) {
    return UnknownFieldSet.newBuilder()
        .mergeLengthDelimitedField(number, bytes)
        .build()
        .toByteString();
  }

  static Map<String, String> params(FieldDescriptor field) {
    Map<String, String> params = new HashMap<>();
    try {
      ByteString meta = joined(field.getOptions().getUnknownFields(), EXTENSION);
      for (ByteString bytes :
          UnknownFieldSet.parseFrom(meta).getField(PARAMS).getLengthDelimitedList()) {
        UnknownFieldSet entry = UnknownFieldSet.parseFrom(bytes);
        params.put(joined(entry, KEY).toStringUtf8(), joined(entry, VALUE).toStringUtf8());
      }
      return params;
    } catch (InvalidProtocolBufferException anotherOptionOfThatNumber) {
      return Map.of();
    }
  }

  private static ByteString joined(UnknownFieldSet fields, int number) {
    return ByteString.copyFrom(fields.getField(number).getLengthDelimitedList());
  }
}
