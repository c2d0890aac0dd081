package dev.firn.source.postgres.log;

import dev.firn.source.ReadExtent;
import dev.firn.source.SourceEvent;
import dev.firn.source.SourceStateJson;
import dev.firn.source.postgres.catalog.PostgresTable;
import dev.firn.source.postgres.slot.PostgresSourceState;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.TreeMap;
import java.util.TreeSet;

/**
 * The enum labels that one table's rows have lately had in the log, by attnum. The log has no place
 * for a rename, so these are the labels whose meaning a rename may have put in doubt. They are
 * stored, since the rename may show only after a restart.
 */
final class LoggedLabels {
  private final long table;
  private final WalEventQueue queue;

  /** Since the last catalog snapshot but one, which the stream may have been ahead of. */
  private Map<Integer, Set<String>> recent = new TreeMap<>();

  private Map<Integer, Set<String>> sinceSnapshot = new TreeMap<>();

  LoggedLabels(long table, Map<Integer, Set<String>> stored, WalEventQueue queue) {
    this.table = table;
    this.queue = queue;
    stored.forEach((column, labels) -> recent.put(column, new TreeSet<>(labels)));
  }

  /** Returns whether it is the first such since the last catalog snapshot. */
  boolean add(int column, String label) {
    if (!sinceSnapshot.computeIfAbsent(column, first -> new HashSet<>()).add(label)) {
      return false;
    }
    if (recent.computeIfAbsent(column, first -> new TreeSet<>()).add(label)) {
      store();
    }
    return true;
  }

  Set<String> of(int column) {
    return recent.getOrDefault(column, Set.of());
  }

  /** Of labels that have been dealt with, so that a further row with one of them shows. */
  void forget(int column, Set<String> labels) {
    sinceSnapshot.getOrDefault(column, new HashSet<>()).removeAll(labels);
    if (recent.getOrDefault(column, new HashSet<>()).removeAll(labels)) {
      store();
    }
  }

  /**
   * Has each column read that had a label which a catalog snapshot, taken since, lacks. It may have
   * been renamed twice, or come from a transaction that was open during the rename.
   */
  void settle(PostgresTable present) {
    for (PostgresTable.Column column :
        recent.isEmpty() ? List.<PostgresTable.Column>of() : present.columns()) {
      Set<String> unknown = new HashSet<>(of(column.number()));
      unknown.removeAll(column.type().scalarLabels());
      if (!unknown.isEmpty()) {
        forget(column.number(), unknown);
        String reason = "the column " + column.name() + " had a label that its enum no longer has";
        queue.add(
            new SourceEvent.SnapshotNeeded(
                present.id(), reason, new ReadExtent.Columns(Set.of(column.name()))),
            0);
      }
    }
    age();
  }

  void clear() {
    sinceSnapshot.clear();
    age();
  }

  private void age() {
    Map<Integer, Set<String>> earlier = recent;
    recent = sinceSnapshot;
    sinceSnapshot = new HashMap<>();
    if (!recent.equals(earlier)) {
      store();
    }
  }

  private void store() {
    queue.putState(
        PostgresSourceState.labelsKeyOf(table),
        recent.isEmpty() ? null : SourceStateJson.write(new PostgresSourceState.Labels(recent)));
  }
}
