package dev.firn.kamelet;

import dev.firn.buffer.PipelineCluster;
import java.util.Map;
import java.util.function.Supplier;
import org.apache.camel.Endpoint;
import org.apache.camel.Processor;
import org.apache.camel.support.DefaultComponent;
import org.apache.camel.support.DefaultEndpoint;

/** {@code feed:changes} and {@code feed:topic}, on the cluster that the settings name. */
public final class KameletKafkaComponent extends DefaultComponent {
  private final Supplier<PipelineCluster> cluster;

  /**
   * @param cluster asked only once a route needs it, since it may start a broker
   */
  public KameletKafkaComponent(Supplier<PipelineCluster> cluster) {
    this.cluster = cluster;
  }

  @Override
  protected Endpoint createEndpoint(String uri, String kind, Map<String, Object> parameters) {
    String names = getAndRemoveParameter(parameters, "names", String.class, "").strip();
    String group = getAndRemoveParameter(parameters, "group", String.class, "").strip();
    RecordMessageMapper mapper =
        kind.equals("changes")
            ? new ChangeRecordMapper(cluster.get(), names, group)
            : new TopicRecordMapper(names);
    return new DefaultEndpoint(uri, this) {
      @Override
      public KameletKafkaConsumer createConsumer(Processor route) {
        return new KameletKafkaConsumer(
            this, route, cluster.get(), mapper, cluster.get().kameletGroup(group));
      }

      @Override
      public KameletKafkaProducer createProducer() {
        return new KameletKafkaProducer(this, cluster.get(), names);
      }
    };
  }
}
