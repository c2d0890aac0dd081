package dev.firn.connect.registry;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.ArrayNode;
import com.fasterxml.jackson.databind.node.JsonNodeFactory;
import com.fasterxml.jackson.databind.node.ObjectNode;
import com.google.protobuf.ByteString;
import com.google.protobuf.DescriptorProtos.FieldDescriptorProto;
import com.google.protobuf.DescriptorProtos.FileDescriptorProto;
import com.google.protobuf.Descriptors.Descriptor;
import com.google.protobuf.Descriptors.FieldDescriptor;
import com.google.protobuf.Descriptors.FileDescriptor;
import com.google.protobuf.DynamicMessage;
import com.google.protobuf.Message;
import com.google.protobuf.TextFormat;
import com.google.protobuf.Timestamp;
import com.google.protobuf.UnknownFieldSet;
import dev.firn.buffer.format.RegisteredSchema;
import dev.firn.buffer.format.RegisteredSchema.Reference;
import dev.firn.buffer.format.UnreadableException;
import dev.firn.config.TopicSettings.MapEntries;
import dev.firn.connect.ConnectSchemas;
import dev.firn.connect.registry.RegistryDecoder.Decoded;
import java.io.IOException;
import java.math.BigInteger;
import java.util.Arrays;
import java.util.Base64;
import java.util.HexFormat;
import java.util.List;
import java.util.Locale;
import java.util.Random;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class ProtobufWriterSchemaTest {
  private static final JsonNodeFactory NODES = JsonNodeFactory.instance;
  private static final long SEED = Long.getLong("firn.seed", 1);
  private static final String IMPORTS =
      """
      syntax = "proto3";
      import "confluent/meta.proto";
      import "confluent/type/decimal.proto";
      import "google/protobuf/descriptor.proto";
      import "google/protobuf/timestamp.proto";
      import "google/protobuf/wrappers.proto";
      import "google/type/date.proto";
      import "google/type/money.proto";
      import "google/type/timeofday.proto";
      """;

  private static RegisteredSchema schema(String text, Reference... references) {
    return new RegisteredSchema(7, "PROTOBUF", text, List.of(references));
  }

  /** The hex is the message indexes, and whatever else comes before the datum. */
  private static byte[] framed(String hex, ByteString datum) {
    return ByteString.copyFrom(HexFormat.of().parseHex("0000000007" + hex))
        .concat(datum)
        .toByteArray();
  }

  private static Decoded read(RegisteredSchema schema, String hex) {
    return new ProtobufWriterSchema(schema, true, MapEntries.AUTO)
        .read(framed(hex, ByteString.EMPTY), null);
  }

  private static Decoded read(RegisteredSchema schema, boolean unwraps, String textFormat)
      throws IOException {
    Message.Builder message =
        DynamicMessage.newBuilder(ProtoLinker.link(schema).getMessageTypes().get(0));
    TextFormat.merge(textFormat, message);
    return new ProtobufWriterSchema(schema, unwraps, MapEntries.AUTO)
        .read(framed("00", message.build().toByteString()), null);
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      textBlock =
          """
          int32 v = 1; string s = 2; repeated bool r = 3; M m = 4; |  | {"v":0,"s":"","r":[],"m":null}
          optional int32 v = 1; optional int32 _v = 2; | v: 0 | {"v":0,"_v":null}
          uint64 v = 1; fixed32 f = 2; | v: 18446744073709551615 f: 4294967295 | {"v":18446744073709551615,"f":4294967295}
          float v = 1; double d = 2; | v: 0.1 d: -inf | {"v":0.1,"d":"-Infinity"}
          enum E { A = 0; B = 5; } E v = 1; E w = 2; | v: B | {"v":"B","w":"A"}
          optional bool o = 9; oneof x { int32 a = 1; string b = 2; } oneof y { bool c = 3; } | a: 0 | {"x_0":{"a":0,"b":null},"y_1":null,"o":null}
          map<string, int32> v = 1; | v {key: "a" value: 1} v {key: "b"} v {key: "a" value: 2} | {"v":{"a":2,"b":0}}
          map<int32, string> v = 1; | v {key: 3 value: "c"} | {"v":[[3,"c"]]}
          message XEntry { string key = 1; optional string value = 2; } repeated XEntry v = 1; | v {key: "a"} | {"v":{"a":null}}
          message XEntry { string key = 1; int32 value = 2; } repeated XEntry v = 1; | v {key: "a" value: 1} v {key: "a"} | {"v":[["a",1],["a",0]]}
          google.protobuf.Int32Value v = 1; google.protobuf.BoolValue w = 2; | v {} | {"v":0,"w":null}
          google.protobuf.Timestamp v = 1; | v {seconds: -1 nanos: 999999999} | {"v":"1969-12-31T23:59:59.999999999Z"}
          .google.type.Date v = 1; google.type.TimeOfDay t = 2; | v {year: 2024 month: 2 day: 29} t {minutes: 1} | {"v":"2024-02-29","t":"00:01:00"}
          google.type.Date v = 1; | v {month: 2 day: 29} | {"v":{"year":0,"month":2,"day":29}}
          google.type.Money v = 1; | v {units: 3} | {"v":{"currency_code":"","units":3,"nanos":0}}
          repeated confluent.type.Decimal v = 1; | v {value: "\\373\\056" scale: 2} v {} | {"v":[-12.34,0]}
          """)
  void givesTheConnectorsShapeWithEveryDigit(String fields, String datum, String json)
      throws IOException {
    RegisteredSchema schema = schema(IMPORTS + "message M { " + fields + " }");
    assertThat(read(schema, true, datum == null ? "" : datum).value()).hasToString(json);
  }

  @Test
  void aWrapperStaysUnlessItIsTheWholeRecordOrIsToBeRemoved() throws IOException {
    RegisteredSchema field = schema(IMPORTS + "message M { google.protobuf.Int32Value v = 1; }");
    assertThat(read(field, false, "v {value: 3}").value()).hasToString("{\"v\":{\"value\":3}}");
    RegisteredSchema bare =
        schema("syntax = 'proto3'; package google.protobuf; message Int64Value {int64 value = 1;}");
    assertThat(read(bare, false, "value: 3").value()).hasToString("3");
  }

  @Test
  void proto2TellsAbsentFromDefaultAndHasGroups() throws IOException {
    RegisteredSchema schema =
        schema(
            """
            message M { required string a = 1; optional int32 b = 2 [default = 7];
              repeated group Part = 3 { optional int32 n = 4; } }""");
    assertThat(read(schema, "000a001b20051c").value())
        .hasToString("{\"a\":\"\",\"b\":null,\"part\":[{\"n\":5}]}");
    assertThatThrownBy(() -> read(schema, "00")).hasMessageContaining("lacks M.a");
    assertThatThrownBy(() -> read(schema, "000a01ff")).hasMessageContaining("UTF-8");
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      textBlock =
          """
          [(confluent.field_meta) = { params: [{value: "8", key: "precision"}, {value: "3", key: "scale"}] }] | 8 | 3
          [(.confluent.field_meta) = { doc: "x", params: {key: "scale", value: "2"} }] | 0 | 2
          [(confluent.field_meta).params = {key: "scale" value: "0"}] | 0 | 0
          [deprecated = true] | 0 | 9
          """)
  void aDecimalHasTheDigitsThatItsOptionsGive(String options, int precision, int scale) {
    RegisteredSchema text =
        schema(IMPORTS + "message M { confluent.type.Decimal v = 1 " + options + "; }");
    JsonNode field = read(text, "00").schema().fields().get("v");
    assertThat(List.of(ConnectSchemas.precision(field), ConnectSchemas.scale(field)))
        .containsExactly(precision, scale);
  }

  @Test
  void indexesCountOnlyWrittenMessagesAndImportsAreFollowed() {
    Reference base = new Reference("a/base.proto", "package a; message B { optional bool b = 1; }");
    Reference all = new Reference("all.proto", "import public 'a/base.proto';");
    RegisteredSchema schema =
        schema(
            """
            syntax = "proto3"; package a.c; import "all.proto";
            enum E { X = 0; }
            message First {}
            message Second { map<string, E> m = 1; enum F { Y = 0; } message In { B v = 1; } }""",
            base,
            all);
    assertThat(read(schema, "0200").value()).hasToString("{}");
    assertThat(read(schema, "0202").value()).hasToString("{\"m\":{}}");
    assertThat(read(schema, "0402000a020801").value()).hasToString("{\"v\":{\"b\":true}}");
    assertThat(read(schema(all.text(), base), "00").value()).hasToString("{\"b\":null}");
    for (String indexes : List.of("0204", "040202", "0201", "01")) {
      assertThatThrownBy(() -> read(schema, indexes)).hasMessageContaining("name no message");
    }
  }

  @ParameterizedTest
  @CsvSource(
      textBlock =
          """
          040000,   AUTO,    a
          040004,   AUTO,    b
          040002,   AUTO,    may mean M.A or M.B
          040002,   COUNTED, a
          040002,   SKIPPED, b
          06000200, AUTO,    c
          06000400, AUTO,    name no message
          040000,   COUNTED, name no message
          040004,   SKIPPED, name no message
          """)
  void aNestedMessageIsNeverTakenForItsNeighbour(String indexes, MapEntries count, String outcome) {
    RegisteredSchema schema =
        schema(
            """
            syntax = "proto3";
            message M {
              message XEntry { option map_entry = true; string key = 1; string value = 2; }
              message A { bool a = 1; message C { bool c = 1; } }
              message B { bool b = 1; } }""");
    ProtobufWriterSchema reader = new ProtobufWriterSchema(schema, true, count);
    byte[] record = framed(indexes, ByteString.EMPTY);
    if (outcome.length() == 1) {
      assertThat(reader.read(record, null).value()).hasToString("{\"" + outcome + "\":false}");
    } else {
      assertThatThrownBy(() -> reader.read(record, null)).hasMessageContaining(outcome);
    }
  }

  @Test
  void readsADescriptorInBase64() {
    byte[] descriptor = Timestamp.getDescriptor().getFile().toProto().toByteArray();
    assertThat(read(schema(Base64.getEncoder().encodeToString(descriptor)), "000801").value())
        .hasToString("\"1970-01-01T00:00:01Z\"");
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      textBlock =
          """
          message M { optional string s = 1; } | 000a0561 | it is truncated
          message M { optional string s = 1; } | '' | it is truncated
          message M { optional string s = 1; } | 000801 | M.s is not of that type
          message M { optional string s = 1; } | 000c | do not fit its Protobuf schema, number 7
          message M { optional Gone g = 1; } | 00 | "Gone" is not defined
          message M { | 00 | schema 7 cannot be read as Protobuf
          edition = "2023"; message M {} | 00 | edition
          """)
  void namesWhatIsWrong(String text, String hex, String cause) {
    assertThatThrownBy(() -> read(schema(text), hex))
        .isInstanceOf(UnreadableException.class)
        .hasMessageContaining(cause);
  }

  @Test
  void boundsWhatASmallRecordCanGrowTo() {
    RegisteredSchema nested = schema("message M { optional M m = 1; }");
    assertThat(read(nested, nesting(100)).value()).hasSize(1);
    assertThatThrownBy(() -> read(nested, nesting(101)))
        .hasMessageContaining("nested more than 100 deep");

    StringBuilder wide = new StringBuilder("message M { repeated M m = 1;");
    for (int tag = 2; tag <= 1000; tag++) {
      wide.append("optional bool f%1$d = %1$d;".formatted(tag));
    }
    assertThatThrownBy(() -> read(schema(wide + "}"), "00" + "0a00".repeat(1100)))
        .hasMessageContaining("too many fields");
  }

  private static String nesting(int depth) {
    ByteString message = ByteString.EMPTY;
    for (int level = 0; level < depth; level++) {
      message =
          UnknownFieldSet.newBuilder().mergeLengthDelimitedField(1, message).build().toByteString();
    }
    return "00" + HexFormat.of().formatHex(message.toByteArray());
  }

  /** The writer's descriptor is built beside the text, and not from it. */
  @Test
  void randomMessagesArriveWholeAndDamagedOnesAreOnlyUnreadable() throws Exception {
    Random random = new Random(SEED);
    for (int round = 0; round < 60; round++) {
      StringBuilder text = new StringBuilder("syntax = \"proto3\"; message M {");
      Descriptor type = randomType(random, text);
      ProtobufWriterSchema reader =
          new ProtobufWriterSchema(schema(text + "}"), true, MapEntries.AUTO);
      for (int record = 0; record < 20; record++) {
        ObjectNode expected = NODES.objectNode();
        byte[] bytes = framed("00", randomMessage(random, type, expected, 0).toByteString());
        assertThat(reader.read(bytes, null).value())
            .as("seed %d: %s", SEED, text)
            .hasToString(expected.toString());

        bytes[5 + random.nextInt(bytes.length - 5)] = (byte) random.nextInt();
        try {
          reader.read(Arrays.copyOf(bytes, bytes.length - random.nextInt(2)), null);
        } catch (UnreadableException e) {
          assertThat(e).hasMessageStartingWith("its bytes do not fit");
        }
      }
    }
  }

  private static Descriptor randomType(Random random, StringBuilder text) throws Exception {
    List<String> types =
        List.of(
            "int32 int64 uint32 uint64 sint32 sint64 fixed32 fixed64 sfixed32 sfixed64 double bool string bytes M"
                .split(" "));
    FileDescriptorProto.Builder file = FileDescriptorProto.newBuilder().setSyntax("proto3");
    var message = file.addMessageTypeBuilder().setName("M");
    for (int tag = 1 + random.nextInt(9); tag < 3000; tag += 1 + random.nextInt(tag + 3)) {
      String type = types.get(random.nextInt(types.size()));
      String label = List.of("", "optional", "repeated").get(random.nextInt(3));
      text.append("%s %s f%3$d = %3$d;".formatted(label, type, tag));
      FieldDescriptorProto.Builder field = message.addFieldBuilder().setName("f" + tag);
      field.setNumber(tag);
      if (type.equals("M")) {
        field.setTypeName("M");
      } else {
        field.setType(FieldDescriptorProto.Type.valueOf("TYPE_" + type.toUpperCase(Locale.ROOT)));
      }
      if (label.equals("repeated")) {
        field.setLabel(FieldDescriptorProto.Label.LABEL_REPEATED);
        field.getOptionsBuilder().setPacked(type.matches(".*\\d") && random.nextBoolean());
      } else if (label.equals("optional")) {
        field.setProto3Optional(true).setOneofIndex(message.getOneofDeclCount());
        message.addOneofDeclBuilder().setName("_f" + tag);
      }
    }
    return FileDescriptor.buildFrom(file.build(), new FileDescriptor[0]).getMessageTypes().get(0);
  }

  private static Message randomMessage(Random random, Descriptor type, ObjectNode json, int depth) {
    Message.Builder message = DynamicMessage.newBuilder(type);
    for (FieldDescriptor field : type.getFields()) {
      boolean nests = field.getJavaType() == FieldDescriptor.JavaType.MESSAGE;
      int count = nests && depth > 1 ? 0 : random.nextInt(3);
      ArrayNode values = NODES.arrayNode();
      if (field.isRepeated()) {
        for (int i = 0; i < count; i++) {
          message.addRepeatedField(field, randomValue(random, field, values, depth));
        }
        json.set(field.getName(), values);
      } else if (count == 0 && field.hasPresence()) {
        json.putNull(field.getName());
      } else {
        message.setField(field, randomValue(random, field, values, depth));
        json.set(field.getName(), values.get(0));
      }
    }
    return message.build();
  }

  private static Object randomValue(
      Random random, FieldDescriptor field, ArrayNode json, int depth) {
    long bits = random.nextInt(4) == 0 ? 0 : random.nextLong() >> random.nextInt(64);
    boolean unsigned = field.getType().name().matches("(UINT|FIXED)..");
    switch (field.getJavaType()) {
      case INT -> {
        json.add(unsigned ? bits & 0xFFFF_FFFFL : (int) bits);
        return (int) bits;
      }
      case LONG -> {
        BigInteger number = BigInteger.valueOf(bits);
        json.add(unsigned ? number.mod(BigInteger.TWO.pow(64)) : number);
        return bits;
      }
      case DOUBLE -> {
        json.add(bits / 7.0);
        return bits / 7.0;
      }
      case BOOLEAN -> {
        json.add(bits > 0);
        return bits > 0;
      }
      case STRING -> {
        String text = "a\0雪😀\"".repeat((int) (bits & 3));
        json.add(text);
        return text;
      }
      case BYTE_STRING -> {
        byte[] bytes = BigInteger.valueOf(bits).toByteArray();
        json.add(bytes);
        return ByteString.copyFrom(bytes);
      }
      default -> {
        return randomMessage(random, field.getMessageType(), json.addObject(), depth + 1);
      }
    }
  }
}
