package dev.firn.warehouse;

import static java.util.stream.Collectors.toCollection;

import dev.firn.change.Column;
import dev.firn.change.TableSchema;
import dev.firn.config.TableRule;
import java.util.ArrayList;
import java.util.Collection;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Set;

/**
 * The layouts that a table passes through in one cycle.
 *
 * @param prepared once the DDL before the transaction has run
 * @param merged once the transaction has committed: the same columns, with their rows under the new
 *     key and their overflows under the final names
 * @param finished once new columns have been swapped in. A column that is to be dropped has no
 *     overflow key
 * @param replacements for each column under a temporary name, the column whose name it will take;
 *     for a shard, for each column that its values move to, the one that they come from
 */
public record Evolution(
    Layout prepared, Layout merged, Layout finished, Map<String, String> replacements) {

  /** A table whose shape stays as it is. */
  public static Evolution none(Layout layout) {
    return new Evolution(layout, layout, layout, Map.of());
  }

  /**
   * Follows the source's schemas.
   *
   * @param versions the schemas of the changes to be applied, oldest first
   * @param existing the names of the columns that the table has now
   * @param swaps false while a snapshot has yet to fill the new columns
   */
  public static Evolution of(
      Layout layout,
      List<TableSchema> versions,
      RowKey key,
      TableRule rule,
      Collection<String> existing,
      boolean swaps) {
    TableSchema newest = versions.get(versions.size() - 1);
    HiddenValues hidden = new HiddenValues(newest);
    List<Slot> slots =
        follow(layout, versions, !rule.dropsColumns() && !layout.adopted()).stream()
            .filter(slot -> !(hidden.areIn(slot) && slot.name().isEmpty()))
            // As a conversion, its clear values would be copied to the masked column of its name.
            .map(
                slot ->
                    hidden.areIn(slot) && slot.converted() ? slot.endingAt(newest.version()) : slot)
            .toList();
    Set<Integer> renamed = new HashSet<>();
    for (Slot slot : slots) {
      if (!layout.slot(slot.id()).orElse(slot).sourceName().equals(slot.sourceName())) {
        renamed.add(slot.id());
      }
    }
    if (layout.shard() != null) {
      return ofShard(
          layout.following(newest, slots),
          ColumnNames.choose(slots, renamed, Set.of(), rule.keepsCase()),
          key);
    }
    Set<String> foreign = new HashSet<>(existing);
    layout.slots().forEach(slot -> foreign.remove(slot.name()));
    Map<Integer, String> names = ColumnNames.choose(slots, renamed, foreign, rule.keepsCase());

    Map<Integer, String> interim = new LinkedHashMap<>(names);
    Map<String, String> replacements = new LinkedHashMap<>();
    for (Slot slot : slots) {
      String name = Objects.requireNonNull(names.get(slot.id()));
      if (!slot.name().isEmpty() && foreign.contains(name)) {
        throw new UnfitException(
            "The source's column %s is now to be called %s, but %s has another column of that name. Rename or drop that one, and run `firn resume %s`."
                .formatted(slot.sourceName(), name, layout.target(), newest.table()));
      }
      boolean unfilled = slot.name().isEmpty() || slot.name().equals(ColumnNames.staged(slot));
      for (Slot occupant : slot.live() && unfilled ? slots : List.<Slot>of()) {
        if (!occupant.live() && occupant.overflowKey() != null && occupant.name().equals(name)) {
          interim.put(slot.id(), ColumnNames.staged(slot));
          interim.put(occupant.id(), name);
          replacements.put(ColumnNames.staged(slot), name);
        }
      }
    }

    List<Slot> prepared = new ArrayList<>();
    List<Slot> merged = new ArrayList<>();
    List<Slot> finished = new ArrayList<>();
    for (Slot slot : slots) {
      String during = Objects.requireNonNull(interim.get(slot.id()));
      String after = swaps ? Objects.requireNonNull(names.get(slot.id())) : during;
      boolean doomed =
          (rule.dropsColumns() || hidden.areIn(slot) || Conversion.leavesNoNeedFor(slot, layout))
              && !slot.live()
              && (swaps || !replacements.containsValue(during));
      prepared.add(slot.named(during));
      merged.add(slot.named(during).overflowingTo(doomed ? null : after));
      finished.add(slot.named(after).overflowingTo(doomed ? null : after));
    }
    Layout next = layout.following(newest, prepared);
    return new Evolution(
        next, next.with(merged).with(key), next.with(finished).with(key), replacements);
  }

  /** Shards meet in the columns of one name, so no column is renamed: the shard's values move. */
  private static Evolution ofShard(Layout followed, Map<Integer, String> names, RowKey key) {
    List<Slot> prepared = new ArrayList<>();
    List<Slot> merged = new ArrayList<>();
    Map<String, String> moves = new LinkedHashMap<>();
    for (Slot slot : followed.slots()) {
      String name = Objects.requireNonNull(names.get(slot.id()));
      if (!slot.name().isEmpty() && !slot.name().equals(name)) {
        moves.put(name, slot.name());
      }
      prepared.add(slot.named(name));
      merged.add(slot.named(name).overflowingTo(name));
    }
    Layout finished = followed.with(merged).with(key);
    return new Evolution(followed.with(prepared), finished, finished, moves);
  }

  /**
   * The columns that the versions call for. Those that are new have no name yet.
   *
   * @param keepsPassing whether a column that came and went within these versions is kept
   */
  private static List<Slot> follow(
      Layout layout, List<TableSchema> versions, boolean keepsPassing) {
    Map<Integer, Slot> slots = new LinkedHashMap<>();
    layout.slots().forEach(slot -> slots.put(slot.id(), slot));
    for (TableSchema schema : versions) {
      Set<Integer> ids =
          schema.columns().stream().map(Column::id).collect(toCollection(HashSet::new));
      // A layout that was written ahead of a crash has followed some of these versions already.
      slots.replaceAll(
          (id, slot) ->
              slot.live() && !ids.contains(id) && slot.since() < schema.version()
                  ? slot.endingAt(schema.version())
                  : slot);
      for (Column column : schema.columns()) {
        Slot known = slots.get(column.id());
        slots.put(
            column.id(), known == null ? unnamed(column, schema, layout) : known.following(column));
      }
    }
    TableSchema newest = versions.get(versions.size() - 1);
    return slots.values().stream()
        .filter(
            slot ->
                slot.live()
                    || !slot.name().isEmpty()
                    || (keepsPassing && newest.column(slot.sourceName()).isEmpty()))
        .toList();
  }

  /** One that takes over from a column of another type is as old as that one. */
  private static Slot unnamed(Column column, TableSchema schema, Layout layout) {
    long since = Conversion.origin(layout, column.name()).map(Slot::since).orElse(schema.version());
    return new Slot(column.id(), column.name(), column.type(), "", null, since, 0);
  }
}
