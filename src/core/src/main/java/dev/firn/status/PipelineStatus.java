package dev.firn.status;

import dev.firn.buffer.PipelineCluster;
import dev.firn.buffer.SourceBuffer;
import dev.firn.buffer.control.ControlTopic;
import dev.firn.change.CapturePhase;
import dev.firn.change.TableId;
import dev.firn.change.TableState;
import dev.firn.config.Settings;
import dev.firn.config.SourceSettings;
import dev.firn.config.TopicSettings;
import dev.firn.kafka.TopicMetrics;
import dev.firn.rawtopic.RawTopicAdmin;
import dev.firn.status.cost.DailyBill;
import dev.firn.status.cost.WarehouseCost;
import java.time.Duration;
import java.time.Instant;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.TimeUnit;
import java.util.function.Function;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * All that {@code status}, the page and the metrics show.
 *
 * @param commands the latest that changed something, newest first
 */
public record PipelineStatus(
    String name,
    Instant at,
    boolean needsAttention,
    List<SourceStatus> sources,
    List<RawTopicBlockStatus> topicBlocks,
    WarehouseCost cost,
    DailyBill bill,
    List<CommandHistoryEntry> commands) {
  private static final Logger LOG = LoggerFactory.getLogger(PipelineStatus.class);
  private static final int MAX_COMMANDS = 100;
  private static final Duration OUTDATED = Duration.ofMinutes(1);
  private static final Duration SOURCE_TIMEOUT = Duration.ofSeconds(3);

  /** From Kafka alone. */
  public static PipelineStatus read(
      Settings settings, PipelineCluster cluster, ControlTopic journal) {
    WarehouseCost cost = WarehouseCost.read(journal, settings.destination());
    TopicMetrics metrics = new TopicMetrics(cluster);
    Map<String, Long> sizes = metrics.sizes();
    Function<TableId, TableExpectations> expected = table -> TableExpectations.of(settings, table);
    List<SourceStatus> sources =
        settings.sources().stream()
            .map(source -> cluster.source(source.name()))
            .map(
                buffer ->
                    SourceStatus.read(buffer, expected, sizes, metrics::unread).withoutGone(buffer))
            .toList();
    List<RawTopicBlockStatus> blocks =
        settings.topics(TopicSettings.RecordKind.RAW).stream()
            .map(block -> RawTopicBlockStatus.read(new RawTopicAdmin(cluster, settings, block)))
            .toList();
    return new PipelineStatus(
        settings.name(),
        Instant.now(),
        sources.stream().anyMatch(SourceStatus::hasFault)
            || blocks.stream().anyMatch(RawTopicBlockStatus::hasFault),
        sources,
        blocks,
        cost,
        DailyBill.read(settings, cost, journal, copiedTables(settings, cluster), Instant.now()),
        CommandHistoryEntry.all(journal).stream().limit(MAX_COMMANDS).toList());
  }

  /** With these tables alone, and their sources. */
  public PipelineStatus only(Set<String> tables) {
    List<SourceStatus> theirs =
        sources.stream()
            .map(source -> source.only(tables))
            .filter(source -> !source.tables().isEmpty())
            .toList();
    boolean hasFault = theirs.stream().anyMatch(SourceStatus::hasFault);
    return new PipelineStatus(name, at, hasFault, theirs, List.of(), cost, bill, commands);
  }

  private static Map<ControlTopic, List<TableId>> copiedTables(
      Settings settings, PipelineCluster cluster) {
    Map<ControlTopic, List<TableId>> tables = new HashMap<>();
    for (SourceSettings source : settings.sources()) {
      SourceBuffer buffer = cluster.source(source.name());
      tables.put(
          buffer.controlTopic(),
          buffer.state().tableStates().values().stream()
              .filter(table -> table.phase() != CapturePhase.GONE)
              .map(TableState::table)
              .toList());
    }
    return tables;
  }

  /**
   * A slot grows most while Firn is down, so a source that nothing has measured lately is asked.
   */
  public PipelineStatus withFreshLogs(Settings settings) {
    List<CompletableFuture<SourceStatus>> asked =
        sources.stream()
            .map(source -> withFreshLog(source, settings.source(source.source())))
            .toList();
    List<SourceStatus> fresh = asked.stream().map(CompletableFuture::join).toList();
    return new PipelineStatus(name, at, needsAttention, fresh, topicBlocks, cost, bill, commands);
  }

  private CompletableFuture<SourceStatus> withFreshLog(SourceStatus status, SourceSettings source) {
    boolean stopped = status.stage(PipelineStage.CAPTURE).state() == StageStatus.State.STOPPED;
    if (status.capturedTo() == null
        || (!stopped && status.log() != null && status.log().at().plus(OUTDATED).isAfter(at))) {
      return CompletableFuture.completedFuture(status);
    }
    return CompletableFuture.supplyAsync(
            () -> SourceStatus.measureLog(source).map(status::with).orElse(status))
        .orTimeout(SOURCE_TIMEOUT.toMillis(), TimeUnit.MILLISECONDS)
        .exceptionally(
            failure -> {
              LOG.debug("{} cannot be asked for its log", source.name(), failure);
              return status;
            });
  }
}
