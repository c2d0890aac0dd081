package dev.firn.topic;

import dev.firn.buffer.state.Board;
import dev.firn.buffer.state.Section;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import org.apache.kafka.common.TopicPartition;

/**
 * Shows a partition's first overflow that leaves a NULL as a gap. A raw table's rows never change,
 * so it needs attention until a person discards it or loads the records again.
 */
final class NullOverflowNotices {

  private static final String START = "A value does not fit ";

  private final Board board;

  NullOverflowNotices(Board board) {
    this.board = board;
  }

  void post(List<Incoming> batch) {
    List<Incoming> overflowed =
        batch.stream().filter(each -> each.nullOverflow != null && each.row != null).toList();
    if (overflowed.isEmpty()) {
      return;
    }
    Set<TopicPartition> noticed = new HashSet<>();
    board.read(Section.RAW_GAPS).values().stream()
        .filter(gap -> gap.cause().startsWith(START))
        .forEach(gap -> noticed.add(new TopicPartition(gap.topic(), gap.partition())));
    for (Incoming first : overflowed) {
      TopicPartition partition = new TopicPartition(first.record.topic(), first.record.partition());
      if (noticed.add(partition)) {
        Gap.post(
            board,
            partition,
            first.record.offset(),
            START
                + "column %s of %s, at offset %d of partition %d and perhaps later. It is NULL, and _FIRN_OVERFLOW has its text. Replace the column and run `firn reload`, or accept it with `firn dead-letters discard %s`"
                    .formatted(
                        first.nullOverflow,
                        first.lane.table,
                        first.record.offset(),
                        partition.partition(),
                        first));
      }
    }
  }
}
