package dev.firn.rawtopic;

import dev.firn.buffer.PipelineCluster;
import dev.firn.buffer.SourceBuffer;
import dev.firn.config.Settings;
import dev.firn.config.TopicSettings;
import dev.firn.kafka.ClusterMetadata;
import dev.firn.load.LoadRouteSupervisor;
import dev.firn.load.LoaderKafkaClientFactory;
import dev.firn.rawtopic.table.RawTableManager;
import dev.firn.snowflake.ChannelReports;
import dev.firn.snowflake.SnowflakeAccount;
import java.util.Map;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.function.BooleanSupplier;
import org.apache.kafka.common.KafkaException;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** One raw block's part of the load stage: the beans of its routes. */
public final class RawTopicStage implements AutoCloseable {
  private static final Logger LOG = LoggerFactory.getLogger(RawTopicStage.class);

  private final String name;
  private final RawTableManager tables;
  private final RawProgressTracker progress;
  private final ReloadDeduplicator deduplicator;
  private final RawTopicSteps steps;
  private final LoaderKafkaClientFactory clients;
  private final LoadRouteSupervisor supervisor;
  private final AtomicBoolean paused = new AtomicBoolean();

  /**
   * @param streams whether the loader is {@code streaming}
   * @param routeIsBuiltIn whether the route is Firn's own, and so has no step of a user's
   */
  public RawTopicStage(
      TopicSettings block,
      SourceBuffer buffer,
      SnowflakeAccount account,
      ChannelReports reports,
      boolean streams,
      BooleanSupplier routeIsBuiltIn) {
    this.name = block.name();
    this.tables = new RawTableManager(block, account);
    this.progress = new RawProgressTracker(buffer.controlTopic(), streams ? reports : null);
    this.deduplicator = new ReloadDeduplicator(block, buffer.controlTopic(), account);
    HeldTopics holds = new HeldTopics(buffer.controlTopic());

    ClusterMetadata cluster = buffer.cluster().metadata();
    PartitionOpener opener =
        new PartitionOpener(
            block, buffer.controlTopic(), cluster, tables, progress, reports, deduplicator);
    var shared =
        new RawTopicConsumer.SharedState(
            block, buffer, opener, holds, progress, paused, routeIsBuiltIn);
    this.steps = new RawTopicSteps(shared);
    this.clients =
        new LoaderKafkaClientFactory(
            buffer.cluster(), config -> new RawTopicConsumer(config, shared));
    this.supervisor =
        new LoadRouteSupervisor(
            "topic",
            name,
            buffer.cluster().brokers(),
            clients::hasConsumer,
            progress,
            steps::forget);
  }

  /**
   * A further destination has a control topic and dead letters of its own, since it replays its
   * own.
   */
  public static SourceBuffer buffer(
      PipelineCluster cluster, Settings settings, TopicSettings block) {
    return cluster.source(block.name() + settings.destination().map(to -> "--" + to).orElse(""));
  }

  /** By the names that {@code routes/topic.yaml} knows them by. */
  public Map<String, Object> beans() {
    return Map.of("clients-" + name, clients, "raw-" + name, steps, "load-" + name, supervisor);
  }

  public @Nullable String problem() {
    return supervisor.problem();
  }

  /** Whether it has stopped reading, as {@code firn pause} asked. */
  public boolean isPaused() {
    return paused.get();
  }

  /** How many rows Snowflake has committed since the start. */
  public long landed() {
    return progress.rows();
  }

  /** Posts what the route's last moments have landed. */
  @Override
  public void close() {
    try (tables;
        deduplicator) {
      progress.publish();
    } catch (KafkaException e) {
      LOG.debug("The last progress was not posted", e);
    }
  }
}
