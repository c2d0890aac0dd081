package dev.firn.source;

import dev.firn.change.BulkChange;
import dev.firn.change.ChangeOrigin;
import dev.firn.change.RowFilter;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/**
 * What a change of a table's definition did to the values in its rows. An engine notes that column
 * by column, under the new names, and gets the cheapest events that say so.
 */
public final class ColumnChanges {
  private final Map<String, @Nullable Object> fills = new LinkedHashMap<>();
  private final Map<String, Map<String, String>> labels = new LinkedHashMap<>();
  private final Set<String> converted = new HashSet<>();
  private final Map<String, String> unknown = new LinkedHashMap<>();
  private @Nullable String tableReason;

  /** Every row got this value in a new column. */
  public void fill(String column, Object value) {
    fills.put(column, value);
  }

  /** Each of these texts is now spelt as another, which is none of them. */
  public void relabel(String column, Map<String, String> newByOld) {
    labels.put(column, newByOld);
  }

  /** See {@link SourceEvent.TableDefined#converted}. */
  public void convert(String column) {
    converted.add(column);
  }

  /** Only a read can tell the column's values. The reason follows the column's name. */
  public void read(String column, String reason) {
    unknown.putIfAbsent(column, "the column " + column + " " + reason);
  }

  /** Only a read can tell which rows there are. The first reason counts. */
  public void readTable(String reason) {
    tableReason = tableReason == null ? reason : tableReason;
  }

  public boolean hasConversions() {
    return !converted.isEmpty();
  }

  public Set<String> columnsToRead() {
    return unknown.keySet();
  }

  public boolean changesRows() {
    return tableReason != null || !(fills.isEmpty() && labels.isEmpty() && unknown.isEmpty());
  }

  /** Why the table must be read whole; null if it need not. */
  public @Nullable String tableReason(SourceTable table) {
    if (tableReason != null) {
      return tableReason;
    }
    return changesRows() && table.feed() == SourceTable.RowImage.NONE
        ? "its columns changed, and the source's log does not have its rows"
        : null;
  }

  public SourceEvent.TableDefined definition(SourceTable table, Map<String, String> formerNames) {
    return new SourceEvent.TableDefined(
        table, formerNames, tableReason(table), Set.copyOf(converted));
  }

  /** What follows the {@link #definition}, to bring the rows up to it. */
  public List<SourceEvent> rowEvents(SourceTable table, ChangeOrigin origin) {
    List<SourceEvent> events = new ArrayList<>();
    if (tableReason(table) != null) {
      return events;
    }
    if (!fills.isEmpty()) {
      events.add(
          new SourceEvent.BulkChanged(
              table.id(),
              origin,
              BulkChange.redefine(RowFilter.all(), fills),
              "a column was added with a default (" + String.join(", ", fills.keySet()) + ")"));
    }
    for (Map.Entry<String, Map<String, String>> renames : labels.entrySet()) {
      String column = renames.getKey();
      for (Map.Entry<String, String> label : renames.getValue().entrySet()) {
        BulkChange change =
            BulkChange.redefine(
                new RowFilter.Equals(column, label.getKey()), Map.of(column, label.getValue()));
        String cause = "a label of the column " + column + " was renamed";
        events.add(new SourceEvent.BulkChanged(table.id(), origin, change, cause));
      }
    }
    unknown.forEach(
        (column, why) ->
            events.add(
                new SourceEvent.SnapshotNeeded(
                    table.id(), why, new ReadExtent.Columns(Set.of(column)))));
    return events;
  }
}
