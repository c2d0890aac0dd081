package dev.firn.load;

import dev.firn.buffer.ChunkTopicReader;
import dev.firn.buffer.SourceBuffer;
import dev.firn.buffer.format.ChangeEncoder;
import dev.firn.buffer.format.ChunkMarker;
import dev.firn.change.Change;
import dev.firn.change.TableId;
import java.util.ArrayDeque;
import java.util.Collections;
import java.util.Deque;
import java.util.Iterator;
import java.util.Optional;
import java.util.function.Predicate;
import java.util.stream.Stream;
import org.apache.kafka.clients.consumer.ConsumerRecord;
import org.apache.kafka.clients.producer.ProducerRecord;
import org.apache.kafka.common.TopicPartition;
import org.jspecify.annotations.Nullable;

/**
 * Puts a chunk's rows before its marker, as the records that they stand for, where steps of the
 * user's must see each row. A chunk is decoded only as fast as its rows are taken.
 */
final class ChunkExpander implements AutoCloseable {
  /** On a marker whose rows have come before it. */
  private static final String EXPANDED = "firn.expanded";

  private final RecordSchemaResolver schemas;
  private final Predicate<TableId> needsRows;
  private final ChunkTopicReader chunks;
  private final ChangeEncoder encoder = new ChangeEncoder(Integer.MAX_VALUE, null);
  private final Deque<ConsumerRecord<byte[], byte[]>> waiting = new ArrayDeque<>();

  /** Of the marker that waits first; null until that has been looked at. */
  private @Nullable Iterator<Change> rows;

  ChunkExpander(SourceBuffer buffer, RecordSchemaResolver schemas, Predicate<TableId> needsRows) {
    this.schemas = schemas;
    this.needsRows = needsRows;
    this.chunks = new ChunkTopicReader(buffer);
  }

  /** A marker is in every partition, and the first one's stands for the whole chunk. */
  static boolean carriesChunk(ConsumerRecord<byte[], byte[]> marker) {
    return marker.partition() == 0;
  }

  static boolean wasExpanded(ConsumerRecord<byte[], byte[]> marker) {
    return marker.headers().lastHeader(EXPANDED) != null;
  }

  /** Whether earlier records are yet to be taken, so that no more should be polled. */
  boolean hasWaiting() {
    return !waiting.isEmpty();
  }

  /** Takes polled records unless they can pass as they are, and says whether it did. */
  boolean accept(Iterable<ConsumerRecord<byte[], byte[]>> polled) {
    for (ConsumerRecord<byte[], byte[]> record : polled) {
      if (ChunkMarker.of(record) != null) {
        polled.forEach(waiting::add);
        return true;
      }
    }
    return false;
  }

  /** Null when none is left. */
  @Nullable ConsumerRecord<byte[], byte[]> next() {
    ConsumerRecord<byte[], byte[]> first = waiting.peek();
    if (first == null) {
      return null;
    }
    if (rows == null) {
      rows = expand(first);
    }
    if (rows.hasNext()) {
      return record(rows.next(), first);
    }
    rows = null;
    return waiting.remove();
  }

  private Iterator<Change> expand(ConsumerRecord<byte[], byte[]> record) {
    ChunkMarker marker = carriesChunk(record) ? ChunkMarker.of(record) : null;
    LoadRecord resolved = marker == null ? null : schemas.resolve(record);
    LoadRecord.Decoding decoding = resolved == null ? null : resolved.decoding;
    if (marker == null || decoding == null || !needsRows.test(decoding.table())) {
      return Collections.emptyIterator();
    }
    record.headers().add(EXPANDED, new byte[0]);
    return chunks.changes(marker, decoding.schema()).orElseGet(Stream::empty).iterator();
  }

  /** At the offset before the marker's, so that a restart in between reads the marker again. */
  private ConsumerRecord<byte[], byte[]> record(
      Change change, ConsumerRecord<byte[], byte[]> marker) {
    ProducerRecord<byte[], byte[]> row = encoder.encode(change, marker.topic(), 1);
    return new ConsumerRecord<>(
        marker.topic(),
        marker.partition(),
        marker.offset() - 1,
        marker.timestamp(),
        marker.timestampType(),
        0,
        row.value().length,
        row.key(),
        row.value(),
        row.headers(),
        Optional.empty());
  }

  /** For a partition that is to be read again. */
  void forget(TopicPartition partition) {
    Predicate<ConsumerRecord<byte[], byte[]>> isOfIt =
        record ->
            record.partition() == partition.partition() && record.topic().equals(partition.topic());
    if (hasWaiting() && isOfIt.test(waiting.getFirst())) {
      rows = null;
    }
    waiting.removeIf(isOfIt);
  }

  @Override
  public void close() {
    chunks.close();
  }
}
