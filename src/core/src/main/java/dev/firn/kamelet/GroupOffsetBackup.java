package dev.firn.kamelet;

import dev.firn.buffer.PipelineCluster;
import dev.firn.buffer.PipelineJournal;
import dev.firn.buffer.control.ControlEntry;
import dev.firn.buffer.control.ControlTopic;
import dev.firn.kafka.ClusterMetadata;
import java.time.Duration;
import java.time.Instant;
import java.util.Collection;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.regex.Pattern;
import java.util.stream.Collectors;
import org.apache.kafka.clients.consumer.OffsetAndMetadata;
import org.apache.kafka.common.TopicPartition;

/**
 * A copy of a group's offsets in the journal. Kafka forgets those of a group that stays away, or
 * whose topic is deleted, and the group then looks like one that has never read anything.
 */
public final class GroupOffsetBackup implements AutoCloseable {

  /** By {@code GROUP/TOPIC/PARTITION}. */
  private static final ControlEntry<StoredOffset> OFFSETS =
      new ControlEntry<>("feed", StoredOffset.class);

  /** By {@code GROUP/PATTERN}: when the group first read those topics. */
  private static final ControlEntry<Instant> BEGUN =
      new ControlEntry<>("feed-begun", Instant.class);

  private static final Duration SAVE_EVERY = Duration.ofSeconds(10);

  private final ClusterMetadata cluster;
  private final PipelineJournal journal;
  private final String group;
  private final Pattern topics;
  private final Map<TopicPartition, Long> unsaved = new HashMap<>();

  /** As they were when first read, so that no old offset is saved under a new topic's id. */
  private final Map<String, String> idsRead = new HashMap<>();

  private Instant nextSave = Instant.MIN;

  /** The next offset to read. Part of a stored format. */
  record StoredOffset(String topicId, long offset) {}

  GroupOffsetBackup(PipelineCluster cluster, String group, Pattern topics) {
    this.cluster = new ClusterMetadata(cluster);
    this.journal = cluster.openJournal();
    this.group = group;
    this.topics = topics;
  }

  /** The topics in which some group has a place. */
  public static Set<String> topicsRead(ControlTopic journal) {
    return journal.read(OFFSETS).keySet().stream()
        .map(key -> key.replaceFirst(".*/([^/]+)/\\d+$", "$1"))
        .collect(Collectors.toSet());
  }

  /** A new group is owed only what its topics still have, but all of any later partition. */
  void begin() {
    String key = group + "/" + topics.pattern();
    if (journal.controlTopic().get(BEGUN, key) == null) {
      idsRead.putAll(ids());
      List<TopicPartition> partitions = cluster.partitions(idsRead.keySet());
      unsaved.putAll(cluster.beginnings(partitions));
      unsaved.putAll(cluster.committed(group));
      save();
      journal.controlTopic().post(BEGUN, key, Instant.now());
    }
  }

  /**
   * Where to go on in partitions for which Kafka has no offset of the group.
   *
   * @throws IllegalStateException if one is of a topic that has replaced the one that was read
   */
  Map<TopicPartition, Long> resume(Collection<TopicPartition> partitions) {
    Map<String, StoredOffset> storedOffsets = journal.controlTopic().read(OFFSETS);
    Map<String, String> ids = ids();
    Map<TopicPartition, Long> offsets = new HashMap<>();
    for (TopicPartition partition : partitions) {
      StoredOffset stored = storedOffsets.get(key(partition));
      if (stored != null && !stored.topicId().equals(ids.get(partition.topic()))) {
        throw gap("Topic %s was deleted and made again".formatted(partition.topic()));
      }
      offsets.put(partition, stored == null ? 0 : stored.offset());
    }
    return offsets;
  }

  IllegalStateException gap(String what) {
    return new IllegalStateException(
        "%s, so the group %s has missed records. To go on without them, give the kamelet another group, which starts from the oldest record; or stop Firn and reset this group's offsets."
            .formatted(what, group));
  }

  /** Takes what the group has committed, and saves it now and then. */
  void advance(Map<TopicPartition, OffsetAndMetadata> committed) {
    if (!committed.keySet().stream().map(TopicPartition::topic).allMatch(idsRead::containsKey)) {
      ids().forEach(idsRead::putIfAbsent);
    }
    committed.forEach((partition, next) -> unsaved.put(partition, next.offset()));
    if (!unsaved.isEmpty() && Instant.now().isAfter(nextSave)) {
      save();
    }
  }

  void save() {
    if (unsaved.isEmpty()) {
      return;
    }
    Map<String, StoredOffset> storedOffsets = new HashMap<>();
    for (Map.Entry<TopicPartition, Long> next : unsaved.entrySet()) {
      String id = idsRead.get(next.getKey().topic());
      if (id != null) {
        storedOffsets.put(key(next.getKey()), new StoredOffset(id, next.getValue()));
      }
    }
    journal.controlTopic().post(OFFSETS, storedOffsets);
    unsaved.clear();
    nextSave = Instant.now().plus(SAVE_EVERY);
  }

  private Map<String, String> ids() {
    return cluster.topics(topics.asMatchPredicate());
  }

  private String key(TopicPartition partition) {
    return group + "/" + partition.topic() + "/" + partition.partition();
  }

  @Override
  public void close() {
    journal.close();
  }
}
