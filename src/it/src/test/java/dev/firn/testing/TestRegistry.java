package dev.firn.testing;

import dev.firn.buffer.format.SchemaRegistryClient;
import dev.firn.standin.registry.LocalRegistry;
import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.file.Path;
import org.apache.avro.Schema;
import org.apache.avro.generic.GenericDatumReader;
import org.apache.avro.generic.GenericDatumWriter;
import org.apache.avro.io.BinaryEncoder;
import org.apache.avro.io.DecoderFactory;
import org.apache.avro.io.EncoderFactory;
import org.jspecify.annotations.Nullable;

/** The sandbox's schema registry for one test, with Avro's own writer and reader beside it. */
public final class TestRegistry implements AutoCloseable {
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

  /** Reads a record as an ordinary Avro consumer does. */
  public Object decode(byte[] record) throws IOException {
    return new GenericDatumReader<>(client().schema(ByteBuffer.wrap(record).getInt(1)))
        .read(null, DecoderFactory.get().binaryDecoder(record, 5, record.length - 5, null));
  }
}
