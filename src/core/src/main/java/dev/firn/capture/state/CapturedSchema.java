package dev.firn.capture.state;

import dev.firn.buffer.state.HiddenColumn;
import dev.firn.buffer.state.StoredTable;
import dev.firn.change.Column;
import dev.firn.change.SchemaChange;
import dev.firn.change.TableSchema;
import dev.firn.change.TransformState;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.TreeMap;
import org.jspecify.annotations.Nullable;

/**
 * What capture stores about a table's columns. {@link TableState} and {@link StoredTable} explain
 * the parts.
 *
 * @param latest the schema of its records; null until it has had one
 */
public record CapturedSchema(
    @Nullable TableSchema latest,
    int lastColumnId,
    boolean streamed,
    List<SchemaChange> recentChanges,
    Map<String, String> namedColumns,
    @Nullable Map<String, HiddenColumn> hiddenColumns,
    @Nullable TransformState transformState) {

  public Optional<Column> column(String name) {
    return latest == null ? Optional.empty() : latest.column(name);
  }

  CapturedSchema with(TransformState other) {
    return new CapturedSchema(
        latest, lastColumnId, streamed, recentChanges, namedColumns, hiddenColumns, other);
  }

  CapturedSchema excluding(Map<String, String> inherited) {
    Map<String, String> named = new TreeMap<>(namedColumns);
    named.putAll(inherited);
    return new CapturedSchema(
        latest, lastColumnId, streamed, recentChanges, named, hiddenColumns, transformState);
  }
}
