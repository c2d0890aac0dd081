package dev.firn.topic;

import dev.firn.buffer.ClusterView;
import dev.firn.buffer.SourceBuffer;
import dev.firn.buffer.state.Board;
import dev.firn.buffer.state.Section;
import dev.firn.config.TopicSettings;
import dev.firn.snowflake.ChannelReports;
import dev.firn.warehouse.Target;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import org.apache.kafka.common.TopicPartition;
import org.jspecify.annotations.Nullable;

/** Decides where each partition goes on, and names what Kafka no longer has. */
final class Placer {
  private final TopicSettings block;
  private final Board board;
  private final ClusterView cluster;
  private final Tables tables;
  private final Ledger ledger;
  private final ChannelReports reports;
  private final ReloadDeduplicator deduplicator;

  Placer(
      TopicSettings block,
      SourceBuffer buffer,
      Tables tables,
      Ledger ledger,
      ChannelReports reports,
      ReloadDeduplicator deduplicator) {
    this.deduplicator = deduplicator;
    this.reports = reports;
    this.block = block;
    this.board = buffer.board();
    this.cluster = new ClusterView(buffer.cluster());
    this.tables = tables;
    this.ledger = ledger;
  }

  /**
   * Readies the topic's table, and opens a lane for each of these partitions of it.
   *
   * @throws HeldException if a person must act first
   */
  List<Lane> place(String topic, String topicId, List<TopicPartition> partitions) {
    String name = TableNames.of(block, topic);
    Target table = tables.resolve(name);
    Map<String, Progress> posted = board.read(Section.RAW_PROGRESS);
    Map<String, Reload> reloads = board.read(Section.RAW_RELOADS);
    Map<TopicPartition, Long> wanted = new HashMap<>();
    List<TopicPartition> unseen = new ArrayList<>();
    for (TopicPartition partition : partitions) {
      String key = Progress.key(partition);
      remembered(posted.get(key), reloads.get(key), name, topicId)
          .ifPresentOrElse(next -> wanted.put(partition, next), () -> unseen.add(partition));
    }
    Map<TopicPartition, Long> beginnings = cluster.beginnings(partitions);
    if (block.takesOver() != null && !unseen.isEmpty()) {
      wanted.putAll(
          new Takeover(block, block.takesOver(), cluster, tables, reports)
              .starts(table, unseen, beginnings));
    }
    tables.ready(table);
    reports.watchKeptFiles(table.sql());
    Map<TopicPartition, Long> ends = cluster.ends(partitions);
    List<Lane> lanes = new ArrayList<>();
    for (TopicPartition partition : partitions) {
      String key = Progress.key(partition);
      long beginning = beginnings.getOrDefault(partition, 0L);
      long next = wanted.getOrDefault(partition, beginning);
      requireWithin(partition, next, ends.getOrDefault(partition, next));
      if (next < beginning) {
        reportDeleted(partition, table, next, beginning);
      }
      String stream = Reload.stream(reloads.get(key), name, topicId);
      Lane lane =
          new Lane(block.pipeline(), partition, name, table, stream, Math.max(next, beginning));
      lanes.add(lane);
      Reload.holding(reloads.get(key), name, topicId)
          .ifPresent(reload -> deduplicator.follow(lane, reload, ends.getOrDefault(partition, 0L)));
    }
    lanes.forEach(lane -> ledger.open(lane, posted.get(Progress.key(lane.partition))));
    return lanes;
  }

  /** A lane for a topic's dead letters, whose offsets are those of the topic that holds them. */
  Lane placeReplays(String topic, String lettersId) {
    String name = TableNames.of(block, topic);
    Target table = tables.resolve(name);
    tables.ready(table);
    TopicPartition partition = new TopicPartition(topic, Lane.REPLAYS);
    Lane lane = new Lane(block.pipeline(), partition, name, table, lettersId, 0);
    ledger.open(lane, board.read(Section.RAW_PROGRESS).get(Progress.key(partition)));
    return lane;
  }

  /** The offset to go on from; none for a partition that was never loaded into this table. */
  static Optional<Long> remembered(
      @Nullable Progress posted, @Nullable Reload asked, String table, String topicId) {
    if (posted != null && posted.isOf(table, Reload.stream(asked, table, topicId))) {
      return Optional.of(posted.next());
    }
    // Without a reload, it is a new topic of an old name, and all of it is due.
    return Reload.holding(asked, table, topicId)
        .map(Reload::offset)
        .or(() -> Optional.ofNullable(posted).filter(p -> p.table().equals(table)).map(p -> 0L));
  }

  private void reportDeleted(TopicPartition partition, Target table, long next, long beginning) {
    Gap.post(
        board,
        partition,
        next,
        "Kafka deleted offsets %d to %d of partition %d before they were known to be in %s. Firn went on after them. Raise the topic's retention"
            .formatted(next, beginning - 1, partition.partition(), table));
  }

  /** Kafka gives such offsets out again, and the channel would skip the new records. */
  private void requireWithin(TopicPartition partition, long next, long end) {
    if (next > end) {
      String cause =
          "Partition %d is shorter than what was loaded of it, which ends before offset %d. Records that get lower offsets are passed over: load them with `firn reload`"
              .formatted(partition.partition(), next);
      Gap.post(board, partition, next, cause);
      throw new HeldException(cause);
    }
  }
}
