package dev.firn.connect.registry;

import static dev.firn.testing.TestRegistry.message;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import com.google.protobuf.ByteString;
import dev.firn.buffer.format.SchemaRegistryClient;
import dev.firn.buffer.format.SchemaRegistryException;
import dev.firn.buffer.format.UnreadableException;
import dev.firn.config.TopicSettings.MapEntries;
import dev.firn.testing.TestRegistry;
import java.io.IOException;
import java.net.URI;
import java.net.http.HttpClient;
import java.net.http.HttpRequest;
import java.net.http.HttpResponse;
import java.nio.file.Path;
import java.util.Arrays;
import java.util.List;
import org.apache.avro.Schema;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class RegistryDecoderIT {
  private static final String PERSON =
      "{\"type\":\"record\",\"name\":\"Person\",\"fields\":[{\"name\":\"name\",\"type\":\"string\"}%s]}";

  private TestRegistry registry;
  private RegistryDecoder decoder;

  @BeforeEach
  void start(@TempDir Path dir) throws IOException {
    registry = new TestRegistry(dir, "ada:secret");
    decoder =
        new RegistryDecoder(
            new SchemaRegistryClient(registry.url() + "/", "ada", "secret"),
            false,
            MapEntries.AUTO);
  }

  private RegistryDecoder.Decoded decode(byte[] record) {
    return decoder.decode(record, null);
  }

  @AfterEach
  void stop() {
    registry.close();
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      quoteCharacter = '`',
      textBlock =
          """
          "long" | 9223372036854775807 | 9223372036854775807
          "float" | 0.1 | 0.1
          ["null","string"] | {"string":"雪"} | "雪"
          "bytes" | "\\u00ff\\u0000" | "/wA="
          {"type":"enum","name":"E","symbols":["A","B"]} | "B" | "B"
          {"type":"map","values":{"type":"array","items":"int"}} | {"a":[1,2],"b":[]} | {"a":[1,2],"b":[]}
          {"type":"int","logicalType":"date"} | -1 | "1969-12-31"
          {"type":"int","logicalType":"time-millis"} | 60000 | "00:01:00"
          {"type":"long","logicalType":"time-micros"} | -5 | -5
          {"type":"long","logicalType":"timestamp-micros"} | -1 | "1969-12-31T23:59:59.999999Z"
          {"type":"long","logicalType":"local-timestamp-nanos"} | 1 | "1970-01-01T00:00:00.000000001"
          {"type":"bytes","logicalType":"decimal","precision":30,"scale":2} | "\\u0001\\u0000\\u0000\\u0000\\u0000\\u0000\\u0000\\u0000\\u0000\\u0004" | 47223664828696452137.00
          {"type":"fixed","name":"F","size":1,"logicalType":"decimal","precision":2,"scale":1} | "\\u00ff" | -0.1
          """)
  void keepsEveryDigitAndReadsLogicalTypes(String type, String datum, String json)
      throws IOException {
    String schema =
        "{\"type\":\"record\",\"name\":\"R\",\"fields\":[{\"name\":\"v\",\"type\":" + type + "}]}";
    assertThat(decode(registry.encode("r", schema, "{\"v\":" + datum + "}")).value())
        .hasToString("{\"v\":" + json + "}");
  }

  @Test
  void readsEachRecordByItsOwnSchemaAndOutlastsAnOutage() throws IOException {
    byte[] first = registry.encode("p", PERSON.formatted(""), "{\"name\":\"Ada\"}");
    String wider = PERSON.formatted(",{\"name\":\"age\",\"type\":\"int\",\"default\":0}");
    byte[] second = registry.encode("p", wider, "{\"name\":\"Bo\",\"age\":7}");
    decode(first);

    registry.close();
    assertThat(decode(first).value()).hasToString("{\"name\":\"Ada\"}");
    assertThatThrownBy(() -> decode(second))
        .isInstanceOfSatisfying(
            SchemaRegistryException.class, e -> assertThat(e.refused()).isFalse());

    registry.restart();
    assertThat(decode(second).value()).hasToString("{\"name\":\"Bo\",\"age\":7}");
  }

  @Test
  void followsReferences() throws Exception {
    registry.client().register("a person", new Schema.Parser().parse(PERSON.formatted("")));
    String body =
        """
        {"id": 81, "schema": "{\\"type\\":\\"array\\",\\"items\\":\\"Person\\"}",
         "references": [{"name": "Person", "subject": "a person", "version": 1}]}""";
    HttpRequest post =
        HttpRequest.newBuilder(URI.create(registry.url() + "/subjects/team/versions"))
            .header("Authorization", "Basic YWRhOnNlY3JldA==")
            .POST(HttpRequest.BodyPublishers.ofString(body))
            .build();
    assertThat(HttpClient.newHttpClient().send(post, HttpResponse.BodyHandlers.ofString()).body())
        .isEqualTo("{\"id\":81}");
    assertThat(decode(new byte[] {0, 0, 0, 0, 81, 2, 2, 'A', 0}).value())
        .hasToString("[{\"name\":\"A\"}]");
  }

  @Test
  void followsProtobufsImportsThroughTheRegistry() throws Exception {
    registry.header("a/unit.proto", "PROTOBUF", "package a; enum Unit { KG = 1; }");
    registry.header(
        "a/weight.proto",
        "PROTOBUF",
        "package a; import 'a/unit.proto'; message Weight { optional Unit unit = 1; }",
        "a/unit.proto");
    String box = "import 'a/weight.proto'; message Box { optional a.Weight weight = 1; }";
    ByteString header = registry.header("box", "PROTOBUF", box, "a/weight.proto");
    assertThat(decode(header.concat(message(message(1))).toByteArray()).value())
        .hasToString("{\"weight\":{\"unit\":\"KG\"}}");
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      quoteCharacter = '`',
      textBlock =
          """
          PROTOBUF | | message M { | 422
          PROTOBUF | | message M { optional Gone g = 1; } | 422
          PROTOBUF | | import 'gone.proto'; message M {} | 422
          PROTOBUF | | message M { optional bool a = 1; optional bool b = 1; } | 422
          PROTOBUF | | CgFhIgMKAU0= | 200
          PROTOBUF | message M { optional int32 a = 1; } | message M { optional uint64 b = 1; optional M m = 2; } | 200
          PROTOBUF | message M { optional int32 a = 1; } | message M { optional string a = 1; } | 409
          PROTOBUF | message M {} | message M { required bool a = 1; } | 409
          PROTOBUF | message M {} | package p; message M {} | 409
          JSON | | {"type":"text"} | 422
          JSON | | {"$ref":"gone.json"} | 422
          JSON | {"type":"integer"} | {"oneOf":[{"type":"null"},{"type":"number"}]} | 200
          JSON | {"type":"number"} | {"type":"integer"} | 409
          JSON | {"type":"object"} | {"type":"object","properties":{"a":{"type":"string"}}} | 409
          JSON | {"additionalProperties":false} | {"properties":{"a":{"type":"string"}}} | 200
          JSON | {"properties":{"a":{}}} | {"properties":{"a":{}},"required":["a"]} | 409
          XML | | {} | 422
          """)
  void theSandboxRefusesWhatARealRegistryDoes(String type, String earlier, String next, int status)
      throws Exception {
    if (earlier != null) {
      registry.header("s", type, earlier);
    }
    assertThat(registry.post("s", type, next).statusCode()).isEqualTo(status);
  }

  @Test
  void blamesTheRecordOnlyWhereItIsAtFault() throws IOException {
    byte[] good = registry.encode("p", PERSON.formatted(""), "{\"name\":\"Ada\"}");
    for (byte[] bad :
        List.of(
            Arrays.copyOf(good, good.length - 1),
            new byte[] {0, 0, 0, 0, 1, -2, -1, -1, -1, 7},
            new byte[] {0, 0, 0, 0, 1, 2, -1},
            new byte[] {0, 0, 0, 0, 99, 0})) {
      assertThatThrownBy(() -> decode(bad)).isInstanceOf(UnreadableException.class);
    }
    for (SchemaRegistryClient wrong :
        List.of(
            new SchemaRegistryClient(registry.url().replace("//", "//ada:guess@"), null, null),
            new SchemaRegistryClient(registry.url() + "/elsewhere", "ada", "secret"))) {
      assertThatThrownBy(
              () -> new RegistryDecoder(wrong, false, MapEntries.AUTO).decode(good, null))
          .hasMessageNotContaining("guess")
          .isInstanceOfSatisfying(
              SchemaRegistryException.class, e -> assertThat(e.refused()).isTrue());
    }
  }
}
