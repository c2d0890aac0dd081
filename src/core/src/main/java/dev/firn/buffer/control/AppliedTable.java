package dev.firn.buffer.control;

import com.fasterxml.jackson.annotation.JsonIgnore;
import dev.firn.change.LostVersions;
import dev.firn.change.TableId;
import dev.firn.change.TableState;
import java.time.Instant;
import java.time.temporal.ChronoUnit;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/**
 * How one table stands in the warehouse.
 *
 * @param target the database, schema and name of its table or view, exactly as Snowflake has them
 * @param columns the warehouse's name for each source column that is being written
 * @param watermark the last {@code seq} applied; 0 before the first load
 * @param records the {@link TableState#records} at the watermark
 * @param sourceTime it has every change before this time; see {@link #timeIn}
 * @param overflows how many of its values did not fit their column, and are NULL
 * @param held why it cannot be applied, with the fix
 * @param group null unless it has an interval or a group of its own
 * @param moves whether it is as fresh as its group, however old its last change
 * @param incomplete whether it lacks changes that became dead letters
 * @param lostVersions only of a table in history or log mode
 * @param holdCause null unless it is held
 */
public record AppliedTable(
    TableId table,
    List<String> target,
    Map<String, String> columns,
    long watermark,
    long records,
    @Nullable Instant sourceTime,
    long overflows,
    @Nullable String held,
    @Nullable String group,
    boolean moves,
    boolean incomplete,
    @Nullable LostVersions lostVersions,
    @Nullable HoldCause holdCause) {

  public AppliedTable {
    if (held == null) {
      holdCause = null;
    } else if (holdCause == null) {
      holdCause = HoldCause.ofStoredMessage(held);
    }
  }

  public AppliedTable withOverflows(long count) {
    return with(count, lostVersions);
  }

  public AppliedTable withLoss(@Nullable LostVersions loss) {
    return with(overflows, loss);
  }

  private AppliedTable with(long count, @Nullable LostVersions loss) {
    return new AppliedTable(
        table,
        target,
        columns,
        watermark,
        records,
        sourceTime,
        count,
        held,
        group,
        moves,
        incomplete,
        loss,
        holdCause);
  }

  /** How far a table has come, before its hold, group and freshness are judged. */
  public static AppliedTable unjudged(
      TableId table,
      List<String> target,
      Map<String, String> columns,
      long watermark,
      long records,
      @Nullable Instant sourceTime,
      long overflows) {
    return new AppliedTable(
        table,
        target,
        columns,
        watermark,
        records,
        sourceTime,
        overflows,
        null,
        null,
        false,
        false,
        null,
        null);
  }

  @JsonIgnore
  public boolean isPaused() {
    return HoldCause.PAUSE.equals(holdCause);
  }

  /** Held, and not just paused. */
  @JsonIgnore
  public boolean isHeldByFault() {
    return held != null && !isPaused();
  }

  /** Whether it has every record, schema and snapshot that capture had written by then. */
  public boolean hasAllOf(TableState captured) {
    return records == captured.records()
        && watermark >= Math.max(captured.schemaVersion(), captured.lastReadEnd());
  }

  /**
   * The source time that it shows; null where that is unknown.
   *
   * @param groups which must have been read before this table was
   */
  public @Nullable Instant timeIn(Map<String, AppliedCheckpoint> groups) {
    AppliedCheckpoint reached = groups.get(AppliedCheckpoint.keyOf(group));
    return moves && reached != null ? reached.sourceTime() : sourceTime;
  }

  /** The note, followed by a sentence on the versions that the table has lost, if any. */
  public @Nullable String withLostVersions(@Nullable String note) {
    if (lostVersions == null) {
      return note;
    }
    Instant from = lostVersions.from().truncatedTo(ChronoUnit.SECONDS);
    Instant until = lostVersions.until();
    String sentence =
        "It may lack versions from %s %s (%s)."
            .formatted(
                from,
                until == null ? "on" : "to " + until.plusSeconds(1).truncatedTo(ChronoUnit.SECONDS),
                lostVersions.reason());
    return note == null ? sentence : note + (note.endsWith(".") ? " " : ". ") + sentence;
  }
}
