package dev.firn.load;

import dev.failsafe.Failsafe;
import dev.failsafe.RetryPolicy;
import dev.firn.buffer.format.EnvelopeReader;
import dev.firn.buffer.format.RecordFormat;
import dev.firn.buffer.state.CapturePosition;
import dev.firn.change.TableId;
import dev.firn.change.TableSchema;
import java.time.Duration;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.ConcurrentHashMap;
import java.util.function.LongFunction;
import java.util.function.Predicate;
import java.util.function.Supplier;
import org.apache.kafka.clients.consumer.ConsumerRecord;
import org.jspecify.annotations.Nullable;

/** Finds the schema that a record's headers name, among those that capture has stored. */
final class RecordSchemaResolver {
  /** A transaction's records can be readable a moment before the state that it wrote. */
  private static final RetryPolicy<Boolean> UNTIL_VISIBLE =
      RetryPolicy.<Boolean>builder()
          .handleResult(false)
          .withDelay(Duration.ofMillis(100))
          .withMaxRetries(100)
          .abortOn(RuntimeException.class)
          .build();

  /** A superseded version is from before capture lost its state, and read every table again. */
  private record SchemaVersion(boolean superseded, LoadRecord.@Nullable Decoding decoding) {}

  private final Supplier<CapturePosition> position;
  private final LongFunction<Optional<TableSchema>> schemas;
  private final Predicate<TableId> keepsBefore;
  private final Map<Long, SchemaVersion> versions = new ConcurrentHashMap<>();
  private volatile long lastSeq;

  RecordSchemaResolver(
      Supplier<CapturePosition> position,
      LongFunction<Optional<TableSchema>> schemas,
      Predicate<TableId> keepsBefore) {
    this.position = position;
    this.schemas = schemas;
    this.keepsBefore = keepsBefore;
  }

  /** Null for a record that is superseded. */
  @Nullable LoadRecord resolve(ConsumerRecord<byte[], byte[]> record) {
    RecordFormat.requireKnownVersion(record.headers(), record.topic());
    long seq = RecordFormat.number(record.headers(), RecordFormat.SEQ_HEADER);
    long version = RecordFormat.number(record.headers(), RecordFormat.SCHEMA_HEADER);
    if (!wasAssigned(Math.max(seq, version))) {
      // As a channel's offset token, such a number would have every later record skipped.
      return new LoadRecord(record, 0, null);
    }
    SchemaVersion found = versions.computeIfAbsent(version, this::lookUp);
    return found.superseded() ? null : new LoadRecord(record, seq, found.decoding());
  }

  private boolean wasAssigned(long seq) {
    return seq <= lastSeq
        || Failsafe.with(UNTIL_VISIBLE)
            .get(
                () -> {
                  lastSeq = position.get().seq();
                  return seq <= lastSeq;
                });
  }

  private SchemaVersion lookUp(long version) {
    if (version == 0 || version < position.get().epoch()) {
      return new SchemaVersion(version != 0, null);
    }
    return new SchemaVersion(false, schemas.apply(version).map(this::decoding).orElse(null));
  }

  private LoadRecord.Decoding decoding(TableSchema schema) {
    return new LoadRecord.Decoding(
        schema, new EnvelopeReader(schema), keepsBefore.test(schema.table()));
  }
}
