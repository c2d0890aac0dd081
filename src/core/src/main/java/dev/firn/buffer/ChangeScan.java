package dev.firn.buffer;

import dev.firn.buffer.format.EnvelopeReader;
import dev.firn.buffer.format.Format;
import dev.firn.change.Change;
import dev.firn.change.TableSchema;
import dev.firn.change.TableState;
import java.io.IOException;
import java.time.Duration;
import java.time.Instant;
import java.util.List;
import java.util.Optional;
import java.util.function.Consumer;
import java.util.function.Predicate;
import org.apache.kafka.clients.consumer.ConsumerRecord;
import org.apache.kafka.clients.consumer.KafkaConsumer;
import org.apache.kafka.common.TopicPartition;

/** Reads a table's recent changes back from its topic. */
public final class ChangeScan {

  private static final Duration PATIENCE = Duration.ofSeconds(20);

  private final SourceBuffer buffer;
  private final TableState table;

  /**
   * @param table as a checkpoint has it, which says where each partition ends
   */
  public ChangeScan(SourceBuffer buffer, TableState table) {
    this.buffer = buffer;
    this.table = table;
  }

  /** Hands over the changes after a {@code seq}, partition by partition. */
  public void after(long seq, Consumer<Change> changes) {
    try (KafkaConsumer<byte[], byte[]> reader = buffer.cluster().reader()) {
      for (int number = 0; number < table.lastSeqs().size(); number++) {
        if (table.lastSeqs().get(number) > seq) {
          TopicPartition partition = new TopicPartition(table.topic(), number);
          reader.assign(List.of(partition));
          long end = reader.endOffsets(List.of(partition)).getOrDefault(partition, 0L);
          read(
              reader,
              partition,
              firstAfter(reader, partition, seq, end),
              end,
              record -> {
                decode(record).filter(change -> change.seq() > seq).ifPresent(changes);
                return true;
              });
        }
      }
    }
  }

  /** Offsets and {@code seq} rise together, so halving finds the place. */
  private static long firstAfter(
      KafkaConsumer<byte[], byte[]> reader, TopicPartition partition, long seq, long end) {
    long low = reader.beginningOffsets(List.of(partition)).getOrDefault(partition, 0L);
    long high = end;
    while (low < high) {
      long middle = (low + high) >>> 1;
      long[] found = {0};
      read(
          reader,
          partition,
          middle,
          end,
          record -> (found[0] = Format.number(record.headers(), Format.SEQ_HEADER)) == 0);
      if (found[0] != 0 && found[0] <= seq) {
        low = middle + 1;
      } else {
        high = middle;
      }
    }
    return low;
  }

  private static void read(
      KafkaConsumer<byte[], byte[]> reader,
      TopicPartition partition,
      long from,
      long end,
      Predicate<ConsumerRecord<byte[], byte[]>> goOn) {
    reader.seek(partition, from);
    Instant deadline = Instant.now().plus(PATIENCE);
    while (reader.position(partition) < end) {
      if (Instant.now().isAfter(deadline)) {
        throw new org.apache.kafka.common.errors.TimeoutException(
            "reading topic " + partition.topic() + " timed out");
      }
      for (ConsumerRecord<byte[], byte[]> record : reader.poll(Duration.ofMillis(10))) {
        deadline = Instant.now().plus(PATIENCE);
        if (!goOn.test(record)) {
          return;
        }
      }
    }
  }

  private Optional<Change> decode(ConsumerRecord<byte[], byte[]> record) {
    Format.requireKnownVersion(record.headers(), record.topic());
    return buffer
        .state()
        .schema(Format.number(record.headers(), Format.SCHEMA_HEADER))
        .flatMap(schema -> decode(record, schema));
  }

  /** A record that cannot be read is no change on its way: the loader sets it aside. */
  public static Optional<Change> decode(ConsumerRecord<byte[], byte[]> record, TableSchema schema) {
    try {
      byte[] value = record.value() == null ? new byte[0] : record.value();
      return Optional.of(
          new EnvelopeReader(schema)
              .read(value, Format.number(record.headers(), Format.SEQ_HEADER)));
    } catch (IOException | IllegalArgumentException unreadable) {
      return Optional.empty();
    }
  }
}
