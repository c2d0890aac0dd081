package dev.firn.topic;

import dev.firn.buffer.Cluster;
import dev.firn.buffer.ClusterView;
import dev.firn.buffer.SourceBuffer;
import dev.firn.config.Settings;
import dev.firn.config.TopicSettings;
import dev.firn.load.LoaderClients;
import dev.firn.load.RouteWatch;
import dev.firn.snowflake.ChannelReports;
import dev.firn.snowflake.SnowflakeAccount;
import java.util.Map;
import java.util.concurrent.atomic.AtomicBoolean;
import org.apache.kafka.common.KafkaException;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** One raw block's part of the load stage: the beans of its routes. */
public final class RawStage implements AutoCloseable {
  private static final Logger LOG = LoggerFactory.getLogger(RawStage.class);

  private final String name;
  private final Tables tables;
  private final Ledger ledger;
  private final ReloadDeduplicator deduplicator;
  private final RawSteps steps;
  private final LoaderClients clients;
  private final RouteWatch watch;
  private final AtomicBoolean paused = new AtomicBoolean();

  /**
   * @param streams whether the loader is {@code streaming}
   */
  public RawStage(
      TopicSettings block,
      SourceBuffer buffer,
      SnowflakeAccount account,
      ChannelReports reports,
      boolean streams) {
    this.name = block.name();
    this.tables = new Tables(block, account);
    this.ledger = new Ledger(buffer.board(), streams ? reports : null);
    this.deduplicator = new ReloadDeduplicator(block, buffer.board(), account);
    Holds holds = new Holds(buffer.board());
    this.steps = new RawSteps(block, buffer, tables, holds, ledger);
    ClusterView cluster = new ClusterView(buffer.cluster());
    Placer placer =
        new Placer(block, buffer.board(), cluster, tables, ledger, reports, deduplicator);
    var parts = new TopicConsumer.Parts(block, buffer, placer, holds, ledger, paused);
    this.clients = new LoaderClients(buffer.cluster(), config -> new TopicConsumer(config, parts));
    this.watch =
        new RouteWatch(
            "topic", name, buffer.cluster().brokers(), clients::hasConsumer, ledger, steps::forget);
  }

  /**
   * A further destination has a control topic and dead letters of its own, since it replays its
   * own.
   */
  public static SourceBuffer buffer(Cluster cluster, Settings settings, TopicSettings block) {
    return cluster.source(block.name() + settings.destination().map(to -> "--" + to).orElse(""));
  }

  /** By the names that {@code routes/topic.yaml} knows them by. */
  public Map<String, Object> beans() {
    return Map.of("clients-" + name, clients, "raw-" + name, steps, "load-" + name, watch);
  }

  public @Nullable String problem() {
    return watch.problem();
  }

  /** Whether it has stopped reading, as {@code firn pause} asked. */
  public boolean isPaused() {
    return paused.get();
  }

  /** How many rows Snowflake has committed since the start. */
  public long landed() {
    return ledger.rows();
  }

  /** Posts what the route's last moments have landed. */
  @Override
  public void close() {
    try (tables;
        deduplicator) {
      ledger.publish();
    } catch (KafkaException e) {
      LOG.debug("The last progress was not posted", e);
    }
  }
}
