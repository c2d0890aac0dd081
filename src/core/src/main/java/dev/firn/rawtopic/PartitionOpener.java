package dev.firn.rawtopic;

import dev.firn.buffer.control.ControlEntry;
import dev.firn.buffer.control.ControlTopic;
import dev.firn.config.TopicSettings;
import dev.firn.kafka.ClusterMetadata;
import dev.firn.rawtopic.table.RawTableManager;
import dev.firn.rawtopic.table.TopicHeldException;
import dev.firn.snowflake.ChannelReports;
import dev.firn.snowflake.sql.QualifiedName;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import org.apache.kafka.common.TopicPartition;

/** Decides where each partition goes on, and names what Kafka no longer has. */
record PartitionOpener(
    TopicSettings block,
    ControlTopic controlTopic,
    ClusterMetadata cluster,
    RawTableManager tables,
    RawProgressTracker progress,
    ChannelReports reports,
    ReloadDeduplicator deduplicator) {

  /**
   * Readies the topic's table, and opens these partitions of it.
   *
   * @throws TopicHeldException if a person must act first
   */
  List<OpenPartition> open(String topic, String topicId, List<TopicPartition> partitions) {
    QualifiedName table = tables.tableOf(topic);
    StoredPositions stored = StoredPositions.read(block, Map.of(topic, topicId), controlTopic);
    List<TopicPartition> unseen =
        partitions.stream().filter(partition -> stored.nextOffset(partition).isEmpty()).toList();
    Map<TopicPartition, Long> beginnings = cluster.beginnings(partitions);
    Map<TopicPartition, Long> firstOffsets = new HashMap<>(beginnings);
    if (block.takesOver() != null && !unseen.isEmpty()) {
      ConnectorTakeover takeover =
          new ConnectorTakeover(block, block.takesOver(), cluster, tables, reports);
      firstOffsets.putAll(takeover.starts(table, unseen, beginnings));
    }
    tables.ready(table);
    reports.watchKeptFiles(table.sql());
    Map<TopicPartition, Long> ends = cluster.ends(partitions);
    List<OpenPartition> allOpened = new ArrayList<>();
    for (TopicPartition partition : partitions) {
      long beginning = beginnings.getOrDefault(partition, 0L);
      long next = stored.nextOffset(partition).orElse(firstOffsets.getOrDefault(partition, 0L));
      long end = ends.getOrDefault(partition, next);
      requireWithin(partition, next, end);
      if (next < beginning) {
        reportDeleted(partition, table, next, beginning);
      }
      long start = Math.max(next, beginning);
      OpenPartition opened =
          new OpenPartition(block, partition, table, stored.stream(partition), start);
      allOpened.add(opened);
      stored.reload(partition).ifPresent(reload -> deduplicator.follow(opened, reload, end));
    }
    allOpened.forEach(opened -> progress.open(opened, stored.progress(opened.topicPartition)));
    return allOpened;
  }

  /**
   * Opens a partition for a topic's dead letters, whose offsets are those of the topic that holds
   * them.
   */
  OpenPartition openForReplays(String topic, String deadLetterTopic) {
    String id =
        cluster.topicIds(List.of(deadLetterTopic)).getOrDefault(deadLetterTopic, deadLetterTopic);
    QualifiedName table = tables.tableOf(topic);
    tables.ready(table);
    TopicPartition partition = new TopicPartition(topic, OpenPartition.REPLAYS);
    OpenPartition opened = new OpenPartition(block, partition, table, id, 0);
    progress.open(opened, controlTopic.get(ControlEntry.RAW_PROGRESS, opened.progressKey()));
    return opened;
  }

  private void reportDeleted(
      TopicPartition partition, QualifiedName table, long next, long beginning) {
    String cause =
        "Kafka deleted offsets %d to %d of partition %d before they were known to be in %s. Firn went on after them. Raise the topic's retention"
            .formatted(next, beginning - 1, partition.partition(), table);
    new GapReporter(controlTopic).report(partition, next, cause);
  }

  /** Kafka gives such offsets out again, and the channel would skip the new records. */
  private void requireWithin(TopicPartition partition, long next, long end) {
    if (next > end) {
      String cause =
          "Partition %d is shorter than what was loaded of it, which ends before offset %d. Records that get lower offsets are passed over: load them with `firn reload`"
              .formatted(partition.partition(), next);
      new GapReporter(controlTopic).report(partition, next, cause);
      throw new TopicHeldException(cause);
    }
  }
}
