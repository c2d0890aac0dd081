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
import java.util.concurrent.locks.LockSupport;
import org.apache.kafka.common.config.TopicConfig;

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
  private final SynchronousProducer producer;

  SourceBuffer(Cluster cluster, Topics topics) {
    this.cluster = cluster;
    this.topics = topics;
    this.producer =
        new SynchronousProducer(
            this::createOwnTopics, () -> cluster.producer(null), KafkaClients.NO_TIMEOUT);
    this.state = new StateTopic(new CompactedTopic(cluster, topics.state()));
    this.board = new BoardTopic(new CompactedTopic(cluster, topics.board()), producer);
    this.deadLetters = new DeadLetters(cluster, topics.deadLetters(), producer);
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
    Map<String, String> config = TopicCreation.retained(cluster.settings().retention());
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
    while (topicIds(List.of(topic)).isEmpty() && Instant.now().isBefore(deadline)) {
      LockSupport.parkNanos(Duration.ofMillis(50).toNanos());
    }
  }

  /** Kafka's ids of those topics that exist. */
  public Map<String, String> topicIds(Collection<String> names) {
    return new ClusterView(cluster).topicIds(names);
  }

  private void createOwnTopics() {
    // Every command reads these from the start, and only a closed segment is compacted.
    Map<String, String> config = TopicCreation.compacted(Duration.ofMinutes(10));
    create(Map.of(topics.state(), 1, topics.board(), 1, topics.deadLetters(), 1), config);
    Compaction compaction = new Compaction(cluster);
    compaction.require(topics.board(), false);
    compaction.require(topics.deadLetters(), false);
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

    Map<String, String> sized = new HashMap<>(config);
    sized.put(TopicConfig.MAX_MESSAGE_BYTES_CONFIG, Integer.toString(cluster.maxMessageBytes()));
    new TopicCreation(cluster, KafkaClients.NO_TIMEOUT).createMissing(partitionsByTopic, sized);
  }

  void close() {
    state.close();
    board.close();
    deadLetters.close();
    producer.close();
  }
}
