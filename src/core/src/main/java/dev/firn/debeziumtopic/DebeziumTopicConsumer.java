package dev.firn.debeziumtopic;

import static java.util.Map.entry;
import static java.util.Objects.requireNonNull;
import static java.util.stream.Collectors.groupingBy;
import static java.util.stream.Collectors.toSet;

import dev.firn.buffer.SourceBuffer;
import dev.firn.buffer.state.CapturePosition;
import dev.firn.config.TopicSettings;
import dev.firn.connect.registry.RegistryDecoder;
import dev.firn.debeziumtopic.WithheldRecords.FirstWithheld;
import dev.firn.debeziumtopic.event.DebeziumEvent;
import dev.firn.debeziumtopic.event.DebeziumEventReader;
import dev.firn.kafka.KafkaClients;
import dev.firn.kafka.PartitionReader;
import dev.firn.source.SourceException;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayList;
import java.util.Collection;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.locks.LockSupport;
import java.util.function.Consumer;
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

/** Reads a block's topics from their stored offsets, and never across a gap. */
final class DebeziumTopicConsumer implements EventHistory, AutoCloseable {

  private static final Logger LOG = LoggerFactory.getLogger(DebeziumTopicConsumer.class);
  private static final Duration WAIT = Duration.ofMillis(100);

  final TopicOffsetStore offsets;

  final DebeziumEventReader eventReader;
  private final KafkaClients cluster;
  private final TopicSettings block;
  private final KafkaConsumer<byte[], byte[]> consumer;
  private final TombstoneExpiry expiry;
  private final Map<TopicPartition, PartitionQueue> queues = new HashMap<>();
  private final Set<String> reread = new HashSet<>();

  DebeziumTopicConsumer(
      SourceBuffer buffer,
      TopicSettings block,
      @Nullable RegistryDecoder registry,
      Map<String, String> state) {
    this.cluster = buffer.cluster();
    this.block = block;
    this.eventReader = new DebeziumEventReader(block.name(), registry);
    this.expiry = new TombstoneExpiry(cluster.metadata()::tombstoneRetention);
    this.offsets =
        new TopicOffsetStore(
            state,
            buffer.state().position().map(CapturePosition::sourceTime).orElse(Instant.EPOCH));
    Map<String, Object> preferred =
        Map.ofEntries(
            entry(ConsumerConfig.MAX_POLL_RECORDS_CONFIG, 5000),
            entry(ConsumerConfig.FETCH_MAX_BYTES_CONFIG, 8 << 20),
            entry(ConsumerConfig.FETCH_MAX_WAIT_MS_CONFIG, (int) WAIT.toMillis()),
            entry(ConsumerConfig.DEFAULT_API_TIMEOUT_MS_CONFIG, 20_000));
    this.consumer = new KafkaConsumer<>(cluster.strictConsumerConfig(null, preferred));
  }

  /**
   * Takes up the topics and partitions that have appeared, and lets those go that were deleted.
   *
   * @param passGaps whether to go on from the oldest record where a stored offset no longer holds
   */
  void discover(boolean passGaps) {
    Map<String, List<PartitionInfo>> topics = consumer.listTopics();
    Map<String, String> ids =
        cluster.metadata().topicIds(topics.keySet().stream().filter(block::includes).toList());
    Set<TopicPartition> present = new HashSet<>();
    for (var topic : ids.entrySet()) {
      String name = topic.getKey();
      if (!offsets.topics().contains(name) || wasRemade(name, topic.getValue(), passGaps)) {
        offsets.put(name, TopicOffset.atStart(topic.getValue()));
      }
      requireNonNull(topics.get(name))
          .forEach(each -> present.add(new TopicPartition(name, each.partition())));
    }
    offsets.fallBehindExcept(ids.keySet());
    if (present.equals(queues.keySet())) {
      return;
    }
    queues.keySet().retainAll(present);
    consumer.assign(present);
    present.removeAll(queues.keySet());
    Map<TopicPartition, Long> ends = consumer.endOffsets(present);
    Map<TopicPartition, Long> beginnings = consumer.beginningOffsets(present);
    beginnings.forEach(
        (partition, oldest) ->
            start(partition, oldest, ends.getOrDefault(partition, 0L), passGaps));
  }

  private void start(TopicPartition partition, long oldest, long end, boolean passGaps) {
    String topic = partition.topic();
    Map<Integer, Long> stored = offsets.get(topic).offsets();
    if (passGaps || !stored.containsKey(partition.partition())) {
      expiry.startAfresh(partition, end);
    }
    if (passGaps) {
      // A person has accepted what the partition has lost so far, for withheld tables too.
      offsets.put(topic, offsets.get(topic).withBehindSince(Instant.now()));
      List<FirstWithheld> withheld = offsets.get(topic).withheld();
      withheld.replaceAll(
          first -> first.partition() == partition.partition() ? first.within(oldest, end) : first);
    }
    long next = stored.getOrDefault(partition.partition(), oldest);
    if (next < oldest) {
      reportLost(partition, next, passGaps);
    }
    // Without consent, the broker is to say whether the partition has become shorter.
    next = Math.max(passGaps ? Math.min(next, end) : next, oldest);
    stored.put(partition.partition(), next);
    offsets.touch(topic);
    consumer.seek(partition, next);
    queues.put(partition, new PartitionQueue(partition, next));
  }

  /** Goes back to the first of the partition's records that were withheld and are now wanted. */
  private void rewind(PartitionQueue queue, Predicate<FirstWithheld> wanted) {
    TopicPartition partition = queue.partition;
    for (FirstWithheld first : offsets.get(partition.topic()).withheld()) {
      if (first.partition() == partition.partition() && wanted.test(first)) {
        queue.position = Math.min(queue.position, first.offset());
        consumer.seek(partition, queue.position);
        reread.add(partition.topic());
        Instant since = first.behindSince();
        if (since == null) {
          expiry.startAfresh(partition, queue.startOffset);
        }
        offsets.fallBehind(partition.topic(), since == null ? Instant.now() : since);
      }
    }
    queue.isNew = false;
  }

  /**
   * The next records. Those of a topic's partitions are merged by the time they were sent.
   *
   * @param released whether records that were withheld are wanted now
   */
  List<DecodedRecord> poll(Predicate<FirstWithheld> released) {
    queues.values().stream().filter(queue -> queue.isNew).forEach(queue -> rewind(queue, released));
    reread.removeIf(
        topic -> !reads(topic) || offsets.get(topic).withheld().stream().noneMatch(released));
    fetch();
    Map<String, List<PartitionQueue>> topics =
        queues.values().stream().collect(groupingBy(queue -> queue.partition.topic()));
    topics.values().removeIf(all -> all.stream().allMatch(queue -> queue.records.isEmpty()));
    List<DecodedRecord> records = new ArrayList<>();
    if (!topics.isEmpty()) {
      // These records may be of a new topic under the old name.
      cluster
          .metadata()
          .topicIds(topics.keySet())
          .forEach((topic, id) -> wasRemade(topic, id, false));
      Set<PartitionQueue> behind = behind(topics.values());
      topics.values().forEach(all -> PartitionQueue.merge(all, behind, records));
    }
    queues.values().forEach(this::advance);
    return records;
  }

  /** Of the topics with several partitions, those that have records yet to be fetched. */
  private Set<PartitionQueue> behind(Collection<List<PartitionQueue>> topics) {
    List<PartitionQueue> among =
        topics.stream().filter(all -> all.size() > 1).flatMap(List::stream).toList();
    Map<TopicPartition, Long> ends =
        consumer.endOffsets(among.stream().map(queue -> queue.partition).toList());
    return among.stream()
        .filter(
            queue -> consumer.position(queue.partition) < ends.getOrDefault(queue.partition, 0L))
        .collect(toSet());
  }

  private void fetch() {
    if (queues.isEmpty()) {
      LockSupport.parkNanos(WAIT.toNanos());
      return;
    }
    try {
      ConsumerRecords<byte[], byte[]> records = consumer.poll(WAIT);
      for (var next : records.nextOffsets().entrySet()) {
        enqueue(next.getKey(), records.records(next.getKey()), next.getValue().offset());
      }
    } catch (OffsetOutOfRangeException e) {
      discover(false);
      e.offsetOutOfRangePartitions().forEach((partition, at) -> reportLost(partition, at, false));
    }
  }

  private void enqueue(
      TopicPartition partition, List<ConsumerRecord<byte[], byte[]>> records, long next) {
    PartitionQueue queue = requireNonNull(queues.get(partition));
    long expected = queue.expectedOffset();
    if (next - expected > records.size()
        && expiry.mayHaveRemovedOne(partition, expected, offsets.completeAt(partition.topic()))) {
      reportGap(
          "Compaction has removed records of topic %s that Firn had not read, and Firn is further behind than its delete.retention.ms, so they may have been deletes."
              .formatted(partition.topic()),
          false);
    }
    for (ConsumerRecord<byte[], byte[]> record : records) {
      boolean followsHole = record.offset() > queue.expectedOffset();
      queue.records.add(
          DecodedRecord.of(record, eventReader, record.offset() < queue.startOffset, followsHole));
    }
  }

  private void advance(PartitionQueue queue) {
    TopicPartition partition = queue.partition;
    DecodedRecord waiting = queue.records.peekFirst();
    long next = waiting == null ? consumer.position(partition) : waiting.record().offset();
    if (next != queue.position) {
      queue.position = next;
      offsets.get(partition.topic()).offsets().merge(partition.partition(), next, Math::max);
      offsets.touch(partition.topic());
    }
    if (waiting == null) {
      consumer.resume(List.of(partition));
    } else {
      consumer.pause(List.of(partition));
    }
  }

  /** Hands over what is left of a stretch of a partition, beside the stream. */
  void readAgain(
      TopicPartition partition,
      long from,
      long end,
      Consumer<ConsumerRecord<byte[], byte[]>> sink) {
    try (PartitionReader reader = new PartitionReader(cluster)) {
      reader.read(partition, from, end, sink);
    }
  }

  /** Without tombstones. */
  @Override
  public void events(TopicPartition partition, long from, long end, Consumer<DebeziumEvent> sink) {
    readAgain(
        partition,
        from,
        end,
        record -> {
          DebeziumEvent event = DecodedRecord.of(record, eventReader, true, false).event();
          if (event != null && event.table() != null) {
            sink.accept(event);
          }
        });
  }

  boolean reads(String topic) {
    return queues.containsKey(new TopicPartition(topic, 0));
  }

  /** Those that are being read. */
  List<String> topics() {
    return offsets.topics().stream().filter(this::reads).toList();
  }

  Set<String> topicsBeingReread() {
    return reread;
  }

  Map<TopicPartition, Long> ends() {
    return consumer.endOffsets(queues.keySet());
  }

  boolean hasPassed(Map<TopicPartition, Long> ends) {
    return ends.entrySet().stream()
        .allMatch(
            end -> !queues.containsKey(end.getKey()) || position(end.getKey()) >= end.getValue());
  }

  long position(TopicPartition partition) {
    PartitionQueue queue = queues.get(partition);
    return queue == null ? 0 : queue.position;
  }

  long startOffset(TopicPartition partition) {
    PartitionQueue queue = queues.get(partition);
    return queue == null ? 0 : queue.startOffset;
  }

  private boolean wasRemade(String topic, String id, boolean pass) {
    boolean remade = !id.equals(offsets.get(topic).id());
    if (remade) {
      reportGap(
          "Topic " + topic + " was deleted and made again, so records may have been lost unread.",
          pass);
    }
    return remade;
  }

  private static void reportLost(TopicPartition partition, long offset, boolean pass) {
    reportGap(
        "Topic %s no longer has offset %d of partition %d, where Firn stopped reading: records were deleted unread."
            .formatted(partition.topic(), offset, partition.partition()),
        pass);
  }

  private static void reportGap(String what, boolean pass) {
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
