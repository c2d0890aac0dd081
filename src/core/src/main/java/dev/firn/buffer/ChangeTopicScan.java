package dev.firn.buffer;

import dev.firn.buffer.format.EnvelopeReader;
import dev.firn.buffer.format.RecordFormat;
import dev.firn.change.Change;
import dev.firn.change.TableSchema;
import dev.firn.change.TableState;
import dev.firn.kafka.PartitionReader;
import java.io.IOException;
import java.util.Optional;
import java.util.function.Consumer;
import java.util.function.IntToLongFunction;
import org.apache.kafka.clients.consumer.ConsumerRecord;
import org.apache.kafka.common.TopicPartition;

/**
 * Reads a table's recent changes back from its topic.
 *
 * @param table as a checkpoint has it, which says where each partition ends
 */
public record ChangeTopicScan(SourceBuffer buffer, TableState table) {

  /** Hands over the changes after a {@code seq}, partition by partition. */
  public void after(long seq, Consumer<Change> changes) {
    after(partition -> seq, Long.MAX_VALUE, changes);
  }

  /**
   * The same with a {@code seq} for each partition, and from at most so many of its last offsets.
   *
   * @return false if that has left some out
   */
  public boolean after(IntToLongFunction seqs, long most, Consumer<Change> changes) {
    boolean whole = true;
    try (PartitionReader reader = new PartitionReader(buffer.cluster())) {
      for (int number = 0; number < table.lastSeqs().size(); number++) {
        long seq = seqs.applyAsLong(number);
        if (table.lastSeqs().get(number) > seq) {
          TopicPartition partition = new TopicPartition(table.topic(), number);
          long end = reader.endOffset(partition);
          long first = firstAfter(reader, partition, seq, end);
          whole &= end - first <= most;
          reader.read(
              partition,
              Math.max(first, end - most),
              end,
              record -> decode(record).filter(change -> change.seq() > seq).ifPresent(changes));
        }
      }
    }
    return whole;
  }

  /** Offsets and {@code seq} rise together, so a binary search finds it. */
  private static long firstAfter(
      PartitionReader reader, TopicPartition partition, long seq, long end) {
    long low = reader.beginningOffset(partition);
    long high = end;
    while (low < high) {
      long middle = (low + high) >>> 1;
      if (reader
          .findFirst(partition, middle, end, record -> seqOf(record) != 0)
          .filter(record -> seqOf(record) <= seq)
          .isPresent()) {
        low = middle + 1;
      } else {
        high = middle;
      }
    }
    return low;
  }

  private static long seqOf(ConsumerRecord<byte[], byte[]> record) {
    return RecordFormat.number(record.headers(), RecordFormat.SEQ_HEADER);
  }

  private Optional<Change> decode(ConsumerRecord<byte[], byte[]> record) {
    RecordFormat.requireKnownVersion(record.headers(), record.topic());
    return buffer
        .state()
        .schema(RecordFormat.number(record.headers(), RecordFormat.SCHEMA_HEADER))
        .flatMap(schema -> decode(record, schema));
  }

  /** A record that cannot be read is no change on its way: the loader sets it aside. */
  public static Optional<Change> decode(ConsumerRecord<byte[], byte[]> record, TableSchema schema) {
    try {
      byte[] value = record.value() == null ? new byte[0] : record.value();
      return Optional.of(new EnvelopeReader(schema).read(value, seqOf(record)));
    } catch (IOException | IllegalArgumentException unreadable) {
      return Optional.empty();
    }
  }
}
