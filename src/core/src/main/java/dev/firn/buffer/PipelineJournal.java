package dev.firn.buffer;

import dev.firn.buffer.control.ControlTopic;
import dev.firn.buffer.control.KafkaControlTopic;
import dev.firn.buffer.state.CompactedTopic;
import dev.firn.kafka.KafkaClients;
import dev.firn.kafka.SynchronousProducer;
import dev.firn.kafka.TopicCreator;
import java.time.Duration;
import java.util.Map;

/**
 * The control topic of the whole pipeline, which outlives any source: commands run, warehouse time,
 * and source kamelets' offsets.
 */
public final class PipelineJournal implements AutoCloseable {

  /** Short, since a process also writes here as it ends. */
  private static final Duration TIMEOUT = Duration.ofSeconds(5);

  private final SynchronousProducer producer;
  private final KafkaControlTopic controlTopic;

  PipelineJournal(KafkaClients cluster, String topic) {
    TopicCreator creation = new TopicCreator(cluster, TIMEOUT);
    Map<String, String> config = TopicCreator.compacted(Duration.ofHours(1));
    this.producer =
        new SynchronousProducer(
            () -> creation.createMissing(Map.of(topic, 1), config),
            () -> cluster.impatientProducer(null),
            TIMEOUT);
    this.controlTopic = new KafkaControlTopic(new CompactedTopic(cluster, topic), producer);
  }

  public ControlTopic controlTopic() {
    return controlTopic;
  }

  @Override
  public void close() {
    controlTopic.close();
    producer.close();
  }
}
