package dev.firn.apply.round;

import dev.firn.buffer.control.HoldCause;
import dev.firn.change.TableState;
import dev.firn.config.syntax.ShellQuoting;
import dev.firn.snowflake.Backoff;
import dev.firn.snowflake.SnowflakeFault;
import dev.firn.warehouse.StatementTimeout;
import java.time.Duration;
import java.util.Collection;
import java.util.List;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/**
 * Why a table is left out of the rounds. Any hold ends with {@code firn resume}, a new snapshot, a
 * new schema or a restart, after which the table is judged afresh.
 *
 * @param reason for people, with the fix
 * @param table as it was when it was held
 * @param consentTo what a {@code firn resume} agrees to lose
 * @param untilLanded it also ends once the records of {@code table} after this seq have landed
 * @param retry it also ends after this delay
 */
public record TableHold(
    Kind kind,
    String reason,
    TableState table,
    List<String> consentTo,
    @Nullable Long untilLanded,
    @Nullable Backoff retry) {
  public enum Kind {
    PAUSE,
    FAULT,
    /** Only a new snapshot helps; {@code GapRecovery} adds that to the reason. */
    GAP,
    /** The same, but nothing is lost by it, so that it needs nobody's consent. */
    NEEDS_ROWS,
    ERASURE_CONSENT,
    MODE_CONSENT,
    POLICY_CONSENT
  }

  private static final Backoff FIRST_RETRY =
      Backoff.doubling(Duration.ofSeconds(1), Duration.ofHours(1));

  public static TableHold paused(TableState table) {
    return new TableHold(Kind.PAUSE, HoldCause.PAUSE_MESSAGE, table, List.of(), null, null);
  }

  static TableHold untilResumed(TableState table, String reason) {
    return new TableHold(Kind.FAULT, reason, table, List.of(), null, null);
  }

  public static TableHold forConsent(
      Kind kind, TableState table, Collection<String> to, String reason) {
    return new TableHold(kind, reason, table, List.copyOf(to), null, null);
  }

  public static TableHold gap(TableState table, String cause) {
    return new TableHold(Kind.GAP, cause, table, List.of(), null, null);
  }

  public static TableHold chunksGone(TableState table) {
    return needsRows(
        table,
        "It lacks rows of its last snapshot, whose chunks Kafka keeps only until they are loaded.");
  }

  /** For a table that a snapshot mends with nothing lost. */
  public static TableHold needsRows(TableState table, String cause) {
    return new TableHold(Kind.NEEDS_ROWS, cause, table, List.of(), null, null);
  }

  /** For a table that has not been read since capture began a new epoch. */
  public static TableHold epochGap(TableState table) {
    return gap(
        table, "Capture lost its state and started from the present, so changes may be missing.");
  }

  /**
   * For a table whose records the loaders do not land.
   *
   * @param loaderIsWell whether the load stage reports no problem
   */
  public static TableHold unlanded(TableState table, long after, boolean loaderIsWell) {
    String reason =
        "Its changes are not reaching Snowflake, so the other tables go on without it. "
            + (loaderIsWell
                ? "The load stage reports no problem, so Kafka seems to have lost them."
                : "Fix what the load stage reports. If that does not help, run `firn snapshot %s`."
                    .formatted(ShellQuoting.quote(table.table())));
    return new TableHold(
        loaderIsWell ? Kind.GAP : Kind.FAULT, reason, table, List.of(), after, null);
  }

  public static TableHold failed(TableState table, Exception failure, @Nullable TableHold last) {
    String said = SnowflakeFault.quote(failure);
    if (StatementTimeout.caused(failure)) {
      // The same statement would be billed for as long again, and end the same way.
      return untilResumed(
          table,
          "It could not be applied in time: %s. Raise the warehouse's %s or its size, and run `firn resume %s`."
              .formatted(said, StatementTimeout.PARAMETER, ShellQuoting.quote(table.table())));
    }
    return retried(table, "It could not be applied: " + said + ".", last);
  }

  /**
   * For a cause that can go away unannounced. It ends by itself, each time after a longer delay.
   */
  public static TableHold retried(TableState table, String cause, @Nullable TableHold last) {
    Backoff retry = last == null || last.retry == null ? FIRST_RETRY : last.retry.next();
    String reason =
        "%s Firn tries again from time to time, and at once after `firn resume %s`."
            .formatted(cause, ShellQuoting.quote(table.table()));
    return new TableHold(Kind.FAULT, reason, table, List.of(), null, retry);
  }

  public TableHold adding(String remedy) {
    return new TableHold(kind, reason + " " + remedy, table, consentTo, untilLanded, retry);
  }

  /** As the control topic stores it. */
  public HoldCause cause() {
    return switch (kind) {
      case PAUSE -> HoldCause.PAUSE;
      case ERASURE_CONSENT -> HoldCause.erasureConsent(consentTo);
      case MODE_CONSENT -> new HoldCause(HoldCause.Kind.MODE_CONSENT, consentTo);
      case FAULT, GAP, NEEDS_ROWS, POLICY_CONSENT -> HoldCause.FAULT;
    };
  }

  public boolean endsOnlyWithSnapshot() {
    return kind == Kind.GAP || kind == Kind.NEEDS_ROWS;
  }

  public boolean isOutdatedBy(TableState now) {
    return now.schemaVersion() != table.schemaVersion()
        || !Objects.equals(now.baseline(), table.baseline());
  }
}
