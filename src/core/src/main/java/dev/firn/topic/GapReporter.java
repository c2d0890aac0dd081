package dev.firn.topic;

import dev.firn.buffer.state.Board;
import dev.firn.buffer.state.Landed;
import dev.firn.buffer.state.Section;
import java.time.Instant;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import org.apache.kafka.clients.consumer.ConsumerRecord;
import org.apache.kafka.common.TopicPartition;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Posts a block's gaps, and returns once Kafka has them. */
record GapReporter(Board board) {

  private static final Logger LOG = LoggerFactory.getLogger(GapReporter.class);

  void report(TopicPartition partition, long offset, String cause) {
    post(new Gap(partition.topic(), partition.partition(), offset, cause, Instant.now(), false));
  }

  /**
   * Shows each partition's first overflow that leaves a NULL. A raw table's rows never change, so
   * it needs attention until a person discards it or loads the records again.
   */
  void reportNullOverflows(List<Incoming> batch) {
    List<Incoming> overflowed =
        batch.stream().filter(each -> each.nullOverflow != null && each.row != null).toList();
    if (overflowed.isEmpty()) {
      return;
    }
    Set<String> reported = new HashSet<>();
    board.read(Section.RAW_GAPS).values().stream()
        .filter(Gap::nullOverflow)
        .forEach(gap -> reported.add(Landed.key(gap.topic(), gap.partition())));
    for (Incoming first : overflowed) {
      ConsumerRecord<?, ?> at = first.record;
      if (reported.add(Landed.key(at.topic(), at.partition()))) {
        String cause =
            "A value does not fit column %s of %s, at offset %d of partition %d and perhaps later. It is NULL, and _FIRN_OVERFLOW has its text. Replace the column and run `firn reload`, or accept it with `firn dead-letters discard %s`"
                .formatted(
                    first.nullOverflow, first.lane.table, at.offset(), at.partition(), first);
        post(new Gap(at.topic(), at.partition(), at.offset(), cause, Instant.now(), true));
      }
    }
  }

  private void post(Gap gap) {
    Gap known = board.get(Section.RAW_GAPS, gap.id());
    if (known == null || !known.cause().equals(gap.cause())) {
      board.post(Section.RAW_GAPS, gap.id(), gap);
      LOG.error("Gap in topic {}: {}", gap.topic(), gap.cause());
    }
  }
}
