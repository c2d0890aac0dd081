package dev.firn.topic;

import dev.firn.buffer.state.Board;
import dev.firn.buffer.state.Section;
import java.time.Instant;
import org.apache.kafka.common.TopicPartition;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * A way in which a table may differ from its topic, such as records that Firn does not have. It is
 * shown until it is discarded.
 */
public record Gap(String topic, int partition, long offset, String cause, Instant at) {

  private static final Logger LOG = LoggerFactory.getLogger(Gap.class);

  public String id() {
    return topic + "/" + partition + "/" + offset;
  }

  /** Returns once Kafka has it. */
  static void post(Board board, TopicPartition partition, long offset, String cause) {
    Gap gap = new Gap(partition.topic(), partition.partition(), offset, cause, Instant.now());
    Gap known = board.read(Section.RAW_GAPS).get(gap.id());
    if (known == null || !known.cause.equals(cause)) {
      board.post(Section.RAW_GAPS, gap.id(), gap);
      LOG.error("Gap in topic {}: {}", gap.topic, cause);
    }
  }
}
