package dev.firn.status;

import com.fasterxml.jackson.annotation.JsonValue;
import dev.firn.buffer.DeadLettersByTable;
import dev.firn.buffer.control.AppliedCheckpoint;
import dev.firn.buffer.control.AppliedTable;
import dev.firn.buffer.control.ChangeRates;
import dev.firn.buffer.control.IssuedCommand;
import dev.firn.buffer.control.VerifyVerdict;
import dev.firn.buffer.live.LiveCheckpoint;
import dev.firn.buffer.live.LiveViewState;
import dev.firn.change.CapturePhase;
import dev.firn.change.LostVersions;
import dev.firn.change.SchemaChange;
import dev.firn.change.TableId;
import dev.firn.change.TableSnapshot;
import dev.firn.change.TableState;
import dev.firn.config.syntax.ShellQuoting;
import dev.firn.kafka.TopicMetrics;
import java.time.Duration;
import java.time.Instant;
import java.time.temporal.ChronoUnit;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.function.Function;
import java.util.function.ToLongFunction;
import org.apache.commons.lang3.ObjectUtils;
import org.jspecify.annotations.Nullable;

/**
 * How one table is doing.
 *
 * @param note why, with the fix where there is one
 * @param sourceTime the warehouse table has every change before this time; null where no such time
 *     is known
 * @param behind it is streamed, and older than its apply interval explains
 * @param liveTime the source time of its live view; null without one
 * @param pendingChanges captured and not yet applied
 * @param unloaded those of them that have not reached Snowflake
 * @param topicBytes null where Kafka does not tell
 * @param overflowFault the fix for its overflows; null where it has none or a rule accepts them
 * @param lostVersions of a table in history or log mode
 */
public record TableStatus(
    String table,
    @Nullable String target,
    String mode,
    State state,
    @Nullable String note,
    @Nullable Instant sourceTime,
    @Nullable Long lagSeconds,
    boolean behind,
    @Nullable Instant liveTime,
    long pendingChanges,
    double changesPerSecond,
    LoadBacklog unloaded,
    String topic,
    @Nullable Long topicBytes,
    @Nullable SnapshotProgress snapshot,
    long overflows,
    @Nullable String overflowFault,
    long deadLetters,
    @Nullable LostVersions lostVersions,
    List<SchemaChange> schemaChanges,
    @Nullable VerifyVerdict lastVerify) {

  public enum State {
    /** It moves with the source's other tables, from one transaction's end to another. */
    CURRENT,
    LOADING,
    REPAIRING,
    /** It is kept by snapshots alone. */
    SNAPSHOTS,
    /** It has dead letters. */
    INCOMPLETE,
    PAUSED,
    HELD,
    GONE;

    @JsonValue
    @Override
    public String toString() {
      return name().toLowerCase(Locale.ROOT);
    }
  }

  /**
   * How far a snapshot has come.
   *
   * @param rows those that have reached Snowflake
   * @param bytes about what they weigh as text
   */
  public record SnapshotProgress(
      long rows, long bytes, long estimatedRows, @Nullable Long secondsLeft) {
    /**
     * The slower of reading and landing sets the time, which is unknown while one with work stands.
     */
    static SnapshotProgress of(TableSnapshot snapshot, long unloaded, double loadRate) {
      // Over the whole read, since chunks come in bursts.
      double readRate = snapshot.rows() * 1000.0 / Math.max(1, snapshot.millis());
      long all =
          snapshot.endSeq() > 0
              ? snapshot.rows()
              : Math.max(snapshot.rows(), snapshot.estimatedRows());
      long landed = Math.max(0, snapshot.rows() - unloaded);
      double seconds =
          Math.max(time(all - snapshot.rows(), readRate), time(all - landed, loadRate));
      boolean beyondEstimate = snapshot.endSeq() == 0 && all == snapshot.rows();
      boolean known = seconds > 0 && Double.isFinite(seconds) && !beyondEstimate;
      long bytes = landed == 0 ? 0 : (long) ((double) snapshot.bytes() * landed / snapshot.rows());
      return new SnapshotProgress(
          landed, bytes, all, known ? (Long) (long) Math.ceil(seconds) : null);
    }

    private static double time(long rows, double rate) {
      return rows == 0 ? 0 : rows / rate;
    }
  }

  /** What is known of a source's tables: sizes and unread by topic, the rest by key. */
  record SourceReadings(
      Instant now,
      Map<String, AppliedTable> applied,
      Map<String, AppliedCheckpoint> groups,
      Map<String, LiveViewState> views,
      @Nullable LiveCheckpoint live,
      DeadLettersByTable deadLetters,
      Function<TableId, TableExpectations> expected,
      Map<String, VerifyVerdict> verdicts,
      Map<String, IssuedCommand> pauses,
      ChangeRates rates,
      double loadRate,
      Map<String, Long> sizes,
      Map<String, TopicMetrics.Unread> unread,
      ToLongFunction<TableState> unstagedRows) {}

  static TableStatus of(TableState captured, SourceReadings readings) {
    String key = captured.table().key();
    AppliedTable applied = readings.applied().get(key);
    IssuedCommand pause = readings.pauses().get(key);
    long deadLetters = readings.deadLetters().of(captured).size();
    State state = state(captured, applied, deadLetters, pause != null);
    Instant sourceTime =
        applied == null ? null : sourceTime(captured, applied, deadLetters, readings);
    String note = note(state, captured, applied, pause);
    long overflows = applied == null ? 0 : applied.overflows();
    TableExpectations expected = readings.expected().apply(captured.table());
    boolean overflowsMatter = overflows > 0 && state != State.GONE && !expected.acceptsOverflow();
    TableSnapshot running =
        captured.phase() == CapturePhase.GONE
            ? null
            : ObjectUtils.firstNonNull(captured.running(), captured.partialReads().running());
    if (running == null && state == State.LOADING && captured.phase() != CapturePhase.LOADING) {
      // Reading has ended, and landing, which is usually slower, has not.
      running = captured.baseline();
    }
    Long lag = age(sourceTime, readings.now());
    long pending = Math.max(0, captured.records() - (applied == null ? 0 : applied.records()));
    double rate = readings.rates().of(captured.table(), readings.now());
    LoadBacklog unloaded =
        LoadBacklog.of(
            readings.unread().get(captured.topic()),
            readings.unstagedRows().applyAsLong(captured),
            pending,
            readings.now());
    return new TableStatus(
        captured.table().toString(),
        applied == null || applied.target().isEmpty() ? null : String.join(".", applied.target()),
        expected.mode().setting(),
        state,
        applied == null ? note : applied.withLostVersions(note),
        sourceTime,
        lag,
        captured.streamed()
            && state != State.GONE
            && lag != null
            && lag > expected.longestLag().toSeconds(),
        liveTime(key, sourceTime, readings),
        pending,
        rate,
        unloaded,
        captured.topic(),
        readings.sizes().get(captured.topic()),
        running == null
            ? null
            : SnapshotProgress.of(running, unloaded.changes(), readings.loadRate()),
        overflows,
        overflowsMatter ? overflowFault(overflows) : null,
        deadLetters,
        applied == null ? null : applied.lostVersions(),
        captured.schemaChanges(),
        readings.verdicts().get(key));
  }

  private static @Nullable Instant liveTime(
      String key, @Nullable Instant sourceTime, SourceReadings readings) {
    LiveViewState view = readings.views().get(key);
    if (view == null || view.view().isEmpty() || sourceTime == null) {
      return null;
    }
    LiveCheckpoint live = readings.live();
    return live != null && live.shows(key, view)
        ? ObjectUtils.max(sourceTime, live.sourceTime())
        : sourceTime;
  }

  /** Capture's first checkpoint has the epoch for a time that it does not know yet. */
  static @Nullable Long age(@Nullable Instant time, Instant now) {
    return time == null || !time.isAfter(Instant.EPOCH)
        ? null
        : Math.max(0, Duration.between(time, now).toSeconds());
  }

  private static @Nullable String note(
      State state,
      TableState captured,
      @Nullable AppliedTable applied,
      @Nullable IssuedCommand pause) {
    return switch (state) {
      case INCOMPLETE ->
          "Some of its changes went to the dead-letter queue. See `firn dead-letters list`.";
      case PAUSED ->
          pause == null
              ? "It was resumed, and goes on with the next apply."
              : "Paused by %s at %s. To continue, run `firn resume %s`."
                  .formatted(
                      pause.by(),
                      pause.at().truncatedTo(ChronoUnit.SECONDS),
                      ShellQuoting.quote(captured.table()));
      default -> applied != null && applied.isHeldByFault() ? applied.held() : captured.note();
    };
  }

  private static String overflowFault(long count) {
    return String.format(
        Locale.ROOT,
        "%,d %s NULL, with the text in `_FIRN_OVERFLOW`. Correct the rows at the source, or give the column another type. If that is intended, set `overflow = accept` in a table rule.",
        count,
        count == 1
            ? "value does not fit its column and is"
            : "values do not fit their columns and are");
  }

  boolean hasEnded() {
    return state == State.GONE && pendingChanges == 0 && deadLetters == 0;
  }

  boolean isFaulty() {
    return state == State.HELD
        || overflowFault != null
        || deadLetters > 0
        || (lastVerify != null && lastVerify.differences() > 0);
  }

  private static State state(
      TableState captured, @Nullable AppliedTable applied, long deadLetters, boolean paused) {
    if (captured.phase() == CapturePhase.HELD || (applied != null && applied.isHeldByFault())) {
      return State.HELD;
    }
    if (captured.phase() == CapturePhase.GONE) {
      return State.GONE;
    }
    if (paused || (applied != null && applied.isPaused())) {
      return State.PAUSED;
    }
    if (captured.phase() == CapturePhase.LOADING || applied == null || applied.watermark() == 0) {
      return State.LOADING;
    }
    if (deadLetters > 0) {
      return State.INCOMPLETE;
    }
    if (!captured.streamed()) {
      return State.SNAPSHOTS;
    }
    boolean snapshotPending = captured.lastReadEnd() > applied.watermark();
    return captured.phase() == CapturePhase.REPAIRING || snapshotPending || applied.incomplete()
        ? State.REPAIRING
        : State.CURRENT;
  }

  /** What apply has posted, unless something is known that apply has not seen. */
  private static @Nullable Instant sourceTime(
      TableState captured, AppliedTable applied, long deadLetters, SourceReadings readings) {
    VerifyVerdict verdict = readings.verdicts().get(captured.table().key());
    if (applied.watermark() == 0
        || (deadLetters > 0 && !applied.incomplete())
        || (verdict != null && verdict.differences() > 0)) {
      return null;
    }
    Instant time = applied.timeIn(readings.groups());
    Instant stale = captured.staleSince();
    return time != null && stale != null && stale.isBefore(time) ? stale : time;
  }
}
