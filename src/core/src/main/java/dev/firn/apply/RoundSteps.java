package dev.firn.apply;

import static java.util.Objects.requireNonNull;

import dev.firn.apply.chunk.ChunkCopier;
import dev.firn.apply.chunk.StagedRowsRouter;
import dev.firn.apply.live.CheckpointPurger;
import dev.firn.apply.live.LiveRoundTiming;
import dev.firn.apply.live.LiveViewWriter;
import dev.firn.apply.plan.ChangeLogCheck;
import dev.firn.apply.plan.ChangeLogSizeMonitor;
import dev.firn.apply.plan.HiddenColumnEraser;
import dev.firn.apply.plan.MergePlanner;
import dev.firn.apply.plan.SchemaMigrator;
import dev.firn.apply.progress.AppliedStateCache;
import dev.firn.apply.progress.GapRecovery;
import dev.firn.apply.progress.IncompleteTables;
import dev.firn.apply.progress.LogOverflowCount;
import dev.firn.apply.progress.NewEpochWarning;
import dev.firn.apply.progress.OverflowRecount;
import dev.firn.apply.rename.RenameHistory;
import dev.firn.apply.rename.TakeoverLoader;
import dev.firn.apply.round.Round;
import dev.firn.apply.round.RoundPhase;
import dev.firn.apply.round.RoundPhase.ChangesLanded;
import dev.firn.apply.round.RoundPhase.ChangesMerged;
import dev.firn.apply.round.RoundPhase.CheckpointChosen;
import dev.firn.apply.round.RoundPhase.ColumnsSwapped;
import dev.firn.apply.round.RoundPhase.DynamicTablesUpdated;
import dev.firn.apply.round.RoundPhase.LogViewsUpdated;
import dev.firn.apply.round.RoundPhase.LogsCounted;
import dev.firn.apply.round.RoundPhase.LogsPurged;
import dev.firn.apply.round.RoundPhase.ProgressPosted;
import dev.firn.apply.round.RoundPhase.SnapshotsRequested;
import dev.firn.apply.round.RoundPhase.TablesAltered;
import dev.firn.apply.round.RoundPhase.TablesPlanned;
import dev.firn.apply.schedule.IntervalTimer;
import dev.firn.apply.schedule.LandedProgress;
import dev.firn.apply.schedule.LandingWait;
import dev.firn.apply.schedule.RoundScheduler;
import dev.firn.apply.state.ApplySession;
import dev.firn.apply.state.ApplySessionPool;
import dev.firn.apply.state.ApplyStateStore;
import dev.firn.apply.state.TargetResolver;
import dev.firn.apply.storage.CommentWriter;
import dev.firn.apply.storage.FootprintRecorder;
import dev.firn.apply.storage.StorageKeeper;
import dev.firn.apply.writer.ChangeLogPurger;
import dev.firn.apply.writer.DynamicTableWriter;
import dev.firn.apply.writer.LogViewWriter;
import dev.firn.apply.writer.MergeWriter;
import dev.firn.apply.writer.TargetWriter;
import dev.firn.apply.writer.TaskMergeWriter;
import dev.firn.buffer.DeadLetter;
import dev.firn.buffer.control.AppliedTable;
import dev.firn.buffer.control.ControlTopic;
import dev.firn.buffer.state.CaptureState;
import dev.firn.change.Checkpoint;
import dev.firn.config.Settings;
import dev.firn.config.properties.SettingsException;
import dev.firn.warehouse.LostStateCheck;
import dev.firn.warehouse.kind.ApplyTask;
import dev.firn.warehouse.kind.TargetKind;
import java.sql.SQLException;
import java.time.Duration;
import java.time.Instant;
import java.time.InstantSource;
import java.util.EnumMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.atomic.LongAdder;
import java.util.function.Function;
import java.util.function.Predicate;
import java.util.function.Supplier;
import java.util.stream.Stream;
import org.apache.camel.Exchange;
import org.apache.camel.ExchangeProperty;
import org.jspecify.annotations.Nullable;

/**
 * The steps that {@code routes/apply.yaml} calls, all from one thread. Each takes one {@link
 * RoundPhase} and returns the next, which becomes the body; a filter returns null to wait.
 *
 * <p>The phase is passed on in the exchange property {@value #ROUND}, because Camel lets no filter
 * set the body. A user's step may therefore replace the body.
 */
public final class RoundSteps {
  static final String ROUND = "FirnRound";

  /** A round that waits for its change logs, from one poll to the next. */
  private record WaitingRound(Round round, LandingWait landing, ChangeLogCheck check) {
    WaitingRound with(Round next) {
      return new WaitingRound(next, landing, check);
    }
  }

  private final CaptureState capture;
  private final ApplySessionPool sessions;
  private final InstantSource clock;
  private final ApplyStateStore store;
  private final AppliedStateCache appliedState;
  private final ApplyRetryState retry;
  private final ApplyPreflight preflight;
  private final IntervalTimer timer;
  private final RoundScheduler scheduler;
  private final Function<Round, WaitingRound> newWait;
  private final TakeoverLoader takeovers;
  private final MergePlanner planner;
  private final GapRecovery recovery;
  private final SchemaMigrator migrator;
  private final HiddenColumnEraser eraser;
  private final NewEpochWarning epochWarning;
  private final Map<TargetKind, TargetWriter> writers = new EnumMap<>(TargetKind.class);
  private final LogOverflowCount logOverflows;
  private final OverflowRecount overflows;
  private final FootprintRecorder footprints;
  private final ChangeLogPurger purger;
  private final CommentWriter comments;
  private final CheckpointPurger checkpointPurger;
  final LiveViewWriter liveViews;
  final LiveRoundTiming liveTiming;
  private final LongAdder applied = new LongAdder();
  private @Nullable WaitingRound waiting;
  private volatile Instant nextRound = Instant.MAX;

  /** The phase that the next step must be given; null between polls. */
  private @Nullable RoundPhase due;

  RoundSteps(
      Settings settings,
      String source,
      TargetResolver resolver,
      ApplySessionPool sessions,
      CaptureState capture,
      ControlTopic controlTopic,
      ChunkCopier copier,
      Supplier<List<DeadLetter>> deadLetters,
      InstantSource clock) {
    this.capture = capture;
    this.sessions = sessions;
    this.clock = clock;
    ApplySession session = sessions.primary();
    store = new ApplyStateStore(session, resolver.database(), settings.name(), source);
    appliedState =
        new AppliedStateCache(
            controlTopic,
            store,
            resolver,
            new IncompleteTables(capture, controlTopic, deadLetters));
    retry = new ApplyRetryState(source, resolver.interval(), clock);
    preflight =
        new ApplyPreflight(
            controlTopic, session, resolver, appliedState, new LostStateCheck(settings, source));
    Duration fileInterval =
        resolver.loaderDelay().isZero() ? Duration.ZERO : settings.loader().fileInterval();
    timer = new IntervalTimer(settings.apply().intervals(), fileInterval);
    RenameHistory renames = new RenameHistory(capture, controlTopic, resolver);
    takeovers =
        new TakeoverLoader(
            renames,
            session,
            resolver,
            appliedState,
            ghost -> LandedProgress.read(controlTopic).coversBaseline(ghost));
    scheduler =
        new RoundScheduler(
            capture, controlTopic, sessions, store, resolver, appliedState, timer, renames);
    ChangeLogSizeMonitor logSizes =
        new ChangeLogSizeMonitor(capture, controlTopic, resolver, appliedState, clock);
    StagedRowsRouter stagedRows = new StagedRowsRouter(capture, copier, resolver);
    newWait =
        round -> {
          LandingWait landing =
              new LandingWait(controlTopic, session, resolver, appliedState, clock);
          return new WaitingRound(
              round,
              landing,
              new ChangeLogCheck(
                  capture, sessions, resolver, appliedState, landing, logSizes, stagedRows, clock));
        };
    migrator =
        new SchemaMigrator(
            sessions, store, resolver, new StorageKeeper(sessions, store, resolver, controlTopic));
    eraser = new HiddenColumnEraser(capture, controlTopic, session, store, resolver);
    planner = new MergePlanner(capture, sessions, store, resolver, appliedState, migrator, eraser);
    recovery = new GapRecovery(controlTopic, settings.source(source));
    epochWarning = new NewEpochWarning(controlTopic, store, resolver);
    logOverflows = new LogOverflowCount(controlTopic, session, capture, resolver);
    overflows = new OverflowRecount(session, store);
    footprints = new FootprintRecorder(sessions, store, controlTopic);
    comments = new CommentWriter(sessions, resolver, appliedState, controlTopic);
    purger = new ChangeLogPurger(sessions, store, resolver, settings.apply().logRetention(), clock);
    liveViews = new LiveViewWriter(session, capture, controlTopic, resolver, store, appliedState);
    checkpointPurger = new CheckpointPurger(session, controlTopic, resolver);
    liveTiming = new LiveRoundTiming(resolver);
    ApplyTask task = ApplyTask.of(settings.name(), source);
    for (TargetKind kind : TargetKind.allOf(settings.apply().method())) {
      writers.put(
          kind,
          switch (kind) {
            case MERGED_TABLE ->
                new MergeWriter(
                    sessions, store, resolver, appliedState, purger, liveTiming::overtakesViews);
            case TASK_TABLE ->
                new TaskMergeWriter(
                    sessions,
                    store,
                    resolver,
                    appliedState,
                    purger,
                    liveTiming::overtakesViews,
                    task);
            case DYNAMIC_TABLE -> new DynamicTableWriter(capture, sessions, resolver, appliedState);
            case LOG_VIEW ->
                new LogViewWriter(capture, sessions, resolver, appliedState, epochWarning);
          });
    }
  }

  /** The round that is waiting, or a new one if it is time. */
  public @Nullable CheckpointChosen chooseCheckpoint(Exchange exchange) throws SQLException {
    if (due != null) {
      startOver(outOfTurn("ended a merge early"));
    }
    Checkpoint newest =
        waiting == null && retry.mayRetry() ? capture.checkpoint().orElse(null) : null;
    boolean early = liveTiming.isRoundDue(clock.instant());
    Round round =
        newest != null && preflight.passes(newest) ? scheduler.next(clock.instant(), early) : null;
    if (round != null) {
      nextRound = Instant.MIN;
      if (early) {
        liveTiming.earlyRoundBegan(clock.instant());
      }
      retry.roundBegan();
      sessions.disconnectIdle();
      waiting = newWait.apply(round);
    }
    return waiting == null ? null : pass(exchange, new CheckpointChosen(waiting.round));
  }

  public @Nullable ChangesLanded hasLanded(
      @ExchangeProperty(ROUND) CheckpointChosen phase, Exchange exchange) throws SQLException {
    Round round = take(phase);
    WaitingRound wait = requireNonNull(waiting);
    LandingWait.Outcome outcome = wait.landing.poll(round);
    LandingWait.Status status =
        outcome.status() == LandingWait.Status.LANDED
            ? liveTiming.admit(outcome.round(), clock.instant())
            : outcome.status();
    waiting = status == LandingWait.Status.FUTILE ? null : wait.with(outcome.round());
    if (status != LandingWait.Status.LANDED) {
      due = null;
      return null;
    }
    return pass(exchange, new ChangesLanded(outcome.round()));
  }

  public TablesPlanned planTables(@ExchangeProperty(ROUND) ChangesLanded phase, Exchange exchange)
      throws SQLException {
    liveViews.beforeRound(phase.round());
    appliedState.readLongValues();
    return pass(exchange, new TablesPlanned(planner.plan(takeovers.load(take(phase)))));
  }

  public @Nullable LogsCounted logsAreWhole(
      @ExchangeProperty(ROUND) TablesPlanned phase, Exchange exchange) throws SQLException {
    Round planned = take(phase);
    WaitingRound wait = requireNonNull(waiting);
    Round round = wait.check.count(planned);
    if (!wait.check.hasPassed(round)) {
      waiting = wait.with(round);
      due = null;
      return null;
    }
    waiting = null;
    return pass(exchange, new LogsCounted(round));
  }

  public DynamicTablesUpdated updateDynamicTables(
      @ExchangeProperty(ROUND) LogsCounted phase, Exchange exchange) throws SQLException {
    return pass(exchange, new DynamicTablesUpdated(write(take(phase), TargetKind::isRefreshed)));
  }

  public SnapshotsRequested askForSnapshots(
      @ExchangeProperty(ROUND) DynamicTablesUpdated phase, Exchange exchange) {
    return pass(exchange, new SnapshotsRequested(recovery.requestSnapshots(take(phase))));
  }

  public TablesAltered alterTables(
      @ExchangeProperty(ROUND) SnapshotsRequested phase, Exchange exchange) throws SQLException {
    Round round = migrator.prepare(take(phase));
    liveViews.afterDdl(round);
    return pass(exchange, new TablesAltered(round));
  }

  public LogViewsUpdated updateLogViews(
      @ExchangeProperty(ROUND) TablesAltered phase, Exchange exchange) throws SQLException {
    return pass(exchange, new LogViewsUpdated(write(take(phase), kind -> !kind.storesRows())));
  }

  public ChangesMerged mergeWithWatermarks(
      @ExchangeProperty(ROUND) LogViewsUpdated phase, Exchange exchange) throws SQLException {
    epochWarning.warnOnce(take(phase), false);
    Round round = write(phase.round(), TargetKind::isMerged);
    round
        .plans()
        .values()
        .forEach(plan -> applied.add(plan.records() + plan.window().stagedRows()));
    for (AppliedTable moved : round.derived().values()) {
      applied.add(Math.max(0, moved.records() - appliedState.applied(moved.table()).records()));
    }
    return pass(exchange, new ChangesMerged(round));
  }

  public ColumnsSwapped swapColumns(@ExchangeProperty(ROUND) ChangesMerged phase, Exchange exchange)
      throws SQLException {
    Round round = logOverflows.update(migrator.finish(eraser.finish(take(phase))));
    overflows.update(round);
    footprints.record(round, clock.instant());
    return pass(exchange, new ColumnsSwapped(round));
  }

  public LogsPurged purgeLogs(@ExchangeProperty(ROUND) ColumnsSwapped phase, Exchange exchange)
      throws SQLException {
    purger.purge(take(phase));
    comments.noteRemade(phase.round());
    // Part of this step, so that a copy of an earlier release's route has it too.
    liveViews.afterRound(
        phase.round(),
        plan -> writers.values().stream().anyMatch(writer -> writer.foundPolicy(plan)));
    checkpointPurger.purge(phase.round(), clock.instant());
    comments.write(phase.round());
    return pass(exchange, new LogsPurged(phase.round()));
  }

  public ProgressPosted postProgress(@ExchangeProperty(ROUND) LogsPurged phase, Exchange exchange) {
    Round round = take(phase);
    recovery.forgetApplied(round);
    appliedState.publish(round, clock.instant());
    scheduler.finished(round, clock.instant());
    nextRound = timer.next();
    retry.clear();
    ProgressPosted posted = pass(exchange, new ProgressPosted(round));
    due = null;
    return posted;
  }

  /** Trusts nothing about a failed round: the next one reads from Snowflake what was committed. */
  public void startOver(Exception failure) {
    waiting = null;
    due = null;
    retry.recordFailure(failure);
    store.invalidate();
    sessions.disconnect();
  }

  @Nullable String problem() {
    return Stream.concat(
            Stream.of(preflight.problem(), retry.problem()),
            writers.values().stream().map(TargetWriter::problem))
        .filter(Objects::nonNull)
        .findFirst()
        .orElse(null);
  }

  Instant nextRound() {
    return nextRound;
  }

  long applied() {
    return applied.sum();
  }

  CompletableFuture<SettingsException> refusal() {
    return preflight.refusal;
  }

  private Round write(Round round, Predicate<TargetKind> kinds) throws SQLException {
    for (var writer : writers.entrySet()) {
      if (kinds.test(writer.getKey())) {
        round = writer.getValue().write(round);
      }
    }
    return round;
  }

  /** A user's loop or split could repeat a step, and a second merge would double rows. */
  private Round take(RoundPhase phase) {
    if (phase != due) {
      throw outOfTurn("repeated a step");
    }
    return phase.round();
  }

  private <T extends RoundPhase> T pass(Exchange exchange, T phase) {
    due = phase;
    exchange.setProperty(ROUND, phase);
    return phase;
  }

  private static IllegalStateException outOfTurn(String fault) {
    return new IllegalStateException(
        "The apply route %s, so nothing counts as applied. Have it run each step of routes/apply.yaml once"
            .formatted(fault));
  }
}
