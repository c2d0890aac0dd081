package dev.firn.capture;

import static java.util.Objects.requireNonNull;

import dev.firn.change.Batches;
import dev.firn.change.Change;
import dev.firn.change.Missing;
import dev.firn.change.Op;
import dev.firn.change.Phase;
import dev.firn.change.TableSchema;
import dev.firn.source.Source;
import dev.firn.source.SourceColumn;
import dev.firn.source.SourceException;
import dev.firn.source.SourceTable;
import dev.firn.source.TableReader;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/**
 * Reads by key the values that the log left out and for which the warehouse has nothing to fall
 * back on: a large value across a change of key or beside a snapshot, or a column that is not
 * logged. The read comes later than the change, so a value is used only if the log, or the row's
 * own version, shows that it has not changed since. Any other is marked.
 */
final class RowCompletion implements AutoCloseable {

  private static final int KEYS_PER_QUERY = 200;
  private static final Missing UNAVAILABLE =
      new Missing("the log omits this value, and the source no longer had it");

  private static final Missing SUPERSEDED =
      new Missing("the log omits this value, and it may have changed again before it was read");

  /** Changes that lack the same columns of one table. */
  private record Group(TableSchema schema, SourceTable definition) {}

  /** A change, and its row as the source has it now. */
  private record Lookup(Change change, TableReader.@Nullable RowVersion present) {}

  private final Source source;
  private final LogLookAhead log;
  private final Ledger ledger;
  private final Map<Group, List<Change>> incomplete = new LinkedHashMap<>();
  private volatile @Nullable TableReader reader;

  RowCompletion(Source source, LogLookAhead log, Ledger ledger) {
    this.log = log;
    this.source = source;
    this.ledger = ledger;
  }

  /**
   * @param trusted whether the warehouse's earlier values will do for those that an update omits
   */
  void inspect(CapturedTable table, Change change, boolean trusted) {
    Map<String, @Nullable Object> row = change.after();
    if (row == null) {
      return;
    }
    boolean fallsBack = change.op() == Op.UPDATE && trusted;
    Set<String> wanted = null;
    for (SourceColumn column : table.definition().columns()) {
      if (!row.containsKey(column.name()) && !(fallsBack && column.logged())) {
        wanted = wanted == null ? new HashSet<>(change.schema().key()) : wanted;
        wanted.add(column.name());
      }
    }
    if (wanted != null) {
      Group group = new Group(change.schema(), table.definition().only(wanted::contains));
      incomplete.computeIfAbsent(group, first -> new ArrayList<>()).add(change);
    }
  }

  void complete() {
    if (incomplete.isEmpty()) {
      return;
    }
    Map<Group, List<Lookup>> lookups = new LinkedHashMap<>();
    incomplete.forEach((group, changes) -> lookups.put(group, lookUp(group, changes)));
    incomplete.clear();
    LogLookAhead.View view =
        source.hasTables() ? log.look() : new LogLookAhead.View(List.of(), true);
    // All before any row is filled in, which would look like a write.
    Map<Group, LaterChanges> later = new HashMap<>();
    for (Group group : lookups.keySet()) {
      later.put(group, new LaterChanges(group.definition(), group.schema().key(), view.events()));
    }
    later.forEach(
        (group, changes) ->
            requireNonNull(lookups.get(group))
                .forEach(lookup -> complete(group, lookup, changes, view.reachesNow())));
  }

  private void complete(Group group, Lookup lookup, LaterChanges later, boolean seenToNow) {
    Change change = lookup.change();
    TableReader.RowVersion present = lookup.present();
    CapturedTable table = ledger.table(group.schema().table());
    boolean allSeen =
        (seenToNow || (present != null && present.isWrittenBy().test(change.origin())))
            && !later.redefineTheTable(change);
    for (SourceColumn column : group.definition().columns()) {
      String name = column.name();
      if (change.row().containsKey(name)) {
        continue;
      }
      boolean overwritten = later.overwrite(change, name);
      if (present != null && allSeen && !overwritten) {
        change.row().put(name, present.row().get(name));
        continue;
      }
      if (!allSeen && !overwritten && table.isCaptured()) {
        table.markStale("some values that the log omits may have changed before they were read");
      }
      if (!fallsBack(table, change, column)) {
        change.row().put(name, present == null ? UNAVAILABLE : SUPERSEDED);
      }
    }
  }

  /** Whether the value that the warehouse has, if any, is better than a mark. */
  private boolean fallsBack(CapturedTable table, Change change, SourceColumn column) {
    return change.op() == Op.UPDATE
        && column.logged()
        && (!source.hasTables() || (table.phase() != Phase.LOADING && !table.needsWholeRows()));
  }

  private List<Lookup> lookUp(Group group, List<Change> changes) {
    List<String> key = group.schema().key();
    List<Lookup> lookups = new ArrayList<>();
    for (List<Change> some : Batches.of(changes, KEYS_PER_QUERY)) {
      Map<Key, TableReader.RowVersion> found = new HashMap<>();
      read(group, some).forEach(version -> found.put(Key.of(version.row(), key), version));
      some.forEach(change -> lookups.add(new Lookup(change, found.get(Key.of(change.row(), key)))));
    }
    return lookups;
  }

  private List<TableReader.RowVersion> read(Group group, List<Change> changes) {
    List<String> key = group.schema().key();
    if (!source.hasTables()) {
      return List.of();
    }
    if (reader == null) {
      reader = source.reader();
    }
    try {
      reader.awaitVisible(
          group.definition(), changes.stream().map(Change::origin).distinct().toList());
      return reader.readVersions(
          group.definition(),
          changes.stream()
              .map(change -> Key.of(change.row(), key))
              .distinct()
              .map(each -> each.asRow(key))
              .toList());
    } catch (SourceException e) {
      if (e.kind() != SourceException.Kind.TABLE_CHANGED) {
        throw e;
      }
      CapturedTable table = ledger.table(group.schema().table());
      if (table.isCaptured()) {
        table.markStale("it changed before some of its values could be read");
      }
      return List.of();
    }
  }

  @Override
  public void close() {
    if (reader != null) {
      reader.close();
    }
  }
}
