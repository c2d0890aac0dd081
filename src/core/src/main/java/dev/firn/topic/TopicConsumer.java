package dev.firn.topic;

import dev.firn.buffer.ClusterView;
import dev.firn.buffer.SourceBuffer;
import dev.firn.buffer.state.Pauses;
import dev.firn.config.TopicSettings;
import dev.firn.load.BoundedConsumer;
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
 * Follows a block's topics in the loaders' group, and hands Camel each record as an {@link
 * Incoming}. A partition is read only while it is open, and never from an offset that Kafka has
 * chosen.
 */
final class TopicConsumer extends BoundedConsumer<Object> implements ConsumerRebalanceListener {
  private static final Logger LOG = LoggerFactory.getLogger(TopicConsumer.class);
  private static final Duration REVIEW_EVERY = Duration.ofSeconds(1);

  /** Readying many tables must not look to the group like a loader that hangs. */
  private static final Duration PLACING_AT_A_TIME = Duration.ofSeconds(3);

  /** What outlasts a consumer. */
  record Parts(
      TopicSettings block,
      SourceBuffer buffer,
      Placer placer,
      Holds holds,
      Ledger ledger,
      AtomicBoolean paused) {}

  private final Parts parts;
  private final ClusterView cluster;
  private final Replays replays;
  private final Map<TopicPartition, Lane> lanes = new HashMap<>();

  private Instant nextReview = Instant.MIN;

  TopicConsumer(Map<String, Object> config, Parts parts) {
    super(withoutGuesses(config), parts.ledger()::fail);
    this.parts = parts;
    this.cluster = new ClusterView(parts.buffer().cluster());
    this.replays = new Replays(parts, BATCH_BYTES);
  }

  private static Map<String, Object> withoutGuesses(Map<String, Object> config) {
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
    partitions.stream().map(lanes::remove).filter(Objects::nonNull).forEach(Lane::close);
  }

  @Override
  protected Map<TopicPartition, List<ConsumerRecord<byte[], Object>>> gather(Duration timeout) {
    if (Instant.now().isAfter(nextReview)) {
      review();
      nextReview = Instant.now().plus(REVIEW_EVERY);
      followPause();
      List<Incoming> letters = parts.paused().get() ? List.of() : replays.due();
      if (!letters.isEmpty()) {
        return Map.of(
            letters.get(0).lane.partition, letters.stream().map(Incoming::wrapped).toList());
      }
    }
    if (subscription().isEmpty()) {
      // Kafka refuses a poll without a subscription.
      LockSupport.parkNanos(timeout.toNanos());
      return Map.of();
    }
    if (!parts.paused().get()) {
      place();
    }
    Map<TopicPartition, List<ConsumerRecord<byte[], Object>>> batch = super.gather(timeout);
    if (!batch.isEmpty()) {
      closeRemade(batch.keySet());
    }
    return batch;
  }

  @Override
  @SuppressWarnings("unchecked") // The deserializer makes bytes.
  protected ConsumerRecords<byte[], Object> pollSome(Duration timeout) {
    ConsumerRecords<byte[], Object> polled;
    try {
      polled = super.pollSome(timeout);
    } catch (OffsetOutOfRangeException e) {
      e.partitions().forEach(this::closeLane);
      return ConsumerRecords.empty();
    }
    Map<TopicPartition, List<ConsumerRecord<byte[], Object>>> wrapped = new HashMap<>();
    for (ConsumerRecord<byte[], ?> record : polled) {
      TopicPartition partition = new TopicPartition(record.topic(), record.partition());
      Lane lane = lanes.get(partition);
      if (lane != null) {
        lane.polled(record.offset());
        Incoming incoming =
            new Incoming((ConsumerRecord<byte[], byte[]>) record, lane, record.offset(), null);
        wrapped.computeIfAbsent(partition, first -> new ArrayList<>()).add(incoming.wrapped());
      }
    }
    return new ConsumerRecords<>(wrapped, Map.of());
  }

  /** Follows topics that have come and gone, and requests to load one again. */
  private void review() {
    Map<String, String> topicIds = cluster.topics(parts.block()::includes);
    if (!topicIds.keySet().equals(subscription())) {
      super.subscribe(List.copyOf(topicIds.keySet()), this);
    }

    StoredPositions stored = StoredPositions.read(parts.block(), topicIds, parts.buffer().board());
    Map<TopicPartition, OffsetAndMetadata> landed = new HashMap<>();
    for (Lane lane : List.copyOf(lanes.values())) {

      if (lane.isOpen() && lane.stream.equals(stored.stream(lane.partition))) {
        lane.reached(position(lane.partition));
        landed.put(lane.partition, new OffsetAndMetadata(lane.landed()));
      } else {
        closeLane(lane.partition);
      }
    }
    if (!landed.isEmpty()) {
      // Only so that Kafka's own tools show the lag.
      commitAsync(landed, (offsets, failure) -> {});
    }
  }

  /** Its partitions stay open, so that what was sent still lands, and it stays in its group. */
  private void followPause() {
    boolean ordered = new Pauses(parts.buffer().board()).ofSource() != null;
    if (ordered) {
      pause(assignment());
    } else {
      resume(lanes.keySet().stream().filter(assignment()::contains).toList());
    }
    if (parts.paused().getAndSet(ordered) != ordered) {
      LOG.info("Loading of {} {}", parts.block().name(), ordered ? "is paused" : "goes on");
    }
  }

  /** Kafka's consumer keeps its position in a topic that was deleted and made again. */
  private void closeRemade(Set<TopicPartition> polled) {
    Map<String, String> ids =
        cluster.topicIds(polled.stream().map(TopicPartition::topic).distinct().toList());
    for (TopicPartition partition : polled) {
      Lane lane = lanes.get(partition);
      String id = ids.get(partition.topic());
      if (lane != null && id != null && !lane.stream.startsWith(id)) {
        closeLane(partition);
        nextReview = Instant.MIN;
      }
    }
  }

  private void closeLane(TopicPartition partition) {
    onPartitionsRevoked(List.of(partition));
    if (assignment().contains(partition)) {
      pause(List.of(partition));
    }
  }

  /** Opens the assigned partitions that are closed. */
  private void place() {
    List.copyOf(lanes.values()).stream()
        .filter(lane -> !lane.isOpen())
        .forEach(lane -> closeLane(lane.partition));
    Map<String, List<TopicPartition>> waiting =
        assignment().stream()
            .filter(partition -> !lanes.containsKey(partition))
            .collect(Collectors.groupingBy(TopicPartition::topic));
    Instant deadline = Instant.now().plus(PLACING_AT_A_TIME);
    for (var topic : waiting.entrySet()) {
      if (parts.holds().isDue(topic.getKey())
          && !parts.ledger().restartAsked()
          && Instant.now().isBefore(deadline)) {
        place(topic.getKey(), topic.getValue());
      }
    }
  }

  private void place(String topic, List<TopicPartition> partitions) {
    String id = cluster.topicIds(List.of(topic)).get(topic);
    if (id == null) {
      return;
    }
    try {
      for (Lane lane : parts.placer().place(topic, id, partitions)) {
        lanes.put(lane.partition, lane);
        seek(lane.partition, lane.sent());
      }
      resume(partitions);
      parts.holds().release(topic);
    } catch (HeldException e) {
      parts.holds().hold(topic, e);
    }
  }

  @Override
  public void close() {
    lanes.values().forEach(Lane::close);
    replays.close();
    super.close();
  }
}
