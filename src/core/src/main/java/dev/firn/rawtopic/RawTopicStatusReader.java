package dev.firn.rawtopic;

import dev.firn.buffer.DeadLetter;
import dev.firn.buffer.control.ControlEntry;
import dev.firn.buffer.control.ControlTopic;
import dev.firn.buffer.control.raw.RawTopicGap;
import dev.firn.buffer.control.raw.RawTopicHold;
import dev.firn.buffer.control.raw.RawTopicProgress;
import dev.firn.config.TopicSettings;
import dev.firn.kafka.ClusterMetadata;
import dev.firn.rawtopic.table.ConnectorTableNames;
import java.time.Instant;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.SortedSet;
import java.util.TreeSet;
import java.util.stream.Collectors;
import org.apache.kafka.common.TopicPartition;

/** Sets what a block's control topic says against what its topics hold now. */
final class RawTopicStatusReader {

  private final Map<String, List<TopicPartition>> partitions;
  private final Map<TopicPartition, Long> beginnings;
  private final Map<TopicPartition, Long> ends;
  private final StoredPositions stored;
  private final Map<String, Long> finishedReloads;
  private final Map<String, RawTopicHold> holds;

  RawTopicStatusReader(TopicSettings block, ControlTopic controlTopic, ClusterMetadata cluster) {
    Map<String, String> ids = cluster.topics(block::includes);
    List<TopicPartition> all = cluster.partitions(ids.keySet());
    this.partitions = all.stream().collect(Collectors.groupingBy(TopicPartition::topic));
    this.beginnings = cluster.beginnings(all);
    this.ends = cluster.ends(all);
    this.stored = StoredPositions.read(block, ids, controlTopic);
    this.finishedReloads = controlTopic.read(ControlEntry.RAW_RELOADS_FINISHED);
    this.holds = controlTopic.read(ControlEntry.RAW_HOLDS);
  }

  /** Also the patterns that match nothing, which may be mistyped, and deleted topics' faults. */
  List<RawTopicStatus> topics(List<DeadLetter> deadLetters, List<RawTopicGap> gaps) {
    SortedSet<String> names = new TreeSet<>(stored.topicIds().keySet());
    deadLetters.forEach(deadLetter -> names.add(deadLetter.topic()));
    gaps.forEach(gap -> names.add(gap.topic()));
    stored.block().match().stream()
        .filter(pattern -> names.stream().noneMatch(pattern::matches))
        .toList()
        .forEach(pattern -> names.add(pattern.toString()));
    return names.stream().map(topic -> topic(topic, deadLetters, gaps)).toList();
  }

  /** A topic that has gone meanwhile is not waited for. */
  boolean hasReached(Map<TopicPartition, Long> goal) {
    return goal.entrySet().stream()
        .filter(end -> ends.containsKey(end.getKey()))
        .allMatch(end -> next(end.getKey()) >= end.getValue() && !isReloading(end.getKey()));
  }

  private boolean isReloading(TopicPartition partition) {
    Long finished = finishedReloads.get(RawTopicProgress.key(partition));
    return stored.reload(partition).filter(reload -> reload.isUnfinished(finished)).isPresent();
  }

  /** The first offset that is still to land. */
  private long next(TopicPartition partition) {
    return Math.max(
        beginnings.getOrDefault(partition, 0L), stored.nextOffset(partition).orElse(0L));
  }

  private RawTopicStatus topic(String topic, List<DeadLetter> deadLetters, List<RawTopicGap> gaps) {
    List<String> notes = new ArrayList<>();
    gaps.stream().filter(gap -> gap.topic().equals(topic)).forEach(gap -> notes.add(gap.cause()));
    long lost = deadLetters.stream().filter(deadLetter -> deadLetter.topic().equals(topic)).count();
    if (!stored.topicIds().containsKey(topic)) {
      return new RawTopicStatus(topic, null, "absent", 0, null, lost, notes);
    }
    String table = ConnectorTableNames.of(stored.block(), topic);
    long lag = 0;
    Instant landedAt = null;
    for (TopicPartition partition : partitions.getOrDefault(topic, List.of())) {
      RawTopicProgress progress = stored.progress(partition);
      lag += Math.max(0, ends.getOrDefault(partition, 0L) - next(partition));
      if (progress != null && (landedAt == null || progress.at().isAfter(landedAt))) {
        landedAt = progress.at();
      }
    }
    boolean loading =
        lag > 0 || partitions.getOrDefault(topic, List.of()).stream().anyMatch(this::isReloading);
    RawTopicHold hold = holds.get(topic);
    String state =
        hold != null ? "held" : !notes.isEmpty() ? "gap" : loading ? "loading" : "current";
    if (hold != null && !notes.contains(hold.cause())) {
      notes.add(0, hold.cause());
    }
    return new RawTopicStatus(topic, table, state, lag, landedAt, lost, notes);
  }
}
