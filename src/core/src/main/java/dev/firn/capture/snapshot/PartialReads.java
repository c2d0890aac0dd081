package dev.firn.capture.snapshot;

import static java.util.Objects.requireNonNull;

import dev.firn.buffer.state.PartialRead;
import dev.firn.capture.state.BulkChangeRules;
import dev.firn.capture.state.CaptureInput;
import dev.firn.capture.state.CapturedTable;
import dev.firn.capture.state.PendingCaptureState;
import dev.firn.change.BulkChange;
import dev.firn.change.Change;
import dev.firn.change.ChangeOrigin;
import dev.firn.change.RowFilter;
import dev.firn.change.TableId;
import dev.firn.change.TableSchema;
import dev.firn.change.TableSnapshot;
import dev.firn.source.ReadExtent;
import java.time.Instant;
import java.util.Collections;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.TreeSet;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Reads of only some columns or rows, and whether one will do. Each is ordered against the stream
 * like a snapshot, and ends by removing the rows that may have gone and that nothing has touched.
 */
final class PartialReads {
  private static final Logger LOG = LoggerFactory.getLogger(PartialReads.class);

  /** All are stored with each batch, and each takes a connection and several batches. */
  private static final int MOST_DUE = 256;

  private final PendingCaptureState state;
  private final BulkChangeRules rules;

  /** The last of each table, since each is stored for good and a read can have many attempts. */
  private final Map<TableId, TableSchema> projections = new HashMap<>();

  /** A read of keys goes through the whole table, so it rests like a snapshot. */
  private final Map<TableId, Instant> keysRestUntil = new HashMap<>();

  PartialReads(PendingCaptureState state, BulkChangeRules rules) {
    this.rules = rules;
    this.state = state;
  }

  /** Makes a partial read due, or else a snapshot. */
  void schedule(CapturedTable table, String reason, ReadExtent extent) {
    PartialRead.Cause cause = new PartialRead.Cause(reason, state.nextSeq(), state.sourceTime());
    if (extent instanceof ReadExtent.Columns columns) {
      Set<String> captured = new TreeSet<>(columns.names());
      if (table.input().steps() == null) {
        captured.retainAll(table.input().schema().columnNames());
      }
      if (!captured.isEmpty()) {
        table.recordStaleValues();
        schedule(table, new PartialRead(cause, null, captured, null));
      }
    } else if (extent instanceof ReadExtent.Part part) {
      schedule(table, cause, part);
    } else if (extent instanceof ReadExtent.Keys) {
      scheduleKeys(table, cause);
    } else {
      table.markStale(reason);
    }
  }

  /** Where the warehouse cannot follow the filter, the keys tell which rows have gone. */
  private void schedule(CapturedTable table, PartialRead.Cause cause, ReadExtent.Part part) {
    RowFilter gone = part.filter();
    String obstacle = gone == null ? null : rules.reasonToRead(table, BulkChange.remove(gone));
    if (gone != null && (obstacle != null || part.selector() == null)) {
      scheduleKeys(table, obstacle == null ? cause : cause.and(obstacle));
      gone = null;
    }
    if (part.selector() != null) {
      table.recordLostVersions(cause.reason());
      schedule(table, new PartialRead(cause, part.selector(), Set.of(), gone));
    }
  }

  private void scheduleKeys(CapturedTable table, PartialRead.Cause cause) {
    table.recordLostVersions(cause.reason());
    schedule(table, new PartialRead(cause, null, Set.of(), RowFilter.all()));
  }

  private void schedule(CapturedTable table, PartialRead read) {
    if (!yieldsToSnapshot(table, read) && !table.awaitsSnapshot()) {
      table.schedulePartialRead(read);
    }
  }

  /** Makes a snapshot due if the read will not do, and says whether it did. */
  private boolean yieldsToSnapshot(CapturedTable table, PartialRead read) {
    String obstacle = obstacle(table, read);
    if (obstacle == null) {
      return false;
    }
    String cause = read.cause().reason();
    String reason =
        "reading all of it: "
            + (cause.endsWith(obstacle) ? cause : read.cause().and(obstacle).reason());
    if (table.keepsIdentityDespite(read.columns())) {
      table.scheduleSnapshot(reason);
    } else {
      table.requireReload(reason);
    }
    return true;
  }

  /** Why the whole table must be read instead; null if the read will do. */
  private @Nullable String obstacle(CapturedTable table, PartialRead read) {
    CaptureInput input = table.input();
    List<PartialRead> due = table.partialReads();
    Set<String> unread = new HashSet<>(read.columns());
    Set<String> tested = new HashSet<>(read.testedColumns());
    for (PartialRead other : due) {
      unread.addAll(other.columns());
      tested.addAll(other.testedColumns());
    }
    if (input.schema().keyless()) {
      return "it has no key";
    } else if (!table.isReadByRanges()) {
      return table.captured().streamed() ? "a rule has chosen its key" : "the log does not have it";
    } else if (!Collections.disjoint(read.columns(), input.schema().key())) {
      return "its key may have changed";
    } else if (input.steps() != null) {
      return "its steps must see each row";
    } else if (!table.hasSnapshot()) {
      return "it has had no first load";
    } else if (!Collections.disjoint(tested, unread)) {
      return "a read that concerns the same columns is under way";
    } else if (due.size() >= MOST_DUE && !due.contains(read)) {
      return "too many of its parts have changed";
    } else if (read.gone() != null) {
      return rules.reasonToRead(table, sweep(read.gone(), 0));
    }
    // Rows that only come are whole, and so suit any reader.
    return read.selector() == null ? rules.reasonToNeedRows(table, read.columns()) : null;
  }

  private static BulkChange sweep(RowFilter gone, long startSeq) {
    return BulkChange.remove(
        new RowFilter.And(List.of(gone, new RowFilter.UntouchedSince(startSeq))));
  }

  /**
   * Begins the table's next, or goes on with it. Null if it rests, or a snapshot takes its place.
   */
  SnapshotScope.@Nullable Partial begin(CapturedTable table, boolean hurry) {
    PartialRead read = requireNonNull(table.nextPartialRead());
    TableSnapshot progress = read.progress();
    boolean rests =
        read.keysOnly()
            && progress == null
            && Instant.now().isBefore(keysRestUntil.getOrDefault(table.id(), Instant.MIN));
    // Its readers and its settings may have changed since it became due.
    if ((rests && !hurry) || yieldsToSnapshot(table, read)) {
      return null;
    }
    if (progress == null || progress.cursor() == null) {
      progress = TableSnapshot.begun(state.nextSeq(), table.records(), state.sourceTime());
      table.advancePartialRead(progress);
    }
    return new SnapshotScope.Partial(progress.cursor(), progress.startSeq());
  }

  /** False once another read has gone before it, or has taken over its work. */
  boolean isTurnOf(CapturedTable table, SnapshotScope.Partial scope) {
    PartialRead next = table.nextPartialRead();
    TableSnapshot progress = next == null ? null : next.progress();
    return progress != null && progress.startSeq() == scope.startSeq();
  }

  /**
   * Once some rows have their place in the stream.
   *
   * @param cursor null after the last
   * @param changes gets the removal of the rows that have gone
   */
  void advance(
      CapturedTable table,
      @Nullable String cursor,
      TableSnapshot.Advance more,
      List<Change> changes) {
    PartialRead read = requireNonNull(table.nextPartialRead());
    TableSnapshot progress = requireNonNull(read.progress()).advanced(cursor, more);
    table.advancePartialRead(progress);
    if (cursor != null) {
      return;
    }
    if (read.gone() != null) {
      ChangeOrigin origin = ChangeOrigin.readAt(progress.time());
      // Rows that came while a part waited may lie in a newer partition, which it has not read.
      long since = read.selector() == null ? progress.startSeq() : read.goneAt();
      changes.add(state.nextBulk(table, origin, sweep(read.gone(), since)));
    }
    if (read.keysOnly()) {
      long rest = progress.millis() * SnapshotCoordinator.REST_PER_READ;
      keysRestUntil.put(table.id(), Instant.now().plusMillis(rest));
    }
    LOG.info("Read {} rows of {}, {}", progress.rows(), table.id(), read.note());
    table.endPartialRead(state.nextSeq());
  }

  /** What to read, and the schema of the records that this gives. */
  CaptureInput inputOf(CapturedTable table) {
    PartialRead read = requireNonNull(table.nextPartialRead());
    CaptureInput whole = table.input();
    if (read.selector() != null) {
      return CaptureInput.of(whole.definition().inPart(read.selector()), whole.schema(), null);
    }
    Set<String> names = new HashSet<>(read.columns());
    names.addAll(whole.schema().key());
    if (names.containsAll(whole.schema().columnNames())) {
      return whole;
    }
    return CaptureInput.of(
        whole.definition().only(names::contains), projection(whole.schema(), names), null);
  }

  private TableSchema projection(TableSchema schema, Set<String> names) {
    TableSchema last = projections.get(schema.table());
    if (last != null && last.equals(schema.projected(last.version(), names))) {
      return last;
    }
    TableSchema next = schema.projected(state.nextSeq(), names);
    state.add(next);
    projections.put(schema.table(), next);
    return next;
  }
}
