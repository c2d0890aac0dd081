package dev.firn.debeziumtopic;

import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static java.util.Objects.requireNonNull;

import dev.firn.buffer.format.UnreadableException;
import dev.firn.change.Digests;
import dev.firn.change.Op;
import dev.firn.change.TableId;
import dev.firn.debeziumtopic.event.DebeziumEvent;
import java.util.Arrays;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import org.apache.kafka.clients.consumer.ConsumerRecord;
import org.apache.kafka.common.TopicPartition;
import org.jspecify.annotations.Nullable;

/** A tombstone follows its delete, and stands for it once compaction has removed that. */
final class Tombstones {

  /** Only in memory: a key may be hidden, and its digest would give it away to guessing. */
  private final Map<TopicPartition, byte[]> deletedKeys = new HashMap<>();

  /** Sees each change of a partition in turn. True for a tombstone that says nothing new. */
  boolean isRedundant(
      ConsumerRecord<byte[], byte[]> record, DebeziumEvent event, TopicOffset topicOffset) {
    byte[] key = record.key();
    if (event.op() != Op.DELETE || key == null) {
      topicOffset.deleted().remove(record.partition());
      return event.table() == null;
    }
    String last = topicOffset.deleted().put(record.partition(), Long.toString(record.offset()));
    byte[] lastKey = deletedKeys.put(new TopicPartition(record.topic(), record.partition()), key);
    if (event.table() != null || last == null) {
      return false;
    }
    return lastKey != null
        ? Arrays.equals(key, lastKey)
        // Release 0.1.0 stored the key's digest.
        : last.equals(Long.toString(record.offset() - 1))
            || last.equals(Digests.hex(new String(key, ISO_8859_1)));
  }

  /**
   * Gives a tombstone its table. Returns null for one whose topic has had no row.
   *
   * @throws UnreadableException if its topic has several tables
   */
  static @Nullable DebeziumEvent withTable(DebeziumEvent event, TopicOffset topicOffset) {
    if (event.table() != null) {
      return event;
    }
    if (topicOffset.tables().size() > 1) {
      throw unplaced("its topic has several tables");
    }
    List<String> databases = topicOffset.databases();
    TableId table = topicOffset.onlyTable();
    return table == null
        ? null
        : event.of(table, databases.isEmpty() ? null : databases.get(databases.size() - 1));
  }

  /** Refuses a tombstone whose key does not tell which row of its table it is for. */
  static void requireRow(DebeziumEvent tombstone, TableInference inference) {
    if (!inference.isIdentifiedBy(requireNonNull(tombstone.table()), tombstone.key())) {
      throw unplaced("its key lacks the table's key columns");
    }
  }

  private static UnreadableException unplaced(String why) {
    return new UnreadableException(
        "it is a tombstone without its delete, and %s. Delete its row from the table yourself, and discard this"
            .formatted(why));
  }
}
