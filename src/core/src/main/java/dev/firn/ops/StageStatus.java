package dev.firn.ops;

import dev.firn.buffer.state.LastError;
import dev.firn.buffer.state.StageReport;
import java.time.Instant;
import org.jspecify.annotations.Nullable;

/**
 * How one stage of a source is doing.
 *
 * @param state {@code running}, {@code waiting} on its problem, {@code paused}, {@code stopped}, or
 *     {@code silent} where it ended without a word or cannot reach Kafka
 * @param lagSeconds for capture and apply, how far they are behind the source; for load, how long
 *     its oldest change has waited in Kafka
 * @param pendingChanges those that wait for this stage; the source does not tell capture's
 */
public record StageStatus(
    String stage,
    String state,
    long changesPerSecond,
    @Nullable Instant lastSeen,
    @Nullable String problem,
    @Nullable LastError lastError,
    @Nullable Long lagSeconds,
    @Nullable Long pendingChanges) {

  boolean isFaulty() {
    return problem != null || state.equals("silent");
  }

  static StageStatus of(Stage stage, @Nullable StageReport report, Instant now) {
    if (report == null) {
      return new StageStatus(stage.toString(), "stopped", 0, null, null, null, null, null);
    }
    boolean alive = report.isAlive(now);
    String working = report.problem() != null ? "waiting" : report.paused() ? "paused" : "running";
    String ended = report.running() ? "silent" : "stopped";
    return new StageStatus(
        stage.toString(),
        alive ? working : ended,
        alive ? report.changesPerSecond() : 0,
        report.at(),
        report.problem(),
        null,
        null,
        null);
  }

  StageStatus with(@Nullable LastError error, @Nullable Long lag, @Nullable Long pending) {
    return new StageStatus(stage, state, changesPerSecond, lastSeen, problem, error, lag, pending);
  }
}
