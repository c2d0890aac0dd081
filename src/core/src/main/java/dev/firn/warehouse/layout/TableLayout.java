package dev.firn.warehouse.layout;

import dev.firn.change.Column;
import dev.firn.change.TableSchema;
import dev.firn.config.TableMode;
import dev.firn.snowflake.sql.QualifiedName;
import dev.firn.snowflake.sql.Sql;
import dev.firn.snowflake.sql.TableColumn;
import dev.firn.warehouse.SnowflakeTypes;
import java.util.ArrayList;
import java.util.Collection;
import java.util.Comparator;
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
 * @param slots its columns, those that the source has dropped included
 * @param shard its part of the table, if others have parts too
 */
public record TableLayout(
    QualifiedName target,
    TableMode mode,
    boolean adopted,
    long lineage,
    long version,
    List<TargetColumn> slots,
    RowKey key,
    @Nullable TableShard shard) {

  /** The layout of a table that has no columns yet. */
  public static TableLayout blank(
      QualifiedName target, TableMode mode, boolean adopted, TableSchema schema, RowKey key) {
    return new TableLayout(target, mode, adopted, schema.lineage(), 0, List.of(), key, null);
  }

  /** The warehouse's name for each source column that is being written. */
  public Map<String, String> columns() {
    Map<String, String> names = new LinkedHashMap<>();
    slots.stream()
        .filter(TargetColumn::live)
        .forEach(slot -> names.put(slot.sourceName(), slot.name()));
    return names;
  }

  /** The columns that have been filled and are still needed, but are not among the given ones. */
  public List<String> lostColumns(Collection<String> existing, TableSchema schema) {
    return slots.stream()
        .filter(slot -> slot.overflowKey() != null && !existing.contains(slot.name()))
        .filter(slot -> schema.columns().stream().anyMatch(column -> column.id() == slot.id()))
        .map(TargetColumn::name)
        .toList();
  }

  /** Forgets the columns that are not among the given ones. */
  public TableLayout keeping(Collection<String> existing) {
    return with(slots.stream().filter(slot -> existing.contains(slot.name())).toList());
  }

  /** Whether one of its columns has another name in a later layout. */
  public boolean hasOtherNamesThan(TableLayout later) {
    return lineage == later.lineage
        && slots.stream()
            .anyMatch(
                slot ->
                    later
                        .slot(slot.id())
                        .filter(same -> !same.name().equals(slot.name()))
                        .isPresent());
  }

  /**
   * If so, values may overflow that the loader took to fit; see {@link SnowflakeTypes#orAltered}.
   */
  public boolean hasShapes() {
    return slots.stream().anyMatch(slot -> slot.type().isShape());
  }

  /** Whether all columns of its key are still there. */
  public boolean hasKeyColumns() {
    return key.ids().stream().allMatch(id -> slot(id).isPresent());
  }

  public TableLayout at(QualifiedName moved) {
    return new TableLayout(moved, mode, adopted, lineage, version, slots, key, shard);
  }

  public TableLayout in(TableMode newMode) {
    return new TableLayout(target, newMode, adopted, lineage, version, slots, key, shard);
  }

  public TableLayout as(TableShard part) {
    return new TableLayout(target, mode, adopted, lineage, version, slots, key, part);
  }

  /** The columns that are not its own, because another shard has made them with another type. */
  public List<String> incompatibleColumns(List<TableColumn> existing) {
    Predicate<TableColumn> isIncompatible =
        column ->
            slots.stream()
                .filter(slot -> slot.name().equals(column.name()))
                .anyMatch(
                    slot -> !SnowflakeTypes.takes(column.type(), SnowflakeTypes.of(slot.type())));
    return shard == null
        ? List.of()
        : TableColumn.names(existing.stream().filter(isIncompatible).toList());
  }

  /** In the ids of the schema's lineage. A column that keeps its name and type keeps its place. */
  public TableLayout boundTo(TableSchema schema) {
    if (schema.lineage() == lineage) {
      return this;
    }
    List<TargetColumn> bound = new ArrayList<>();
    Map<Integer, Integer> ids = new HashMap<>();
    for (TargetColumn slot : slots) {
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
    return new TableLayout(target, mode, adopted, schema.lineage(), 0, bound, boundKey, shard);
  }

  /**
   * Retires each column whose id has got a type that it cannot take; see {@link TypeConversion}.
   * One that the source has dropped since is not converted, but stays as it is.
   *
   * @param lineage all schemas of the table's lineage, oldest first
   */
  public TableLayout converting(List<TableSchema> lineage, List<TableColumn> existing) {
    if (shard != null) {
      // Other shards write to the same column, so it cannot be replaced.
      return this;
    }
    TableSchema newest = lineage.get(lineage.size() - 1);
    Map<Integer, Column> latest = new HashMap<>();
    lineage.forEach(schema -> schema.columns().forEach(column -> latest.put(column.id(), column)));
    int free = Math.min(0, slots.stream().mapToInt(TargetColumn::id).min().orElse(0));
    List<TargetColumn> next = new ArrayList<>();
    for (TargetColumn slot : slots) {
      Column column = latest.get(slot.id());
      if (!slot.live()
          || column == null
          || (slot.type().widensTo(column.type())
              && !LongColumns.needsReplacing(slot, column.type(), existing))) {
        next.add(slot);
      } else {
        TargetColumn retired = slot.retired(--free, column);
        next.add(
            newest.columns().contains(column) ? retired : retired.endingAt(TargetColumn.NO_CELLS));
      }
    }
    return with(next);
  }

  TableLayout with(List<TargetColumn> newSlots) {
    return new TableLayout(target, mode, adopted, lineage, version, newSlots, key, shard);
  }

  public TableLayout with(RowKey newKey) {
    return new TableLayout(target, mode, adopted, lineage, version, slots, newKey, shard);
  }

  /** Having followed a schema, with the columns that it calls for. */
  TableLayout following(TableSchema schema, List<TargetColumn> newSlots) {
    return new TableLayout(target, mode, adopted, lineage, schema.version(), newSlots, key, shard);
  }

  /** The UPDATE of those of its rows that meet a condition. */
  public String update(Map<String, String> values, String condition) {
    return "UPDATE %s %s WHERE %s".formatted(target.sql(), Sql.set(values), inShard("", condition));
  }

  /** The column that a rule names, as the source spells it or else in any letter case. */
  public Optional<TargetColumn> named(String sourceName) {
    return slots.stream()
        .filter(slot -> slot.live() && slot.sourceName().equalsIgnoreCase(sourceName))
        .max(Comparator.comparing(slot -> slot.sourceName().equals(sourceName)));
  }

  public Optional<TargetColumn> slot(int id) {
    return slots.stream().filter(slot -> slot.id() == id).findFirst();
  }

  /** Narrows a condition to the shard's rows. The prefix is an alias and a dot, or nothing. */
  public String inShard(String prefix, String condition) {
    return shard == null
        ? condition
        : "(%s AND (%s))".formatted(TableShard.rowsOf(shard.origin(), prefix), condition);
  }

  /** Holds for the rows that the source still has. The prefix is an alias and a dot, or nothing. */
  public String liveRow(String prefix) {
    return inShard(
        prefix,
        switch (mode) {
          case SOFT_DELETE -> "NOT COALESCE(" + prefix + "_FIRN_DELETED, FALSE)";
          case HISTORY -> prefix + "_FIRN_CURRENT";
          case REPLICA, LOG -> "TRUE";
        });
  }
}
