package dev.firn.buffer.format;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.fasterxml.jackson.core.JsonFactory;
import com.fasterxml.jackson.core.JsonProcessingException;
import com.fasterxml.jackson.core.StreamReadConstraints;
import com.fasterxml.jackson.core.StreamReadFeature;
import com.fasterxml.jackson.core.StreamWriteFeature;
import com.fasterxml.jackson.databind.DeserializationFeature;
import com.fasterxml.jackson.databind.ObjectMapper;
import com.fasterxml.jackson.databind.SerializationFeature;
import com.fasterxml.jackson.databind.json.JsonMapper;
import com.fasterxml.jackson.datatype.jsr310.JavaTimeModule;
import dev.firn.change.NewerFormat;
import dev.firn.config.properties.SettingsException;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.util.List;
import org.apache.kafka.clients.producer.ProducerRecord;
import org.apache.kafka.common.header.Header;
import org.apache.kafka.common.header.Headers;
import org.apache.kafka.common.header.internals.RecordHeader;
import org.jspecify.annotations.Nullable;

/** What all of Firn's Kafka records share: a version in their headers, and JSON in their values. */
public final class RecordFormat {

  public static final String SEQ_HEADER = "firn.seq";
  public static final String SCHEMA_HEADER = "firn.schema";

  /** Only a {@link ChunkMarker} has it: the number of its chunk's rows. */
  static final String CHUNK_HEADER = "firn.chunk";

  private static final String VERSION_HEADER = "firn.format";
  private static final long VERSION = 1;
  private static final int LONG_DIGITS = 19;

  public static final Header VERSION_STAMP = header(VERSION_HEADER, VERSION);

  /** Of a chunk's marker, so that a release without chunks stops at it. */
  private static final long MARKER_VERSION = 2;

  static final Header MARKER_STAMP = header(VERSION_HEADER, MARKER_VERSION);

  /** Only other records of that version have it: what they are, if not one row's change. */
  private static final String KIND_HEADER = "firn.kind";

  /** The kind of a {@link dev.firn.change.BulkChange}'s record. */
  public static final String BULK = "bulk";

  /** The kind of a record that has only some columns of a row that was read. */
  static final String COLUMNS = "columns";

  /** Ignores unknown fields, so that a field can be added without a new version. */
  public static final ObjectMapper JSON =
      JsonMapper.builder(
              JsonFactory.builder()
                  .streamReadConstraints(
                      StreamReadConstraints.builder().maxStringLength(Integer.MAX_VALUE).build())
                  .enable(StreamReadFeature.USE_FAST_DOUBLE_PARSER)
                  .enable(StreamWriteFeature.USE_FAST_DOUBLE_WRITER)
                  .build())
          .addModule(new JavaTimeModule())
          .disable(SerializationFeature.WRITE_DATES_AS_TIMESTAMPS)
          .disable(DeserializationFeature.FAIL_ON_UNKNOWN_PROPERTIES)
          .build();

  private RecordFormat() {}

  public static Header header(String name, Object value) {
    return new RecordHeader(name, value.toString().getBytes(UTF_8));
  }

  /** The version and kind of a record in a table's topic that release 0.1.0 would misread. */
  public static List<Header> kindHeaders(String kind) {
    return List.of(MARKER_STAMP, header(KIND_HEADER, kind));
  }

  public static boolean isOfKind(Headers headers, String kind) {
    return kind.equals(text(headers, KIND_HEADER));
  }

  public static @Nullable String text(Headers headers, String name) {
    Header header = headers.lastHeader(name);
    return header == null || header.value() == null ? null : new String(header.value(), UTF_8);
  }

  /** A header's number, or 0 where it has none above that. */
  public static long number(Headers headers, String name) {
    Header header = headers.lastHeader(name);
    byte[] digits = header == null ? null : header.value();
    if (digits == null || digits.length > LONG_DIGITS) {
      return 0;
    }
    long number = 0;
    for (byte digit : digits) {
      if (digit < '0' || digit > '9') {
        return 0;
      }
      number = 10 * number + (digit - '0');
    }
    // One that is too large has overflowed.
    return Math.max(number, 0);
  }

  /** Refuses a record that a later release wrote, rather than misread it. */
  public static void requireKnownVersion(Headers headers, String topic) {
    long version = number(headers, VERSION_HEADER);
    long known =
        version > VERSION
                && (headers.lastHeader(CHUNK_HEADER) != null
                    || headers.lastHeader(KIND_HEADER) != null)
            ? MARKER_VERSION
            : VERSION;
    if (version > known) {
      throw new SettingsException(NewerFormat.refusalOfRecords(topic, version, known));
    }
  }

  /** A record for a compacted topic; a null value removes the key. */
  public static ProducerRecord<byte[], byte[]> entry(
      String topic, String key, @Nullable Object value) {
    try {
      byte[] json = value == null ? null : JSON.writeValueAsBytes(value);
      return new ProducerRecord<>(topic, 0, key.getBytes(UTF_8), json, List.of(VERSION_STAMP));
    } catch (JsonProcessingException e) {
      throw new UncheckedIOException(e);
    }
  }

  public static <T> T read(String json, Class<T> type) {
    return read(json.getBytes(UTF_8), type);
  }

  public static <T> T read(byte[] json, Class<T> type) {
    try {
      return JSON.readValue(json, type);
    } catch (IOException e) {
      throw new UncheckedIOException("a stored " + type.getSimpleName() + " cannot be read", e);
    }
  }
}
