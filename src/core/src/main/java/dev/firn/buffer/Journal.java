package dev.firn.buffer;

import dev.firn.buffer.state.Board;
import dev.firn.buffer.state.BoardTopic;
import dev.firn.buffer.state.CompactedTopic;
import java.time.Duration;
import java.util.Map;

/**
 * The control topic of the whole pipeline, which outlives any source: commands run, warehouse time,
 * and source kamelets' offsets.
 */
public final class Journal implements AutoCloseable {

  /** Short, since a process also writes here as it ends. */
  private static final Duration TIMEOUT = Duration.ofSeconds(5);

  private final SynchronousProducer producer;
  private final BoardTopic board;

  Journal(KafkaClients cluster, String topic) {
    TopicCreation creation = new TopicCreation(cluster, TIMEOUT);
    Map<String, String> config = TopicCreation.compacted(Duration.ofHours(1));
    this.producer =
        new SynchronousProducer(
            () -> creation.createMissing(Map.of(topic, 1), config),
            () -> cluster.impatientProducer(null),
            TIMEOUT);
    this.board = new BoardTopic(new CompactedTopic(cluster, topic), producer);
  }

  public Board board() {
    return board;
  }

  @Override
  public void close() {
    board.close();
    producer.close();
  }
}
