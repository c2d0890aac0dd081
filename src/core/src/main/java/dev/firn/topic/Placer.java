package dev.firn.topic;

import dev.firn.buffer.ClusterView;
import dev.firn.buffer.state.Board;
import dev.firn.buffer.state.Section;
import dev.firn.config.TopicSettings;
import dev.firn.snowflake.ChannelReports;
import dev.firn.warehouse.Target;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import org.apache.kafka.common.TopicPartition;

/** Decides where each partition goes on, and names what Kafka no longer has. */
record Placer(
    TopicSettings block,
    Board board,
    ClusterView cluster,
    Tables tables,
    Ledger ledger,
    ChannelReports reports,
    ReloadDeduplicator deduplicator) {

  /**
   * Readies the topic's table, and opens these partitions of it.
   *
   * @throws HeldException if a person must act first
   */
  List<Lane> place(String topic, String topicId, List<TopicPartition> partitions) {
    String name = TableNames.of(block, topic);
    Target table = tables.resolve(name);
    StoredPositions stored = StoredPositions.read(block, Map.of(topic, topicId), board);
    List<TopicPartition> unseen =
        partitions.stream().filter(partition -> stored.nextOffset(partition).isEmpty()).toList();
    Map<TopicPartition, Long> beginnings = cluster.beginnings(partitions);
    Map<TopicPartition, Long> firstOffsets = new HashMap<>(beginnings);
    if (block.takesOver() != null && !unseen.isEmpty()) {
      Takeover takeover = new Takeover(block, block.takesOver(), cluster, tables, reports);
      firstOffsets.putAll(takeover.starts(table, unseen, beginnings));
    }
    tables.ready(table);
    reports.watchKeptFiles(table.sql());
    Map<TopicPartition, Long> ends = cluster.ends(partitions);
    List<Lane> lanes = new ArrayList<>();
    for (TopicPartition partition : partitions) {
      long beginning = beginnings.getOrDefault(partition, 0L);
      long next = stored.nextOffset(partition).orElse(firstOffsets.getOrDefault(partition, 0L));
      long end = ends.getOrDefault(partition, next);
      requireWithin(partition, next, end);
      if (next < beginning) {
        reportDeleted(partition, table, next, beginning);
      }
      long start = Math.max(next, beginning);
      Lane lane =
          new Lane(block.pipeline(), partition, name, table, stored.stream(partition), start);
      lanes.add(lane);
      stored.reload(partition).ifPresent(reload -> deduplicator.follow(lane, reload, end));
    }
    lanes.forEach(lane -> ledger.open(lane, stored.progress(lane.partition)));
    return lanes;
  }

  /**
   * Opens a partition for a topic's dead letters, whose offsets are those of the topic that holds
   * them.
   */
  Lane placeReplays(String topic, String deadLetterTopic) {
    String id =
        cluster.topicIds(List.of(deadLetterTopic)).getOrDefault(deadLetterTopic, deadLetterTopic);
    String name = TableNames.of(block, topic);
    Target table = tables.resolve(name);
    tables.ready(table);
    TopicPartition partition = new TopicPartition(topic, Lane.REPLAYS);
    Lane lane = new Lane(block.pipeline(), partition, name, table, id, 0);
    ledger.open(lane, board.get(Section.RAW_PROGRESS, Progress.key(partition)));
    return lane;
  }

  private void reportDeleted(TopicPartition partition, Target table, long next, long beginning) {
    String cause =
        "Kafka deleted offsets %d to %d of partition %d before they were known to be in %s. Firn went on after them. Raise the topic's retention"
            .formatted(next, beginning - 1, partition.partition(), table);
    new GapReporter(board).report(partition, next, cause);
  }

  /** Kafka gives such offsets out again, and the channel would skip the new records. */
  private void requireWithin(TopicPartition partition, long next, long end) {
    if (next > end) {
      String cause =
          "Partition %d is shorter than what was loaded of it, which ends before offset %d. Records that get lower offsets are passed over: load them with `firn reload`"
              .formatted(partition.partition(), next);
      new GapReporter(board).report(partition, next, cause);
      throw new HeldException(cause);
    }
  }
}
