package dev.firn.capture;

import dev.firn.buffer.state.HiddenColumn;
import dev.firn.change.Column;
import dev.firn.change.SchemaChange;
import dev.firn.change.Stepped;
import dev.firn.change.TableSchema;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/**
 * What capture stores about a table's columns. {@link TableState} and {@link TableEntry} explain
 * the parts.
 *
 * @param latest the schema of its records; null until it has had one
 */
record CapturedSchema(
    @Nullable TableSchema latest,
    int lastColumnId,
    boolean streamed,
    List<SchemaChange> recentChanges,
    Map<String, String> namedColumns,
    @Nullable Map<String, HiddenColumn> hiddenColumns,
    @Nullable Stepped stepped) {

  Optional<Column> column(String name) {
    return latest == null ? Optional.empty() : latest.column(name);
  }

  CapturedSchema with(Stepped other) {
    return new CapturedSchema(
        latest, lastColumnId, streamed, recentChanges, namedColumns, hiddenColumns, other);
  }
}
