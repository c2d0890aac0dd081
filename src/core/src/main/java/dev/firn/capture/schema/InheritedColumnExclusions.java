package dev.firn.capture.schema;

import static java.util.stream.Collectors.toSet;

import dev.firn.buffer.state.StoredTable;
import dev.firn.capture.state.CaptureContext;
import dev.firn.capture.state.CapturedSchema;
import dev.firn.capture.state.CapturedTable;
import dev.firn.change.Column;
import dev.firn.change.TransformState;
import dev.firn.source.SourceColumn;
import dev.firn.source.SourceTable;
import java.util.Collection;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.TreeMap;
import java.util.function.Function;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Keeps excluded columns out of a table's copies too. A rule matches a name, and a renamed table or
 * the working table of an online schema change has another.
 */
record InheritedColumnExclusions(SourceTable table, Collection<CapturedTable> others) {

  private static final Logger LOG = LoggerFactory.getLogger(InheritedColumnExclusions.class);

  /** What the new table takes over, as entries of {@link StoredTable#namedColumns}. */
  Map<String, String> find(CaptureContext context) {
    Map<String, String> inherited = inherit("rule excludes", other -> excludedIn(other, context));
    if (context.hooks().beforeKafka(table.id()).isEmpty()) {
      inherited.putAll(inherit("steps hide", InheritedColumnExclusions::hiddenBySteps));
    }
    return inherited;
  }

  private Stream<String> excludedIn(CapturedTable other, CaptureContext context) {
    List<String> excluded = context.rules().ruleFor(other.id()).excludeColumns();
    return other.captured().namedColumns().entrySet().stream()
        .filter(
            named -> StoredTable.isInherited(named.getKey()) || excluded.contains(named.getKey()))
        .map(Map.Entry::getValue)
        .filter(column -> !context.rules().ruleFor(table.id()).includeColumns().contains(column));
  }

  private static Stream<String> hiddenBySteps(CapturedTable other) {
    TransformState transform = other.captured().transformState();
    return transform == null || other.isDerived() ? Stream.empty() : transform.guarded().stream();
  }

  private Map<String, String> inherit(String how, Function<CapturedTable, Stream<String>> hidden) {
    Set<String> columns = table.columns().stream().map(SourceColumn::name).collect(toSet());
    Map<String, String> inherited = new TreeMap<>();
    for (CapturedTable other : others) {
      hidden
          .apply(other)
          .filter(column -> columns.contains(column) && resembles(other, columns))
          .forEach(column -> inherited.put(StoredTable.inherited(column), column));
    }
    if (!inherited.isEmpty()) {
      LOG.warn(
          "{} looks like a copy of a table whose {} {}, so it is captured without",
          table.id(),
          how,
          inherited.values());
    }
    return inherited;
  }

  private boolean resembles(CapturedTable other, Set<String> columns) {
    CapturedSchema its = other.captured();
    if (table.id().table().matches("_+" + Pattern.quote(other.id().table()) + "_\\w+")) {
      return true;
    } else if (its.transformState() != null) {
      return columns.containsAll(its.transformState().inputs().keySet());
    }
    return its.latest() != null
        && its.latest().columns().stream().map(Column::name).allMatch(columns::contains);
  }
}
