package dev.firn.capture;

import static java.util.stream.Collectors.toSet;

import dev.firn.buffer.state.TableEntry;
import dev.firn.change.Column;
import dev.firn.change.Stepped;
import dev.firn.change.TableId;
import dev.firn.config.TableRule;
import dev.firn.source.SourceColumn;
import dev.firn.source.SourceTable;
import java.util.Collection;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.TreeMap;
import java.util.function.Function;
import java.util.regex.Pattern;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Keeps excluded columns out of a table's copies too. A rule matches a name, and a renamed table or
 * the working table of an online schema change has another.
 */
final class Lookalikes {

  private static final Logger LOG = LoggerFactory.getLogger(Lookalikes.class);

  private Lookalikes() {}

  /** The exclusions that a new table takes over, as entries of {@link TableEntry#namedColumns}. */
  static Map<String, String> exclusions(
      SourceTable table, Collection<CapturedTable> others, Function<TableId, TableRule> rules) {
    Set<String> columns = table.columns().stream().map(SourceColumn::name).collect(toSet());
    Map<String, String> inherited = new TreeMap<>();
    for (CapturedTable other : others) {
      List<String> excluded = rules.apply(other.id()).excludeColumns();
      other
          .namedColumns()
          .forEach(
              (named, column) -> {
                if ((excluded.contains(named) || TableEntry.isInherited(named))
                    && columns.contains(column)
                    && !rules.apply(table.id()).includeColumns().contains(column)
                    && resembles(table.id(), columns, other)) {
                  inherited.put(TableEntry.inherited(column), column);
                }
              });
    }
    if (!inherited.isEmpty()) {
      LOG.warn(
          "{} looks like a copy of a table whose rule excludes {}, so it is captured without",
          table.id(),
          inherited.values());
    }
    return inherited;
  }

  /** The same for the columns that another table's steps hide, in a table that has no steps. */
  static Map<String, String> guarded(SourceTable table, Collection<CapturedTable> others) {
    Set<String> columns = table.columns().stream().map(SourceColumn::name).collect(toSet());
    Map<String, String> inherited = new TreeMap<>();
    for (CapturedTable other : others) {
      Stepped stepped = other.stepped();
      if (stepped != null && !other.isDerived() && resembles(table.id(), columns, other)) {
        stepped.guarded().stream()
            .filter(columns::contains)
            .forEach(column -> inherited.put(TableEntry.inherited(column), column));
      }
    }
    if (!inherited.isEmpty()) {
      LOG.warn(
          "{} looks like a copy of a table whose steps hide {}, so it is captured without",
          table.id(),
          inherited.values());
    }
    return inherited;
  }

  private static boolean resembles(TableId table, Set<String> columns, CapturedTable other) {
    Stepped stepped = other.stepped();
    boolean workingTable =
        table.table().matches("_+" + Pattern.quote(other.id().table()) + "_\\w+");
    if (stepped != null) {
      return workingTable || columns.containsAll(stepped.inputs().keySet());
    }
    return workingTable
        || other
            .lastSchema()
            .filter(
                schema -> schema.columns().stream().map(Column::name).allMatch(columns::contains))
            .isPresent();
  }
}
