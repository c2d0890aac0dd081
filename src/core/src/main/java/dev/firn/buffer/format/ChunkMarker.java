package dev.firn.buffer.format;

import dev.firn.change.ChunkTally;
import java.io.UncheckedIOException;
import java.time.Instant;
import java.util.List;
import org.apache.commons.io.function.Uncheck;
import org.apache.kafka.clients.consumer.ConsumerRecord;
import org.apache.kafka.clients.producer.ProducerRecord;
import org.apache.kafka.common.header.Header;
import org.jspecify.annotations.Nullable;

/**
 * Stands for a chunk in each partition of its table's topic, which gives its rows their place among
 * the table's changes. Part of a stored format.
 *
 * @param tally the table's, with this chunk as its last
 * @param time when its rows were read, by the source's clock
 * @param nullOverflow whether one of its values may have overflowed and left a NULL
 * @param partitions those of the table's topic
 */
public record ChunkMarker(
    ChunkTally tally,
    int rows,
    Instant time,
    long schemaVersion,
    boolean nullOverflow,
    int partitions) {

  /** Null for any other record, and for one that only looks like a marker. */
  public static @Nullable ChunkMarker of(ConsumerRecord<byte[], byte[]> record) {
    if (record.key() != null
        || record.value() == null
        || record.headers().lastHeader(RecordFormat.CHUNK_HEADER) == null) {
      return null;
    }
    RecordFormat.requireKnownVersion(record.headers(), record.topic());
    try {
      ChunkMarker marker = RecordFormat.read(record.value(), ChunkMarker.class);
      return marker.tally != null && marker.time != null && marker.rows > 0 ? marker : null;
    } catch (UncheckedIOException e) {
      return null;
    }
  }

  public long firstSeq() {
    return tally.seq() - rows + 1;
  }

  public ProducerRecord<byte[], byte[]> record(String topic, int partition) {
    List<Header> headers =
        List.of(
            RecordFormat.MARKER_STAMP,
            RecordFormat.header(RecordFormat.SEQ_HEADER, tally.seq()),
            RecordFormat.header(RecordFormat.SCHEMA_HEADER, schemaVersion),
            RecordFormat.header(RecordFormat.CHUNK_HEADER, rows));
    byte[] json = Uncheck.get(() -> RecordFormat.JSON.writeValueAsBytes(this));
    return new ProducerRecord<>(topic, partition, (byte[]) null, json, headers);
  }
}
