package dev.firn.load;

import dev.firn.buffer.PipelineCluster;
import java.util.HashMap;
import java.util.Map;
import java.util.Properties;
import java.util.function.Function;
import org.apache.camel.component.kafka.KafkaClientFactory;
import org.apache.camel.component.kafka.KafkaConfiguration;
import org.apache.kafka.clients.consumer.ConsumerConfig;
import org.apache.kafka.clients.producer.KafkaProducer;
import org.jspecify.annotations.Nullable;

/** Gives camel-kafka the user's {@code kafka.*} settings, and batches that are bounded in bytes. */
public final class LoaderKafkaClientFactory implements KafkaClientFactory {
  private final PipelineCluster cluster;
  private final Function<Map<String, Object>, SizeBoundedConsumer<?>> consumers;
  private volatile @Nullable SizeBoundedConsumer<?> latest;

  /**
   * @param consumers makes one from its whole configuration
   */
  public LoaderKafkaClientFactory(
      PipelineCluster cluster, Function<Map<String, Object>, SizeBoundedConsumer<?>> consumers) {
    this.cluster = cluster;
    this.consumers = consumers;
  }

  /** False for a moment between two consumers, and for good once Camel's thread has ended. */
  public boolean hasConsumer() {
    SizeBoundedConsumer<?> consumer = latest;
    return consumer != null && consumer.isOpen();
  }

  @Override
  public KafkaProducer<byte[], byte[]> getProducer(Properties ofRoute) {
    return cluster.producer(null);
  }

  @Override
  public SizeBoundedConsumer<?> getConsumer(Properties ofRoute) {
    Map<String, Object> preferred = new HashMap<>();
    ofRoute.forEach((name, value) -> preferred.put(name.toString(), value));
    Map<String, Object> config = cluster.consumerConfig(preferred);
    // The group's offsets only show lag to Kafka's own tools. The control topic says where to
    // resume.
    config.put(ConsumerConfig.ENABLE_AUTO_COMMIT_CONFIG, true);
    SizeBoundedConsumer<?> consumer = consumers.apply(config);
    latest = consumer;
    return consumer;
  }

  @Override
  public String getBrokers(KafkaConfiguration configuration) {
    return cluster.brokers();
  }
}
