package dev.firn.warehouse.layout;

import static java.util.stream.Collectors.toCollection;

import dev.firn.change.Column;
import dev.firn.change.TableSchema;
import dev.firn.config.TableRule;
import dev.firn.config.syntax.ShellQuoting;
import dev.firn.warehouse.TargetMismatchException;
import java.util.ArrayList;
import java.util.Collection;
import java.util.Collections;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/**
 * The layouts that a table passes through in one round.
 *
 * @param prepared once the DDL before the transaction has run
 * @param merged once the transaction has committed: the same columns, with their rows under the new
 *     key and their overflows under the final names
 * @param finished once new columns have been swapped in. A column that is to be dropped has no
 *     overflow key
 * @param replacements for each column under a temporary name, the column whose name it will take;
 *     for a shard, for each column that its values move to, the one that they come from
 */
public record LayoutEvolution(
    TableLayout prepared,
    TableLayout merged,
    TableLayout finished,
    Map<String, String> replacements) {

  /** Of a table that keeps its layout. */
  public static LayoutEvolution none(TableLayout layout) {
    return new LayoutEvolution(layout, layout, layout, Map.of());
  }

  /**
   * Follows the source's schemas.
   *
   * @param versions the schemas of the changes to be applied, oldest first
   * @param existing the names of the columns that the table has now
   * @param swaps false while a read has yet to fill the new columns. Converted ones need none
   */
  public static LayoutEvolution of(
      TableLayout layout,
      List<TableSchema> versions,
      RowKey key,
      TableRule rule,
      Collection<String> existing,
      boolean swaps) {
    TableSchema newest = versions.get(versions.size() - 1);
    HiddenValues hidden = new HiddenValues(newest);
    List<TargetColumn> slots =
        follow(layout, versions, !rule.dropsColumns() && !layout.adopted()).stream()
            .filter(slot -> !(hidden.areIn(slot) && slot.name().isEmpty()))
            // As a conversion, its clear values would be copied to the masked column of its name.
            .map(
                slot ->
                    hidden.areIn(slot) && slot.converted() ? slot.endingAt(newest.version()) : slot)
            .toList();
    Set<Integer> renamed = new HashSet<>();
    for (TargetColumn slot : slots) {
      if (!layout.slot(slot.id()).orElse(slot).sourceName().equals(slot.sourceName())) {
        renamed.add(slot.id());
      }
    }
    if (layout.shard() != null) {
      return ofShard(
          layout.following(newest, slots),
          ColumnNames.choose(slots, renamed, Set.of(), rule.letterCase()),
          key);
    }
    Set<String> userColumns = new HashSet<>(existing);
    layout.slots().forEach(slot -> userColumns.remove(slot.name()));
    Map<Integer, String> names = ColumnNames.choose(slots, renamed, userColumns, rule.letterCase());

    Map<Integer, String> interim = new LinkedHashMap<>(names);
    Map<String, String> replacements = new LinkedHashMap<>();
    for (TargetColumn slot : slots) {
      String name = Objects.requireNonNull(names.get(slot.id()));
      if (!slot.name().isEmpty() && userColumns.contains(name)) {
        throw new TargetMismatchException(
            "The source's column %s is now to be called %s, but %s has another column of that name. Rename or drop that one, and run `firn resume %s`."
                .formatted(
                    slot.sourceName(), name, layout.target(), ShellQuoting.quote(newest.table())));
      }
      boolean unfilled = slot.name().isEmpty() || slot.name().equals(ColumnNames.staged(slot));
      for (TargetColumn occupant : slot.live() && unfilled ? slots : List.<TargetColumn>of()) {
        if (!occupant.live() && occupant.overflowKey() != null && occupant.name().equals(name)) {
          interim.put(slot.id(), ColumnNames.staged(slot));
          interim.put(occupant.id(), name);
          replacements.put(ColumnNames.staged(slot), name);
        }
      }
    }

    Set<Integer> swappedAtOnce = new HashSet<>();
    for (TypeConversion conversion : TypeConversion.in(layout.with(slots))) {
      int from = conversion.from().id();
      int to = conversion.to().id();
      // One that was renamed as well has a name of its own, but needs the policies no less.
      replacements.putIfAbsent(interim.get(to), interim.get(from));
      if (Objects.equals(interim.get(from), names.get(to))) {
        Collections.addAll(swappedAtOnce, from, to);
      }
    }
    List<TargetColumn> prepared = new ArrayList<>();
    List<TargetColumn> merged = new ArrayList<>();
    List<TargetColumn> finished = new ArrayList<>();
    for (TargetColumn slot : slots) {
      String during = Objects.requireNonNull(interim.get(slot.id()));
      boolean swapped = swaps || swappedAtOnce.contains(slot.id());
      String after = swapped ? Objects.requireNonNull(names.get(slot.id())) : during;
      boolean toBeDropped =
          (rule.dropsColumns()
                  || hidden.areIn(slot)
                  || TypeConversion.leavesNoNeedFor(slot, layout))
              && !slot.live()
              && (swapped || !replacements.containsValue(during));
      prepared.add(slot.named(during));
      merged.add(slot.named(during).overflowingTo(toBeDropped ? null : after));
      finished.add(slot.named(after).overflowingTo(toBeDropped ? null : after));
    }
    TableLayout next = layout.following(newest, prepared);
    return new LayoutEvolution(
        next, next.with(merged).with(key), next.with(finished).with(key), replacements);
  }

  /**
   * The layout for the next schema, if the table's rows need nothing for it: columns are only
   * added, or dropped and kept. Null otherwise.
   */
  public static @Nullable TableLayout withRowsUnchanged(
      TableLayout layout, TableSchema schema, TableRule rule) {
    RowKey key = RowKey.of(schema, !rule.key().isEmpty()).since(layout.key().since());
    if (schema.lineage() != layout.lineage() || !layout.key().carriesOverTo(key)) {
      return null;
    }
    LayoutEvolution evolution = of(layout, List.of(schema), key, rule, List.of(), true);
    List<TargetColumn> slots = evolution.finished.slots();
    boolean keepsAll =
        layout.slots().stream()
            .allMatch(
                slot -> slots.contains(slot) || slots.contains(slot.endingAt(schema.version())));
    return keepsAll && evolution.replacements.isEmpty() ? evolution.finished : null;
  }

  /** Shards meet in the columns of one name, so no column is renamed: the shard's values move. */
  private static LayoutEvolution ofShard(
      TableLayout followed, Map<Integer, String> names, RowKey key) {
    List<TargetColumn> prepared = new ArrayList<>();
    List<TargetColumn> merged = new ArrayList<>();
    Map<String, String> moves = new LinkedHashMap<>();
    for (TargetColumn slot : followed.slots()) {
      String name = Objects.requireNonNull(names.get(slot.id()));
      if (!slot.name().isEmpty() && !slot.name().equals(name)) {
        moves.put(name, slot.name());
      }
      prepared.add(slot.named(name));
      merged.add(slot.named(name).overflowingTo(name));
    }
    TableLayout finished = followed.with(merged).with(key);
    return new LayoutEvolution(followed.with(prepared), finished, finished, moves);
  }

  /**
   * The columns that the versions call for. Those that are new have no name yet.
   *
   * @param keepsPassing whether a column that came and went within these versions is kept
   */
  private static List<TargetColumn> follow(
      TableLayout layout, List<TableSchema> versions, boolean keepsPassing) {
    Map<Integer, TargetColumn> slots = new LinkedHashMap<>();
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
        TargetColumn known = slots.get(column.id());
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
  private static TargetColumn unnamed(Column column, TableSchema schema, TableLayout layout) {
    long since =
        TypeConversion.origin(layout, column.id(), column.name())
            .map(TargetColumn::since)
            .orElse(schema.version());
    return new TargetColumn(column.id(), column.name(), column.type(), "", null, since, 0);
  }
}
