package dev.firn.buffer.format;

import dev.firn.change.ApproximateValue;
import dev.firn.change.Change;
import dev.firn.change.MissingValue;
import dev.firn.change.TableSchema;
import dev.firn.change.TextBuffer;
import dev.firn.config.properties.SettingsException;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.stream.Stream;
import org.apache.kafka.clients.producer.ProducerRecord;
import org.apache.kafka.clients.producer.internals.BuiltInPartitioner;
import org.apache.kafka.common.header.Header;
import org.jspecify.annotations.Nullable;

/** Makes the Kafka record of a change. Not safe for several threads. */
public final class ChangeEncoder {

  /** Room for the record's headers and framing. */
  private static final int OVERHEAD = 1024;

  /** Records without a key go to one partition for a while, which keeps Kafka's batches full. */
  private static final int KEYLESS_RUN = 1024;

  private static final List<Header> ROW_STAMP = List.of(RecordFormat.VERSION_STAMP);
  private static final List<Header> BULK_STAMP = RecordFormat.kindHeaders(RecordFormat.BULK);
  private static final List<Header> COLUMNS_STAMP = RecordFormat.kindHeaders(RecordFormat.COLUMNS);

  private final int maxBytes;

  private final @Nullable SchemaRegistryClient registry;

  private final EnvelopeWriter json = new EnvelopeWriter();

  /** What the records of one version of a table's schema share. */
  private record Shared(EnvelopeWriter.Names names, Header schemaHeader) {}

  private final Map<Long, Shared> shared = new HashMap<>();

  private record Registered(AvroEnvelope envelope, int schemaId) {}

  /** By the version of a table's schema. */
  private final Map<Long, Registered> registered = new HashMap<>();

  private final TextBuffer avroBytes = new TextBuffer();

  /** With a registry, values are Avro. Keys stay JSON, so that no new schema changes them. */
  public ChangeEncoder(int maxMessageBytes, @Nullable SchemaRegistryClient registry) {
    this.registry = registry;
    this.maxBytes = maxMessageBytes - OVERHEAD;
  }

  public ProducerRecord<byte[], byte[]> encode(Change change, String topic, int partitions) {
    Shared table =
        shared.computeIfAbsent(change.schema().version(), version -> share(change.schema()));
    try {
      byte[] key =
          change.schema().keyless() || change.isOfManyRows()
              ? null
              : json.key(change, table.names());
      byte[] value = value(change, table, topic);
      while (value.length + (key == null ? 0 : key.length) > maxBytes) {
        dropLargestValue(change);
        value = value(change, table, topic);
      }
      int partition = partitions == 1 ? 0 : partition(change, key, partitions);
      List<Header> headers = new ArrayList<>(stamp(change));
      headers.add(RecordFormat.header(RecordFormat.SEQ_HEADER, change.seq()));
      headers.add(table.schemaHeader());
      return new ProducerRecord<>(topic, partition, key, value, headers);
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }

  private static List<Header> stamp(Change change) {
    if (change.bulk() != null) {
      return BULK_STAMP;
    }
    return change.schema().lacksColumns() ? COLUMNS_STAMP : ROW_STAMP;
  }

  private static int partition(Change change, byte @Nullable [] key, int partitions) {
    return key == null
        ? (int) (change.seq() / KEYLESS_RUN % partitions)
        : BuiltInPartitioner.partitionForKey(key, partitions);
  }

  private static Shared share(TableSchema schema) {
    return new Shared(
        new EnvelopeWriter.Names(schema),
        RecordFormat.header(RecordFormat.SCHEMA_HEADER, schema.version()));
  }

  private byte[] value(Change change, Shared table, String topic) throws IOException {
    SchemaRegistryClient subjects = registry;
    if (subjects == null || change.bulk() != null) {
      return json.value(change, table.names());
    }
    Registered avro =
        registered.computeIfAbsent(
            change.schema().version(),
            version -> {
              AvroEnvelope envelope = AvroEnvelope.of(change.schema());
              return new Registered(
                  envelope, subjects.register(topic + "-value", envelope.schema()));
            });
    return avro.envelope().write(change, avro.schemaId(), avroBytes);
  }

  /** An update's large old values go first, since the table needs only the new ones. */
  private void dropLargestValue(Change change) {
    Map.Entry<String, @Nullable Object> largest =
        largestOf(Stream.ofNullable(change.before()))
            .filter(old -> length(old) > maxBytes / 100)
            .or(() -> largestOf(Stream.of(change.before(), change.after())))
            .orElse(null);
    if (largest == null) {
      throw new SettingsException(
          "kafka.max.request.size is too small for any row of %s. Raise it."
              .formatted(change.schema().table()));
    }
    largest.setValue(MissingValue.tooLarge(length(largest), "Kafka; see kafka.max.request.size"));
  }

  private static Optional<Map.Entry<String, @Nullable Object>> largestOf(
      Stream<@Nullable Map<String, @Nullable Object>> rows) {
    return rows.filter(Objects::nonNull)
        .flatMap(row -> row.entrySet().stream())
        .filter(
            cell ->
                cell.getValue() instanceof String || cell.getValue() instanceof ApproximateValue)
        .max(Comparator.comparingInt(ChangeEncoder::length));
  }

  private static int length(Map.Entry<String, @Nullable Object> cell) {
    return String.valueOf(cell.getValue()).length();
  }
}
