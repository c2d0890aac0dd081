package dev.firn.capture.state;

import static java.util.Objects.requireNonNull;

import dev.firn.buffer.state.RenameNotes;
import dev.firn.buffer.state.StoredTable;
import dev.firn.change.CapturePhase;
import dev.firn.change.TableId;
import dev.firn.change.TableSchema;
import dev.firn.change.TableSnapshot;
import dev.firn.change.TableState;
import dev.firn.change.rename.TableRename;
import dev.firn.change.rename.TableTakeover;
import java.time.Instant;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.NavigableMap;
import java.util.Objects;
import java.util.Set;
import java.util.TreeMap;

/**
 * The renames in the {@link PendingCaptureState}. Records are counted only as they are sent, so
 * what a rename says of counts is filled in when sending gets to its {@code seq}.
 */
public final class RenameLedger {
  /** A table at the moment when it left its name. */
  public static final class Departure {
    private final long seq;
    private final StoredTable entry;
    private final CapturedSchema captured;
    private TableState ended;

    private Departure(long seq, CapturedTable table) {
      this.seq = seq;
      this.entry = table.entry();
      this.captured = table.captured();
      this.ended = entry.state();
    }

    /** As it was just before, without the records of the batch in hand. */
    public TableState state() {
      return entry.state();
    }

    public CapturedSchema captured() {
      return captured;
    }
  }

  private final PendingCaptureState state;
  private final List<TableRename> renames = new ArrayList<>();
  private final NavigableMap<Long, Runnable> uncounted = new TreeMap<>();
  private final Set<TableId> uncountedTakeovers = new HashSet<>();

  RenameLedger(PendingCaptureState state) {
    this.state = state;
  }

  /** Before the tables, and after their schemas. */
  void restore(List<TableRename> stored) {
    stored.forEach(this::add);
  }

  /** A table's former schemas tell under which ids a column that is hidden later was captured. */
  private void add(TableRename rename) {
    renames.add(rename);
    Map<Long, TableSchema> history = new HashMap<>(state.schemasOf(rename.from()));
    history.keySet().removeIf(version -> version > rename.seq());
    state.schemasOf(rename.to()).putAll(history);
  }

  /** Whether its counts are known, once the batch's earlier records have been sent. */
  public boolean mayDepart(CapturedTable table) {
    return !uncountedTakeovers.contains(table.id());
  }

  /** Notes how the table stands, and lets it go. */
  public Departure depart(CapturedTable table, TableId to) {
    Departure departure = new Departure(state.nextSeq(), table);
    table.markRenamed(to);
    departure.ended = table.entry().state();
    uncounted.put(
        departure.seq,
        () -> departure.ended = departure.ended.countedAs(state.table(table.id()).entry().state()));
    return departure;
  }

  /** Whether the name was last this very table's, which is thus renamed back. */
  public boolean returnsTo(Departure departure, CapturedTable name) {
    TableState now = name.entry().state();
    return now.phase() == CapturePhase.GONE
        && TableRename.leadingTo(departure.state().table(), renames).stream()
            .map(TableRename::former)
            .anyMatch(
                then ->
                    then.table().equals(now.table())
                        && then.schemaVersion() == now.schemaVersion()
                        && Objects.equals(then.baseline(), now.baseline()));
  }

  /** Has the table go on under the new name. A snapshot that was under way starts over. */
  public void rename(Departure departure, TableId to) {
    add(new TableRename(departure.seq, departure.ended, to));
    TableSchema schema = requireNonNull(departure.captured.latest()).as(to, state.nextSeq());
    state.add(schema);
    StoredTable entry = departure.entry;
    TableState name = state.tableOrNew(to).entry().state();
    state.replace(entry.renamed(entry.state().renamedAs(name, schema.version())));
    Runnable countFormer = requireNonNull(uncounted.get(departure.seq));
    uncounted.put(
        departure.seq,
        () -> {
          countFormer.run();
          state.table(to).continueCount(departure.ended.records());
          state.putSourceState(RenameNotes.of(new TableRename(departure.seq, departure.ended, to)));
        });
  }

  /**
   * Gives the table a snapshot that is made of the ghost's records.
   *
   * @param unsent at least as many as the ghost has in the batch in hand
   */
  public void takeOver(
      Departure ghost, CapturedTable table, Map<Integer, Integer> ids, Instant time, int unsent) {
    long before = requireNonNull(ghost.state().baseline()).recordsBefore();
    long version = requireNonNull(table.captured().latest()).version();
    long start = state.nextSeq();
    table.beginSnapshot(start, true, time);
    state.skipSeqs(ghost.state().records() - before + unsent);
    table.endSnapshot(state.nextSeq());
    TableSnapshot snapshot = table.entry().state().baseline();
    uncountedTakeovers.add(table.id());
    uncounted.put(
        start,
        () -> {
          uncountedTakeovers.remove(table.id());
          CapturedTable now = state.table(table.id());
          // The name may have been taken over once more within the batch.
          if (Objects.equals(snapshot, now.entry().state().baseline())) {
            now.countBaseline(ghost.ended.records() - before);
            state.putSourceState(
                RenameNotes.of(
                    new TableTakeover(start, ghost.ended, table.id(), version, time, ids)));
          }
        });
  }

  /** The name by now of the table that had this one at the {@code seq}. */
  public TableId presentName(TableId table, long seq) {
    TableId name = table;
    for (TableRename rename : renames) {
      if (rename.seq() > seq && rename.from().equals(name)) {
        name = rename.to();
      }
    }
    return name;
  }

  /** Says that the batch's records before this {@code seq} have been counted. */
  public void countedUpTo(long seq) {
    while (!uncounted.isEmpty() && uncounted.firstKey() < seq) {
      uncounted.pollFirstEntry().getValue().run();
    }
  }
}
