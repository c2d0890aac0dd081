package dev.firn.capture.foreign;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNull;
import static java.util.Objects.requireNonNullElse;
import static java.util.stream.Collectors.groupingBy;
import static java.util.stream.Collectors.toSet;

import dev.firn.buffer.ClusterView;
import dev.firn.buffer.SourceBuffer;
import dev.firn.buffer.format.Format;
import dev.firn.buffer.format.UnreadableException;
import dev.firn.buffer.state.CaptureState;
import dev.firn.buffer.state.Position;
import dev.firn.source.SourceException;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Collections;
import java.util.Deque;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.TreeMap;
import java.util.concurrent.locks.LockSupport;
import java.util.function.Predicate;
import org.apache.kafka.clients.consumer.CloseOptions;
import org.apache.kafka.clients.consumer.ConsumerConfig;
import org.apache.kafka.clients.consumer.ConsumerRecord;
import org.apache.kafka.clients.consumer.ConsumerRecords;
import org.apache.kafka.clients.consumer.KafkaConsumer;
import org.apache.kafka.clients.consumer.OffsetOutOfRangeException;
import org.apache.kafka.common.PartitionInfo;
import org.apache.kafka.common.TopicPartition;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Reads the block's topics from their bookmarks, and never across a gap. */
final class Feed implements AutoCloseable {
  private static final Logger LOG = LoggerFactory.getLogger(Feed.class);
  private static final String NOTE = CaptureState.TOPIC_NOTE;
  private static final Duration WAIT = Duration.ofMillis(100);
  private static final int RECORDS_PER_POLL = 5000;

  private final SourceBuffer buffer;
  private final Predicate<String> matches;
  private final Envelopes envelopes;
  private final KafkaConsumer<byte[], byte[]> consumer;
  private final Map<String, Bookmark> bookmarks = new TreeMap<>();
  private final Map<TopicPartition, Deque<Entry>> waiting = new HashMap<>();
  private final Set<String> moved = new HashSet<>();
  private final TombstoneExpiry expiry;

  /** Where each partition's bookmark stood when this feed took it up. */
  private final Map<TopicPartition, Long> takenUpAt = new HashMap<>();

  /** The partitions that have not been fetched from yet. */
  private final Set<TopicPartition> untouched = new HashSet<>();

  /** The next offset to hand out, which lies before the bookmark while it is read again. */
  private final Map<TopicPartition, Long> positions = new HashMap<>();

  private final Set<String> reread = new HashSet<>();

  /** When the topics were last read to their ends, but for those whose bookmarks say otherwise. */
  private Instant completeAt;

  /**
   * A record, with what it says or why it cannot be read; with neither if it changes no table.
   *
   * @param wasReadBefore whether it is read again for the sake of a table that was withheld
   * @param followsHole whether the offset before it has no record
   */
  record Entry(
      ConsumerRecord<byte[], byte[]> record,
      @Nullable Event event,
      @Nullable String fault,
      boolean wasReadBefore,
      boolean followsHole) {

    static Entry of(
        ConsumerRecord<byte[], byte[]> record,
        Envelopes envelopes,
        boolean wasReadBefore,
        boolean followsHole) {
      try {
        return new Entry(record, envelopes.read(record), null, wasReadBefore, followsHole);
      } catch (UnreadableException e) {
        return new Entry(record, null, e.getMessage(), wasReadBefore, followsHole);
      }
    }

    Instant sentAt() {
      return event == null ? Instant.MIN : event.sentAt();
    }
  }

  Feed(
      SourceBuffer buffer,
      Predicate<String> matches,
      Envelopes envelopes,
      Map<String, String> notes) {
    this.buffer = buffer;
    this.matches = matches;
    this.envelopes = envelopes;
    this.expiry = new TombstoneExpiry(new ClusterView(buffer.cluster())::tombstoneRetention);
    this.completeAt = buffer.state().position().map(Position::sourceTime).orElse(Instant.EPOCH);
    notes.forEach(
        (name, note) -> {
          if (name.startsWith(NOTE)) {
            bookmarks.put(
                name.substring(NOTE.length()), Format.read(note.getBytes(UTF_8), Bookmark.class));
          }
        });
    Map<String, Object> config =
        buffer
            .cluster()
            .consumerConfig(
                Map.of(
                    ConsumerConfig.MAX_POLL_RECORDS_CONFIG,
                    RECORDS_PER_POLL,
                    ConsumerConfig.FETCH_MAX_BYTES_CONFIG,
                    8 << 20,
                    ConsumerConfig.FETCH_MAX_WAIT_MS_CONFIG,
                    (int) WAIT.toMillis(),
                    ConsumerConfig.DEFAULT_API_TIMEOUT_MS_CONFIG,
                    20_000));
    config.remove(ConsumerConfig.GROUP_ID_CONFIG);
    config.put(ConsumerConfig.ENABLE_AUTO_COMMIT_CONFIG, false);
    config.put(ConsumerConfig.AUTO_OFFSET_RESET_CONFIG, "none");
    this.consumer = new KafkaConsumer<>(config);
  }

  /**
   * Takes up the topics and partitions that have appeared, and lets those go that were deleted.
   *
   * @param passGaps whether to go on from the oldest record where a bookmark no longer holds
   */
  void discover(boolean passGaps) {
    Map<String, List<PartitionInfo>> topics = consumer.listTopics();
    Map<String, String> ids = buffer.topicIds(topics.keySet().stream().filter(matches).toList());
    Set<TopicPartition> present = new HashSet<>();
    ids.forEach(
        (topic, id) -> {
          Bookmark known = bookmarks.get(topic);
          if (known != null && !known.id().equals(id)) {
            gap(remade(topic), passGaps);
          }
          if (known == null || !known.id().equals(id)) {
            bookmarks.put(topic, Bookmark.atStart(id));
          }
          requireNonNull(topics.get(topic))
              .forEach(each -> present.add(new TopicPartition(topic, each.partition())));
        });
    // The block's time moves on without the topics that it does not read.
    bookmarks.keySet().stream()
        .filter(topic -> !ids.containsKey(topic))
        .toList()
        .forEach(topic -> fallBehind(topic, completeAt));
    if (present.equals(waiting.keySet())) {
      return;
    }
    waiting.keySet().retainAll(present);
    untouched.retainAll(present);
    consumer.assign(present);
    present.removeAll(waiting.keySet());
    Map<TopicPartition, Long> ends = consumer.endOffsets(present);
    consumer
        .beginningOffsets(present)
        .forEach(
            (partition, oldest) ->
                start(partition, oldest, ends.getOrDefault(partition, 0L), passGaps));
  }

  private void start(TopicPartition partition, long oldest, long end, boolean passGaps) {
    Map<Integer, Long> offsets = bookmark(partition.topic()).offsets();
    if (passGaps || !offsets.containsKey(partition.partition())) {
      expiry.startAfresh(partition, end);
    }
    if (passGaps) {
      passGaps(partition, oldest, end);
    }
    long next = offsets.getOrDefault(partition.partition(), oldest);
    if (next < oldest) {
      gap(lost(partition, next), passGaps);
    }
    // Without leave, the broker is to say whether the partition has become shorter.
    next = Math.max(passGaps ? Math.min(next, end) : next, oldest);
    offsets.put(partition.partition(), next);
    moved.add(partition.topic());
    consumer.seek(partition, next);
    waiting.put(partition, new ArrayDeque<>());
    takenUpAt.put(partition, next);
    positions.put(partition, next);
    untouched.add(partition);
  }

  /** A person has accepted what the partition has lost so far, for withheld tables too. */
  private void passGaps(TopicPartition partition, long oldest, long end) {
    Bookmark bookmark = bookmark(partition.topic()).withBehindSince(Instant.now());
    bookmarks.put(partition.topic(), bookmark);
    bookmark
        .withheld()
        .replaceAll(
            place ->
                place.partition() == partition.partition()
                    ? new Withholding.Place(
                        place.table(),
                        place.database(),
                        place.partition(),
                        Math.max(oldest, Math.min(place.offset(), end)),
                        null)
                    : place);
  }

  /** Goes back to the first of the partition's records that were withheld and are now wanted. */
  private void rewind(TopicPartition partition, Predicate<Withholding.Place> wanted) {
    for (Withholding.Place place : bookmark(partition.topic()).withheld()) {
      if (place.partition() == partition.partition() && wanted.test(place)) {
        consumer.seek(partition, positions.merge(partition, place.offset(), Math::min));
        reread.add(partition.topic());
        Instant since = place.behindSince();
        if (since == null) {
          expiry.startAfresh(partition, takenUpAt(partition));
        }
        fallBehind(partition.topic(), since == null ? Instant.now() : since);
      }
    }
  }

  private void fallBehind(String topic, Instant since) {
    Instant earliest = Collections.min(List.of(since, completeAt(topic)));
    if (!earliest.equals(bookmark(topic).behindSince())) {
      bookmarks.put(topic, bookmark(topic).withBehindSince(earliest));
      moved.add(topic);
    }
  }

  /**
   * The next records. Those of a topic's partitions are merged by the time they were sent.
   *
   * @param released whether records that were withheld are wanted now
   */
  List<Entry> poll(Predicate<Withholding.Place> released) {
    untouched.forEach(partition -> rewind(partition, released));
    untouched.clear();
    reread.removeIf(
        topic -> !reads(topic) || bookmark(topic).withheld().stream().noneMatch(released));
    fetch();
    Map<String, List<TopicPartition>> topics =
        waiting.keySet().stream().collect(groupingBy(TopicPartition::topic));
    topics
        .values()
        .removeIf(
            partitions -> partitions.stream().allMatch(partition -> queue(partition).isEmpty()));
    List<Entry> entries = new ArrayList<>();
    if (!topics.isEmpty()) {
      // These records may be of a new topic under the old name.
      buffer
          .topicIds(topics.keySet())
          .forEach(
              (topic, id) -> {
                if (!id.equals(bookmark(topic).id())) {
                  gap(remade(topic), false);
                }
              });
      Map<TopicPartition, Long> ends =
          consumer.endOffsets(
              topics.values().stream()
                  .filter(partitions -> partitions.size() > 1)
                  .flatMap(List::stream)
                  .toList());
      topics.values().forEach(partitions -> merge(partitions, ends, entries));
    }
    waiting.forEach(this::advance);
    return entries;
  }

  private void fetch() {
    if (waiting.isEmpty()) {
      LockSupport.parkNanos(WAIT.toNanos());
      return;
    }
    try {
      ConsumerRecords<byte[], byte[]> records = consumer.poll(WAIT);
      records
          .nextOffsets()
          .forEach(
              (partition, next) -> enqueue(partition, records.records(partition), next.offset()));
    } catch (OffsetOutOfRangeException e) {
      discover(false);
      e.offsetOutOfRangePartitions()
          .forEach((partition, offset) -> gap(lost(partition, offset), false));
    }
  }

  private void enqueue(
      TopicPartition partition, List<ConsumerRecord<byte[], byte[]>> records, long next) {
    Deque<Entry> queue = queue(partition);
    long expected = queue.isEmpty() ? position(partition) : queue.getLast().record().offset() + 1;
    if (next - expected > records.size()) {
      requireNoExpiredTombstone(partition, expected);
    }
    long readBefore = takenUpAt(partition);
    for (ConsumerRecord<byte[], byte[]> record : records) {
      queue.add(
          Entry.of(record, envelopes, record.offset() < readBefore, record.offset() > expected));
      expected = record.offset() + 1;
    }
  }

  /** For a stretch from this offset on in which some records are missing. */
  private void requireNoExpiredTombstone(TopicPartition partition, long offset) {
    if (expiry.mayHaveRemovedOne(partition, offset, completeAt(partition.topic()))) {
      gap(
          "Compaction has removed records of topic %s that Firn had not read, and Firn is further behind than its delete.retention.ms, so they may have been deletes."
              .formatted(partition.topic()),
          false);
    }
  }

  /** Stops where a partition has records that are yet to be fetched, since those may be older. */
  private void merge(
      List<TopicPartition> partitions, Map<TopicPartition, Long> ends, List<Entry> into) {
    Set<TopicPartition> behind =
        partitions.stream()
            .filter(partition -> consumer.position(partition) < ends.getOrDefault(partition, 0L))
            .collect(toSet());
    while (true) {
      Deque<Entry> oldest = null;
      for (TopicPartition partition : partitions) {
        Deque<Entry> queue = queue(partition);
        if (queue.isEmpty() && behind.contains(partition)) {
          return;
        }
        if (!queue.isEmpty()
            && (oldest == null || queue.getFirst().sentAt().isBefore(oldest.getFirst().sentAt()))) {
          oldest = queue;
        }
      }
      if (oldest == null) {
        return;
      }
      into.add(oldest.removeFirst());
    }
  }

  private void advance(TopicPartition partition, Deque<Entry> queue) {
    long next = queue.isEmpty() ? consumer.position(partition) : queue.getFirst().record().offset();
    if (next != position(partition)) {
      positions.put(partition, next);
      bookmark(partition.topic()).offsets().merge(partition.partition(), next, Math::max);
      moved.add(partition.topic());
    }
    if (queue.isEmpty()) {
      consumer.resume(List.of(partition));
    } else {
      consumer.pause(List.of(partition));
    }
  }

  Bookmark bookmark(String topic) {
    return requireNonNull(bookmarks.get(topic));
  }

  boolean reads(String topic) {
    return waiting.containsKey(new TopicPartition(topic, 0));
  }

  Map<TopicPartition, Long> ends() {
    return consumer.endOffsets(waiting.keySet());
  }

  boolean hasPassed(Map<TopicPartition, Long> ends) {
    return ends.entrySet().stream()
        .allMatch(
            end -> !waiting.containsKey(end.getKey()) || position(end.getKey()) >= end.getValue());
  }

  /** Notes that the partitions have been read up to where they ended at that time. */
  void noteComplete(Set<TopicPartition> partitions, Instant time) {
    completeAt = time;
    for (TopicPartition partition : partitions) {
      Bookmark bookmark = bookmark(partition.topic());
      if (bookmark.behindSince() != null && reads(partition.topic())) {
        bookmarks.put(partition.topic(), bookmark.withBehindSince(null));
        moved.add(partition.topic());
      }
    }
  }

  /** Every record that Firn has not read was written after this, or was there at its first read. */
  Instant completeAt(String topic) {
    return requireNonNullElse(bookmark(topic).behindSince(), completeAt);
  }

  long position(TopicPartition partition) {
    return positions.getOrDefault(partition, 0L);
  }

  long takenUpAt(TopicPartition partition) {
    return takenUpAt.getOrDefault(partition, 0L);
  }

  /** Those that are being read. */
  List<String> topics() {
    return bookmarks.keySet().stream().filter(this::reads).toList();
  }

  Set<String> topicsBeingReread() {
    return reread;
  }

  /** Has the topic's bookmark noted again. */
  void touch(String topic) {
    moved.add(topic);
  }

  /** Adds the bookmarks that have moved since the last call. */
  void note(Map<String, @Nullable String> notes) {
    moved.forEach(
        topic -> notes.put(NOTE + topic, Format.JSON.valueToTree(bookmark(topic)).toString()));
    moved.clear();
  }

  /** Has every bookmark noted again, also those of topics that are not being read. */
  void noteAll() {
    moved.addAll(bookmarks.keySet());
  }

  private Deque<Entry> queue(TopicPartition partition) {
    return requireNonNull(waiting.get(partition));
  }

  private static String remade(String topic) {
    return "Topic " + topic + " was deleted and made again, so records may have been lost unread.";
  }

  private static String lost(TopicPartition partition, long offset) {
    return "Topic %s no longer has offset %d of partition %d, where Firn stopped reading: records were deleted unread."
        .formatted(partition.topic(), offset, partition.partition());
  }

  private static void gap(String what, boolean pass) {
    if (!pass) {
      throw new SourceException(SourceException.Kind.GAP, what);
    }
    LOG.warn("{} Going on from its oldest record, as was asked.", what);
  }

  @Override
  public void close() {
    consumer.close(CloseOptions.timeout(Duration.ZERO));
  }
}
