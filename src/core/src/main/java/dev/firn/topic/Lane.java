package dev.firn.topic;

import dev.firn.change.Digests;
import dev.firn.warehouse.Target;
import java.util.Locale;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CompletionStage;
import org.apache.kafka.common.TopicPartition;

/**
 * One partition's way into its table, from the time it was placed until it is closed: by a
 * rebalance, a reload, a failure or a new topic of that name. Its records are then read again.
 */
final class Lane {
  /** The partition of the lane on which a topic's dead letters are replayed. */
  static final int REPLAYS = -1;

  private static final int LONGEST_TOPIC = 150;

  final TopicPartition partition;
  final String tableName;
  final Target table;
  final String channel;
  final String stream;

  private CompletionStage<Void> tail = CompletableFuture.completedFuture(null);
  private long polled;
  private volatile long sent;
  private volatile long landed;
  private volatile boolean open = true;

  /**
   * @param tableName as the settings give it
   */
  Lane(
      String pipeline,
      TopicPartition partition,
      String tableName,
      Target table,
      String stream,
      long start) {
    this.partition = partition;
    this.tableName = tableName;
    this.table = table;
    this.channel = channel(pipeline, partition);
    this.stream = stream;
    this.polled = start;
    this.sent = start;
    this.landed = start;
  }

  /** The digest tells topics apart that differ only in letter case or punctuation. */
  private static String channel(String pipeline, TopicPartition partition) {
    String topic = partition.topic();
    return String.join(
            "_",
            pipeline,
            topic.substring(0, Math.min(topic.length(), LONGEST_TOPIC)),
            Digests.hex(pipeline + "/" + topic).substring(0, 8),
            partition.partition() == REPLAYS ? "REPLAY" : "" + partition.partition())
        .replaceAll("\\W", "_")
        .toUpperCase(Locale.ROOT);
  }

  boolean replays() {
    return partition.partition() == REPLAYS;
  }

  void polled(long offset) {
    polled = offset + 1;
  }

  /** All below the offset counts as landed once this is committed, and all that was sent before. */
  void send(long next, CompletionStage<Void> committed) {
    sent = next;
    tail = tail.thenCombine(committed, (earlier, these) -> next).thenAccept(this::land);
  }

  /** Moves past offsets that hold no record, such as a transaction's marker. */
  void reached(long position) {
    if (polled == sent && position > sent) {
      polled = position;
      send(position, CompletableFuture.completedFuture(null));
    }
  }

  private void land(long next) {
    landed = next;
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
