package dev.firn.status;

import dev.firn.buffer.DeadLetter;
import dev.firn.buffer.DeadLettersByTable;
import dev.firn.buffer.SourceBuffer;
import dev.firn.buffer.control.AppliedCheckpoint;
import dev.firn.buffer.control.AppliedTable;
import dev.firn.buffer.control.ChangeRates;
import dev.firn.buffer.control.ControlEntry;
import dev.firn.buffer.control.ControlTopic;
import dev.firn.buffer.control.IssuedCommand;
import dev.firn.buffer.control.LastError;
import dev.firn.buffer.control.SourceLogSize;
import dev.firn.buffer.control.SourcePause;
import dev.firn.buffer.control.StageReport;
import dev.firn.buffer.live.LiveCheckpoint;
import dev.firn.change.Checkpoint;
import dev.firn.change.ChunkTally;
import dev.firn.change.TableId;
import dev.firn.change.TableState;
import dev.firn.config.SourceSettings;
import dev.firn.kafka.TopicMetrics;
import dev.firn.source.SourceEngine;
import dev.firn.source.hosts.HostSurvey;
import java.time.Instant;
import java.util.ArrayList;
import java.util.Collection;
import java.util.Comparator;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.Set;
import java.util.function.Function;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.apache.kafka.common.TopicPartition;
import org.jspecify.annotations.Nullable;

/**
 * How one source is doing.
 *
 * @param capturedTo Kafka has all that the source committed before this time
 * @param deadLetters those of its tables, and those that belong to none
 * @param faults of its rules and steps, each with the fix
 * @param paused who has paused its capture
 * @param goneTables how many are left out because they have gone, and are yet to be removed
 */
public record SourceStatus(
    String source,
    List<StageStatus> stages,
    @Nullable Instant capturedTo,
    long deadLetters,
    List<String> faults,
    @Nullable IssuedCommand paused,
    @Nullable SourceLogSize log,
    int goneTables,
    List<TableStatus> tables) {

  /**
   * From the control topic alone, which is quick: without the topics' sizes and what waits in them.
   */
  public static SourceStatus read(SourceBuffer buffer) {
    return read(buffer, table -> TableExpectations.NONE, Map.of(), starts -> Map.of());
  }

  static SourceStatus read(
      SourceBuffer buffer,
      Function<TableId, TableExpectations> expected,
      Map<String, Long> topicSizes,
      Function<Map<TopicPartition, Long>, Map<String, TopicMetrics.Unread>> unreadFrom) {
    ControlTopic controlTopic = buffer.controlTopic();
    // In this order, so that no table gets the time of a round that has left it behind.
    Map<String, AppliedCheckpoint> groups = controlTopic.read(ControlEntry.APPLIED);
    Map<String, AppliedTable> applied = controlTopic.read(ControlEntry.APPLIED_TABLES);
    List<DeadLetter> deadLetters = buffer.deadLetters().list();
    Optional<Checkpoint> checkpoint = buffer.state().checkpoint();
    Collection<TableState> captured = checkpoint.map(Checkpoint::tables).orElse(Map.of()).values();
    Instant now = Instant.now();
    StageStatus load =
        StageStatus.of(
            PipelineStage.LOAD,
            controlTopic.get(ControlEntry.STAGES, PipelineStage.LOAD.toString()),
            now);
    Map<String, ChunkTally> staged = controlTopic.read(ControlEntry.CHUNKS_STAGED);
    long epoch = checkpoint.map(Checkpoint::epoch).orElse(0L);
    TableStatus.SourceReadings readings =
        new TableStatus.SourceReadings(
            now,
            applied,
            groups,
            controlTopic.read(ControlEntry.LIVE_VIEWS),
            controlTopic.get(ControlEntry.LIVE_CHECKPOINT, LiveCheckpoint.KEY),
            DeadLettersByTable.of(deadLetters, captured, buffer.state()),
            expected,
            controlTopic.read(ControlEntry.VERDICTS),
            controlTopic.read(ControlEntry.PAUSED_TABLES),
            controlTopic
                .read(ControlEntry.RATES)
                .getOrDefault(ChangeRates.KEY, new ChangeRates(now, Map.of())),
            (double) load.changesPerSecond(),
            topicSizes,
            unreadFrom.apply(LoadBacklog.starts(captured, controlTopic.read(ControlEntry.LANDED))),
            table ->
                table
                    .chunks()
                    .rowsAfter(staged.getOrDefault(table.table().key(), ChunkTally.NONE), epoch));
    List<TableStatus> tables =
        captured.stream().map(table -> TableStatus.of(table, readings)).toList();
    Instant capturedTo =
        checkpoint.map(Checkpoint::sourceTime).filter(Instant.EPOCH::isBefore).orElse(null);
    List<AppliedTable> ofCaptured =
        captured.stream()
            .map(table -> applied.get(table.table().key()))
            .filter(Objects::nonNull)
            .toList();
    return new SourceStatus(
        buffer.topics().source(),
        stages(controlTopic, tables, capturedTo, appliedTo(groups, ofCaptured)),
        capturedTo,
        deadLetters.size(),
        controlTopic.read(ControlEntry.RULE_FAULTS).values().stream().sorted().toList(),
        new SourcePause(controlTopic).ofSource(),
        controlTopic.get(ControlEntry.SOURCE_LOG, SourceLogSize.KEY),
        0,
        tables);
  }

  /**
   * The time of the group that is furthest behind. The control topic also keeps groups that have
   * ended.
   */
  static @Nullable Instant appliedTo(
      Map<String, AppliedCheckpoint> groups, Collection<AppliedTable> tables) {
    return Stream.concat(
            Stream.of(AppliedCheckpoint.KEY),
            tables.stream().map(table -> AppliedCheckpoint.keyOf(table.group())))
        .map(groups::get)
        .filter(Objects::nonNull)
        .map(AppliedCheckpoint::sourceTime)
        .min(Comparator.naturalOrder())
        .orElse(null);
  }

  private static List<StageStatus> stages(
      ControlTopic controlTopic,
      List<TableStatus> tables,
      @Nullable Instant capturedTo,
      @Nullable Instant appliedTo) {
    Map<String, StageReport> reports = controlTopic.read(ControlEntry.STAGES);
    Map<String, LastError> errors = controlTopic.read(ControlEntry.LAST_ERRORS);
    Instant now = Instant.now();
    long pending = tables.stream().mapToLong(TableStatus::pendingChanges).sum();
    long unloaded = tables.stream().mapToLong(table -> table.unloaded().changes()).sum();
    long loadLag =
        tables.stream().mapToLong(table -> table.unloaded().lagSeconds()).max().orElse(0);
    List<StageStatus> stages = new ArrayList<>();
    for (PipelineStage stage : PipelineStage.values()) {
      StageStatus status = StageStatus.of(stage, reports.get(stage.toString()), now);
      LastError error = errors.get(stage.toString());
      stages.add(
          switch (stage) {
            case CAPTURE -> status.with(error, TableStatus.age(capturedTo, now), null);
            case LOAD -> status.with(error, loadLag, unloaded);
            case APPLY -> status.with(error, TableStatus.age(appliedTo, now), pending - unloaded);
          });
    }
    return stages;
  }

  public StageStatus stage(PipelineStage stage) {
    return stages.stream().filter(each -> each.stage() == stage).findFirst().orElseThrow();
  }

  /** Asks the database how much log it keeps. Empty for a source that has none. */
  public static Optional<SourceLogSize> measureLog(SourceSettings source) {
    return SourceEngine.of(source)
        .flatMap(engine -> engine.retainedLog(HostSurvey.primaryOf(engine, source)))
        .map(
            log ->
                new SourceLogSize(
                    Instant.now(), log.kind(), log.bytes(), log.bytesLeft(), log.keptSeconds()));
  }

  SourceStatus with(SourceLogSize fresh) {
    return new SourceStatus(
        source, stages, capturedTo, deadLetters, faults, paused, fresh, goneTables, tables);
  }

  SourceStatus only(Set<String> names) {
    List<TableStatus> named = tables.stream().filter(each -> names.contains(each.table())).toList();
    long theirs = named.stream().mapToLong(TableStatus::deadLetters).sum();
    return new SourceStatus(source, stages, capturedTo, theirs, faults, paused, log, 0, named);
  }

  /** Leaves out the tables that have gone, unless changes of theirs still wait. */
  SourceStatus withoutGone(SourceBuffer buffer) {
    Map<String, Long> removed = buffer.controlTopic().read(ControlEntry.REMOVED_TABLES);
    Set<String> cleared =
        buffer.state().tableStates().values().stream()
            .filter(table -> removed.getOrDefault(table.table().key(), -1L) == table.lastSeq())
            .map(table -> table.table().toString())
            .collect(Collectors.toSet());
    List<TableStatus> rest =
        tables.stream()
            .filter(
                table ->
                    table.state() != TableStatus.State.GONE || !cleared.contains(table.table()))
            .toList();
    List<TableStatus> shown = rest.stream().filter(table -> !table.hasEnded()).toList();
    return new SourceStatus(
        source,
        stages,
        capturedTo,
        deadLetters,
        faults,
        paused,
        log,
        rest.size() - shown.size(),
        shown);
  }

  /** Whether something needs a person, or is out. A pipeline that was stopped is not at fault. */
  public boolean hasFault() {
    return deadLetters > 0
        || !faults.isEmpty()
        || stages.stream().anyMatch(StageStatus::isFaulty)
        || tables.stream().anyMatch(TableStatus::isFaulty);
  }
}
