package dev.firn.buffer.control;

/**
 * The last record of a partition that Snowflake has committed to the change log.
 *
 * @param topicId tells a topic from a later one of the same name, whose offsets start again
 * @param generation of the table's {@link RewindRequest} under which it landed, or 0
 */
public record LandedOffset(String topicId, long offset, long seq, long generation) {

  public static String key(String topic, int partition) {
    return topic + "/" + partition;
  }
}
