package dev.firn.kamelet;

import dev.firn.buffer.ChangeTopicScan;
import dev.firn.buffer.PipelineCluster;
import dev.firn.buffer.SourceBuffer;
import dev.firn.buffer.format.RecordFormat;
import dev.firn.change.TableSchema;
import dev.firn.config.syntax.NamePattern;
import dev.firn.feed.ChangeMessages;
import java.util.HashMap;
import java.util.Locale;
import java.util.Map;
import java.util.Optional;
import java.util.regex.Pattern;
import org.apache.camel.CamelContext;
import org.apache.camel.Message;
import org.apache.kafka.clients.consumer.ConsumerRecord;

/** The changes of those tables of one source that a pattern matches. */
final class ChangeRecordMapper implements RecordMessageMapper {
  private final SourceBuffer buffer;
  private final NamePattern tables;
  private final Map<Long, TableSchema> schemas = new HashMap<>();

  ChangeRecordMapper(PipelineCluster cluster, String tables) {
    String[] parts = tables.strip().split("\\.", 2);
    if (parts.length < 2 || !parts[0].matches("[\\w-]+")) {
      throw new IllegalArgumentException(
          "tables is \"%s\", but must be source.schema.table with the source spelt out, such as shop.public.*"
              .formatted(tables));
    }
    this.buffer = cluster.source(parts[0].toLowerCase(Locale.ROOT));
    this.tables = NamePattern.of(tables.strip());
  }

  @Override
  public Pattern topics() {
    return Pattern.compile(buffer.topics().tablePattern());
  }

  @Override
  public Optional<Message> read(ConsumerRecord<byte[], byte[]> record, CamelContext camel) {
    RecordFormat.requireKnownVersion(record.headers(), record.topic());
    long version = RecordFormat.number(record.headers(), RecordFormat.SCHEMA_HEADER);
    if (version == 0) {
      // Capture did not write it. The load stage sets it aside.
      return Optional.empty();
    }
    TableSchema schema = schemas.computeIfAbsent(version, this::schema);
    return tables.matches(schema.table().toString())
        ? ChangeTopicScan.decode(record, schema)
            .map(change -> ChangeMessages.message(change, camel))
        : Optional.empty();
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
