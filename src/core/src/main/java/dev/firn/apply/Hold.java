package dev.firn.apply;

import dev.firn.change.TableState;
import dev.firn.warehouse.StatementTimeout;
import java.time.Duration;
import java.time.Instant;
import java.util.Collections;
import java.util.List;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/**
 * Why a table is left out of the rounds. Any hold ends with {@code firn resume}, a new snapshot, a
 * new schema or a restart, after which the table is judged afresh.
 *
 * @param table as it was when it was held
 * @param needsSnapshot whether nothing else helps; {@link Recovery} then adds that to the reason
 * @param untilLanded it also ends once the records of {@code table} after this seq have landed
 * @param pause after which it also ends, counted from {@code since}
 */
record Hold(
    String reason,
    TableState table,
    boolean needsSnapshot,
    @Nullable Long untilLanded,
    Instant since,
    @Nullable Duration pause) {

  private static final Duration FIRST_PAUSE = Duration.ofSeconds(1);
  private static final Duration LONGEST_PAUSE = Duration.ofHours(1);

  static Hold forAPerson(TableState table, String reason) {
    return new Hold(reason, table, false, null, Instant.EPOCH, null);
  }

  static Hold gap(TableState table, String cause) {
    return new Hold(cause, table, true, null, Instant.EPOCH, null);
  }

  /**
   * @param loaderIsWell whether the load stage reports no problem
   */
  static Hold unlanded(TableState table, long after, boolean loaderIsWell) {
    String reason =
        "Its changes are not reaching Snowflake, so the other tables go on without it. "
            + (loaderIsWell
                ? "The load stage reports no problem, so Kafka seems to have lost them."
                : "Mend what the load stage reports. If that does not help, run `firn snapshot %s`."
                    .formatted(table.table()));
    return new Hold(reason, table, loaderIsWell, after, Instant.EPOCH, null);
  }

  static Hold failed(TableState table, Exception failure, @Nullable Hold last, Instant now) {
    String said = Failures.describe(failure);
    if (StatementTimeout.caused(failure)) {
      // The same statement would be billed for as long again, and end the same way.
      return forAPerson(
          table,
          "It could not be applied in time: %s. Raise the warehouse's %s or its size, and run `firn resume %s`."
              .formatted(said, StatementTimeout.PARAMETER, table.table()));
    }
    return retried(table, "It could not be applied: " + said + ".", last, now);
  }

  /** One that ends by itself, each time after a longer pause. */
  static Hold retried(TableState table, String cause, @Nullable Hold last, Instant now) {
    Duration pause =
        last == null || last.pause == null
            ? FIRST_PAUSE
            : Collections.min(List.of(last.pause.multipliedBy(2), LONGEST_PAUSE));
    String reason =
        "%s Firn tries again from time to time, and at once after `firn resume %s`."
            .formatted(cause, table.table());
    return new Hold(reason, table, false, null, now, pause);
  }

  Hold adding(String remedy) {
    return new Hold(reason + " " + remedy, table, needsSnapshot, untilLanded, since, pause);
  }

  boolean isOutdatedBy(TableState now) {
    return now.schemaVersion() != table.schemaVersion()
        || !Objects.equals(now.baseline(), table.baseline());
  }

  boolean hasExpired(Instant now) {
    return pause != null && !now.isBefore(since.plus(pause));
  }
}
