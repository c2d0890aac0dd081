package dev.firn.feed;

import dev.firn.buffer.Cluster;
import java.util.Map;
import java.util.function.Supplier;
import org.apache.camel.Endpoint;
import org.apache.camel.Processor;
import org.apache.camel.support.DefaultComponent;
import org.apache.camel.support.DefaultEndpoint;

/** {@code feed:changes} and {@code feed:topic}, on the cluster that the settings name. */
public final class FeedComponent extends DefaultComponent {
  private final Supplier<Cluster> cluster;

  /**
   * @param cluster asked only once a route needs it, since it may start a broker
   */
  public FeedComponent(Supplier<Cluster> cluster) {
    this.cluster = cluster;
  }

  @Override
  protected Endpoint createEndpoint(String uri, String kind, Map<String, Object> parameters) {
    String names = getAndRemoveParameter(parameters, "names", String.class, "").strip();
    String group = getAndRemoveParameter(parameters, "group", String.class, "").strip();
    Feed feed =
        kind.equals("changes") ? new ChangeFeed(cluster.get(), names) : new TopicFeed(names);
    return new DefaultEndpoint(uri, this) {
      @Override
      public FeedConsumer createConsumer(Processor route) {
        return new FeedConsumer(this, route, cluster.get(), feed, cluster.get().feedGroup(group));
      }

      @Override
      public TopicProducer createProducer() {
        return new TopicProducer(this, cluster.get(), names);
      }
    };
  }
}
