package dev.firn.capture.steps;

import static java.util.Objects.requireNonNull;

import dev.firn.capture.state.CapturedTable;
import dev.firn.capture.state.KeyValues;
import dev.firn.capture.state.PendingCaptureState;
import dev.firn.change.CapturePhase;
import dev.firn.change.Change;
import dev.firn.change.ListPartitions;
import dev.firn.change.MissingValue;
import dev.firn.change.Op;
import dev.firn.change.TableSchema;
import dev.firn.source.Source;
import dev.firn.source.SourceColumn;
import dev.firn.source.SourceException;
import dev.firn.source.SourceTable;
import dev.firn.source.TableReader;
import dev.firn.source.TableReader.RowVersion;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/**
 * The step {@code completeRows}: reads by key what a batch's incomplete rows lack. The read comes
 * later than the change, so a value is used only if the log, or the row's own version, shows that
 * it has not changed since. Any other is marked.
 */
public final class RowCompletion implements AutoCloseable {

  private static final int KEYS_PER_QUERY = 200;
  private static final MissingValue UNAVAILABLE =
      new MissingValue("the log omits this value, and the source no longer had it");
  private static final MissingValue SUPERSEDED =
      new MissingValue(
          "the log omits this value, and it may have changed again before it was read");

  /** Changes that lack the same columns of one table. The definition has those and the key. */
  record Group(TableSchema schema, SourceTable definition) {
    static @Nullable Group lackedBy(Change change, SourceTable definition, boolean trusted) {
      Map<String, @Nullable Object> row = change.after();
      if (row == null) {
        return null;
      }
      boolean fallsBack = change.op() == Op.UPDATE && trusted;
      Set<String> wanted = null;
      for (SourceColumn column : definition.columns()) {
        if (!(fallsBack && column.logged()) && !row.containsKey(column.name())) {
          wanted = wanted == null ? new HashSet<>(change.schema().key()) : wanted;
          wanted.add(column.name());
        }
      }
      return wanted == null ? null : new Group(change.schema(), definition.only(wanted::contains));
    }
  }

  /** A change, and its row as the source has it now. */
  private record Lookup(Change change, @Nullable RowVersion present) {}

  private final Source source;
  private final LogLookAhead log;
  private final PendingCaptureState state;
  private volatile @Nullable TableReader reader;

  public RowCompletion(Source source, LogLookAhead log, PendingCaptureState state) {
    this.source = source;
    this.log = log;
    this.state = state;
  }

  CaptureBatch.Completed complete(CaptureBatch.Sequenced batch) {
    Map<Group, List<Lookup>> lookups = new LinkedHashMap<>();
    batch.incomplete.forEach((group, all) -> lookups.put(group, lookUp(group, all)));
    if (!lookups.isEmpty()) {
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
                  .forEach(lookup -> fillIn(group, lookup, changes, view.reachesNow())));
    }
    return new CaptureBatch.Completed(batch);
  }

  private void fillIn(Group group, Lookup lookup, LaterChanges later, boolean seenToNow) {
    Change change = lookup.change();
    RowVersion present = lookup.present();
    CapturedTable table = state.table(change.schema().table());
    boolean allSeen =
        (seenToNow || (present != null && present.isWrittenBy().test(change.origin())))
            && !later.redefinesTable(change);
    for (SourceColumn column : group.definition().columns()) {
      String name = column.name();
      if (change.row().containsKey(name)) {
        continue;
      }
      boolean overwritten = later.overwrites(change, name);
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
        && (!source.hasTables()
            || (table.phase() != CapturePhase.LOADING && !table.input().needsWholeRows()));
  }

  private List<Lookup> lookUp(Group group, List<Change> changes) {
    List<String> key = group.schema().key();
    List<Lookup> lookups = new ArrayList<>();
    for (List<Change> some : ListPartitions.of(changes, KEYS_PER_QUERY)) {
      Map<KeyValues, RowVersion> found = new HashMap<>();
      read(group, some).forEach(version -> found.put(KeyValues.of(version.row(), key), version));
      for (Change change : some) {
        lookups.add(new Lookup(change, found.get(KeyValues.of(change.row(), key))));
      }
    }
    return lookups;
  }

  private List<RowVersion> read(Group group, List<Change> changes) {
    if (!source.hasTables()) {
      return List.of();
    }
    if (reader == null) {
      reader = source.reader();
    }
    SourceTable definition = group.definition();
    List<String> key = group.schema().key();
    try {
      reader.awaitVisible(definition, changes.stream().map(Change::origin).distinct().toList());
      var keys = changes.stream().map(each -> KeyValues.of(each.row(), key).asRow(key));
      return reader.readVersions(definition, keys.distinct().toList());
    } catch (SourceException e) {
      if (e.kind() != SourceException.Kind.TABLE_CHANGED) {
        throw e;
      }
      CapturedTable table = state.table(definition.id());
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
