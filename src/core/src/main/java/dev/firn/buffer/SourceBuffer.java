package dev.firn.buffer;

import dev.firn.buffer.state.Board;
import dev.firn.buffer.state.BoardTopic;
import dev.firn.buffer.state.CompactedTopic;
import dev.firn.buffer.state.DeadLetters;
import dev.firn.buffer.state.DestinationBoard;
import dev.firn.buffer.state.StateTopic;
import java.time.Duration;
import java.time.Instant;
import java.util.Collection;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.Future;
import java.util.concurrent.locks.LockSupport;
import org.apache.kafka.clients.admin.TopicDescription;
import org.apache.kafka.clients.producer.KafkaProducer;
import org.apache.kafka.clients.producer.ProducerRecord;
import org.apache.kafka.common.KafkaException;
import org.apache.kafka.common.config.TopicConfig;
import org.apache.kafka.common.errors.InterruptException;
import org.jspecify.annotations.Nullable;

/** Everything that one source keeps in Kafka. */
public final class SourceBuffer {
  /**
   * Kafka refuses a request that takes over 10,000 metadata records, and a broker learns of nothing
   * else while it makes one request's partitions.
   */
  private static final int PARTITIONS_PER_REQUEST = 200;

  private static final Duration CREATION_PATIENCE = Duration.ofMinutes(1);

  private final Cluster cluster;
  private final Topics topics;
  private final StateTopic state;
  private final BoardTopic board;
  private final DeadLetters deadLetters;
  private @Nullable KafkaProducer<byte[], byte[]> producer;
  private volatile boolean ownTopicsExist;

  SourceBuffer(Cluster cluster, Topics topics) {
    this.cluster = cluster;
    this.topics = topics;
    this.state = new StateTopic(new CompactedTopic(cluster, topics.state()));
    this.board = new BoardTopic(new CompactedTopic(cluster, topics.board()), this::send);
    this.deadLetters = new DeadLetters(cluster, topics.deadLetters(), this::send);
  }

  public Cluster cluster() {
    return cluster;
  }

  public Topics topics() {
    return topics;
  }

  public StateTopic state() {
    return state;
  }

  public Board board() {
    return topics.destination().<Board>map(name -> new DestinationBoard(board, name)).orElse(board);
  }

  public DeadLetters deadLetters() {
    return deadLetters;
  }

  /** Becomes the source's one writer, fencing any other. */
  public CaptureWriter takeOver() {
    createOwnTopics();
    requireWholeState();
    return new CaptureWriter(this);
  }

  /** How many partitions a new table's topic gets. */
  public int partitions() {
    return cluster.settings().partitions();
  }

  /** Makes those of the topics that are missing, each with so many partitions. */
  public void createTableTopics(Map<String, Integer> partitionsByTopic) {
    Map<String, String> config =
        Map.of(
            TopicConfig.CLEANUP_POLICY_CONFIG,
            TopicConfig.CLEANUP_POLICY_DELETE,
            TopicConfig.RETENTION_MS_CONFIG,
            Long.toString(cluster.settings().retention().toMillis()));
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

  /** Keeps requests from piling up before the brokers, which answer one before they act on it. */
  private void awaitKnown(String topic) {
    Instant deadline = Instant.now().plus(CREATION_PATIENCE);
    while (existing(List.of(topic)).isEmpty() && Instant.now().isBefore(deadline)) {
      LockSupport.parkNanos(Duration.ofMillis(50).toNanos());
    }
  }

  /** Kafka's ids of those topics that exist. */
  public Map<String, String> topicIds(Collection<String> names) {
    Map<String, String> ids = new HashMap<>();
    describe(names).forEach((name, topic) -> ids.put(name, ClusterView.id(name, topic.topicId())));
    return ids;
  }

  Set<String> existing(Collection<String> names) {
    return describe(names).keySet();
  }

  private Map<String, TopicDescription> describe(Collection<String> names) {
    return new ClusterView(cluster).describe(names);
  }

  private void createOwnTopics() {
    Map<String, String> config =
        Map.of(
            TopicConfig.CLEANUP_POLICY_CONFIG,
            TopicConfig.CLEANUP_POLICY_COMPACT,
            // Every command reads these from the start, and only a closed segment is compacted.
            TopicConfig.SEGMENT_MS_CONFIG,
            Long.toString(Duration.ofMinutes(10).toMillis()));
    create(Map.of(topics.state(), 1, topics.board(), 1, topics.deadLetters(), 1), config);
    Compaction compaction = new Compaction(cluster);
    compaction.require(topics.board(), false);
    compaction.require(topics.deadLetters(), false);
    ownTopicsExist = true;
  }

  /** The topic may also have lost records before someone made it compacted. */
  private void requireWholeState() {
    Compaction compaction = new Compaction(cluster);
    compaction.require(topics.state(), true);
    if (compaction.hasLostItsStart(topics.state())) {
      StateTopic.Stored stored = state.stored();
      if (stored.position() == null
          || stored.tables().stream()
              .map(entry -> entry.state().schemaVersion())
              .anyMatch(version -> version != 0 && state.schema(version).isEmpty())) {
        throw Compaction.lostState(topics.state());
      }
    }
  }

  private void create(Map<String, Integer> partitionsByTopic, Map<String, String> config) {
    if (partitionsByTopic.isEmpty()) {
      return;
    }
    Map<String, String> sized = new HashMap<>(config);
    sized.put(TopicConfig.MAX_MESSAGE_BYTES_CONFIG, Integer.toString(cluster.maxMessageBytes()));
    // Asking first lets Firn work with topics that an administrator made, without the right to.

    Map<String, Integer> missing = new HashMap<>(partitionsByTopic);
    missing.keySet().removeAll(existing(partitionsByTopic.keySet()));
    new TopicCreation(cluster, SourceBuffer::await).create(missing, sized);
  }

  private void send(List<ProducerRecord<byte[], byte[]>> records) {
    if (!ownTopicsExist) {
      createOwnTopics();
    }
    try {
      KafkaProducer<byte[], byte[]> shared = producer();
      var receipts = records.stream().map(shared::send).toList();
      shared.flush();
      receipts.forEach(SourceBuffer::await);
    } catch (KafkaException e) {
      // The cluster may have been replaced, topics and all.
      ownTopicsExist = false;
      closeProducer();
      throw e;
    }
  }

  private synchronized KafkaProducer<byte[], byte[]> producer() {
    if (producer == null) {
      producer = cluster.producer(null);
    }
    return producer;
  }

  private synchronized void closeProducer() {
    if (producer != null) {
      producer.close(Duration.ZERO);
      producer = null;
    }
  }

  static <T> T await(Future<T> future) {
    try {
      return future.get();
    } catch (ExecutionException e) {
      throw e.getCause() instanceof KafkaException cause ? cause : new KafkaException(e.getCause());
    } catch (InterruptedException e) {
      throw new InterruptException(e);
    }
  }

  void close() {
    state.close();
    board.close();
    closeProducer();
  }
}
