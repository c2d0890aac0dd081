package dev.firn.apply.round;

import static java.util.Collections.unmodifiableMap;

import dev.firn.buffer.control.AppliedTable;
import dev.firn.change.Checkpoint;
import dev.firn.change.TableId;
import dev.firn.change.TableSnapshot;
import dev.firn.change.TableState;
import java.util.Collection;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/**
 * One move of a source's tables to one checkpoint. It is immutable: a step returns the next state
 * of it, and a round that fails is thrown away whole.
 *
 * @param moving the tables that are still to move, oldest first, so that the older of two gets a
 *     name
 * @param plans of the moving tables that are merged
 * @param derived how the log views and dynamic tables stand that have moved
 * @param purges for each change log that is due to be purged, the last {@code seq} to go
 */
public record Round(
    Checkpoint checkpoint,
    RoundSchedule schedule,
    Map<TableId, TableState> moving,
    Map<TableId, TableHold> held,
    Map<TableId, MergePlan> plans,
    Map<TableId, AppliedTable> derived,
    Map<TableId, Long> purges) {

  public static Round of(Checkpoint checkpoint, RoundSchedule schedule, List<TableState> tables) {
    Map<TableId, TableState> moving = new LinkedHashMap<>();
    tables.forEach(table -> moving.put(table.table(), table));
    return new Round(
        checkpoint, schedule, unmodifiableMap(moving), Map.of(), Map.of(), Map.of(), Map.of());
  }

  public List<TableState> members() {
    return List.copyOf(moving.values());
  }

  public boolean has(TableId table) {
    return moving.containsKey(table);
  }

  public boolean isAbsent(TableId table) {
    return schedule.absent().contains(table);
  }

  public boolean isResumed(TableId table) {
    return schedule.resumed().contains(table.key());
  }

  public @Nullable TableHold earlierHold(TableId table) {
    return schedule.earlierHolds().get(table);
  }

  /** The {@code seq} after which the table's change log has all of its rows. */
  public long baselineSeq(TableState table) {
    TableSnapshot baseline = table.baseline();
    return baseline == null ? checkpoint.epoch() : baseline.startSeq();
  }

  public Round without(Collection<TableId> tables) {
    if (tables.isEmpty()) {
      return this;
    }
    return new Round(
        checkpoint, schedule, minus(moving, tables), held, minus(plans, tables), derived, purges);
  }

  public Round holding(Collection<TableHold> holds) {
    Map<TableId, TableHold> added = new HashMap<>();
    holds.forEach(hold -> added.put(hold.table().table(), hold));
    return new Round(checkpoint, schedule, moving, plus(held, added), plans, derived, purges)
        .without(added.keySet());
  }

  public Round withPlans(Map<TableId, MergePlan> added) {
    return new Round(checkpoint, schedule, moving, held, plus(plans, added), derived, purges);
  }

  public Round withDerived(Map<TableId, AppliedTable> added) {
    return new Round(checkpoint, schedule, moving, held, plans, plus(derived, added), purges);
  }

  public Round withPurges(Map<TableId, Long> added) {
    return new Round(checkpoint, schedule, moving, held, plans, derived, plus(purges, added));
  }

  private static <V> Map<TableId, V> plus(Map<TableId, V> map, Map<TableId, V> added) {
    Map<TableId, V> sum = new LinkedHashMap<>(map);
    sum.putAll(added);
    return unmodifiableMap(sum);
  }

  private static <V> Map<TableId, V> minus(Map<TableId, V> map, Collection<TableId> removed) {
    Map<TableId, V> rest = new LinkedHashMap<>(map);
    removed.forEach(rest::remove);
    return unmodifiableMap(rest);
  }

  /** A route may log it, and the plans' ranges of keys are row values. */
  @Override
  public String toString() {
    return "round to %s of %s".formatted(checkpoint.sourceTime(), moving.keySet());
  }
}
