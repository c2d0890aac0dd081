package dev.firn.rawtopic;

import dev.firn.buffer.control.ControlEntry;
import dev.firn.buffer.control.ControlTopic;
import dev.firn.buffer.control.LandedOffset;
import dev.firn.buffer.control.raw.RawTopicGap;
import java.time.Instant;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import org.apache.kafka.clients.consumer.ConsumerRecord;
import org.apache.kafka.common.TopicPartition;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Posts a block's gaps, and returns once Kafka has them. */
record GapReporter(ControlTopic controlTopic) {

  private static final Logger LOG = LoggerFactory.getLogger(GapReporter.class);

  void report(TopicPartition partition, long offset, String cause) {
    post(
        new RawTopicGap(
            partition.topic(), partition.partition(), offset, cause, Instant.now(), false));
  }

  /**
   * Shows each partition's first overflow that leaves a NULL. A raw table's rows never change, so
   * it needs attention until a person discards it or loads the records again.
   */
  void reportNullOverflows(List<RawRecord> batch) {
    List<RawRecord> overflowed =
        batch.stream().filter(each -> each.nullOverflow != null && each.row != null).toList();
    if (overflowed.isEmpty()) {
      return;
    }
    Set<String> reported = new HashSet<>();
    controlTopic.read(ControlEntry.RAW_GAPS).values().stream()
        .filter(RawTopicGap::nullOverflow)
        .forEach(gap -> reported.add(LandedOffset.key(gap.topic(), gap.partition())));
    for (RawRecord first : overflowed) {
      ConsumerRecord<?, ?> at = first.record;
      if (reported.add(LandedOffset.key(at.topic(), at.partition()))) {
        String cause =
            "A value does not fit column %s of %s, at offset %d of partition %d and perhaps later. It is NULL, and _FIRN_OVERFLOW has its text. Replace the column and run `firn reload`, or accept it with `firn dead-letters discard %s`"
                .formatted(
                    first.nullOverflow,
                    first.openPartition.table,
                    at.offset(),
                    at.partition(),
                    first);
        post(new RawTopicGap(at.topic(), at.partition(), at.offset(), cause, Instant.now(), true));
      }
    }
  }

  private void post(RawTopicGap gap) {
    RawTopicGap known = controlTopic.get(ControlEntry.RAW_GAPS, gap.id());
    if (known == null || !known.cause().equals(gap.cause())) {
      controlTopic.post(ControlEntry.RAW_GAPS, gap.id(), gap);
      LOG.error("Gap in topic {}: {}", gap.topic(), gap.cause());
    }
  }
}
