package dev.firn.ops;

import com.fasterxml.jackson.annotation.JsonValue;
import dev.firn.buffer.TopicGauge;
import dev.firn.buffer.state.AppliedCheckpoint;
import dev.firn.buffer.state.AppliedTable;
import dev.firn.buffer.state.LettersByTable;
import dev.firn.buffer.state.Order;
import dev.firn.buffer.state.Rates;
import dev.firn.buffer.state.Verdict;
import dev.firn.change.LostVersions;
import dev.firn.change.Phase;
import dev.firn.change.SchemaChange;
import dev.firn.change.Snapshot;
import dev.firn.change.TableId;
import dev.firn.change.TableState;
import java.time.Duration;
import java.time.Instant;
import java.time.temporal.ChronoUnit;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.function.Predicate;
import org.jspecify.annotations.Nullable;

/**
 * How one table is doing.
 *
 * @param note why, with the fix where there is one
 * @param sourceTime the warehouse table has every change before this time; null where no such time
 *     is known
 * @param pendingChanges captured and not yet applied
 * @param unloaded those of them that have not reached Snowflake
 * @param topicBytes null where Kafka does not tell
 * @param overflowFault the fix for its overflows; null where it has none or a rule accepts them
 * @param lostVersions of a table in history or log mode
 */
public record TableStatus(
    String table,
    @Nullable String target,
    State state,
    @Nullable String note,
    @Nullable Instant sourceTime,
    @Nullable Long lagSeconds,
    long pendingChanges,
    double changesPerSecond,
    Backlog unloaded,
    String topic,
    @Nullable Long topicBytes,
    @Nullable Progress snapshot,
    long overflows,
    @Nullable String overflowFault,
    long deadLetters,
    @Nullable LostVersions lostVersions,
    List<SchemaChange> schemaChanges,
    @Nullable Verdict lastVerify) {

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

  /** How far a snapshot has come: its rows that have reached Snowflake's change log. */
  public record Progress(long rows, long estimatedRows, @Nullable Long secondsLeft) {
    /**
     * The slower of reading and landing sets the time, which is unknown while one with work stands.
     */
    static Progress of(Snapshot snapshot, double readRate, long unloaded, double loadRate) {
      long all =
          snapshot.endSeq() > 0
              ? snapshot.rows()
              : Math.max(snapshot.rows(), snapshot.estimatedRows());
      long landed = Math.max(0, snapshot.rows() - unloaded);
      double seconds =
          Math.max(time(all - snapshot.rows(), readRate), time(all - landed, loadRate));
      boolean beyondEstimate = snapshot.endSeq() == 0 && all == snapshot.rows();
      boolean known = seconds > 0 && Double.isFinite(seconds) && !beyondEstimate;
      return new Progress(landed, all, known ? (Long) (long) Math.ceil(seconds) : null);
    }

    private static double time(long rows, double rate) {
      return rows == 0 ? 0 : rows / rate;
    }
  }

  /** What is known of a source's tables: sizes and unread by topic, the rest by key. */
  record Facts(
      Instant now,
      Map<String, AppliedTable> applied,
      Map<String, AppliedCheckpoint> groups,
      LettersByTable deadLetters,
      Predicate<TableId> acceptsOverflow,
      Map<String, Verdict> verdicts,
      Map<String, Order> pauses,
      Rates rates,
      double loadRate,
      Map<String, Long> sizes,
      Map<String, TopicGauge.Unread> unread) {}

  static TableStatus of(TableState captured, Facts facts) {
    String key = captured.table().key();
    AppliedTable applied = facts.applied().get(key);
    Order pause = facts.pauses().get(key);
    long deadLetters = facts.deadLetters().of(captured).size();
    State state = state(captured, applied, deadLetters, pause != null);
    Instant sourceTime = applied == null ? null : sourceTime(captured, applied, deadLetters, facts);
    String note = note(state, captured, applied, pause);
    long overflows = applied == null ? 0 : applied.overflows();
    boolean overflowsMatter =
        overflows > 0 && state != State.GONE && !facts.acceptsOverflow().test(captured.table());
    Snapshot running = captured.phase() == Phase.GONE ? null : captured.running();
    if (running == null && state == State.LOADING && captured.phase() != Phase.LOADING) {
      // Reading has ended, and landing, which is usually slower, has not.
      running = captured.baseline();
    }
    long pending = Math.max(0, captured.records() - (applied == null ? 0 : applied.records()));
    double rate = facts.rates().of(captured.table(), facts.now());
    Backlog unloaded = Backlog.of(facts.unread().get(captured.topic()), pending, facts.now());
    return new TableStatus(
        captured.table().toString(),
        applied == null || applied.target().isEmpty() ? null : String.join(".", applied.target()),
        state,
        applied == null ? note : applied.withLostVersions(note),
        sourceTime,
        age(sourceTime, facts.now()),
        pending,
        rate,
        unloaded,
        captured.topic(),
        facts.sizes().get(captured.topic()),
        running == null ? null : Progress.of(running, rate, unloaded.changes(), facts.loadRate()),
        overflows,
        overflowsMatter ? overflowFault(overflows) : null,
        deadLetters,
        applied == null ? null : applied.lostVersions(),
        captured.schemaChanges(),
        facts.verdicts().get(key));
  }

  /** Capture's first checkpoint has the epoch for a time that it does not know yet. */
  static @Nullable Long age(@Nullable Instant time, Instant now) {
    return time == null || !time.isAfter(Instant.EPOCH)
        ? null
        : Math.max(0, Duration.between(time, now).toSeconds());
  }

  private static @Nullable String note(
      State state, TableState captured, @Nullable AppliedTable applied, @Nullable Order pause) {
    return switch (state) {
      case INCOMPLETE -> "Some of its changes were set aside. See `firn dead-letters list`.";
      case PAUSED ->
          pause == null
              ? "It was resumed, and goes on with the next apply."
              : "Paused by %s at %s. `firn resume %s` lets it go on."
                  .formatted(
                      pause.by(), pause.at().truncatedTo(ChronoUnit.SECONDS), captured.table());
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

  boolean isFaulty() {
    return state == State.HELD
        || overflowFault != null
        || deadLetters > 0
        || (lastVerify != null && lastVerify.differences() > 0);
  }

  private static State state(
      TableState captured, @Nullable AppliedTable applied, long deadLetters, boolean paused) {
    if (captured.phase() == Phase.HELD || (applied != null && applied.isHeldByFault())) {
      return State.HELD;
    }
    if (captured.phase() == Phase.GONE) {
      return State.GONE;
    }
    if (paused || (applied != null && applied.isPaused())) {
      return State.PAUSED;
    }
    if (captured.phase() == Phase.LOADING || applied == null || applied.watermark() == 0) {
      return State.LOADING;
    }
    if (deadLetters > 0) {
      return State.INCOMPLETE;
    }
    if (!captured.streamed()) {
      return State.SNAPSHOTS;
    }
    Snapshot baseline = captured.baseline();
    boolean snapshotPending = baseline != null && baseline.endSeq() > applied.watermark();
    return captured.phase() == Phase.REPAIRING || snapshotPending || applied.incomplete()
        ? State.REPAIRING
        : State.CURRENT;
  }

  /** What apply has posted, unless something is known that apply has not seen. */
  private static @Nullable Instant sourceTime(
      TableState captured, AppliedTable applied, long deadLetters, Facts facts) {
    Verdict verdict = facts.verdicts().get(captured.table().key());
    if (applied.watermark() == 0
        || (deadLetters > 0 && !applied.incomplete())
        || (verdict != null && verdict.differences() > 0)) {
      return null;
    }
    Instant time = applied.timeIn(facts.groups());
    Instant stale = captured.staleSince();
    return time != null && stale != null && stale.isBefore(time) ? stale : time;
  }
}
