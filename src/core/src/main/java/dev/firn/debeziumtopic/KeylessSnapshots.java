package dev.firn.debeziumtopic;

import static java.util.Objects.requireNonNull;

import dev.firn.change.TableId;
import dev.firn.debeziumtopic.event.DebeziumEvent;
import dev.firn.debeziumtopic.event.EventSourceInfo.SnapshotRow;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.Map;
import java.util.function.Predicate;
import org.apache.kafka.common.TopicPartition;

/** Finds where a snapshot by Debezium begins, since it replaces all rows of a keyless table. */
final class KeylessSnapshots {

  private KeylessSnapshots() {}

  /** Sees each change of a keyless table in turn. Debezium marks a table's only row as its last. */
  static boolean beginsOne(DecodedRecord entry, DebeziumEvent event, TopicOffset topicOffset) {
    TableId table = requireNonNull(event.table());
    SnapshotRow row = event.source().snapshot();
    if (row == SnapshotRow.FIRST || row == SnapshotRow.MIDDLE) {
      topicOffset.betweenSnapshots().remove(table);
      return row == SnapshotRow.FIRST;
    }
    // In another partition, a later change can overtake a snapshot's last row.
    if (row == SnapshotRow.NONE && topicOffset.isPartitioned()) {
      return false;
    }
    boolean wasBetween = !topicOffset.betweenSnapshots().add(table);
    return row == SnapshotRow.LAST && wasBetween && !entry.wasReadBefore();
  }

  /**
   * The table's changes that were made no earlier than a snapshot's first row, and came before it.
   *
   * @param ends how far the topic's other partitions have been delivered
   */
  static List<DebeziumEvent> overtakers(
      DebeziumEvent first, Map<TopicPartition, Long> ends, EventHistory history) {
    List<DebeziumEvent> found = new ArrayList<>();
    Predicate<DebeziumEvent> reachesBack =
        other -> {
          boolean isEarlier = other.sentAt().isBefore(first.sentAt());
          if (!isEarlier && other.isOfSameTable(first)) {
            found.add(other);
          }
          return isEarlier;
        };
    ends.forEach((partition, end) -> history.searchBack(partition, end, reachesBack));
    found.sort(Comparator.comparing(DebeziumEvent::sentAt));
    return found;
  }
}
