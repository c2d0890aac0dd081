package dev.firn.load;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNull;

import dev.firn.buffer.DeadLetter;
import dev.firn.buffer.control.LongValue;
import dev.firn.buffer.format.ChunkMarker;
import dev.firn.buffer.format.EnvelopeReader;
import dev.firn.buffer.format.RecordFormat;
import dev.firn.change.Change;
import dev.firn.change.TableId;
import dev.firn.change.TableSchema;
import dev.firn.snowflake.Append;
import dev.firn.warehouse.changelog.ChangeLogRow;
import java.time.Instant;
import java.util.List;
import java.util.Map;
import org.apache.camel.Message;
import org.apache.kafka.clients.consumer.ConsumerRecord;
import org.apache.kafka.common.TopicPartition;
import org.jspecify.annotations.Nullable;

/**
 * One Kafka record that passes through the load route, and what the steps have made of it so far.
 * While the body is its row, it is in the header {@code FirnRecord}.
 */
final class LoadRecord {
  static final String HEADER = "FirnRecord";

  /**
   * What it takes to decode the records of one version of a table's schema.
   *
   * @param keepsBefore whether the table's change log has the row before each change
   */
  record Decoding(TableSchema schema, EnvelopeReader reader, boolean keepsBefore) {
    TableId table() {
      return schema.table();
    }
  }

  final ConsumerRecord<byte[], byte[]> consumed;
  final TopicPartition partition;

  /** 0 in a record that Firn did not write. */
  final long seq;

  /** Null if capture has stored no such schema. */
  final @Nullable Decoding decoding;

  /** Null unless it stands for a chunk. Then it lands no row itself, and no step sees it. */
  final @Nullable ChunkMarker marker;

  /** Whether it is about many rows. Then {@link BulkRecordMapper} makes its row, and no step. */
  final boolean isBulk;

  /** Only from decodeChange to mapTypes, since a batch holds thousands of records. */
  @Nullable Change change;

  /** Null while no step has made a row of it, so that one which is filtered out lands as a stub. */
  byte @Nullable [] logRow;

  @Nullable String deadLetterCause;
  boolean hasNullOverflow;

  /** Whether its whole row is too large to stream; see {@link LargeRows}. */
  boolean isLarge;

  /** The ids of the columns for which it has a {@link LongValue}. */
  List<Integer> longColumns = List.of();

  /** Whether it must then do without its largest values. */
  boolean mustStream;

  /** Rows for further tables, by their names. */
  Map<String, byte[]> copies = Map.of();

  LoadRecord(ConsumerRecord<byte[], byte[]> consumed, long seq, @Nullable Decoding decoding) {
    this.consumed = consumed;
    this.partition = new TopicPartition(consumed.topic(), consumed.partition());
    this.seq = seq;
    this.decoding = decoding;
    this.marker = decoding == null || seq == 0 ? null : ChunkMarker.of(consumed);
    this.isBulk =
        decoding != null
            && seq != 0
            && RecordFormat.isOfKind(consumed.headers(), RecordFormat.BULK);
    this.hasNullOverflow = marker != null && marker.nullOverflow();
  }

  static LoadRecord of(Message message) {
    // Until decodeChange has made the body a row, it is the body.
    Object found = message.getBody() instanceof LoadRecord body ? body : message.getHeader(HEADER);
    if (found instanceof LoadRecord record) {
      return record;
    }
    throw new IllegalStateException(
        "A step in your copy of load.yaml has replaced the body between findSchemas and decodeChange, or removed the header FirnRecord. Keep both as they are, or move the step into a wireTap.");
  }

  Change change() {
    return requireNonNull(change, "the record has not been through decodeChange");
  }

  /** The row before the change, as far as the table's change log keeps it. */
  Map<String, @Nullable Object> keptBefore() {
    Map<String, @Nullable Object> before = change().before();
    return before != null && requireNonNull(decoding).keepsBefore() ? before : Map.of();
  }

  Append.Row appendRow() {
    return new Append.Row(seq, logRow == null ? ChangeLogRow.stub(seq) : logRow);
  }

  DeadLetter deadLetter(String cause) {
    return new DeadLetter(
        consumed.topic(),
        consumed.partition(),
        consumed.offset(),
        decoding == null ? null : decoding.table(),
        seq,
        consumed.key() == null ? null : new String(consumed.key(), UTF_8),
        cause,
        Instant.now());
  }

  @Override
  public String toString() {
    return partition + "@" + consumed.offset();
  }
}
