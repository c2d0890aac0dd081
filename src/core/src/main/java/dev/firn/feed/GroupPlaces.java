package dev.firn.feed;

import dev.firn.buffer.Cluster;
import dev.firn.buffer.ClusterView;
import dev.firn.buffer.Journal;
import dev.firn.buffer.state.Section;
import java.time.Duration;
import java.time.Instant;
import java.util.Collection;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.regex.Pattern;
import org.apache.kafka.clients.consumer.OffsetAndMetadata;
import org.apache.kafka.common.TopicPartition;

/**
 * A copy of a group's offsets in the journal. Kafka forgets those of a group that stays away, or
 * whose topic is deleted, and the group then looks like one that has never read anything.
 */
final class GroupPlaces implements AutoCloseable {

  /** By {@code GROUP/TOPIC/PARTITION}. */
  private static final Section<Place> PLACES = new Section<>("feed", Place.class);

  /** By {@code GROUP/PATTERN}: when the group first read those topics. */
  private static final Section<Instant> BEGUN = new Section<>("feed-begun", Instant.class);

  private static final Duration SAVE_EVERY = Duration.ofSeconds(10);

  private final ClusterView cluster;
  private final Journal journal;
  private final String group;
  private final Pattern topics;
  private final Map<TopicPartition, Long> unsaved = new HashMap<>();

  /** As they were when first read, so that no old offset is saved under a new topic's id. */
  private final Map<String, String> idsRead = new HashMap<>();

  private Instant nextSave = Instant.MIN;

  /** The next offset to read. Part of a stored format. */
  record Place(String topicId, long offset) {}

  GroupPlaces(Cluster cluster, String group, Pattern topics) {
    this.cluster = new ClusterView(cluster);
    this.journal = cluster.openJournal();
    this.group = group;
    this.topics = topics;
  }

  /** A new group is owed only what its topics still have, but all of any later partition. */
  void begin() {
    String key = group + "/" + topics.pattern();
    if (journal.board().get(BEGUN, key) == null) {
      idsRead.putAll(ids());
      List<TopicPartition> partitions = cluster.partitions(idsRead.keySet());
      unsaved.putAll(cluster.beginnings(partitions));
      unsaved.putAll(cluster.committed(group));
      save();
      journal.board().post(BEGUN, key, Instant.now());
    }
  }

  /**
   * Where to go on in partitions for which Kafka has no offset of the group.
   *
   * @throws IllegalStateException if one is of a topic that has replaced the one that was read
   */
  Map<TopicPartition, Long> resume(Collection<TopicPartition> partitions) {
    Map<String, Place> places = journal.board().read(PLACES);
    Map<String, String> ids = ids();
    Map<TopicPartition, Long> offsets = new HashMap<>();
    for (TopicPartition partition : partitions) {
      Place place = places.get(key(partition));
      if (place != null && !place.topicId().equals(ids.get(partition.topic()))) {
        throw gap("Topic %s was deleted and made again".formatted(partition.topic()));
      }
      offsets.put(partition, place == null ? 0 : place.offset());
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
    Map<String, Place> places = new HashMap<>();
    unsaved.forEach(
        (partition, offset) -> {
          String id = idsRead.get(partition.topic());
          if (id != null) {
            places.put(key(partition), new Place(id, offset));
          }
        });
    journal.board().post(PLACES, places);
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
