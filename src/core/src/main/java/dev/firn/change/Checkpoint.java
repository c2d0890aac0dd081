package dev.firn.change;

import java.time.Instant;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/**
 * All of a source's tables as they stood at the end of one source transaction.
 *
 * @param epoch where {@code seq} began when capture last started without state. Counts of records
 *     from different epochs are unrelated
 * @param seq the last number given out
 * @param sourceTime all that the source committed before this time is included
 * @param urgentSeq the last {@code seq} that should be applied without waiting for the interval:
 *     the end of a first load, or the answer to someone who is waiting
 * @param answers for each recent {@link CaptureRequest} that is done, the {@code seq} at which it
 *     was
 */
public record Checkpoint(
    long epoch,
    long seq,
    Instant sourceTime,
    long urgentSeq,
    Map<String, Long> answers,
    Map<TableId, TableState> tables) {

  /**
   * The source time that a table shows once all its records up to here are applied. It is earlier
   * than the checkpoint's where the records lack changes, and null where it is unknown.
   */
  public @Nullable Instant timeOf(TableState table) {
    if (table.streamed()) {
      return table.staleSince() == null ? sourceTime : table.staleSince();
    }
    return table.baseline() == null ? null : table.baseline().time();
  }

  /** As far as it concerns a table. One that has gone ends before any successor of its name. */
  public Checkpoint of(TableState table) {
    return table.phase() == CapturePhase.GONE
        ? new Checkpoint(epoch, table.lastSeq(), sourceTime, urgentSeq, answers, tables)
        : this;
  }
}
