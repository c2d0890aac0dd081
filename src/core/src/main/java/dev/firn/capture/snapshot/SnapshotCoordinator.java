package dev.firn.capture.snapshot;

import static java.util.Objects.requireNonNull;

import dev.firn.capture.state.BulkChangeRules;
import dev.firn.capture.state.CaptureContext;
import dev.firn.capture.state.CaptureInput;
import dev.firn.capture.state.CapturedTable;
import dev.firn.capture.state.KeyValues;
import dev.firn.capture.state.PendingCaptureState;
import dev.firn.change.BulkChange;
import dev.firn.change.CapturePhase;
import dev.firn.change.Change;
import dev.firn.change.ChangeOrigin;
import dev.firn.change.Op;
import dev.firn.change.TableId;
import dev.firn.change.TableSnapshot;
import dev.firn.source.ChangeStream;
import dev.firn.source.ReadExtent;
import dev.firn.source.SourceException;
import dev.firn.warehouse.chunk.Chunk;
import dev.firn.warehouse.chunk.NumberedChunk;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.function.LongConsumer;
import org.apache.commons.lang3.ObjectUtils;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;
import org.slf4j.event.Level;

/** Decides which tables are read, and inserts their rows into the stream between transactions. */
public final class SnapshotCoordinator {

  private static final Logger LOG = LoggerFactory.getLogger(SnapshotCoordinator.class);
  private static final int READS_AT_A_TIME = 4;
  private static final int CHUNKS_PER_BATCH = 3;
  private static final int ROWS_PER_BATCH = 20_000;
  private static final Duration RETRY_PAUSE = Duration.ofSeconds(1);
  private static final Duration FAILURE_PAUSE = Duration.ofSeconds(10);

  private static final String OUTRUN =
      "Its read of the replica is being repeated, since more rows changed meanwhile than Firn can remember. If that keeps happening, lessen the replica's lag, or give Firn a larger heap.";

  /** A table that keeps going stale is read for at most this share of the time. */
  static final int REST_PER_READ = 20;

  private final CaptureContext context;
  private final PendingCaptureState state;
  private final ChangeStream stream;
  private final SnapshotLimits limits;
  private final PartialReads partial;
  private final Map<TableId, SnapshotTask> reads = new LinkedHashMap<>();
  private final Map<TableId, Instant> retryAt = new HashMap<>();
  private final Map<TableId, Instant> refreshAt = new HashMap<>();

  private final Set<TableId> readAlone = new HashSet<>();

  /** Those whose last read of a replica was ended by too many changes. */
  private final Set<TableId> outrun = new HashSet<>();

  private boolean firstLoadEnded;

  public SnapshotCoordinator(
      CaptureContext context,
      ChangeStream stream,
      PendingCaptureState state,
      ChunkBacklog backlog,
      BulkChangeRules rules) {
    this.context = context;
    this.limits = SnapshotLimits.of(context.settings().snapshots().readers(), backlog);
    this.stream = stream;
    this.state = state;
    this.partial = new PartialReads(state, rules);
  }

  /** Whether a streamed change may flow now; see {@link SnapshotWindow}. */
  public boolean admit(Change change) {
    SnapshotTask read = reads.isEmpty() ? null : reads.get(change.schema().table());
    if (read == null) {
      return true;
    }
    boolean flows = read.window().admit(change);
    if (read.window().isTooLarge()) {
      if (read.threads().readReplica() && outrun.add(change.schema().table())) {
        LOG.warn("{}: {}", change.schema().table(), OUTRUN);
      }
      retryLater(state.table(change.schema().table()), RETRY_PAUSE);
    }
    return flows;
  }

  public boolean isReading(CapturedTable table) {
    return reads.containsKey(table.id());
  }

  /** Drops what is being read. A snapshot by ranges goes on later from its last finished range. */
  public void cancel(CapturedTable table) {
    SnapshotTask read = reads.remove(table.id());
    if (read != null) {
      read.cancel();
      table.noteWait(null);
    }
  }

  public void startOver(CapturedTable table) {
    cancel(table);
    if (table.running() != null) {
      table.abandonSnapshot();
    }
    table.changePartialReads(read -> read.with(null));
  }

  /** Reads a table again, without the rest that a stale table gets between reads. */
  public void request(CapturedTable table, String reason) {
    if (!context.isLogOnly()) {
      refreshAt.remove(table.id());
      table.scheduleSnapshot(reason);
    }
  }

  /** Has rows that changed without events read again: no more of the table than it must be. */
  public void request(CapturedTable table, String reason, ReadExtent extent) {
    partial.schedule(table, reason, extent);
    if (extent instanceof ReadExtent.Columns && table.awaitsSnapshot()) {
      // One that has begun would have to be repeated.
      startOver(table);
    } else if (extent instanceof ReadExtent.Part part
        && part.filter() != null
        && !table.awaitsSnapshot()) {
      // Rows that are on their way may have gone, and would escape the part's sweep.
      cancel(table);
    }
    if (extent instanceof ReadExtent.Columns || extent instanceof ReadExtent.Part) {
      refreshAt.remove(table.id());
    }
  }

  /** Begins to read some rows, unless their table is busy. The request is answered at the end. */
  public void reread(CapturedTable table, String request, List<KeyValues> keys) {
    if (mayBegin(table)) {
      begin(table, table.input(), new SnapshotScope.Rows(request, keys));
    }
  }

  /**
   * Starts the snapshots that are due. In a hurry, when someone waits, stale tables get no rest.
   */
  public void beginDue(boolean hurry) {
    for (CapturedTable table : state.tables()) {

      if (table.nextPartialRead() != null && mayBegin(table)) {
        beginPartialRead(table, hurry);
      }
      boolean due =
          table.phase() == CapturePhase.LOADING
              || (table.phase() == CapturePhase.REPAIRING
                  && table.nextPartialRead() == null
                  && (hurry || table.running() != null || isPast(refreshAt, table)));
      if (due && !context.isLogOnly() && !table.isDerived() && mayBegin(table)) {
        beginSnapshot(table);
      }
    }
  }

  private boolean mayBegin(CapturedTable table) {
    return reads.size() < READS_AT_A_TIME && !isReading(table) && isPast(retryAt, table);
  }

  private void beginSnapshot(CapturedTable table) {
    boolean byRanges = table.isReadByRanges();
    TableSnapshot running = table.running();
    String cursor = byRanges && running != null ? running.cursor() : null;
    if (cursor == null) {
      table.beginSnapshot(state.nextSeq(), !byRanges, state.sourceTime());
    }
    begin(
        table,
        table.input(),
        byRanges ? new SnapshotScope.Ranges(cursor) : new SnapshotScope.AtOnce());
  }

  private void beginPartialRead(CapturedTable table, boolean hurry) {
    SnapshotScope.Partial scope = partial.begin(table, hurry);
    if (scope != null) {
      begin(table, partial.inputOf(table), scope);
    }
  }

  private void begin(CapturedTable table, CaptureInput input, SnapshotScope scope) {
    SnapshotLimits own = readAlone.contains(table.id()) ? limits.withOneReader() : limits;
    SnapshotTask read = new SnapshotTask(context, stream, own, input, scope);
    reads.put(table.id(), read);
    read.start();
  }

  /**
   * The rows that may follow the stream, now that it is between transactions.
   *
   * @param onReread gets the {@code seq} of each row that was read by its key
   * @param chunks gets the rows that come as chunks
   */
  public List<Change> collect(long passedMark, LongConsumer onReread, List<NumberedChunk> chunks) {
    if (context.isLogOnly()) {
      state.tables().forEach(CapturedTable::forgoSnapshot);
    }
    List<Change> changes = new ArrayList<>();
    for (TableId id : List.copyOf(reads.keySet())) {
      CapturedTable table = state.table(id);
      SnapshotTask read = requireNonNull(reads.get(id));
      Throwable failure = read.failure();
      if (read.scope() instanceof SnapshotScope.Partial scope && !partial.isTurnOf(table, scope)) {
        // What it gave way to must not wait for longer than it would have.
        cancel(table);
        refreshAt.remove(id);
        continue;
      } else if (failure != null) {
        recover(table, read, failure);
        continue;
      } else if (read.shouldReportLongWait()) {
        table.setNote(
            "Its snapshot began by waiting for transactions that were writing to it. If no rows come, look at the source for one that is left open.");
      }
      String awaited = read.awaited();
      table.noteWait(awaited != null && outrun.contains(id) ? awaited + " " + OUTRUN : awaited);
      SnapshotRead next;
      do {
        next =
            changes.size() < ROWS_PER_BATCH && chunks.size() < CHUNKS_PER_BATCH
                ? read.take(passedMark)
                : null;
        for (Change held : read.window().release()) {
          changes.add(
              state.nextChange(table, held.op(), held.origin(), held.before(), held.after()));
        }
        if (read.window().doubt() != null) {
          break;
        }
        if (next != null) {
          insert(table, read, next, changes, chunks, onReread);
          advance(table, read, next, changes);
        }
      } while (next != null);
    }
    // Each wake of a warehouse is billed, so first loads that end together are applied together.
    if (firstLoadEnded && state.tables().stream().noneMatch(this::isLoadingWithoutFailure)) {
      firstLoadEnded = false;
      state.requestPromptApply();
    }
    return changes;
  }

  private boolean isLoadingWithoutFailure(CapturedTable table) {
    return table.phase() == CapturePhase.LOADING && !retryAt.containsKey(table.id());
  }

  private void insert(
      CapturedTable table,
      SnapshotTask task,
      SnapshotRead read,
      List<Change> changes,
      List<NumberedChunk> chunks,
      LongConsumer onReread) {
    SnapshotWindow window = task.window();
    Set<String> superseded = window.supersededIn(read);
    List<Change> cascades = window.cascadesAfter(read);
    long start = cascades.isEmpty() ? 0 : state.nextSeq();
    ChangeOrigin origin = ChangeOrigin.readAt(read.range().time());
    table.gatherReads(
        id -> task.format() == SnapshotFormat.CHUNKS_AFTER_STEPS && context.allowsChunks(id));
    for (Chunk whole : read.chunks()) {
      Chunk chunk = whole.without(superseded);
      if (chunk.rows() > 0) {
        chunks.add(state.nextChunk(task.schema(), origin.time(), chunk));
      }
    }
    for (Map<String, @Nullable Object> row : read.range().rows()) {
      if (!window.isAmong(superseded, row)) {
        Change change =
            task.schema().lacksColumns()
                ? new Change(task.schema(), state.nextSeq(), Op.READ, origin, null, row)
                : state.nextChange(table, Op.READ, origin, null, row);
        changes.add(change);
        if (task.scope() instanceof SnapshotScope.Rows) {
          onReread.accept(change.seq());
        }
      }
    }
    for (Map<String, @Nullable Object> row : read.absent()) {
      if (!window.isAmong(superseded, row)) {
        changes.add(state.nextChange(table, Op.DELETE, origin, row, null));
      }
    }
    for (Change cascade : cascades) {
      BulkChange again = requireNonNull(cascade.bulk()).repeatedSince(start);
      changes.add(state.nextBulk(table, cascade.origin(), again));
    }
    window.passed(read);
  }

  private void advance(
      CapturedTable table, SnapshotTask task, SnapshotRead read, List<Change> changes) {
    retryAt.remove(table.id());
    outrun.remove(table.id());
    if (task.scope() instanceof SnapshotScope.Rows rows) {
      cancel(table);
      state.answer(rows.request());
      return;
    }
    task.parts().advance(read.part(), read.range().next());
    String cursor = task.parts().stored();
    if (task.scope() instanceof SnapshotScope.Partial) {
      partial.advance(table, cursor, task.progressOf(read), changes);
      if (cursor == null) {
        reads.remove(table.id());
        readAlone.remove(table.id());
      }
      return;
    }
    table.advanceSnapshot(
        task.scope() instanceof SnapshotScope.Ranges ? cursor : null, task.progressOf(read));
    if (cursor == null) {
      reads.remove(table.id());
      LOG.atLevel(table.captured().streamed() ? Level.INFO : Level.DEBUG)
          .log("Read {}: {} rows", table.id(), requireNonNull(table.running()).rows());
      readAlone.remove(table.id());
      firstLoadEnded |= table.endSnapshot(state.nextSeq());
      Duration rest =
          ObjectUtils.max(
              context.settings().refreshInterval(), task.age().multipliedBy(REST_PER_READ));
      refreshAt.put(table.id(), Instant.now().plus(rest));
    }
  }

  private void recover(CapturedTable table, SnapshotTask task, Throwable failure) {
    SourceException.Kind kind = failure instanceof SourceException e ? e.kind() : null;
    String said = Objects.requireNonNullElse(failure.getMessage(), failure.toString());
    if (task.scope() instanceof SnapshotScope.Rows rows) {
      // The keys themselves may be at fault, and would be for ever.
      cancel(table);
      request(table, "some of its rows could not be read by their keys");
      state.answer(rows.request());
    } else if (kind == SourceException.Kind.TABLE_CHANGED) {
      startOver(table);
      retryLater(table, RETRY_PAUSE);
    } else if (kind == SourceException.Kind.GAVE_WAY) {
      LOG.info("{} It will be resynced.", said);
      if (task.threads().readReplica()) {
        table.setNote(said);
      }
      retryLater(table, RETRY_PAUSE);
    } else if (kind == SourceException.Kind.OUTAGE
        && task.threads().areSeveral()
        && readAlone.add(table.id())) {
      // The server may have refused a connection that one of them needed later on.
      LOG.info("{} goes on with one reader: {}", table.id(), said);
      retryLater(table, RETRY_PAUSE);
    } else {
      if (!retryAt.containsKey(table.id())) {
        LOG.warn("Reading {} will be retried: {}", table.id(), said);
      }
      LOG.debug("The cause", failure);
      table.setNote(said);
      retryLater(table, FAILURE_PAUSE);
    }
  }

  private void retryLater(CapturedTable table, Duration pause) {
    cancel(table);
    retryAt.put(table.id(), Instant.now().plus(pause));
  }

  private static boolean isPast(Map<TableId, Instant> times, CapturedTable table) {
    return !Instant.now().isBefore(times.getOrDefault(table.id(), Instant.MIN));
  }

  public void close() {
    reads.values().forEach(SnapshotTask::cancel);
  }
}
