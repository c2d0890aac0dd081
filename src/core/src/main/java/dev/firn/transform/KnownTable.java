package dev.firn.transform;

import dev.firn.buffer.state.StateTopic;
import dev.firn.buffer.state.StoredTable;
import dev.firn.change.TableId;
import dev.firn.change.TableSchema;
import dev.firn.change.TransformState;
import dev.firn.source.SourceTable;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;

/**
 * A table that a source has or had, with every name that one of its columns is known to have had.
 */
public record KnownTable(TableId id, Set<String> columns) {
  /** The table, and those that its steps make, whose columns no rule can leave out. */
  public static List<KnownTable> of(SourceTable table, TransformHooks hooks) {
    List<KnownTable> tables = new ArrayList<>();
    tables.add(new KnownTable(table.id(), ColumnSelection.all(table).captured()));
    for (TableId made : hooks.beforeKafka(table.id()).tablesMadeOf(table.id())) {
      tables.add(new KnownTable(made, Set.of()));
    }
    return tables;
  }

  /** All that were ever captured, those that have gone included. */
  public static List<KnownTable> of(StateTopic.Stored state) {
    Map<TableId, Set<String>> captured = new HashMap<>();
    for (TableSchema schema : state.schemas()) {
      Set<String> names = captured.computeIfAbsent(schema.table(), first -> new HashSet<>());
      schema.columns().forEach(column -> names.add(column.name()));
    }
    List<KnownTable> tables = new ArrayList<>();
    for (StoredTable entry : state.tables()) {
      TableId id = entry.state().table();
      TransformState transform = entry.stepped();
      Set<String> columns = new HashSet<>();
      if (transform == null || transform.from().equals(id)) {
        columns.addAll(captured.getOrDefault(id, Set.of()));
        columns.addAll(entry.namedColumns().keySet());
        columns.addAll(transform == null ? Set.of() : transform.inputs().values());
        columns.addAll(entry.hiddenColumns() == null ? Set.of() : entry.hiddenColumns().keySet());
      }
      tables.add(new KnownTable(id, columns));
    }
    return tables;
  }

  boolean has(String column) {
    return columns.stream().anyMatch(column::equalsIgnoreCase);
  }
}
