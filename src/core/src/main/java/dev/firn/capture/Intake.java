package dev.firn.capture;

import dev.firn.change.Change;
import dev.firn.change.Op;
import dev.firn.change.Origin;
import dev.firn.change.TableSchema;
import dev.firn.source.SourceEvent;
import dev.firn.source.SourceEvent.RowChanged;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/** Turns the source's events into numbered changes. */
final class Intake {

  private final Ledger ledger;
  private final Snapshots snapshots;
  private final RowCompletion completion;
  private final Definitions definitions;
  private final Twins twins = new Twins();
  private boolean atStart = true;

  Intake(Ledger ledger, Snapshots snapshots, RowCompletion completion, Definitions definitions) {
    this.ledger = ledger;
    this.snapshots = snapshots;
    this.completion = completion;
    this.definitions = definitions;
  }

  List<Change> accept(List<SourceEvent> events) {
    List<SourceEvent.Defined> announced = new ArrayList<>();
    for (SourceEvent event : events) {
      if (event instanceof SourceEvent.Defined defined) {
        announced.add(defined);
      }
    }
    if (atStart) {
      definitions.begin(announced);
    } else {
      definitions.expect(announced);
    }
    List<Change> changes = new ArrayList<>(events.size());
    for (SourceEvent event : events) {
      if (event instanceof SourceEvent.Defined defined) {
        definitions.accept(defined, atStart);
        continue;
      }
      CapturedTable table = ledger.find(event.table());
      if (table != null && event instanceof SourceEvent.Gone) {
        definitions.leave(table);
      } else if (table != null && table.isCaptured()) {
        accept(table, event, changes);
      }
    }
    atStart = false;
    return changes;
  }

  private void accept(CapturedTable table, SourceEvent event, List<Change> changes) {
    if (event instanceof RowChanged row) {
      rowChanged(table, row, changes);
    } else if (event instanceof SourceEvent.Truncated truncated) {
      // Rows that were read before this, and are still on their way, must not follow it.
      snapshots.startOver(table);
      changes.add(
          new Change(
              table.schema(), ledger.nextSeq(table), Op.TRUNCATE, truncated.origin(), null, null));
    } else if (event instanceof SourceEvent.Stale stale) {
      table.markStale(stale.reason());
    }
  }

  private void rowChanged(CapturedTable table, RowChanged event, List<Change> changes) {
    Map<String, @Nullable Object> before = event.before();
    Map<String, @Nullable Object> after = event.after();
    if (event.op() == Op.UPDATE
        && before != null
        && after != null
        && changesIdentity(table.schema(), before, after)) {
      add(table, Op.DELETE, event.origin(), before, null, changes);
      add(table, Op.CREATE, event.origin(), null, after, changes);
    } else {
      add(table, event.op(), event.origin(), before, after, changes);
    }
  }

  private static boolean changesIdentity(
      TableSchema schema,
      Map<String, @Nullable Object> before,
      Map<String, @Nullable Object> after) {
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

  private void add(
      CapturedTable table,
      Op op,
      Origin origin,
      @Nullable Map<String, @Nullable Object> before,
      @Nullable Map<String, @Nullable Object> after,
      List<Change> changes) {
    Change change = new Change(table.schema(), ledger.nextSeq(table), op, origin, before, after);
    if (!isIdentified(change)) {
      table.markStale("the source's log did not say which row a change was to");
      return;
    }
    if (table.mayHaveTwins()) {
      change = twins.resolve(table, change);
    }
    if (snapshots.admit(change)) {
      // A change displaces the row that a read has for its key, so it must then be whole.
      completion.inspect(
          table, change, table.isWhole() && !snapshots.isReading(table) && !table.needsWholeRows());
      changes.add(change);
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
