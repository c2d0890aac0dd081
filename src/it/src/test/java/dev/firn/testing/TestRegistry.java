package dev.firn.testing;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.node.JsonNodeFactory;
import com.fasterxml.jackson.databind.node.ObjectNode;
import com.google.protobuf.ByteString;
import com.google.protobuf.CodedOutputStream;
import dev.firn.buffer.format.SchemaRegistryClient;
import dev.firn.standin.registry.LocalRegistry;
import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.net.URI;
import java.net.URLEncoder;
import java.net.http.HttpClient;
import java.net.http.HttpRequest;
import java.net.http.HttpResponse;
import java.nio.ByteBuffer;
import java.nio.file.Path;
import java.util.Base64;
import org.apache.avro.Schema;
import org.apache.avro.generic.GenericDatumReader;
import org.apache.avro.generic.GenericDatumWriter;
import org.apache.avro.io.BinaryEncoder;
import org.apache.avro.io.DecoderFactory;
import org.apache.avro.io.EncoderFactory;
import org.jspecify.annotations.Nullable;

/** The sandbox's schema registry for one test, with the formats' own writers beside it. */
public final class TestRegistry implements AutoCloseable {
  private static final HttpClient HTTP =
      HttpClient.newBuilder().version(HttpClient.Version.HTTP_1_1).build();

  private final Path dir;
  private final @Nullable String login;
  private LocalRegistry server;

  /** With a {@code user:password}, it asks for that login. */
  public TestRegistry(Path dir, @Nullable String login) throws IOException {
    this.dir = dir;
    this.login = login;
    this.server = LocalRegistry.start(dir, login);
  }

  public String url() {
    return server.url();
  }

  public SchemaRegistryClient client() {
    return new SchemaRegistryClient(
        login == null ? url() : url().replace("//", "//" + login + "@"), null, null);
  }

  /** Begins an outage, which {@link #restart} ends. */
  @Override
  public void close() {
    server.close();
  }

  public void restart() throws IOException {
    server.close();
    server = LocalRegistry.start(dir, login);
  }

  /** Registers the schema, and writes a datum that is given in Avro's JSON encoding. */
  public byte[] encode(String subject, String schemaText, String avroJson) throws IOException {
    Schema schema = new Schema.Parser().parse(schemaText);
    Object datum =
        new GenericDatumReader<>(schema)
            .read(null, DecoderFactory.get().jsonDecoder(schema, avroJson));
    return encode(subject, schema, datum);
  }

  /** Registers the schema, and writes the datum in Confluent's wire format. */
  public byte[] encode(String subject, Schema schema, Object datum) throws IOException {
    ByteArrayOutputStream bytes = new ByteArrayOutputStream();
    bytes.write(
        ByteBuffer.allocate(5).put((byte) 0).putInt(client().register(subject, schema)).array());
    BinaryEncoder out = EncoderFactory.get().directBinaryEncoder(bytes, null);
    new GenericDatumWriter<>(schema).write(datum, out);
    return bytes.toByteArray();
  }

  /** Posts a schema of any type. Each reference is to the first version of a subject so named. */
  public HttpResponse<String> post(String subject, String type, String schema, String... references)
      throws IOException, InterruptedException {
    ObjectNode body = JsonNodeFactory.instance.objectNode();
    body.put("schemaType", type).put("schema", schema);
    for (String name : references) {
      body.withArray("references")
          .addObject()
          .put("name", name)
          .put("subject", name)
          .put("version", 1);
    }
    URI versions =
        URI.create(url() + "/subjects/" + URLEncoder.encode(subject, UTF_8) + "/versions");
    HttpRequest.Builder request =
        HttpRequest.newBuilder(versions).POST(HttpRequest.BodyPublishers.ofString(body.toString()));
    if (login != null) {
      request.header(
          "Authorization", "Basic " + Base64.getEncoder().encodeToString(login.getBytes(UTF_8)));
    }
    return HTTP.send(request.build(), HttpResponse.BodyHandlers.ofString());
  }

  /** Returns what comes before each datum of the schema: for Protobuf, of its first message. */
  public ByteString header(String subject, String type, String schema, String... references)
      throws IOException, InterruptedException {
    String answer = post(subject, type, schema, references).body();
    assertThat(answer).matches("\\{\"id\":\\d+}");
    ByteBuffer header = ByteBuffer.allocate(type.equals("PROTOBUF") ? 6 : 5);
    return ByteString.copyFrom(header.putInt(1, Integer.parseInt(answer.replaceAll("\\D", ""))));
  }

  /** Registers a JSON Schema, and frames a document. Both may be written with single quotes. */
  public byte[] json(String subject, String schema, String document) throws Exception {
    return header(subject, "JSON", schema.replace('\'', '"'))
        .concat(ByteString.copyFromUtf8(document.replace('\'', '"')))
        .toByteArray();
  }

  /** Registers a .proto file, and frames its first message. See {@link #message}. */
  public byte[] protobuf(String subject, String schema, Object... fields) throws Exception {
    return header(subject, "PROTOBUF", schema).concat(message(fields)).toByteArray();
  }

  /** The fields from number 1 on, with null for one that is not written. */
  public static ByteString message(Object... fields) throws IOException {
    ByteString.Output bytes = ByteString.newOutput();
    CodedOutputStream out = CodedOutputStream.newInstance(bytes, 128);
    for (int number = 1; number <= fields.length; number++) {
      Object value = fields[number - 1];
      if (value instanceof String text) {
        out.writeString(number, text);
      } else if (value instanceof ByteString nested) {
        out.writeBytes(number, nested);
      } else if (value instanceof Double real) {
        out.writeDouble(number, real);
      } else if (value instanceof Boolean flag) {
        out.writeBool(number, flag);
      } else if (value != null) {
        out.writeInt64(number, ((Number) value).longValue());
      }
    }
    out.flush();
    return bytes.toByteString();
  }

  /** Reads a record as an ordinary Avro consumer does. */
  public Object decode(byte[] record) throws IOException {
    return new GenericDatumReader<>(client().schema(ByteBuffer.wrap(record).getInt(1)).avro())
        .read(null, DecoderFactory.get().binaryDecoder(record, 5, record.length - 5, null));
  }
}
