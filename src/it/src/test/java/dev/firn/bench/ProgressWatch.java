package dev.firn.bench;

import static java.util.Objects.requireNonNullElse;

import dev.firn.buffer.control.AppliedTable;
import dev.firn.buffer.control.ControlEntry;
import dev.firn.buffer.control.LandedOffset;
import dev.firn.buffer.format.RecordFormat;
import dev.firn.buffer.state.CapturePosition;
import dev.firn.buffer.state.StoredTable;
import dev.firn.change.CapturePhase;
import dev.firn.change.TableId;
import dev.firn.change.TableState;
import dev.firn.kafka.SourceTopics;
import java.time.Duration;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import org.apache.kafka.clients.consumer.ConsumerRecord;
import org.apache.kafka.clients.consumer.KafkaConsumer;
import org.apache.kafka.common.TopicPartition;
import org.apache.kafka.common.serialization.ByteArrayDeserializer;
import org.apache.kafka.common.serialization.StringDeserializer;

/** How many records a pipeline has brought how far, by its state and board topics. */
final class ProgressWatch implements AutoCloseable {
  private final KafkaConsumer<String, byte[]> reader;
  private final Map<TableId, TableState> captured = new HashMap<>();
  private final Map<String, LandedOffset> landed = new HashMap<>();
  private final Map<TableId, Long> applied = new HashMap<>();
  private long inKafka;
  private long inTables;

  ProgressWatch(String brokers, SourceTopics topics) {
    reader = reader(brokers);
    reader.assign(
        List.of(new TopicPartition(topics.state(), 0), new TopicPartition(topics.control(), 0)));
  }

  static KafkaConsumer<String, byte[]> reader(String brokers) {
    return new KafkaConsumer<>(
        Map.of(
            "bootstrap.servers",
            brokers,
            "isolation.level",
            "read_committed",
            "auto.offset.reset",
            "earliest",
            "retry.backoff.max.ms",
            100,
            "max.poll.records",
            100_000),
        new StringDeserializer(),
        new ByteArrayDeserializer());
  }

  long inKafka() {
    read();
    return inKafka;
  }

  /** How many tables have ended their first load, as far as Kafka. */
  long streaming() {
    read();
    return captured.values().stream()
        .filter(table -> table.phase() == CapturePhase.STREAMING)
        .count();
  }

  /** Exact once a partition has caught up. Until then its offset stands in, markers and all. */
  long inLog() {
    read();
    long records = 0;
    for (TableState table : captured.values()) {
      long offsets = 0;
      boolean whole = true;
      for (int partition = 0; partition < table.lastSeqs().size(); partition++) {
        LandedOffset last = landed.get(LandedOffset.key(table.topic(), partition));
        offsets += last == null ? 0 : last.offset() + 1;
        whole &= (last == null ? 0 : last.seq()) >= table.lastSeqs().get(partition);
      }
      records += whole ? table.records() : Math.min(offsets, table.records() - 1);
    }
    return records;
  }

  long inTables() {
    read();
    return inTables;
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
        requireNonNullElse(
                RecordFormat.read(value, CapturePosition.class).open(), List.<StoredTable>of())
            .forEach(this::accept);
      } else if (key[0].equals(ControlEntry.LANDED.name())) {
        landed.put(key[1], RecordFormat.read(value, LandedOffset.class));
      } else if (key[0].equals(ControlEntry.APPLIED_TABLES.name())) {
        AppliedTable table = RecordFormat.read(value, AppliedTable.class);
        if (table.isHeldByFault()) {
          throw new IllegalStateException(table.table() + " is held: " + table.held());
        }
        inTables +=
            table.records() - requireNonNullElse(applied.put(table.table(), table.records()), 0L);
      }
    }
  }

  private void accept(StoredTable entry) {
    TableState before = captured.put(entry.state().table(), entry.state());
    inKafka += entry.state().records() - (before == null ? 0 : before.records());
  }

  @Override
  public void close() {
    reader.close(org.apache.kafka.clients.consumer.CloseOptions.timeout(Duration.ZERO));
  }
}
