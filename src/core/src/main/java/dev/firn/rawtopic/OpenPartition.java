package dev.firn.rawtopic;

import dev.firn.buffer.control.raw.RawTopicProgress;
import dev.firn.change.Digests;
import dev.firn.config.TopicSettings;
import dev.firn.rawtopic.table.ConnectorTableNames;
import dev.firn.snowflake.sql.QualifiedName;
import java.util.Locale;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CompletionStage;
import org.apache.commons.lang3.StringUtils;
import org.apache.kafka.common.TopicPartition;

/**
 * A partition that is being loaded into its table, from when it is opened until it is closed: by a
 * rebalance, a reload, a failure or a new topic of that name. Its records are then read again.
 */
final class OpenPartition {
  /** The partition number under which a topic's dead letters are replayed. */
  static final int REPLAYS = -1;

  private static final int LONGEST_TOPIC = 150;

  final TopicPartition topicPartition;

  /** As the settings give it. */
  final String tableName;

  final QualifiedName table;
  final String channel;
  final String stream;

  private CompletionStage<Void> tail = CompletableFuture.completedFuture(null);
  private long polled;
  private volatile long sent;
  private volatile long landed;
  private volatile boolean open = true;

  OpenPartition(
      TopicSettings block,
      TopicPartition topicPartition,
      QualifiedName table,
      String stream,
      long start) {
    this.topicPartition = topicPartition;
    this.tableName = ConnectorTableNames.of(block, topicPartition.topic());
    this.table = table;
    this.channel = channel(block.pipeline(), topicPartition);
    this.stream = stream;
    this.polled = start;
    this.sent = start;
    this.landed = start;
  }

  /** The digest tells topics apart that differ only in letter case or punctuation. */
  private static String channel(String pipeline, TopicPartition topicPartition) {
    String topic = topicPartition.topic();
    String start = StringUtils.left(topic, LONGEST_TOPIC);
    String digest = Digests.hex(pipeline + "/" + topic).substring(0, 8);
    String end = topicPartition.partition() == REPLAYS ? "REPLAY" : "" + topicPartition.partition();
    return String.join("_", pipeline, start, digest, end)
        .replaceAll("\\W", "_")
        .toUpperCase(Locale.ROOT);
  }

  String progressKey() {
    return RawTopicProgress.key(topicPartition);
  }

  boolean replays() {
    return topicPartition.partition() == REPLAYS;
  }

  void polled(long offset) {
    polled = offset + 1;
  }

  /** All below the offset counts as landed once this is committed, and all that was sent before. */
  void send(long next, CompletionStage<Void> committed) {
    sent = next;
    tail =
        tail.thenCombine(committed, (earlier, these) -> next).thenAccept(offset -> landed = offset);
  }

  /** Moves past offsets that hold no record, such as a transaction's marker. */
  void reached(long position) {
    if (polled == sent && position > sent) {
      polled = position;
      send(position, CompletableFuture.completedFuture(null));
    }
  }

  long sent() {
    return sent;
  }

  long landed() {
    return landed;
  }

  boolean isOpen() {
    return open;
  }

  void close() {
    open = false;
  }
}
