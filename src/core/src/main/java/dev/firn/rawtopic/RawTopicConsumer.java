package dev.firn.rawtopic;

import dev.firn.buffer.SourceBuffer;
import dev.firn.buffer.control.SourcePause;
import dev.firn.config.TopicSettings;
import dev.firn.kafka.ClusterMetadata;
import dev.firn.load.SizeBoundedConsumer;
import dev.firn.rawtopic.table.TopicHeldException;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayList;
import java.util.Collection;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.concurrent.locks.LockSupport;
import java.util.function.BooleanSupplier;
import java.util.stream.Collectors;
import org.apache.kafka.clients.consumer.ConsumerConfig;
import org.apache.kafka.clients.consumer.ConsumerRebalanceListener;
import org.apache.kafka.clients.consumer.ConsumerRecord;
import org.apache.kafka.clients.consumer.ConsumerRecords;
import org.apache.kafka.clients.consumer.OffsetAndMetadata;
import org.apache.kafka.clients.consumer.OffsetOutOfRangeException;
import org.apache.kafka.common.TopicPartition;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Follows a block's topics in the loaders' group, and hands Camel each record as a {@link
 * RawRecord}. A partition is read only while it is open, and never from an offset that Kafka has
 * chosen.
 */
final class RawTopicConsumer extends SizeBoundedConsumer<Object>
    implements ConsumerRebalanceListener {
  private static final Logger LOG = LoggerFactory.getLogger(RawTopicConsumer.class);
  private static final Duration REVIEW_EVERY = Duration.ofSeconds(1);

  /** Readying many tables must not look to the group like a loader that hangs. */
  private static final Duration OPENING_AT_A_TIME = Duration.ofSeconds(3);

  /** What outlasts a consumer. */
  record SharedState(
      TopicSettings block,
      SourceBuffer buffer,
      PartitionOpener opener,
      HeldTopics holds,
      RawProgressTracker progress,
      AtomicBoolean paused,
      BooleanSupplier routeIsBuiltIn) {}

  private final SharedState shared;
  private final ClusterMetadata cluster;
  private final RawReplayQueue replays;
  private final Map<TopicPartition, OpenPartition> openPartitions = new HashMap<>();

  private Instant nextReview = Instant.MIN;

  RawTopicConsumer(Map<String, Object> config, SharedState shared) {
    super(withoutOffsetReset(config), shared.progress()::fail);
    this.shared = shared;
    this.cluster = shared.buffer().cluster().metadata();
    this.replays = new RawReplayQueue(shared, BATCH_BYTES);
  }

  private static Map<String, Object> withoutOffsetReset(Map<String, Object> config) {
    Map<String, Object> strict = new HashMap<>(config);
    strict.put(ConsumerConfig.AUTO_OFFSET_RESET_CONFIG, "none");
    strict.put(ConsumerConfig.ENABLE_AUTO_COMMIT_CONFIG, false);
    return strict;
  }

  @Override
  public void subscribe(Collection<String> ofRoute, ConsumerRebalanceListener camels) {
    // Each review subscribes to the topics that the block takes by then.
  }

  @Override
  public void onPartitionsAssigned(Collection<TopicPartition> partitions) {
    pause(partitions);
    // Kafka wants a position even for a partition that it does not read.
    partitions.forEach(partition -> seek(partition, 0));
  }

  @Override
  public void onPartitionsRevoked(Collection<TopicPartition> partitions) {
    partitions.stream()
        .map(openPartitions::remove)
        .filter(Objects::nonNull)
        .forEach(OpenPartition::close);
  }

  @Override
  protected Map<TopicPartition, List<ConsumerRecord<byte[], Object>>> gather(Duration timeout) {
    if (Instant.now().isAfter(nextReview)) {
      review();
      nextReview = Instant.now().plus(REVIEW_EVERY);
      followPause();
      List<RawRecord> replayed = shared.paused().get() ? List.of() : replays.due();
      if (!replayed.isEmpty()) {
        return Map.of(
            replayed.get(0).openPartition.topicPartition,
            replayed.stream().map(RawRecord::wrapped).toList());
      }
    }
    if (subscription().isEmpty()) {
      // Kafka refuses a poll without a subscription.
      LockSupport.parkNanos(timeout.toNanos());
      return Map.of();
    }
    if (!shared.paused().get()) {
      open();
    }
    Map<TopicPartition, List<ConsumerRecord<byte[], Object>>> batch = super.gather(timeout);
    if (!batch.isEmpty()) {
      closeRemade(batch.keySet());
    }
    return shared.routeIsBuiltIn().getAsBoolean() ? RawRecordBundle.bundle(batch) : batch;
  }

  @Override
  @SuppressWarnings("unchecked") // The deserializer makes bytes.
  protected ConsumerRecords<byte[], Object> pollSome(Duration timeout) {
    ConsumerRecords<byte[], Object> polled;
    try {
      polled = super.pollSome(timeout);
    } catch (OffsetOutOfRangeException e) {
      e.partitions().forEach(this::closePartition);
      return ConsumerRecords.empty();
    }
    Map<TopicPartition, List<ConsumerRecord<byte[], Object>>> wrapped = new HashMap<>();
    for (ConsumerRecord<byte[], ?> record : polled) {
      TopicPartition partition = new TopicPartition(record.topic(), record.partition());
      OpenPartition opened = openPartitions.get(partition);
      if (opened != null) {
        opened.polled(record.offset());
        RawRecord raw =
            new RawRecord((ConsumerRecord<byte[], byte[]>) record, opened, record.offset(), null);
        wrapped.computeIfAbsent(partition, first -> new ArrayList<>()).add(raw.wrapped());
      }
    }
    return new ConsumerRecords<>(wrapped, Map.of());
  }

  /** Follows topics that have come and gone, and requests to load one again. */
  private void review() {
    Map<String, String> topicIds = cluster.topics(shared.block()::includes);
    if (!topicIds.keySet().equals(subscription())) {
      super.subscribe(List.copyOf(topicIds.keySet()), this);
    }

    StoredPositions stored =
        StoredPositions.read(shared.block(), topicIds, shared.buffer().controlTopic());
    Map<TopicPartition, OffsetAndMetadata> landed = new HashMap<>();
    for (OpenPartition opened : List.copyOf(openPartitions.values())) {

      if (opened.isOpen() && opened.stream.equals(stored.stream(opened.topicPartition))) {
        opened.reached(position(opened.topicPartition));
        landed.put(opened.topicPartition, new OffsetAndMetadata(opened.landed()));
      } else {
        closePartition(opened.topicPartition);
      }
    }
    if (!landed.isEmpty()) {
      // Only so that Kafka's own tools show the lag.
      commitAsync(landed, (offsets, failure) -> {});
    }
  }

  /** Its partitions stay open, so that what was sent still lands, and it stays in its group. */
  private void followPause() {
    boolean paused = new SourcePause(shared.buffer().controlTopic()).ofSource() != null;
    if (paused) {
      pause(assignment());
    } else {
      resume(openPartitions.keySet().stream().filter(assignment()::contains).toList());
    }
    if (shared.paused().getAndSet(paused) != paused) {
      LOG.info("Loading of {} {}", shared.block().name(), paused ? "is paused" : "goes on");
    }
  }

  /** Kafka's consumer keeps its position in a topic that was deleted and made again. */
  private void closeRemade(Set<TopicPartition> polled) {
    Map<String, String> ids =
        cluster.topicIds(polled.stream().map(TopicPartition::topic).distinct().toList());
    for (TopicPartition partition : polled) {
      OpenPartition opened = openPartitions.get(partition);
      String id = ids.get(partition.topic());
      if (opened != null && id != null && !opened.stream.startsWith(id)) {
        closePartition(partition);
        nextReview = Instant.MIN;
      }
    }
  }

  private void closePartition(TopicPartition partition) {
    onPartitionsRevoked(List.of(partition));
    if (assignment().contains(partition)) {
      pause(List.of(partition));
    }
  }

  /** Opens the assigned partitions that are closed. */
  private void open() {
    List.copyOf(openPartitions.values()).stream()
        .filter(opened -> !opened.isOpen())
        .forEach(opened -> closePartition(opened.topicPartition));
    Map<String, List<TopicPartition>> waiting =
        assignment().stream()
            .filter(partition -> !openPartitions.containsKey(partition))
            .collect(Collectors.groupingBy(TopicPartition::topic));
    Instant deadline = Instant.now().plus(OPENING_AT_A_TIME);
    for (var topic : waiting.entrySet()) {
      if (shared.holds().isDue(topic.getKey())
          && !shared.progress().restartRequested()
          && Instant.now().isBefore(deadline)) {
        open(topic.getKey(), topic.getValue());
      }
    }
  }

  private void open(String topic, List<TopicPartition> partitions) {
    String id = cluster.topicIds(List.of(topic)).get(topic);
    if (id == null) {
      return;
    }
    try {
      for (OpenPartition opened : shared.opener().open(topic, id, partitions)) {
        openPartitions.put(opened.topicPartition, opened);
        seek(opened.topicPartition, opened.sent());
      }
      resume(partitions);
      shared.holds().release(topic);
    } catch (TopicHeldException e) {
      shared.holds().hold(topic, e);
    }
  }

  @Override
  public void close() {
    openPartitions.values().forEach(OpenPartition::close);
    replays.close();
    super.close();
  }
}
