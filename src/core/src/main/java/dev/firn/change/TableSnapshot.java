package dev.firn.change;

import java.time.Instant;
import org.jspecify.annotations.Nullable;

/**
 * A reading of a whole table. Its rows follow {@code startSeq}, mixed with the changes made
 * meanwhile. Once it has ended, a row that nothing has touched since {@code startSeq} is gone from
 * the source, and nothing before {@code startSeq} is needed to rebuild the table.
 *
 * <p>For a table without a key, its rows stand for the table as it was at {@code startSeq}, so they
 * count before all the changes that follow {@code startSeq}, whatever their own {@code seq}.
 *
 * @param recordsBefore the table's {@link TableState#records} at {@code startSeq}
 * @param endSeq 0 while it runs
 * @param cursor where to go on reading after a restart
 * @param time when its newest rows were read, by the source's clock
 * @param bytes about what its rows weigh as text
 * @param millis for how long it has been reading, without the time between attempts
 */
public record TableSnapshot(
    long startSeq,
    long recordsBefore,
    long endSeq,
    @Nullable String cursor,
    long rows,
    long estimatedRows,
    Instant time,
    long bytes,
    long millis) {

  /** What one read adds. */
  public record Advance(long rows, long bytes, long millis, long estimatedRows, Instant time) {}

  public static TableSnapshot begun(long startSeq, long recordsBefore, Instant time) {
    return new TableSnapshot(startSeq, recordsBefore, 0, null, 0, 0, time, 0, 0);
  }

  public TableSnapshot advanced(@Nullable String next, Advance more) {
    // Several readers' rows need not come in the order in which they were read.
    Instant newest = rows > 0 && time.isAfter(more.time) ? time : more.time;
    return new TableSnapshot(
        startSeq,
        recordsBefore,
        0,
        next,
        rows + more.rows,
        more.estimatedRows,
        newest,
        bytes + more.bytes,
        millis + more.millis);
  }

  public TableSnapshot endedAt(long seq) {
    return new TableSnapshot(startSeq, recordsBefore, seq, null, rows, rows, time, bytes, millis);
  }
}
