package dev.firn.capture;

import static java.util.Objects.requireNonNull;

import dev.firn.change.Change;
import dev.firn.change.Op;
import dev.firn.change.Origin;
import dev.firn.change.Phase;
import dev.firn.change.Snapshot;
import dev.firn.change.TableId;
import dev.firn.change.TableSchema;
import dev.firn.config.SourceSettings;
import dev.firn.source.ChangeStream;
import dev.firn.source.Source;
import dev.firn.source.SourceException;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayList;
import java.util.Collections;
import java.util.HashMap;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.concurrent.Semaphore;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;
import org.slf4j.event.Level;

/** Decides which tables are read, and weaves their rows into the stream between transactions. */
final class Snapshots {

  private static final Logger LOG = LoggerFactory.getLogger(Snapshots.class);
  private static final int READS_AT_A_TIME = 4;
  private static final int PIECES_IN_MEMORY = 4;
  private static final int ROWS_PER_BATCH = 20_000;
  private static final Duration RETRY_PAUSE = Duration.ofSeconds(1);
  private static final Duration FAILURE_PAUSE = Duration.ofSeconds(10);

  /** A table that keeps going stale is read for at most this share of the time. */
  private static final int REST_PER_READ = 20;

  private final SourceSettings settings;
  private final Ledger ledger;
  private final TableRead.Means means;
  private final Map<TableId, TableRead> reads = new LinkedHashMap<>();
  private final Map<TableId, Instant> retryAt = new HashMap<>();
  private final Map<TableId, Instant> refreshAt = new HashMap<>();
  private final boolean hasTables;
  private final Set<Long> rereads = new HashSet<>();
  private boolean firstLoadEnded;

  Snapshots(SourceSettings settings, Source source, ChangeStream stream, Ledger ledger) {
    this.settings = settings;
    this.ledger = ledger;
    this.hasTables = source.hasTables();
    this.means =
        new TableRead.Means(
            source,
            stream,
            new Semaphore(PIECES_IN_MEMORY, true),
            settings.snapshotRowsPerSecond());
  }

  /** Whether a streamed change may flow now; see {@link Overlap}. */
  boolean admit(Change change) {
    TableRead read = reads.isEmpty() ? null : reads.get(change.schema().table());
    if (read == null) {
      return true;
    }
    boolean flows = read.overlap().admit(change);
    if (read.overlap().isTooLarge()) {
      retryLater(ledger.table(change.schema().table()), RETRY_PAUSE);
    }
    return flows;
  }

  /** Whether a row of the batch in hand was read by its key, and not by a snapshot. */
  boolean isReread(Change change) {
    return rereads.contains(change.seq());
  }

  boolean isReading(CapturedTable table) {
    return reads.containsKey(table.id());
  }

  /** Drops what is being read. A snapshot by ranges goes on later from its last finished range. */
  void cancel(CapturedTable table) {
    TableRead read = reads.remove(table.id());
    if (read != null) {
      read.cancel();
    }
  }

  void startOver(CapturedTable table) {
    cancel(table);
    if (table.running() != null) {
      table.abandonSnapshot();
    }
  }

  /** Reads a table again, without the rest that a stale table gets between reads. */
  void request(CapturedTable table, String reason) {
    if (!hasTables) {
      return;
    }
    refreshAt.remove(table.id());
    table.scheduleSnapshot(reason);
  }

  /** Begins to read some rows, unless their table is busy. The request is answered at the end. */
  void reread(CapturedTable table, String request, List<Key> keys) {
    if (!reads.containsKey(table.id())
        && reads.size() < READS_AT_A_TIME
        && isPast(retryAt, table)) {
      begin(table, new TableRead.Rows(request, keys));
    }
  }

  /**
   * @param hurry whether someone is waiting, so that stale tables get no rest
   */
  void beginDue(boolean hurry) {
    for (CapturedTable table : ledger.tables()) {
      if (reads.size() >= READS_AT_A_TIME) {
        return;
      }
      boolean due =
          table.phase() == Phase.LOADING
              || (table.phase() == Phase.REPAIRING
                  && (hurry || table.running() != null || isPast(refreshAt, table)));
      if (due
          && hasTables
          && !table.isDerived()
          && !reads.containsKey(table.id())
          && isPast(retryAt, table)) {
        beginSnapshot(table);
      }
    }
  }

  private void beginSnapshot(CapturedTable table) {
    List<String> key = table.schema().key();
    boolean byRanges = table.isStreamed() && !key.isEmpty() && key.equals(table.definition().key());
    Snapshot running = table.running();
    String cursor = byRanges && running != null ? running.cursor() : null;
    if (cursor == null) {
      table.beginSnapshot(ledger.nextSeq(), !byRanges, ledger.sourceTime());
    }
    begin(table, byRanges ? new TableRead.Ranges(cursor) : new TableRead.AtOnce());
  }

  private void begin(CapturedTable table, TableRead.Scope scope) {
    TableRead read = new TableRead(means, table.definition(), table.schema().key(), scope);
    reads.put(table.id(), read);
    read.start();
  }

  /** The rows whose turn has come, now that the stream is between transactions. */
  List<Change> collect(long passedMark) {
    if (!hasTables) {
      ledger.tables().forEach(CapturedTable::forgoSnapshot);
    }
    rereads.clear();
    List<Change> changes = new ArrayList<>();
    for (TableId id : List.copyOf(reads.keySet())) {
      CapturedTable table = ledger.table(id);
      TableRead read = requireNonNull(reads.get(id));
      Throwable failure = read.failure();
      if (failure != null && read.scope() instanceof TableRead.Rows rows) {
        // The keys themselves may be at fault, and would be for ever.
        cancel(table);
        request(table, "some of its rows could not be read by their keys");
        ledger.answer(rows.request());
        continue;
      } else if (failure != null) {
        recover(table, failure);
        continue;
      } else if (read.takeNewsOfLongWait()) {
        table.explain(
            "Its snapshot began by waiting for transactions that were writing to it. If no rows come, look at the source for one that is left open.");
      }
      Piece piece;
      do {
        piece = changes.size() < ROWS_PER_BATCH ? read.take(passedMark) : null;
        for (Change held : read.overlap().release()) {
          changes.add(
              new Change(
                  held.schema(),
                  ledger.nextSeq(table),
                  held.op(),
                  held.origin(),
                  held.before(),
                  held.after()));
        }
        if (piece != null) {
          weaveIn(table, read, piece, changes);
        }
      } while (piece != null);
    }
    // Each wake of a warehouse is billed, so first loads that end together are applied together.
    if (firstLoadEnded
        && ledger.tables().stream()
            .noneMatch(
                table -> table.phase() == Phase.LOADING && !retryAt.containsKey(table.id()))) {
      firstLoadEnded = false;
      ledger.urge();
    }
    return changes;
  }

  private void weaveIn(CapturedTable table, TableRead read, Piece piece, List<Change> changes) {
    TableSchema schema = table.schema();
    Origin origin = Origin.readAt(piece.time());
    for (Map<String, @Nullable Object> row : piece.rows()) {
      if (!read.overlap().supersedes(piece, row)) {
        long seq = ledger.nextSeq(table);
        changes.add(new Change(schema, seq, Op.READ, origin, null, row));
        if (read.scope() instanceof TableRead.Rows) {
          rereads.add(seq);
        }
      }
    }
    for (Key key : piece.absent()) {
      Map<String, @Nullable Object> row = key.asRow(schema.key());
      if (!read.overlap().supersedes(piece, row)) {
        changes.add(new Change(schema, ledger.nextSeq(table), Op.DELETE, origin, row, null));
      }
    }
    read.overlap().passed(piece);
    retryAt.remove(table.id());
    if (read.scope() instanceof TableRead.Rows rows) {
      reads.remove(table.id());
      ledger.answer(rows.request());
      return;
    }
    table.advanceSnapshot(piece);
    if (piece.last()) {
      reads.remove(table.id());
      LOG.atLevel(table.isStreamed() ? Level.INFO : Level.DEBUG)
          .log("Read {}: {} rows", table.id(), requireNonNull(table.running()).rows());
      firstLoadEnded |= table.endSnapshot(ledger.nextSeq());
      Duration rest =
          Collections.max(
              List.of(settings.refreshInterval(), read.age().multipliedBy(REST_PER_READ)));
      refreshAt.put(table.id(), Instant.now().plus(rest));
    }
  }

  private void recover(CapturedTable table, Throwable failure) {
    if (failure instanceof SourceException e && e.kind() == SourceException.Kind.TABLE_CHANGED) {
      startOver(table);
      retryLater(table, RETRY_PAUSE);
      return;
    }
    if (failure instanceof SourceException e && e.kind() == SourceException.Kind.GAVE_WAY) {
      LOG.info("{} It will be read again.", e.getMessage());
      retryLater(table, RETRY_PAUSE);
      return;
    }
    String said = Objects.requireNonNullElse(failure.getMessage(), failure.toString());
    if (!retryAt.containsKey(table.id())) {
      LOG.warn("Reading {} will be retried: {}", table.id(), said);
    }
    LOG.debug("The cause", failure);
    table.explain(said);
    retryLater(table, FAILURE_PAUSE);
  }

  private void retryLater(CapturedTable table, Duration pause) {
    cancel(table);
    retryAt.put(table.id(), Instant.now().plus(pause));
  }

  private static boolean isPast(Map<TableId, Instant> times, CapturedTable table) {
    return !Instant.now().isBefore(times.getOrDefault(table.id(), Instant.MIN));
  }

  void close() {
    reads.values().forEach(TableRead::cancel);
  }
}
