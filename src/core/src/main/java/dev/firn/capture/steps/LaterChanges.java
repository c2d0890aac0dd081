package dev.firn.capture.steps;

import dev.firn.capture.state.KeyValues;
import dev.firn.change.Change;
import dev.firn.change.Op;
import dev.firn.source.SourceColumn;
import dev.firn.source.SourceEvent;
import dev.firn.source.SourceTable;
import java.util.HashMap;
import java.util.IdentityHashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/** What a stretch of the log does to some columns of one table, after each of its changes. */
final class LaterChanges {

  private record Cell(KeyValues row, String column) {}

  private final SourceTable table;
  private final List<String> key;
  private final IdentityHashMap<Map<String, @Nullable Object>, Integer> indexes =
      new IdentityHashMap<>();
  private final Map<Cell, Integer> lastWritten = new HashMap<>();
  private int lastReplaced = -1;
  private int lastRedefined = -1;

  /**
   * @param table with only the columns that will be asked about
   */
  LaterChanges(SourceTable table, List<String> key, List<SourceEvent> events) {
    this.table = table;
    this.key = key;
    for (int index = 0; index < events.size(); index++) {
      SourceEvent event = events.get(index);
      if (!event.table().equals(table.id())) {
        continue;
      }
      if (event instanceof SourceEvent.RowChanged change) {
        note(change, index);
      } else if (event instanceof SourceEvent.TableDefined
          || (event instanceof SourceEvent.TableRemoved removed && removed.renamedTo() != null)) {
        lastRedefined = index;
      } else if (event instanceof SourceEvent.BulkChanged bulk) {
        // It brings no successor for a value that it leaves alone.
        Set<String> set = bulk.change().values().keySet();
        if (table.columns().stream().anyMatch(column -> set.contains(column.name()))) {
          lastRedefined = index;
        }
      } else {
        lastReplaced = index;
      }
    }
  }

  private void note(SourceEvent.RowChanged change, int index) {
    Map<String, @Nullable Object> before = change.before();
    Map<String, @Nullable Object> after = change.after();
    KeyValues from =
        before != null && before.keySet().containsAll(key) ? KeyValues.of(before, key) : null;
    KeyValues to = after == null ? null : KeyValues.of(after, key);
    boolean inPlace = change.op() == Op.UPDATE && (from == null || from.equals(to));
    if (after != null) {
      indexes.put(after, index);
    }
    for (SourceColumn column : table.columns()) {
      if (inPlace && column.logged() && after != null && !after.containsKey(column.name())) {
        continue;
      }
      if (from != null) {
        lastWritten.put(new Cell(from, column.name()), index);
      }
      if (to != null) {
        lastWritten.put(new Cell(to, column.name()), index);
      }
    }
  }

  /** Whether the value may have changed again, in which case its successor is on its way too. */
  boolean overwrites(Change change, String column) {
    Cell cell = new Cell(KeyValues.of(change.row(), key), column);
    return Math.max(lastReplaced, lastWritten.getOrDefault(cell, -1)) > indexOf(change);
  }

  /** Whether a name may stand for another column since. */
  boolean redefinesTable(Change change) {
    return lastRedefined > indexOf(change);
  }

  private int indexOf(Change change) {
    return indexes.getOrDefault(change.row(), -1);
  }
}
