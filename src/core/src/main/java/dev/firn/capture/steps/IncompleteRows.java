package dev.firn.capture.steps;

import dev.firn.change.Change;
import dev.firn.change.Op;
import dev.firn.change.TableSchema;
import dev.firn.source.SourceColumn;
import dev.firn.source.SourceTable;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/**
 * A batch's changes that lack values for which the warehouse has nothing to fall back on: a large
 * value across a change of key or beside a snapshot, or a column that is not logged.
 */
public record IncompleteRows(Map<Group, List<Change>> byGroup) {

  /** Changes that lack the same columns of one table. The definition has those and the key. */
  record Group(TableSchema schema, SourceTable definition) {}

  /**
   * Adds a change that lacks such values.
   *
   * @param trusted whether the warehouse's earlier values will do for those that an update omits
   */
  public void addIfIncomplete(Change change, SourceTable definition, boolean trusted) {
    Map<String, @Nullable Object> row = change.after();
    if (row == null) {
      return;
    }
    boolean fallsBack = change.op() == Op.UPDATE && trusted;
    Set<String> wanted = null;
    for (SourceColumn column : definition.columns()) {
      if (!row.containsKey(column.name()) && !(fallsBack && column.logged())) {
        wanted = wanted == null ? new HashSet<>(change.schema().key()) : wanted;
        wanted.add(column.name());
      }
    }
    if (wanted != null) {
      Group group = new Group(change.schema(), definition.only(wanted::contains));
      byGroup.computeIfAbsent(group, first -> new ArrayList<>()).add(change);
    }
  }
}
