package dev.firn.buffer;

import dev.firn.buffer.control.ControlTopic;
import dev.firn.buffer.control.DestinationControlTopic;
import dev.firn.buffer.control.KafkaControlTopic;
import dev.firn.buffer.state.CompactedTopic;
import dev.firn.buffer.state.StateTopic;
import dev.firn.config.SnapshotSettings;
import dev.firn.kafka.CompactionEnforcer;
import dev.firn.kafka.KafkaClients;
import dev.firn.kafka.SourceTopics;
import dev.firn.kafka.SynchronousProducer;
import dev.firn.kafka.TopicCreator;
import java.time.Duration;
import java.time.Instant;
import java.util.Collection;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import java.util.concurrent.locks.LockSupport;
import java.util.stream.Stream;
import org.apache.kafka.common.config.TopicConfig;

/** Everything that one source keeps in Kafka. */
public final class SourceBuffer {
  /**
   * Kafka refuses a request that takes over 10,000 metadata records, and a broker learns of nothing
   * else while it makes one request's partitions.
   */
  private static final int PARTITIONS_PER_REQUEST = 200;

  private static final Duration CREATION_TIMEOUT = Duration.ofMinutes(1);
  private static final long CHUNK_RETENTION_BYTES = 2L * SnapshotSettings.MAX_BUFFER_BYTES;

  /** Kafka frees disk only segment by segment. */
  private static final int CHUNK_SEGMENT_BYTES = 32 * 1024 * 1024;

  private final PipelineCluster cluster;
  private final SourceTopics topics;
  private final StateTopic state;
  private final KafkaControlTopic controlTopic;
  private final DeadLetterTopic deadLetters;
  private final SynchronousProducer producer;

  SourceBuffer(PipelineCluster cluster, SourceTopics topics) {
    this.cluster = cluster;
    this.topics = topics;
    this.producer =
        new SynchronousProducer(
            this::createOwnTopics, () -> cluster.producer(null), KafkaClients.NO_TIMEOUT);
    this.state = new StateTopic(new CompactedTopic(cluster, topics.state()));
    this.controlTopic =
        new KafkaControlTopic(new CompactedTopic(cluster, topics.control()), producer);
    this.deadLetters = new DeadLetterTopic(cluster, topics.deadLetters(), producer);
  }

  public PipelineCluster cluster() {
    return cluster;
  }

  public SourceTopics topics() {
    return topics;
  }

  public StateTopic state() {
    return state;
  }

  public ControlTopic controlTopic() {
    return topics
        .destination()
        .<ControlTopic>map(name -> new DestinationControlTopic(controlTopic, name))
        .orElse(controlTopic);
  }

  /** The control topic as each destination sees it, by words that name the destination. */
  public Map<String, ControlTopic> everyDestination() {
    Map<String, ControlTopic> all = new TreeMap<>(Map.of("the first destination", controlTopic));
    Stream.concat(controlTopic.destinations().stream(), topics.destination().stream())
        .forEach(
            name ->
                all.put("destination " + name, new DestinationControlTopic(controlTopic, name)));
    return all;
  }

  public DeadLetterTopic deadLetters() {
    return deadLetters;
  }

  /** Becomes the source's one writer, fencing any other. */
  public CaptureWriter takeOver() {
    createOwnTopics();
    requireWholeState();
    // Nobody else can alter the embedded broker's topics.
    if (cluster.settings().embedded()) {
      new TopicCreator(cluster, KafkaClients.NO_TIMEOUT)
          .raiseMessageSize(
              topic -> topic.matches(topics.tablePattern()) || topic.equals(topics.deadLetters()));
    }
    return new CaptureWriter(this);
  }

  /** How many partitions a new table's topic gets. */
  public int partitions() {
    return cluster.settings().partitions();
  }

  /** Makes those of the topics that are missing, each with so many partitions. */
  public void createTableTopics(Map<String, Integer> partitionsByTopic) {
    Map<String, String> config = TopicCreator.retained(cluster.settings().retention());
    Map<String, Integer> some = new HashMap<>();
    int partitions = 0;
    for (Map.Entry<String, Integer> topic : partitionsByTopic.entrySet()) {
      if (partitions >= PARTITIONS_PER_REQUEST) {
        create(some, config);
        awaitKnown(some.keySet().iterator().next());
        some.clear();
        partitions = 0;
      }
      some.put(topic.getKey(), topic.getValue());
      partitions += topic.getValue();
    }
    create(some, config);
  }

  /**
   * Capture deletes chunks once they are loaded. The limit is for those that a reader never takes.
   */
  public void createChunkTopic() {
    Map<String, String> config =
        new HashMap<>(TopicCreator.retained(cluster.settings().retention()));
    config.put(TopicConfig.RETENTION_BYTES_CONFIG, Long.toString(CHUNK_RETENTION_BYTES));
    config.put(TopicConfig.SEGMENT_BYTES_CONFIG, Integer.toString(CHUNK_SEGMENT_BYTES));
    create(Map.of(topics.chunks(), 1), config);
  }

  /** Keeps requests from piling up before the brokers, which answer one before they act on it. */
  private void awaitKnown(String topic) {
    Instant deadline = Instant.now().plus(CREATION_TIMEOUT);
    while (topicIds(List.of(topic)).isEmpty() && Instant.now().isBefore(deadline)) {
      LockSupport.parkNanos(Duration.ofMillis(50).toNanos());
    }
  }

  /** Kafka's ids of those topics that exist. */
  public Map<String, String> topicIds(Collection<String> names) {
    return cluster.metadata().topicIds(names);
  }

  private void createOwnTopics() {
    // Every command reads these from the start, and only a closed segment is compacted.
    Map<String, String> config = TopicCreator.compacted(Duration.ofMinutes(10));
    create(Map.of(topics.state(), 1, topics.control(), 1, topics.deadLetters(), 1), config);
    CompactionEnforcer compaction = new CompactionEnforcer(cluster);
    compaction.require(topics.control(), false);
    compaction.require(topics.deadLetters(), false);
  }

  /** The topic may also have lost records before someone made it compacted. */
  private void requireWholeState() {
    CompactionEnforcer compaction = new CompactionEnforcer(cluster);
    compaction.require(topics.state(), true);
    if (compaction.hasLostItsStart(topics.state())) {
      StateTopic.Stored stored = state.stored();
      if (stored.position() == null
          || stored.tables().stream()
              .map(entry -> entry.state().schemaVersion())
              .anyMatch(version -> version != 0 && state.schema(version).isEmpty())) {
        throw CompactionEnforcer.lostState(topics.state());
      }
    }
  }

  private void create(Map<String, Integer> partitionsByTopic, Map<String, String> config) {

    Map<String, String> sized = new HashMap<>(config);
    sized.put(TopicConfig.MAX_MESSAGE_BYTES_CONFIG, Integer.toString(cluster.maxMessageBytes()));
    new TopicCreator(cluster, KafkaClients.NO_TIMEOUT).createMissing(partitionsByTopic, sized);
  }

  void close() {
    state.close();
    controlTopic.close();
    deadLetters.close();
    producer.close();
  }
}
