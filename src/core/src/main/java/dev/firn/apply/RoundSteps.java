package dev.firn.apply;

import dev.firn.buffer.state.EpochConsent;
import dev.firn.change.Checkpoint;
import dev.firn.config.ApplySettings;
import dev.firn.config.SettingsException;
import dev.firn.config.SourceSettings;
import dev.firn.config.Way;
import dev.firn.warehouse.ChangeLog;
import dev.firn.warehouse.LostStateGate;
import java.sql.SQLException;
import java.util.List;
import java.util.Objects;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.atomic.LongAdder;
import org.jspecify.annotations.Nullable;

/** The steps that {@code routes/apply.yaml} calls, all from one thread. */
public final class RoundSteps {

  /** A round, and what it keeps from one poll to the next. */
  private record Open(Round round, LandingWait landing, LogCheck check) {}

  /** Those steps that need the board to have been read. */
  private record Crew(
      Mirror mirror,
      Agenda agenda,
      Planner planner,
      Tallies tallies,
      Recovery recovery,
      LogViews views,
      DynamicTables dynamicTables,
      Merger merger) {}

  private final Parts parts;

  private final SourceSettings source;
  private final Epochs epochs;
  private final Trouble trouble;
  private final Reshaping reshaping;
  private final OverflowRecount overflows;
  private final Purger purger;
  private final @Nullable TaskRunner task;
  private final LongAdder applied = new LongAdder();
  private final CompletableFuture<SettingsException> refusal = new CompletableFuture<>();

  private final StepOrder order = new StepOrder();
  private final LostStateGate lostState;

  private volatile @Nullable String gap;
  private boolean checked;
  private @Nullable Crew crew;
  private @Nullable Open open;

  RoundSteps(Parts parts, ApplySettings settings, SourceSettings source, Trouble trouble) {
    this.parts = parts;

    this.source = source;
    this.epochs = new Epochs(parts);
    this.trouble = trouble;
    this.lostState = parts.destinations().lostStateGate();
    this.reshaping = new Reshaping(parts);
    this.overflows = new OverflowRecount(parts);
    this.purger = new Purger(parts, settings.logRetention());
    this.task = settings.way() == Way.TASK ? new TaskRunner(parts) : null;
  }

  /** Whether a round is under way, beginning one if it is time. */
  public boolean chooseCheckpoint() throws SQLException {
    begin("chooseCheckpoint");
    if (open == null && trouble.hasRested() && mayTouchTheWarehouse()) {
      Round round = crew().agenda.next();
      if (round != null) {
        trouble.roundBegan();
        parts.lanes().endIdle();
        LandingWait landing = new LandingWait(parts, crew().mirror, round);
        LogCheck check = new LogCheck(parts, crew().mirror, round, landing, crew().tallies);
        open = new Open(round, landing, check);
      }
    }
    return goesOn(open != null);
  }

  public boolean hasLanded() throws SQLException {
    begin("hasLanded");
    LandingWait.Outcome outcome = open().landing.look();
    if (outcome == LandingWait.Outcome.FUTILE) {
      open = null;
    }
    return goesOn(outcome == LandingWait.Outcome.LANDED);
  }

  public void planTables() throws SQLException {
    begin("planTables");
    crew().planner.plan(open().round);
  }

  public boolean logsAreWhole() throws SQLException {
    begin("logsAreWhole");
    return goesOn(open().check.passes());
  }

  public void askForSnapshots() {
    begin("askForSnapshots");
    crew().recovery.attend(open().round);
  }

  public void alterTables() throws SQLException {
    begin("alterTables");
    reshaping.prepare(open().round);
  }

  public void updateLogViews() throws SQLException {
    begin("updateLogViews");
    crew().views.update(open().round);
  }

  public void updateDynamicTables() throws SQLException {
    begin("updateDynamicTables");
    crew().dynamicTables.update(open().round);
  }

  public void mergeWithWatermarks() throws SQLException {
    begin("mergeWithWatermarks");
    Round round = open().round;
    epochs.warnOfANewOne(round);
    crew().merger.merge(round);
    round.plans.values().forEach(plan -> applied.add(plan.records()));
    round.views.forEach(
        (id, view) ->
            applied.add(Math.max(0, view.records() - crew().mirror.applied(id).records())));
  }

  public void swapColumns() throws SQLException {
    begin("swapColumns");
    reshaping.finish(open().round);
    overflows.update(open().round);
  }

  public void purgeLogs() throws SQLException {
    begin("purgeLogs");
    purger.purge(open().round);
  }

  public void postProgress() {
    begin("postProgress");
    Round round = open().round;
    crew().recovery.forgetApplied(round);
    crew().mirror.publish(round, parts.clock().instant());
    crew().agenda.finished(round);
    open = null;
    trouble.clear();
  }

  /** Trusts nothing about a failed round: the next one reads from Snowflake what was committed. */
  public void startOver(Exception failure) {
    open = null;
    order.endPoll();
    trouble.note(failure);
    parts.store().forget();
    parts.lanes().disconnect();
  }

  @Nullable String problem() {
    String own = gap != null ? gap : trouble.problem();
    return own != null || task == null ? own : task.followers();
  }

  long applied() {
    return applied.sum();
  }

  CompletableFuture<SettingsException> refusal() {
    return refusal;
  }

  private void begin(String step) {
    Optional<String> fault = order.begin(step);
    if (fault.isPresent()) {
      IllegalStateException failure = new IllegalStateException(fault.get());
      // The route may lack the step that does this, too.
      startOver(failure);
      throw failure;
    }
  }

  /** The answer to a filter, after which the poll ends if it is no. */
  private boolean goesOn(boolean answer) {
    if (!answer) {
      order.endPoll();
    }
    return answer;
  }

  private boolean mayTouchTheWarehouse() throws SQLException {
    Checkpoint checkpoint = parts.capture().checkpoint().orElse(null);
    if (checkpoint == null) {
      return false;
    }
    checkOnce();
    gap =
        lostState
            .refusal(
                checkpoint,
                () -> EpochConsent.reach(parts.board(), checkpoint.epoch()),
                parts.session())
            .orElse(null);
    return gap == null;
  }

  private void checkOnce() throws SQLException {
    try {
      if (!checked) {
        List<ChangeLog> logs =
            parts.capture().checkpoint().stream()
                .flatMap(checkpoint -> checkpoint.tables().keySet().stream())
                .map(parts.destinations()::log)
                .toList();
        parts.catalog().requireKnownFormat(logs);
        WaySwitch.check(parts, crew().mirror);
        checked = true;
      }
    } catch (SettingsException e) {
      refusal.complete(e);
      throw e;
    }
  }

  private Open open() {
    return Objects.requireNonNull(open, "no round is under way; call chooseCheckpoint first");
  }

  private Crew crew() {
    if (crew == null) {
      Mirror mirror = new Mirror(parts);
      crew =
          new Crew(
              mirror,
              new Agenda(parts, mirror),
              new Planner(parts, mirror, reshaping),
              new Tallies(parts, mirror),
              new Recovery(parts.board(), source),
              new LogViews(parts, mirror),
              new DynamicTables(parts, mirror),
              new Merger(parts, mirror, purger, task));
    }
    return crew;
  }
}
