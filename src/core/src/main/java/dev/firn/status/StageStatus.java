package dev.firn.status;

import com.fasterxml.jackson.annotation.JsonIgnore;
import com.fasterxml.jackson.annotation.JsonValue;
import dev.firn.buffer.control.LastError;
import dev.firn.buffer.control.StageReport;
import java.time.Instant;
import java.util.Locale;
import org.jspecify.annotations.Nullable;

/**
 * How one stage of a source is doing.
 *
 * @param lastError the problem, with the time at which it began
 * @param lagSeconds for capture and apply, how far they are behind the source; for load, how long
 *     its oldest change has waited in Kafka
 * @param pendingChanges those that wait for this stage; the source does not tell capture's
 */
public record StageStatus(
    PipelineStage stage,
    State state,
    long changesPerSecond,
    @Nullable Instant lastSeen,
    @Nullable String problem,
    @Nullable LastError lastError,
    @Nullable Long lagSeconds,
    @Nullable Long pendingChanges) {

  public enum State {
    RUNNING,
    /** On its problem. */
    WAITING,
    PAUSED,
    STOPPED,
    /** It ended without a word, or cannot reach Kafka. */
    SILENT;

    @JsonValue
    @Override
    public String toString() {
      return name().toLowerCase(Locale.ROOT);
    }
  }

  @JsonIgnore
  public boolean isUp() {
    return state == State.RUNNING || state == State.PAUSED;
  }

  boolean isFaulty() {
    return problem != null || state == State.SILENT;
  }

  static StageStatus of(PipelineStage stage, @Nullable StageReport report, Instant now) {
    if (report == null) {
      return new StageStatus(stage, State.STOPPED, 0, null, null, null, null, null);
    }
    long rate = report.isAlive(now) ? report.changesPerSecond() : 0;
    return new StageStatus(
        stage, state(report, now), rate, report.at(), report.problem(), null, null, null);
  }

  private static State state(StageReport report, Instant now) {
    if (!report.isAlive(now)) {
      return report.running() ? State.SILENT : State.STOPPED;
    } else if (report.problem() != null) {
      return State.WAITING;
    }
    return report.paused() ? State.PAUSED : State.RUNNING;
  }

  StageStatus with(@Nullable LastError error, @Nullable Long lag, @Nullable Long pending) {
    LastError uncured = problem == null ? null : error;
    return new StageStatus(
        stage, state, changesPerSecond, lastSeen, problem, uncured, lag, pending);
  }
}
