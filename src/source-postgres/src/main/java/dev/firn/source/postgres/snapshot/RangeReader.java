package dev.firn.source.postgres.snapshot;

import dev.firn.source.SourceTable;
import dev.firn.source.TableReader.RangeEnd;
import dev.firn.source.postgres.catalog.PostgresTable;
import dev.firn.source.postgres.connection.PostgresSession;
import java.time.Instant;
import java.util.List;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/**
 * Fills each read with one COPY after another, each sized by the one before. A COPY takes whole
 * pages where it can. Until it is known what they weigh, or where they weigh too much, it takes a
 * number of rows, which costs the server a ctid for each.
 */
final class RangeReader {
  private static final int GROWTH = 16;

  /** A read ends at so many times its size: rows have grown, and the rest could be gigabytes. */
  private static final int OVERRUN = 3;

  /** Fewer do not tell what a page weighs. */
  private static final int LEAST_PAGES = 16;

  /** Pages count as at least half full, since full ones may follow sparse ones. */
  private static final int LEAST_PAGE_BYTES = 4096;

  /** What a COPY has brought. */
  private record Sample(long bytes, long rows, long pages) {
    /** How many times as much to ask for. */
    double scale(long room) {
      return Math.min(GROWTH, (double) room / Math.max(1, bytes));
    }
  }

  private final PostgresReadSession reads;
  private final TableLocker locker;
  private Sample sample = new Sample(0, 4, 0);
  private @Nullable String lastEnd;

  RangeReader(PostgresReadSession reads, TableLocker locker) {
    this.reads = reads;
    this.locker = locker;
  }

  RangeEnd read(SourceTable table, @Nullable String cursor, int maxBytes, CopyTarget target) {
    Optional<RangeEnd> end = Optional.empty();
    for (boolean first = true; end.isEmpty(); first = false) {
      boolean isFirst = first;
      end =
          reads.runGivingWay(
              table.id(), session -> attempt(session, table, cursor, maxBytes, target, isFirst));
    }
    lastEnd = end.get().next();
    return end.get();
  }

  /**
   * Empty after an overrun in whole pages, which leaves no place to go on from, and if a leaf was
   * altered before it was locked.
   */
  private Optional<RangeEnd> attempt(
      PostgresSession session,
      SourceTable table,
      @Nullable String cursor,
      int maxBytes,
      CopyTarget target,
      boolean isFirst) {
    target.clear();
    // Leaves that have come since the read began are not its business.
    boolean goesOn = isFirst && cursor != null && cursor.equals(lastEnd);
    PostgresTable present =
        goesOn ? locker.lockOnly(session, table.id()) : locker.lock(session, table.id());
    List<PostgresTable.Column> columns = TableLocker.columns(present, table);
    Instant time = session.now();
    TablePages leaves = new TablePages(session, present, table.part());
    CtidCursor at = leaves.resume(cursor);
    session.execute(TablePages.SCAN_BY_CTID);
    while (at != null && target.bytes() < maxBytes - maxBytes / 8) {
      long before = target.bytes();
      double scale = sample.scale(maxBytes - before);
      long pages = Math.min((long) (scale * sample.pages()), maxBytes / LEAST_PAGE_BYTES);
      boolean byPages = isFirst && sample.pages() >= LEAST_PAGES && pages > 0;
      long endPage = byPages ? Math.min(at.pages(), at.page() + pages) : at.pages();
      long limit = Math.max(1, (long) (scale * sample.rows()));
      String range = leaves.rows(at, endPage) + (byPages ? "" : " LIMIT " + limit);
      CopyOutRows copy = new CopyOutRows(session, byPages ? null : "ctid", columns, range);
      copy.fill(target, (long) OVERRUN * maxBytes);
      long bytes = target.bytes() - before;
      if (!copy.hasEnded()) {
        sample = new Sample(bytes, copy.rows(), 0);
        reads.disconnect();
        return byPages || (goesOn && present.hasParts())
            ? Optional.empty()
            : Optional.of(new RangeEnd(at.at(copy.place()).text(), time));
      }
      if (byPages ? endPage == at.pages() : copy.rows() < limit) {
        at = leaves.nextLeaf(at);
      } else {
        CtidCursor next = at.at(byPages ? CtidCursor.startOf(endPage) : copy.place());
        // After empty pages comes a number of rows, for which the server passes over the rest.
        sample =
            copy.rows() == 0
                ? new Sample(sample.bytes(), sample.rows(), 0)
                : new Sample(bytes, copy.rows(), next.page() - at.page());
        at = next;
      }
    }
    boolean overtaken = goesOn && leaves.wasOvertaken();
    session.execute("ROLLBACK");
    return overtaken
        ? Optional.empty()
        : Optional.of(new RangeEnd(at == null ? null : at.text(), time));
  }
}
