package dev.firn.warehouse;

import dev.firn.change.Column;
import dev.firn.change.TableSchema;
import dev.firn.config.Mode;
import java.util.ArrayList;
import java.util.Collection;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.function.Predicate;
import org.jspecify.annotations.Nullable;

/**
 * How a source table's columns lie in its warehouse table. Part of a stored format.
 *
 * @param adopted whether someone else made the table
 * @param version the newest schema version that it has followed
 * @param shard its part of the table, if others have parts too
 */
public record Layout(
    Target target,
    Mode mode,
    boolean adopted,
    long lineage,
    long version,
    List<Slot> slots,
    RowKey key,
    @Nullable Shard shard) {

  /** The layout of a table that has no columns yet. */
  public static Layout blank(
      Target target, Mode mode, boolean adopted, TableSchema schema, RowKey key) {
    return new Layout(target, mode, adopted, schema.lineage(), 0, List.of(), key, null);
  }

  /** The warehouse's name for each source column that is being written. */
  public Map<String, String> columns() {
    Map<String, String> names = new LinkedHashMap<>();
    slots.stream().filter(Slot::live).forEach(slot -> names.put(slot.sourceName(), slot.name()));
    return names;
  }

  /** The columns that have been filled and are still needed, but are not among the given ones. */
  public List<String> lostColumns(Collection<String> existing, TableSchema schema) {
    return slots.stream()
        .filter(slot -> slot.overflowKey() != null && !existing.contains(slot.name()))
        .filter(slot -> schema.columns().stream().anyMatch(column -> column.id() == slot.id()))
        .map(Slot::name)
        .toList();
  }

  /** Forgets the columns that are not among the given ones. */
  public Layout keeping(Collection<String> existing) {
    return with(slots.stream().filter(slot -> existing.contains(slot.name())).toList());
  }

  /** Whether all columns of its key are still there. */
  public boolean hasKeyColumns() {
    return key.ids().stream().allMatch(id -> slot(id).isPresent());
  }

  public Layout at(Target moved) {
    return new Layout(moved, mode, adopted, lineage, version, slots, key, shard);
  }

  public Layout as(Shard part) {
    return new Layout(target, mode, adopted, lineage, version, slots, key, part);
  }

  /** The columns that are not its own, because another shard has made them with another type. */
  public List<String> misfits(List<ExistingColumn> existing) {
    Predicate<ExistingColumn> misfits =
        column ->
            slots.stream()
                .filter(slot -> slot.name().equals(column.name()))
                .anyMatch(slot -> !Types.takes(column.type(), Types.of(slot.type())));
    return shard == null
        ? List.of()
        : ExistingColumn.names(existing.stream().filter(misfits).toList());
  }

  /** In the ids of the schema's lineage. A column that keeps its name and type keeps its place. */
  public Layout boundTo(TableSchema schema) {
    if (schema.lineage() == lineage) {
      return this;
    }
    List<Slot> bound = new ArrayList<>();
    Map<Integer, Integer> ids = new HashMap<>();
    for (Slot slot : slots) {
      Optional<Column> same =
          schema
              .column(slot.sourceName())
              .filter(column -> slot.live() && slot.type().widensTo(column.type()));
      int id = same.map(Column::id).orElse(-1 - bound.size());
      long until = same.isEmpty() && slot.live() ? schema.lineage() : slot.until();
      ids.put(slot.id(), id);
      bound.add(slot.withId(id).endingAt(until));
    }
    List<Integer> keyIds =
        key.ids().stream().map(id -> ids.getOrDefault(id, Integer.MIN_VALUE)).sorted().toList();
    RowKey boundKey = new RowKey(keyIds, key.wholeRow(), key.nullable(), key.since());
    return new Layout(target, mode, adopted, schema.lineage(), 0, bound, boundKey, shard);
  }

  /** Retires each column whose id now has a type that it cannot take; see {@link Conversion}. */
  public Layout converting(TableSchema schema) {
    if (shard != null) {
      // Other shards write to the same column, so it cannot be replaced.
      return this;
    }
    int free = Math.min(0, slots.stream().mapToInt(Slot::id).min().orElse(0));
    List<Slot> next = new ArrayList<>();
    for (Slot slot : slots) {
      boolean outgrown =
          schema.columns().stream()
              .anyMatch(column -> column.id() == slot.id() && !slot.type().widensTo(column.type()));
      next.add(outgrown ? slot.withId(--free).endingAt(slot.since()) : slot);
    }
    return with(next);
  }

  Layout with(List<Slot> newSlots) {
    return new Layout(target, mode, adopted, lineage, version, newSlots, key, shard);
  }

  Layout with(RowKey newKey) {
    return new Layout(target, mode, adopted, lineage, version, slots, newKey, shard);
  }

  /** Having followed a schema, with the columns that it calls for. */
  Layout following(TableSchema schema, List<Slot> newSlots) {
    return new Layout(target, mode, adopted, lineage, schema.version(), newSlots, key, shard);
  }

  /** The UPDATE of those of its rows that meet a condition. */
  String update(Map<String, String> values, String condition) {
    return "UPDATE %s %s WHERE %s".formatted(target.sql(), Sql.set(values), own("", condition));
  }

  Optional<Slot> slot(int id) {
    return slots.stream().filter(slot -> slot.id() == id).findFirst();
  }

  /** Narrows a condition to the shard's rows. The prefix is an alias and a dot, or nothing. */
  String own(String prefix, String condition) {
    return shard == null
        ? condition
        : "(%s AND (%s))".formatted(Shard.rowsOf(shard.origin(), prefix), condition);
  }

  /** Holds for the rows that the source still has. The prefix is an alias and a dot, or nothing. */
  String liveRow(String prefix) {
    return own(
        prefix,
        switch (mode) {
          case SOFT_DELETE -> "NOT COALESCE(" + prefix + "_FIRN_DELETED, FALSE)";
          case HISTORY -> prefix + "_FIRN_CURRENT";
          case REPLICA, LOG -> "TRUE";
        });
  }
}
