package dev.firn.debeziumtopic;

import dev.firn.debeziumtopic.event.DebeziumEvent;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.Map;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.function.Consumer;
import java.util.function.Predicate;
import org.apache.kafka.common.TopicPartition;

/** The changes that a partition has had. */
interface EventHistory {

  int RECORDS_AT_FIRST = 1000;

  /** Those between two offsets, in their order. */
  void events(TopicPartition partition, long from, long end, Consumer<DebeziumEvent> sink);

  /** Hands over ever earlier stretches before an offset, until one has a change that is enough. */
  default void searchBack(TopicPartition partition, long end, Predicate<DebeziumEvent> isEnough) {
    AtomicBoolean enough = new AtomicBoolean();
    for (long to = end, size = RECORDS_AT_FIRST; to > 0 && !enough.get(); to -= size, size *= 2) {
      events(
          partition,
          Math.max(0, to - size),
          to,
          event -> enough.compareAndSet(false, isEnough.test(event)));
    }
  }

  /**
   * The table's changes that were made no earlier than a snapshot's first row, and came before it.
   *
   * @param ends how far the topic's other partitions have been delivered
   */
  default List<DebeziumEvent> overtakers(DebeziumEvent first, Map<TopicPartition, Long> ends) {
    List<DebeziumEvent> found = new ArrayList<>();
    Predicate<DebeziumEvent> reachesBack =
        other -> {
          boolean isEarlier = other.sentAt().isBefore(first.sentAt());
          if (!isEarlier && other.isOfSameTable(first)) {
            found.add(other);
          }
          return isEarlier;
        };
    ends.forEach((partition, end) -> searchBack(partition, end, reachesBack));
    found.sort(Comparator.comparing(DebeziumEvent::sentAt));
    return found;
  }
}
