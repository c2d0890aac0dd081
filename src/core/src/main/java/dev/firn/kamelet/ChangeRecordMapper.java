package dev.firn.kamelet;

import dev.firn.buffer.ChangeTopicScan;
import dev.firn.buffer.ChunkTopicReader;
import dev.firn.buffer.PipelineCluster;
import dev.firn.buffer.SourceBuffer;
import dev.firn.buffer.control.ChunkReaders;
import dev.firn.buffer.control.ControlEntry;
import dev.firn.buffer.control.RowReaders;
import dev.firn.buffer.format.ChangeEncoder;
import dev.firn.buffer.format.ChunkMarker;
import dev.firn.buffer.format.RecordFormat;
import dev.firn.change.CaptureRequest;
import dev.firn.change.Change;
import dev.firn.change.TableId;
import dev.firn.change.TableSchema;
import dev.firn.change.TableSnapshot;
import dev.firn.change.TableState;
import dev.firn.config.syntax.NamePattern;
import dev.firn.feed.ChangeMessages;
import java.time.Instant;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.regex.Pattern;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.apache.camel.CamelContext;
import org.apache.camel.Message;
import org.apache.commons.lang3.ObjectUtils;
import org.apache.kafka.clients.consumer.ConsumerRecord;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** The changes of those tables of one source that a pattern matches. */
final class ChangeRecordMapper implements RecordMessageMapper {
  private static final Logger LOG = LoggerFactory.getLogger(ChangeRecordMapper.class);

  private final SourceBuffer buffer;
  private final Set<String> asked = new HashSet<>();
  private final NamePattern tables;
  private final Map<Long, TableSchema> schemas = new HashMap<>();

  private final String reader;
  private final ChunkReaders readers;
  private final ChunkTopicReader chunks;

  ChangeRecordMapper(PipelineCluster cluster, String tables, String group) {
    String[] parts = tables.strip().split("\\.", 2);
    if (parts.length < 2 || !parts[0].matches("[\\w-]+")) {
      throw new IllegalArgumentException(
          "tables is \"%s\", but must be source.schema.table with the source spelt out, such as shop.public.*"
              .formatted(tables));
    }
    this.buffer = cluster.source(parts[0].toLowerCase(Locale.ROOT));
    this.tables = NamePattern.of(tables.strip());
    this.reader = ChunkReaders.kameletGroup(group);
    this.readers = new ChunkReaders(buffer.controlTopic());
    this.chunks = new ChunkTopicReader(buffer);
  }

  @Override
  public void begin() {
    readers.register(reader);
    new RowReaders(buffer.controlTopic())
        .declare(reader, tables.toString(), "the kamelets' %s needs each row".formatted(reader));
  }

  @Override
  public Pattern topics() {
    return Pattern.compile(buffer.topics().tablePattern());
  }

  @Override
  public Stream<Message> read(ConsumerRecord<byte[], byte[]> record, CamelContext camel) {
    RecordFormat.requireKnownVersion(record.headers(), record.topic());
    long version = RecordFormat.number(record.headers(), RecordFormat.SCHEMA_HEADER);
    if (version == 0) {
      // Capture did not write it. The load stage sets it aside.
      return Stream.empty();
    }
    TableSchema schema = schemas.computeIfAbsent(version, this::schema);
    if (!tables.matches(schema.table().toString())) {
      return Stream.empty();
    }
    if (schema.lacksColumns() || RecordFormat.isOfKind(record.headers(), RecordFormat.BULK)) {
      readAgain(schema.table(), RecordFormat.number(record.headers(), RecordFormat.SEQ_HEADER));
      return Stream.empty();
    }
    ChunkMarker marker = ChunkMarker.of(record);
    Stream<Change> changes =
        marker == null
            ? ChangeTopicScan.decode(record, schema).stream()
            : rowsOf(marker, schema, record);
    return changes.map(change -> ChangeMessages.message(change, camel));
  }

  /** Those that would be in the marker's partition as records, so that each key keeps its order. */
  private Stream<Change> rowsOf(
      ChunkMarker marker, TableSchema schema, ConsumerRecord<byte[], byte[]> record) {
    Optional<Stream<Change>> rows = chunks.changes(marker, schema);
    if (rows.isEmpty()) {
      readAgain(schema.table(), marker.tally().seq());
      return Stream.empty();
    }
    ChangeEncoder encoder = new ChangeEncoder(Integer.MAX_VALUE, null);
    return rows.get()
        .filter(
            row ->
                marker.partitions() == 1
                    || encoder.encode(row, record.topic(), marker.partitions()).partition()
                        == record.partition());
  }

  /**
   * For a group that began too late to get the rows of the record at this seq. A later snapshot
   * will do as well.
   */
  private void readAgain(TableId id, long seq) {
    TableState table = buffer.state().tableStates().get(id);
    TableSnapshot latest =
        table == null ? null : ObjectUtils.firstNonNull(table.running(), table.baseline());
    long readSince = latest == null ? 0 : latest.startSeq();
    if (table == null || readSince > seq) {
      return;
    }
    // The same for all such records, so that capture answers it once.
    String request = reader + "/" + id.key() + "/" + readSince;
    if (asked.add(request)) {
      LOG.info("Kafka lacks some rows of {}, so it is resynced for the {}", id, reader);
      buffer
          .controlTopic()
          .post(
              ControlEntry.REQUESTS,
              request,
              new CaptureRequest(
                  request,
                  CaptureRequest.Kind.SNAPSHOT,
                  List.of(id),
                  List.of(),
                  "the " + reader,
                  Instant.now()));
    }
  }

  @Override
  public void committed(ConsumerRecord<byte[], byte[]> record) {
    ChunkMarker marker = ChunkMarker.of(record);
    if (marker != null) {
      readers.finish(reader, record.topic(), IntStream.of(record.partition()), marker.tally());
    }
  }

  @Override
  public void close() {
    chunks.close();
  }

  /** A transaction's records can be readable a moment before its state, and are then read again. */
  private TableSchema schema(long version) {
    return buffer
        .state()
        .schema(version)
        .orElseThrow(
            () ->
                new IllegalStateException(
                    "Topic %s lacks schema %d. If it was lost, move the group's offsets past the older records."
                        .formatted(buffer.topics().state(), version)));
  }
}
