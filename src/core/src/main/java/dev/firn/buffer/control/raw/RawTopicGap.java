package dev.firn.buffer.control.raw;

import java.time.Instant;

/**
 * A way in which a table may differ from its raw topic, such as records that Firn does not have. It
 * is shown until it is discarded.
 *
 * @param nullOverflow whether it stands for a partition's values that overflowed, and left a NULL
 */
public record RawTopicGap(
    String topic, int partition, long offset, String cause, Instant at, boolean nullOverflow) {

  public String id() {
    return topic + "/" + partition + "/" + offset;
  }
}
