package dev.firn.bench;

import static java.util.Objects.requireNonNullElse;

import dev.firn.buffer.control.AppliedTable;
import dev.firn.buffer.control.ControlEntry;
import dev.firn.buffer.control.LandedOffset;
import dev.firn.buffer.format.RecordFormat;
import dev.firn.buffer.state.CapturePosition;
import dev.firn.buffer.state.StoredTable;
import dev.firn.change.CapturePhase;
import dev.firn.change.ChunkTally;
import dev.firn.change.TableId;
import dev.firn.change.TableState;
import dev.firn.kafka.SourceTopics;
import java.time.Duration;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import org.apache.kafka.clients.consumer.CloseOptions;
import org.apache.kafka.clients.consumer.ConsumerRecord;
import org.apache.kafka.clients.consumer.KafkaConsumer;
import org.apache.kafka.common.TopicPartition;
import org.apache.kafka.common.serialization.ByteArrayDeserializer;
import org.apache.kafka.common.serialization.StringDeserializer;

/** How far a pipeline has come, by its state and control topics. */
final class ProgressWatch implements AutoCloseable {
  private final KafkaConsumer<String, byte[]> reader;
  private final Map<TableId, TableState> captured = new HashMap<>();
  private final Map<String, LandedOffset> landed = new HashMap<>();
  private final Map<String, ChunkTally> staged = new HashMap<>();
  private final Map<TableId, AppliedTable> applied = new HashMap<>();
  private final Set<String> answers = new HashSet<>();
  private long inKafka;

  ProgressWatch(String brokers, SourceTopics topics) {
    reader =
        new KafkaConsumer<>(
            Map.of(
                "bootstrap.servers",
                brokers,
                "isolation.level",
                "read_committed",
                "auto.offset.reset",
                "earliest",
                "retry.backoff.ms",
                20,
                "retry.backoff.max.ms",
                20,
                "max.poll.records",
                100_000),
            new StringDeserializer(),
            new ByteArrayDeserializer());
    reader.assign(
        List.of(new TopicPartition(topics.state(), 0), new TopicPartition(topics.control(), 0)));
  }

  /**
   * Capture commits a new table, and then begins its snapshot. That the snapshot is running can
   * show as late as with its first rows.
   */
  boolean hasTables() {
    read();
    return !captured.isEmpty();
  }

  /** Whether snapshots of so many rows have ended, as far as Kafka. */
  boolean hasRead(long rows) {
    read();
    long read = 0;
    for (TableState table : captured.values()) {
      if (table.phase() != CapturePhase.STREAMING) {
        return false;
      }
      read += table.baseline() == null ? 0 : table.baseline().rows();
    }
    return read >= rows;
  }

  /** The records that capture has ever written, once the stored state has been read. */
  long inKafka() {
    read();
    return inKafka;
  }

  /** Compressed, of all the chunks that capture has written. */
  long chunkBytes() {
    return captured.values().stream().mapToLong(table -> table.chunks().bytes()).sum();
  }

  boolean hasAnswered(String request) {
    read();
    return answers.contains(request);
  }

  /** Whether the change logs and the stage have all that Kafka has. */
  boolean isLanded() {
    read();
    return captured.values().stream().allMatch(this::isLanded);
  }

  private boolean isLanded(TableState table) {
    for (int partition = 0; partition < table.lastSeqs().size(); partition++) {
      LandedOffset last = landed.get(LandedOffset.key(table.topic(), partition));
      if ((last == null ? 0 : last.seq()) < table.lastSeqs().get(partition)) {
        return false;
      }
    }
    return staged.getOrDefault(table.table().key(), ChunkTally.NONE).seq() >= table.chunks().seq();
  }

  /** Whether the tables have all that Kafka has. */
  boolean isApplied() {
    read();
    return captured.values().stream()
        .allMatch(
            table ->
                applied.containsKey(table.table()) && applied.get(table.table()).hasAllOf(table));
  }

  private void read() {
    for (ConsumerRecord<String, byte[]> record : reader.poll(Duration.ZERO)) {
      byte[] value = record.value();
      String[] key = record.key().split("/", 2);
      if (value == null) {
        continue;
      }
      if (key[0].equals("table")) {
        accept(RecordFormat.read(value, StoredTable.class));
      } else if (key[0].equals("position")) {
        CapturePosition position = RecordFormat.read(value, CapturePosition.class);
        requireNonNullElse(position.open(), List.<StoredTable>of()).forEach(this::accept);
        answers.addAll(position.answers().keySet());
      } else if (key[0].equals(ControlEntry.LANDED.name())) {
        landed.put(key[1], RecordFormat.read(value, LandedOffset.class));
      } else if (key[0].equals(ControlEntry.CHUNKS_STAGED.name())) {
        staged.put(key[1], RecordFormat.read(value, ChunkTally.class));
      } else if (key[0].equals(ControlEntry.APPLIED_TABLES.name())) {
        AppliedTable table = RecordFormat.read(value, AppliedTable.class);
        if (table.isHeldByFault()) {
          throw new IllegalStateException(table.table() + " is held: " + table.held());
        }
        applied.put(table.table(), table);
      }
    }
  }

  private void accept(StoredTable entry) {
    TableState table = entry.state();
    if (table.phase() == CapturePhase.HELD) {
      throw new IllegalStateException(table.table() + " is held: " + table.note());
    }
    TableState before = captured.put(table.table(), table);
    inKafka += table.records() - (before == null ? 0 : before.records());
  }

  @Override
  public void close() {
    reader.close(CloseOptions.timeout(Duration.ZERO));
  }
}
