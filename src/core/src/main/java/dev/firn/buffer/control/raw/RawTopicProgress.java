package dev.firn.buffer.control.raw;

import dev.firn.buffer.control.LandedOffset;
import java.time.Instant;
import org.apache.kafka.common.TopicPartition;

/**
 * How far a partition has landed. It may lag behind Snowflake, never lead it: what is read twice is
 * skipped by its channel.
 *
 * @param stream what the offsets count in: the topic's id, and the reload if there was one
 * @param next every record below this offset has landed, was dropped or was set aside
 * @param skipped Snowflake's count of the rows that it skipped on the channel
 */
public record RawTopicProgress(String table, String stream, long next, long skipped, Instant at) {

  public static String key(TopicPartition partition) {
    return LandedOffset.key(partition.topic(), partition.partition());
  }

  public boolean isOf(String otherTable, String otherStream) {
    return table.equals(otherTable) && stream.equals(otherStream);
  }
}
