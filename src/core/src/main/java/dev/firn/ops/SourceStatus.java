package dev.firn.ops;

import dev.firn.buffer.SourceBuffer;
import dev.firn.buffer.TopicGauge;
import dev.firn.buffer.state.AppliedCheckpoint;
import dev.firn.buffer.state.AppliedTable;
import dev.firn.buffer.state.Board;
import dev.firn.buffer.state.DeadLetter;
import dev.firn.buffer.state.LastError;
import dev.firn.buffer.state.LettersByTable;
import dev.firn.buffer.state.Order;
import dev.firn.buffer.state.Pauses;
import dev.firn.buffer.state.Rates;
import dev.firn.buffer.state.Section;
import dev.firn.buffer.state.SourceLog;
import dev.firn.buffer.state.StageReport;
import dev.firn.change.Checkpoint;
import dev.firn.change.TableId;
import dev.firn.change.TableState;
import dev.firn.config.SourceSettings;
import dev.firn.source.SourceEngine;
import java.time.Instant;
import java.util.ArrayList;
import java.util.Collection;
import java.util.Comparator;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.function.Function;
import java.util.function.Predicate;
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
 */
public record SourceStatus(
    String source,
    List<StageStatus> stages,
    @Nullable Instant capturedTo,
    long deadLetters,
    List<String> faults,
    @Nullable Order paused,
    @Nullable SourceLog log,
    List<TableStatus> tables) {

  /**
   * From the control topic alone, which is quick: without the topics' sizes and what waits in them.
   */
  public static SourceStatus read(SourceBuffer buffer) {
    return read(buffer, table -> false, Map.of(), starts -> Map.of());
  }

  static SourceStatus read(
      SourceBuffer buffer,
      Predicate<TableId> acceptsOverflow,
      Map<String, Long> topicSizes,
      Function<Map<TopicPartition, Long>, Map<String, TopicGauge.Unread>> gauge) {
    Board board = buffer.board();
    // In this order, so that no table gets the time of a round that has left it behind.
    Map<String, AppliedCheckpoint> groups = board.read(Section.APPLIED);
    Map<String, AppliedTable> applied = board.read(Section.APPLIED_TABLES);
    List<DeadLetter> deadLetters = buffer.deadLetters().list();
    Optional<Checkpoint> checkpoint = buffer.state().checkpoint();
    Collection<TableState> captured = checkpoint.map(Checkpoint::tables).orElse(Map.of()).values();
    Instant now = Instant.now();
    StageStatus load =
        StageStatus.of(Stage.LOAD, board.get(Section.STAGES, Stage.LOAD.toString()), now);
    TableStatus.Facts facts =
        new TableStatus.Facts(
            now,
            applied,
            groups,
            LettersByTable.of(deadLetters, captured, buffer.state()),
            acceptsOverflow,
            board.read(Section.VERDICTS),
            board.read(Section.PAUSED_TABLES),
            board.read(Section.RATES).getOrDefault(Rates.KEY, new Rates(now, Map.of())),
            (double) load.changesPerSecond(),
            topicSizes,
            gauge.apply(Backlog.starts(captured, board.read(Section.LANDED))));
    List<TableStatus> tables =
        captured.stream().map(table -> TableStatus.of(table, facts)).toList();
    Instant capturedTo =
        checkpoint.map(Checkpoint::sourceTime).filter(Instant.EPOCH::isBefore).orElse(null);
    List<AppliedTable> ofCaptured =
        captured.stream()
            .map(table -> applied.get(table.table().key()))
            .filter(Objects::nonNull)
            .toList();
    return new SourceStatus(
        buffer.topics().source(),
        stages(board, tables, capturedTo, appliedTo(groups, ofCaptured)),
        capturedTo,
        deadLetters.size(),
        board.read(Section.RULE_FAULTS).values().stream().sorted().toList(),
        new Pauses(board).ofSource(),
        board.get(Section.SOURCE_LOG, SourceLog.KEY),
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
      Board board,
      List<TableStatus> tables,
      @Nullable Instant capturedTo,
      @Nullable Instant appliedTo) {
    Map<String, StageReport> reports = board.read(Section.STAGES);
    Map<String, LastError> errors = board.read(Section.LAST_ERRORS);
    Instant now = Instant.now();
    long pending = tables.stream().mapToLong(TableStatus::pendingChanges).sum();
    long unloaded = tables.stream().mapToLong(table -> table.unloaded().changes()).sum();
    long loadLag =
        tables.stream().mapToLong(table -> table.unloaded().lagSeconds()).max().orElse(0);
    List<StageStatus> stages = new ArrayList<>();
    for (Stage stage : Stage.values()) {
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

  public StageStatus stage(Stage stage) {
    return stages.stream().filter(each -> each.stage() == stage).findFirst().orElseThrow();
  }

  /** Asks the database how much log it keeps. Empty for a source that has none. */
  static Optional<SourceLog> measureLog(SourceSettings source) {
    return SourceEngine.of(source)
        .flatMap(engine -> engine.retainedLog(source))
        .map(
            log ->
                new SourceLog(
                    Instant.now(), log.kind(), log.bytes(), log.bytesLeft(), log.keptSeconds()));
  }

  SourceStatus with(SourceLog fresh) {
    return new SourceStatus(source, stages, capturedTo, deadLetters, faults, paused, fresh, tables);
  }

  /** Whether something needs a person, or is out. A pipeline that was stopped is not at fault. */
  public boolean hasFault() {
    return deadLetters > 0
        || !faults.isEmpty()
        || stages.stream().anyMatch(StageStatus::isFaulty)
        || tables.stream().anyMatch(TableStatus::isFaulty);
  }
}
