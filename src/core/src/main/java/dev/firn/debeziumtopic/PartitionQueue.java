package dev.firn.debeziumtopic;

import java.util.ArrayDeque;
import java.util.Deque;
import java.util.List;
import java.util.Set;
import org.apache.kafka.common.TopicPartition;

/** One partition's records that were fetched, and wait for older ones of other partitions. */
final class PartitionQueue {

  final TopicPartition partition;
  final Deque<DecodedRecord> records = new ArrayDeque<>();

  /** The stored offset when the stream took the partition up. */
  final long startOffset;

  /** The next offset to hand out, which lies before the stored one while it is read again. */
  long position;

  /** Whether it is yet to be fetched from. */
  boolean isNew = true;

  PartitionQueue(TopicPartition partition, long startOffset) {
    this.partition = partition;
    this.startOffset = startOffset;
    this.position = startOffset;
  }

  /** The offset of the next record to be fetched, unless there is a hole. */
  long expectedOffset() {
    return records.isEmpty() ? position : records.getLast().record().offset() + 1;
  }

  /**
   * Takes the records of a topic's partitions in the order they were sent.
   *
   * @param behind those with records that are yet to be fetched. It stops once one of them is
   *     empty, since those may be older
   */
  static void merge(
      List<PartitionQueue> queues, Set<PartitionQueue> behind, List<DecodedRecord> into) {
    while (true) {
      Deque<DecodedRecord> oldest = null;
      for (PartitionQueue queue : queues) {
        DecodedRecord first = queue.records.peekFirst();
        if (first == null && behind.contains(queue)) {
          return;
        }
        if (first != null
            && (oldest == null || first.sentAt().isBefore(oldest.getFirst().sentAt()))) {
          oldest = queue.records;
        }
      }
      if (oldest == null) {
        return;
      }
      into.add(oldest.removeFirst());
    }
  }
}
