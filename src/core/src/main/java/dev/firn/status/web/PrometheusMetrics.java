package dev.firn.status.web;

import dev.firn.config.Settings;
import dev.firn.ops.ingest.IngestSteps;
import dev.firn.rawtopic.RawTopicStatus;
import dev.firn.status.PipelineStatus;
import dev.firn.status.RawTopicBlockStatus;
import dev.firn.status.SourceStatus;
import dev.firn.status.StageStatus;
import dev.firn.status.TableStatus;
import dev.firn.status.TableStatus.State;
import io.micrometer.core.instrument.FunctionCounter;
import io.micrometer.core.instrument.MultiGauge;
import io.micrometer.core.instrument.Tags;
import io.micrometer.core.instrument.binder.jvm.JvmMemoryMetrics;
import io.micrometer.core.instrument.binder.jvm.JvmThreadMetrics;
import io.micrometer.core.instrument.binder.system.UptimeMetrics;
import io.micrometer.prometheusmetrics.PrometheusConfig;
import io.micrometer.prometheusmetrics.PrometheusMeterRegistry;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/** The status as Prometheus metrics. Each process reports the whole pipeline. */
public final class PrometheusMetrics {

  private final PrometheusMeterRegistry registry =
      new PrometheusMeterRegistry(PrometheusConfig.DEFAULT);
  private final Map<String, MultiGauge> gauges = new HashMap<>();
  private final Map<String, List<MultiGauge.Row<?>>> rows = new HashMap<>();

  public PrometheusMetrics(Settings settings) {
    registry
        .config()
        .commonTags("name", settings.name(), "destination", settings.destination().orElse(""));
    new JvmMemoryMetrics().bindTo(registry);
    new JvmThreadMetrics().bindTo(registry);
    new UptimeMetrics().bindTo(registry);
  }

  /** The caller keeps the steps, since Micrometer holds them weakly. */
  public void watch(String block, IngestSteps steps) {
    FunctionCounter.builder("firn.ingest.records", steps, IngestSteps::accepted)
        .tag("block", block)
        .register(registry);
  }

  /** While Kafka is away the last values stay, so that an alert does not seem to be over. */
  public synchronized String scrape(StatusCache.View view) {
    rows.values().forEach(List::clear);
    flag("status.readable", Tags.empty(), view.problem() == null);
    PipelineStatus status = view.status();
    if (status != null) {
      put("warehouse.seconds.per.day", Tags.empty(), status.cost().secondsPerDay());
      put("warehouse.recent.seconds", Tags.empty(), status.cost().warehouseSeconds());
      put("credits.per.day", Tags.empty(), status.bill().credits());
      status.sources().forEach(this::add);
      status.topicBlocks().forEach(this::add);
    }
    rows.forEach(
        (name, values) ->
            gauges
                .computeIfAbsent(name, key -> MultiGauge.builder("firn." + key).register(registry))
                .register(values, true));
    return registry.scrape();
  }

  private void add(SourceStatus source) {
    Tags tags = Tags.of("source", source.source());
    flag("source.paused", tags, source.paused() != null);
    put("dead.letters", tags, source.deadLetters());
    put("source.rule.faults", tags, source.faults().size());
    if (source.log() != null) {
      put("source.log.bytes", tags.and("kind", source.log().kind()), source.log().bytes());
      put("source.log.left.bytes", tags, source.log().bytesLeft());
    }
    source.stages().forEach(stage -> add(tags, stage));
    source.tables().stream()
        .filter(table -> table.state() != State.GONE)
        .forEach(table -> add(tags.and("table", table.table()), table));
  }

  private void add(Tags source, StageStatus stage) {
    Tags tags = source.and("stage", stage.stage().toString());
    flag("stage.up", tags, stage.isUp());
    put("stage.changes.per.second", tags, stage.changesPerSecond());
    put("stage.lag.seconds", tags, stage.lagSeconds());
    put("stage.pending.changes", tags, stage.pendingChanges());
  }

  private void add(Tags tags, TableStatus table) {
    flag("table.held", tags, table.state() == State.HELD);
    flag("table.paused", tags, table.state() == State.PAUSED);
    put("table.lag.seconds", tags, table.lagSeconds());
    put("table.pending.changes", tags, table.pendingChanges());
    put("table.changes.per.second", tags, table.changesPerSecond());
    put("table.overflows", tags, table.overflows());
    flag("table.overflow.fault", tags, table.overflowFault() != null);
    flag("table.loading", tags, table.state() == State.LOADING);
    flag("table.repairing", tags, table.state() == State.REPAIRING);
    flag("table.lost.versions", tags, table.lostVersions() != null);
    put("table.topic.bytes", tags, table.topicBytes());
    put("table.retention.left.seconds", tags, table.unloaded().retentionSecondsLeft());
    if (table.lastVerify() != null) {
      put("table.verify.differences", tags, table.lastVerify().differences());
    }
  }

  private void add(RawTopicBlockStatus block) {
    Tags source = Tags.of("source", block.block());
    flag("source.paused", source, block.paused() != null);
    add(source, block.load());
    long deadLetters = block.topics().stream().mapToLong(RawTopicStatus::deadLetters).sum();
    put("dead.letters", source, deadLetters);
    for (RawTopicStatus topic : block.topics()) {
      Tags tags = source.and("topic", topic.topic());
      put("topic.lag.offsets", tags, topic.lag());
      flag("topic.faulty", tags, topic.hasFault());
    }
  }

  private void flag(String name, Tags tags, boolean set) {
    put(name, tags, set ? 1 : 0);
  }

  private void put(String name, Tags tags, @Nullable Number value) {
    if (value != null) {
      rows.computeIfAbsent(name, key -> new ArrayList<>()).add(MultiGauge.Row.of(tags, value));
    }
  }
}
