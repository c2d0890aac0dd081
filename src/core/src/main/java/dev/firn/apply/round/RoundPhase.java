package dev.firn.apply.round;

import dev.firn.change.Checkpoint;
import dev.firn.change.TableId;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;

/**
 * A round as the route carries it. Each step takes one phase and returns the next. A user's step
 * can read {@link #checkpoint}, {@link #tables} and {@link #holds} in any of them.
 */
public sealed interface RoundPhase {
  Round round();

  default Checkpoint checkpoint() {
    return round().checkpoint();
  }

  /** The tables that move to the checkpoint. */
  default List<TableId> tables() {
    return List.copyOf(round().moving().keySet());
  }

  /** The tables that this round has held, each with the reason. */
  default Map<TableId, String> holds() {
    Map<TableId, String> reasons = new TreeMap<>();
    round().held().forEach((table, hold) -> reasons.put(table, hold.reason()));
    return reasons;
  }

  record CheckpointChosen(Round round) implements RoundPhase {}

  record ChangesLanded(Round round) implements RoundPhase {}

  record TablesPlanned(Round round) implements RoundPhase {}

  record LogsCounted(Round round) implements RoundPhase {}

  record DynamicTablesUpdated(Round round) implements RoundPhase {}

  record SnapshotsRequested(Round round) implements RoundPhase {}

  record TablesAltered(Round round) implements RoundPhase {}

  record LogViewsUpdated(Round round) implements RoundPhase {}

  record ChangesMerged(Round round) implements RoundPhase {}

  record ColumnsSwapped(Round round) implements RoundPhase {}

  record LogsPurged(Round round) implements RoundPhase {}

  record ProgressPosted(Round round) implements RoundPhase {}
}
