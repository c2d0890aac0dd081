package dev.firn.buffer;

import dev.firn.buffer.format.ChunkMarker;
import dev.firn.buffer.format.RecordFormat;
import dev.firn.change.Change;
import dev.firn.change.ChangeOrigin;
import dev.firn.change.Op;
import dev.firn.change.TableSchema;
import dev.firn.kafka.PartitionReader;
import dev.firn.warehouse.chunk.ChunkRows;
import java.util.Optional;
import java.util.stream.LongStream;
import java.util.stream.Stream;
import org.apache.kafka.clients.consumer.ConsumerRecord;
import org.apache.kafka.common.TopicPartition;
import org.jspecify.annotations.Nullable;

/** Fetches the chunks that markers stand for. Not safe for several threads. */
public final class ChunkTopicReader implements AutoCloseable {
  private final SourceBuffer buffer;
  private @Nullable PartitionReader reader;

  /** Connects only for the first chunk. */
  public ChunkTopicReader(SourceBuffer buffer) {
    this.buffer = buffer;
  }

  /** Empty if Kafka no longer has it. */
  public Optional<byte[]> file(ChunkMarker marker) {
    if (reader == null) {
      reader = new PartitionReader(buffer.cluster());
    }
    TopicPartition partition = new TopicPartition(buffer.topics().chunks(), 0);
    long offset = marker.tally().offset();
    if (!reader.exists(partition.topic())) {
      return Optional.empty();
    }
    try {
      // A marker can be readable a moment before the chunk of its transaction.
      return reader
          .findFirst(partition, offset, offset + 1, record -> isOf(marker, record))
          .map(ConsumerRecord::value);
    } catch (org.apache.kafka.common.errors.TimeoutException e) {
      if (reader.endOffset(partition) > offset) {
        throw e;
      }
      // The topic was deleted and made again.
      return Optional.empty();
    }
  }

  private static boolean isOf(ChunkMarker marker, ConsumerRecord<byte[], byte[]> record) {
    RecordFormat.requireKnownVersion(record.headers(), record.topic());
    return RecordFormat.number(record.headers(), RecordFormat.SEQ_HEADER) == marker.tally().seq();
  }

  /** Its rows as the changes that they stand for, each made when it is asked for. */
  public Optional<Stream<Change>> changes(ChunkMarker marker, TableSchema schema) {
    ChangeOrigin origin = ChangeOrigin.readAt(marker.time());
    return file(marker)
        .map(
            file -> {
              ChunkRows rows = ChunkRows.of(schema, file);
              return LongStream.rangeClosed(marker.firstSeq(), marker.tally().seq())
                  .mapToObj(seq -> new Change(schema, seq, Op.READ, origin, null, rows.next()));
            });
  }

  @Override
  public void close() {
    if (reader != null) {
      reader.close();
      reader = null;
    }
  }
}
