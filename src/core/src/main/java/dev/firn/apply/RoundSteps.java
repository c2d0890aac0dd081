package dev.firn.apply;

import static java.util.Objects.requireNonNull;

import dev.firn.apply.RoundPhase.ChangesLanded;
import dev.firn.apply.RoundPhase.ChangesMerged;
import dev.firn.apply.RoundPhase.CheckpointChosen;
import dev.firn.apply.RoundPhase.ColumnsSwapped;
import dev.firn.apply.RoundPhase.DynamicTablesUpdated;
import dev.firn.apply.RoundPhase.LogViewsUpdated;
import dev.firn.apply.RoundPhase.LogsCounted;
import dev.firn.apply.RoundPhase.LogsPurged;
import dev.firn.apply.RoundPhase.ProgressPosted;
import dev.firn.apply.RoundPhase.SnapshotsRequested;
import dev.firn.apply.RoundPhase.TablesAltered;
import dev.firn.apply.RoundPhase.TablesPlanned;
import dev.firn.buffer.state.Board;
import dev.firn.buffer.state.CaptureState;
import dev.firn.buffer.state.DeadLetter;
import dev.firn.change.Checkpoint;
import dev.firn.config.Mode;
import dev.firn.config.Settings;
import dev.firn.config.SettingsException;
import dev.firn.warehouse.ApplyTask;
import dev.firn.warehouse.LostStateGate;
import dev.firn.warehouse.TargetKind;
import java.sql.SQLException;
import java.time.Duration;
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
  private record WaitingRound(Round round, LandingWait landing, LogCheck check) {
    WaitingRound with(Round next) {
      return new WaitingRound(next, landing, check);
    }
  }

  private final CaptureState capture;
  private final Lanes lanes;
  private final InstantSource clock;
  private final StateStore store;
  private final Mirror mirror;
  private final Trouble trouble;
  private final ApplyPreflight preflight;
  private final Agenda agenda;
  private final Function<Round, WaitingRound> newWait;
  private final Planner planner;
  private final Recovery recovery;
  private final Reshaping reshaping;
  private final HiddenColumnEraser eraser;
  private final Epochs epochs;
  private final Map<TargetKind, TargetWriter> writers = new EnumMap<>(TargetKind.class);
  private final LogOverflowCount logOverflows;
  private final OverflowRecount overflows;
  private final Purger purger;
  private final LongAdder applied = new LongAdder();
  private @Nullable WaitingRound waiting;

  /** The phase that the next step must be given; null between polls. */
  private @Nullable RoundPhase due;

  RoundSteps(
      Settings settings,
      String source,
      String database,
      Lanes lanes,
      CaptureState capture,
      Board board,
      Supplier<List<DeadLetter>> deadLetters,
      InstantSource clock) {
    this.capture = capture;
    this.lanes = lanes;
    this.clock = clock;
    Session session = lanes.first();
    Destinations destinations = new Destinations(settings, source, database);
    store = new StateStore(session, database, settings.name(), source);
    mirror =
        new Mirror(board, store, destinations, new IncompleteTables(capture, board, deadLetters));
    trouble = new Trouble(source, destinations.interval(), clock);
    preflight =
        new ApplyPreflight(
            board, session, destinations, mirror, new LostStateGate(settings, source));
    Duration fileInterval =
        destinations.loaderDelay().isZero() ? Duration.ZERO : settings.loader().fileInterval();
    Timetable timetable = new Timetable(settings.apply().intervals(), fileInterval);
    agenda = new Agenda(capture, board, lanes, store, destinations, mirror, timetable);
    Tallies tallies = new Tallies(capture, board, destinations, mirror, clock);
    newWait =
        round -> {
          LandingWait landing = new LandingWait(board, session, destinations, mirror, clock);
          return new WaitingRound(
              round,
              landing,
              new LogCheck(capture, lanes, destinations, mirror, landing, tallies, clock));
        };
    reshaping = new Reshaping(lanes, store, destinations);
    eraser = new HiddenColumnEraser(capture, board, session, store, destinations);
    planner = new Planner(capture, lanes, store, destinations, mirror, reshaping, eraser);
    recovery = new Recovery(board, settings.source(source));
    epochs = new Epochs(board, store, destinations);
    logOverflows = new LogOverflowCount(board, session, capture, destinations);
    overflows = new OverflowRecount(session, store);
    purger = new Purger(lanes, store, destinations, settings.apply().logRetention(), clock);
    for (Mode mode : Mode.values()) {
      writers.computeIfAbsent(
          TargetKind.of(settings.apply().way(), mode),
          kind ->
              switch (kind) {
                case MERGED_TABLE -> new Merger(lanes, store, destinations, mirror, purger);
                case TASK_TABLE ->
                    new TaskMergeWriter(
                        lanes,
                        store,
                        destinations,
                        mirror,
                        purger,
                        ApplyTask.of(settings.name(), source));
                case DYNAMIC_TABLE -> new DynamicTables(capture, lanes, destinations, mirror);
                case LOG_VIEW -> new LogViews(capture, lanes, destinations, mirror, epochs);
              });
    }
  }

  /** The round that is waiting, or a new one if it is time. */
  public @Nullable CheckpointChosen chooseCheckpoint(Exchange exchange) throws SQLException {
    if (due != null) {
      startOver(outOfTurn("ended a round early"));
    }
    Checkpoint newest =
        waiting == null && trouble.hasRested() ? capture.checkpoint().orElse(null) : null;
    Round round = newest != null && preflight.passes(newest) ? agenda.next(clock.instant()) : null;
    if (round != null) {
      trouble.roundBegan();
      lanes.endIdle();
      waiting = newWait.apply(round);
    }
    return waiting == null ? null : pass(exchange, new CheckpointChosen(waiting.round));
  }

  public @Nullable ChangesLanded hasLanded(
      @ExchangeProperty(ROUND) CheckpointChosen phase, Exchange exchange) throws SQLException {
    Round round = take(phase);
    WaitingRound wait = requireNonNull(waiting);
    LandingWait.Outcome outcome = wait.landing.look(round);
    waiting = outcome.status() == LandingWait.Status.FUTILE ? null : wait.with(outcome.round());
    if (outcome.status() != LandingWait.Status.LANDED) {
      due = null;
      return null;
    }
    return pass(exchange, new ChangesLanded(outcome.round()));
  }

  public TablesPlanned planTables(@ExchangeProperty(ROUND) ChangesLanded phase, Exchange exchange)
      throws SQLException {
    return pass(exchange, new TablesPlanned(planner.plan(take(phase))));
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
    return pass(exchange, new SnapshotsRequested(recovery.attend(take(phase))));
  }

  public TablesAltered alterTables(
      @ExchangeProperty(ROUND) SnapshotsRequested phase, Exchange exchange) throws SQLException {
    return pass(exchange, new TablesAltered(reshaping.prepare(take(phase))));
  }

  public LogViewsUpdated updateLogViews(
      @ExchangeProperty(ROUND) TablesAltered phase, Exchange exchange) throws SQLException {
    return pass(exchange, new LogViewsUpdated(write(take(phase), kind -> !kind.storesRows())));
  }

  public ChangesMerged mergeWithWatermarks(
      @ExchangeProperty(ROUND) LogViewsUpdated phase, Exchange exchange) throws SQLException {
    epochs.warnOfANewOne(take(phase), false);
    Round round = write(phase.round(), TargetKind::isMerged);
    round.plans().values().forEach(plan -> applied.add(plan.records()));
    round
        .derived()
        .forEach(
            (id, now) -> applied.add(Math.max(0, now.records() - mirror.applied(id).records())));
    return pass(exchange, new ChangesMerged(round));
  }

  public ColumnsSwapped swapColumns(@ExchangeProperty(ROUND) ChangesMerged phase, Exchange exchange)
      throws SQLException {
    Round round = logOverflows.update(reshaping.finish(eraser.finish(take(phase))));
    overflows.update(round);
    return pass(exchange, new ColumnsSwapped(round));
  }

  public LogsPurged purgeLogs(@ExchangeProperty(ROUND) ColumnsSwapped phase, Exchange exchange)
      throws SQLException {
    purger.purge(take(phase));
    return pass(exchange, new LogsPurged(phase.round()));
  }

  public ProgressPosted postProgress(@ExchangeProperty(ROUND) LogsPurged phase, Exchange exchange) {
    Round round = take(phase);
    recovery.forgetApplied(round);
    mirror.publish(round, clock.instant());
    agenda.finished(round, clock.instant());
    trouble.clear();
    ProgressPosted posted = pass(exchange, new ProgressPosted(round));
    due = null;
    return posted;
  }

  /** Trusts nothing about a failed round: the next one reads from Snowflake what was committed. */
  public void startOver(Exception failure) {
    waiting = null;
    due = null;
    trouble.note(failure);
    store.forget();
    lanes.disconnect();
  }

  @Nullable String problem() {
    return Stream.concat(
            Stream.of(preflight.problem(), trouble.problem()),
            writers.values().stream().map(TargetWriter::problem))
        .filter(Objects::nonNull)
        .findFirst()
        .orElse(null);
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
