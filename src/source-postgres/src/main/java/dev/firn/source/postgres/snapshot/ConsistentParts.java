package dev.firn.source.postgres.snapshot;

import dev.firn.change.ChangeOrigin;
import dev.firn.change.RowSink;
import dev.firn.source.LockWaiterWatch;
import dev.firn.source.SourceTable;
import dev.firn.source.TableReader.ConsistentRead;
import dev.firn.source.TableReader.RangeEnd;
import dev.firn.source.TableReader.RowRange;
import dev.firn.source.postgres.catalog.PostgresTable;
import dev.firn.source.postgres.connection.PostgresSession;
import java.time.Instant;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.Queue;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.function.Predicate;
import java.util.function.UnaryOperator;
import org.jspecify.annotations.Nullable;

/**
 * A table as of one moment, read by connections that share an exported snapshot. One watch ends
 * them all for a migration; otherwise they last until every part is closed.
 */
final class ConsistentParts {
  private static final String HAS_TIMESCALE =
      "SELECT EXISTS (SELECT FROM pg_extension WHERE extname = 'timescaledb')";

  private final PostgresReadSession reads;
  private final LockWaiterWatch watch;
  private final PostgresSession first;
  private final boolean onStandby;
  private final SourceTable table;
  private final PostgresTable present;
  private final List<PostgresTable.Column> columns;
  private final Predicate<ChangeOrigin> snapshot;
  private final Instant time;
  private final Set<Part> open = ConcurrentHashMap.newKeySet();

  private ConsistentParts(
      PostgresReadSession reads,
      LockWaiterWatch watch,
      PostgresSession first,
      SourceTable table,
      TableLocker locker) {
    this.reads = reads;
    this.watch = watch;
    this.first = first;
    this.table = table;
    this.onStandby = first.isStandby();
    this.present =
        locker.lock(
            first, table.id(), onStandby ? StandbySnapshot::around : UnaryOperator.identity());
    this.columns = TableLocker.columns(present, table);
    this.snapshot =
        onStandby ? StandbySnapshot.current(first)::sees : XidSnapshot.current(first)::sees;
    this.time = first.now();
  }

  static List<ConsistentRead> open(
      PostgresReadSession reads, TableLocker locker, SourceTable table, int parts, int leastBytes) {
    LockWaiterWatch watch = LockWaiterWatch.start(table.id(), reads);
    try {
      return watch.guard(
          () ->
              reads.run(
                  table.id(),
                  first ->
                      new ConsistentParts(reads, watch, first, table, locker)
                          .divide(parts, leastBytes)));
    } catch (RuntimeException e) {
      watch.close();
      throw e;
    }
  }

  private List<ConsistentRead> divide(int most, int leastBytes) {
    TablePages pages = new TablePages(first, present, null);
    // A standby exports a snapshot without its running transactions if one has over 64 savepoints.
    // A reader that imports it marks their rows as aborted there, for every session.
    boolean divisible = most > 1 && !onStandby && pages.suitsRanges() && !mayBeCompressed();
    List<PostgresSession> sessions = connect(divisible ? pages.split(most, leastBytes).size() : 1);
    List<CtidCursor> starts =
        sessions.size() > 1 ? pages.split(sessions.size(), leastBytes) : List.of();
    List<Part> parts = new ArrayList<>();
    for (CtidCursor start : starts) {
      List<String> ranges = new ArrayList<>();
      for (CtidCursor at = start; at != null; at = pages.nextLeaf(at)) {
        ranges.add(pages.rows(at, at.pages()));
      }
      PostgresSession session = sessions.get(parts.size());
      session.execute(TablePages.SCAN_BY_CTID);
      parts.add(new Part(session, ranges));
    }
    if (parts.isEmpty()) {
      parts.add(new Part(first, List.of(present.rowsWhere("TRUE"))));
    }
    open.addAll(parts);
    return List.copyOf(parts);
  }

  /** TimescaleDB's compressed rows have no ctid. Such a table is never in the log. */
  private boolean mayBeCompressed() {
    return present.hasChildren()
        && table.feed() == SourceTable.RowImage.NONE
        && first.isTrue(HAS_TIMESCALE);
  }

  private List<PostgresSession> connect(int wanted) {
    List<PostgresSession> sessions = new ArrayList<>(List.of(first));
    String exported = wanted > 1 ? first.text("SELECT pg_export_snapshot()") : "";
    while (sessions.size() < wanted) {
      Optional<PostgresSession> further =
          reads.addConnection(session -> TableLocker.join(session, table.id(), exported));
      if (further.isEmpty()) {
        break;
      }
      sessions.add(further.get());
    }
    return sessions;
  }

  private final class Part implements ConsistentRead {
    private final PostgresSession session;
    private final Queue<String> ranges;
    private CopyOutRows copy;

    /**
     * @param ranges what follows FROM in each of its queries
     */
    Part(PostgresSession session, List<String> ranges) {
      this.session = session;
      this.ranges = new ArrayDeque<>(ranges);
      this.copy = new CopyOutRows(session, null, columns, this.ranges.remove());
    }

    @Override
    public RowRange next(int maxBytes) {
      CopyTarget.Maps rows = new CopyTarget.Maps();
      return new RowRange(rows, watch.guard(() -> fill(rows, maxBytes)), time);
    }

    @Override
    public RangeEnd next(SourceTable same, int maxBytes, RowSink sink) {
      return new RangeEnd(watch.guard(() -> fill(new CopyTarget.Sink(sink), maxBytes)), time);
    }

    private @Nullable String fill(CopyTarget target, int maxBytes) {
      copy.fill(target, maxBytes);
      while (copy.hasEnded() && !ranges.isEmpty()) {
        copy = new CopyOutRows(session, null, columns, ranges.remove());
        copy.fill(target, maxBytes);
      }
      return copy.hasEnded() ? null : "more";
    }

    @Override
    public boolean includes(ChangeOrigin change) {
      return snapshot.test(change);
    }

    @Override
    public void close() {
      if (open.remove(this) && open.isEmpty()) {
        watch.close();
        reads.disconnect();
      }
    }
  }
}
