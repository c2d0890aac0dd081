package dev.firn.capture;

import dev.firn.capture.schema.RenameHandler;
import dev.firn.capture.schema.TableDefinitionHandler;
import dev.firn.capture.snapshot.SnapshotCoordinator;
import dev.firn.capture.state.BulkChangeRules;
import dev.firn.capture.state.CaptureInput;
import dev.firn.capture.state.CapturedTable;
import dev.firn.capture.state.PendingCaptureState;
import dev.firn.capture.steps.CaptureBatch;
import dev.firn.change.BulkChange;
import dev.firn.change.Change;
import dev.firn.change.ChangeOrigin;
import dev.firn.change.Op;
import dev.firn.change.TableSchema;
import dev.firn.source.ReadExtent;
import dev.firn.source.SourceEvent;
import dev.firn.source.SourceEvent.RowChanged;
import java.time.Instant;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/** Turns the source's events into numbered changes. */
final class ChangeSequencer {

  private final PendingCaptureState state;
  private final SnapshotCoordinator snapshots;
  private final TableDefinitionHandler definitions;
  private final BulkChangeRules bulkRules;
  private final RenameHandler renames;
  private final TransientDuplicateKeys duplicateKeys = new TransientDuplicateKeys();

  ChangeSequencer(
      PendingCaptureState state,
      SnapshotCoordinator snapshots,
      TableDefinitionHandler definitions,
      BulkChangeRules bulkRules,
      RenameHandler renames) {
    this.state = state;
    this.snapshots = snapshots;
    this.definitions = definitions;
    this.bulkRules = bulkRules;
    this.renames = renames;
  }

  CaptureBatch.Sequenced sequence(List<SourceEvent> events) {
    List<SourceEvent.TableDefined> announced = new ArrayList<>();
    for (SourceEvent event : events) {
      if (event instanceof SourceEvent.TableDefined defined) {
        announced.add(defined);
      }
    }
    bulkRules.beginBatch();
    definitions.beginBatch(announced);
    CaptureBatch.Sequenced batch = new CaptureBatch.Sequenced(new ArrayList<>(events.size()));
    for (SourceEvent event : events) {
      CapturedTable table = state.find(event.table());
      if (event instanceof SourceEvent.TableDefined defined) {
        renames.define(defined, batch);
      } else if (table != null && event instanceof SourceEvent.TableRemoved removed) {
        renames.remove(table, removed.renamedTo(), batch);
      } else if (event instanceof SourceEvent.Cascaded cascade) {
        batch.changes.addAll(new CascadeSequencer(state, snapshots, bulkRules, cascade).sequence());
      } else if (table != null && table.isCaptured()) {
        accept(table, event, batch);
      }
    }
    return batch;
  }

  private void accept(CapturedTable table, SourceEvent event, CaptureBatch.Sequenced batch) {
    if (event instanceof RowChanged row) {
      if (row.op() == Op.UPDATE && changesIdentity(table.input().schema(), row)) {
        add(table, state.nextChange(table, Op.DELETE, row.origin(), row.before(), null), batch);
        add(table, state.nextChange(table, Op.CREATE, row.origin(), null, row.after()), batch);
      } else {
        Change change = state.nextChange(table, row.op(), row.origin(), row.before(), row.after());
        add(table, change, batch);
      }
    } else if (event instanceof SourceEvent.Truncated truncated) {
      // Rows that were read before this, and are still on their way, must not follow it.
      snapshots.startOver(table);
      batch.changes.add(state.nextChange(table, Op.TRUNCATE, truncated.origin(), null, null));
    } else if (event instanceof SourceEvent.BulkChanged bulk) {
      addBulk(table, bulk, batch);
    } else if (event instanceof SourceEvent.SnapshotNeeded stale) {
      repair(table, stale, batch);
    }
  }

  private void repair(
      CapturedTable table, SourceEvent.SnapshotNeeded stale, CaptureBatch.Sequenced batch) {
    if (stale.extent() instanceof ReadExtent.Part part
        && part.selector() == null
        && part.filter() != null) {
      // Like the rows that a snapshot does not find, they go when Firn learns of it.
      ChangeOrigin origin = ChangeOrigin.readAt(Instant.now());
      BulkChange removal = BulkChange.remove(part.filter());
      addBulk(
          table, new SourceEvent.BulkChanged(table.id(), origin, removal, stale.reason()), batch);
    } else {
      snapshots.request(table, stale.reason(), stale.extent());
    }
  }

  private void addBulk(
      CapturedTable table, SourceEvent.BulkChanged event, CaptureBatch.Sequenced batch) {
    BulkChange change = BulkChangeRules.narrowed(table, event.change());
    if (change.kind() != BulkChange.Kind.REMOVE && change.values().isEmpty()) {
      return;
    }
    String obstacle = bulkRules.reasonToRead(table, change);
    if (obstacle == null) {
      // Rows that are on their way may be from before it. The read goes on from its last range.
      snapshots.cancel(table);
      batch.changes.add(state.nextBulk(table, event.origin(), change));
      return;
    }
    ReadExtent extent =
        switch (change.kind()) {
          case REDEFINE -> new ReadExtent.Columns(change.values().keySet());
          case REMOVE -> new ReadExtent.Keys();
          case UPDATE -> new ReadExtent.Whole();
        };
    snapshots.request(table, event.cause() + ", and " + obstacle, extent);
  }

  private static boolean changesIdentity(TableSchema schema, RowChanged update) {
    Map<String, @Nullable Object> before = update.before();
    Map<String, @Nullable Object> after = update.after();
    if (before == null || after == null) {
      return false;
    }
    boolean changed = schema.keyless();
    for (String column : schema.key()) {
      if (before.containsKey(column) && after.containsKey(column)) {
        changed |= !Objects.equals(before.get(column), after.get(column));
      } else if (before.containsKey(column)) {
        // A key can be so large that the log leaves it out of the new row where it is unchanged.
        after.put(column, before.get(column));
      }
    }
    return changed;
  }

  private void add(CapturedTable table, Change given, CaptureBatch.Sequenced batch) {
    if (!isIdentified(given)) {
      table.markStale("the source's log did not say which row a change was to");
      return;
    }
    CaptureInput input = table.input();
    if (input.hasUncheckableKey()) {
      table.markStale(
          "it has a key of your choice and no replica identity, so inserts need a read too");
      return;
    }
    Change change = input.mayHaveDuplicateKeys() ? duplicateKeys.resolve(table, given) : given;
    if (snapshots.admit(change)) {
      // A change displaces the row that a read has for its key, so it must then be whole.
      boolean trusted =
          table.hasAllEarlierValues() && !snapshots.isReading(table) && !input.needsWholeRows();
      batch.append(change, input.definition(), trusted);
    }
  }

  private static boolean isIdentified(Change change) {
    TableSchema schema = change.schema();
    Set<String> present = change.row().keySet();
    return schema.keyless()
        ? change.op() != Op.UPDATE
            && schema.columns().stream().allMatch(column -> present.contains(column.name()))
        : present.containsAll(schema.key());
  }
}
