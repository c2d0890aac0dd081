package dev.firn.debeziumtopic;

import dev.firn.debeziumtopic.event.DebeziumEvent;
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
}
