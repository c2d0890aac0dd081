package dev.firn.capture.schema;

import dev.firn.change.Column;
import dev.firn.change.ColumnErasure;
import dev.firn.change.TableId;
import dev.firn.change.TableSchema;
import dev.firn.change.ValueType;
import dev.firn.source.SourceColumn;
import dev.firn.source.SourceEvent;
import dev.firn.transform.ColumnSelection;
import java.util.ArrayList;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;

/**
 * The step from a table's last schema to a new definition.
 *
 * @param changes what differs, in words
 * @param unfilled the columns with values that no earlier record carried
 * @param rekeyed whether its rows are known by something else than before
 */
record SchemaEvolution(
    List<Column> columns,
    List<String> key,
    List<String> primaryKey,
    List<String> changes,
    Set<String> unfilled,
    boolean rekeyed) {

  /**
   * @param formerNames see {@link SourceEvent.TableDefined}
   */
  static SchemaEvolution of(
      @Nullable TableSchema last,
      int lastColumnId,
      ColumnSelection selection,
      Map<String, String> formerNames,
      Retyping retyping) {
    List<Column> columns = new ArrayList<>();
    List<String> changes = new ArrayList<>();
    Set<Column> departed = new LinkedHashSet<>(last == null ? List.of() : last.columns());
    Set<String> unfilled = new LinkedHashSet<>();
    int nextId = lastColumnId + 1;
    for (SourceColumn now : selection.definition().columns()) {
      String formerName = formerNames.get(now.name());
      Column former =
          last == null || formerName == null
              ? null
              : last.column(formerName).filter(departed::remove).orElse(null);
      ValueType type =
          selection.naturalTypes().getOrDefault(now.name(), retyping.typeOf(former, now));
      boolean same = former != null && retyping.keepsId(former, now.name(), type);
      Column column =
          new Column(
              former != null && same ? former.id() : nextId++, now.name(), type, now.sourceType());
      columns.add(column);
      // A column that was there before, but not captured like this, has values in the old rows.
      if (formerName != null && !same) {
        unfilled.add(now.name());
      }
      describe(former, column, changes);
    }
    departed.forEach(column -> changes.add("dropped " + column.name()));
    List<String> primaryKey = primaryKey(selection, columns);
    if (last == null) {
      return new SchemaEvolution(columns, selection.key(), primaryKey, List.of(), Set.of(), false);
    }
    boolean rekeyed = !ids(last.columns(), last.key()).equals(ids(columns, selection.key()));
    if (rekeyed) {
      changes.add(
          selection.key().isEmpty()
              ? "lost its key"
              : "new key (" + String.join(", ", selection.key()) + ")");
    }
    // Without a key, a row is known by the hash of its values, which an added NULL leaves alone.
    rekeyed |= last.keyless() && !ids(columns).containsAll(ids(last.columns()));
    return new SchemaEvolution(columns, selection.key(), primaryKey, changes, unfilled, rekeyed);
  }

  /** The schema of a table that has had none. */
  static TableSchema initialSchema(ColumnSelection selection, long version) {
    return of(null, 0, selection, Map.of(), Retyping.NONE)
        .toSchema(selection.definition().id(), version, version, ColumnErasure.NONE);
  }

  TableSchema toSchema(TableId table, long version, long lineage, ColumnErasure erasure) {
    return new TableSchema(table, version, lineage, columns, key, primaryKey, erasure);
  }

  boolean isSameAs(TableSchema schema) {
    return columns.equals(schema.columns())
        && key.equals(schema.key())
        && primaryKey.equals(schema.primaryKey());
  }

  private static void describe(@Nullable Column former, Column now, List<String> changes) {
    if (former == null) {
      changes.add("added " + now.name() + " " + now.sourceType());
      return;
    }
    if (!former.name().equals(now.name())) {
      changes.add("renamed " + former.name() + " to " + now.name());
    }
    if (!former.sourceType().equals(now.sourceType()) || !former.type().equals(now.type())) {
      String natural = now.type().natural() == null ? "" : " as " + now.type().natural();
      changes.add("retyped " + now.name() + " to " + now.sourceType() + natural);
    }
  }

  private static List<String> primaryKey(ColumnSelection selection, List<Column> columns) {
    List<String> declared = selection.definition().primaryKey();
    boolean captured = !declared.isEmpty() && ids(columns, declared).size() == declared.size();
    return captured ? declared : selection.key();
  }

  private static Set<Integer> ids(List<Column> columns, List<String> names) {
    return ids(columns.stream().filter(column -> names.contains(column.name())).toList());
  }

  private static Set<Integer> ids(List<Column> columns) {
    return columns.stream().map(Column::id).collect(Collectors.toSet());
  }
}
