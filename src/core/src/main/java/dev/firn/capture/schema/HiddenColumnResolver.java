package dev.firn.capture.schema;

import static java.util.Objects.requireNonNull;

import dev.firn.buffer.state.HiddenColumn;
import dev.firn.capture.state.CapturedSchema;
import dev.firn.capture.state.FittedSteps;
import dev.firn.change.Column;
import dev.firn.change.ColumnErasure;
import dev.firn.change.TableId;
import dev.firn.change.TableSchema;
import dev.firn.change.TransformState;
import dev.firn.config.TableRule;
import dev.firn.source.SourceEvent;
import dev.firn.transform.ColumnSelection;
import java.util.Collection;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.TreeMap;
import java.util.TreeSet;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * Works out which of a table's earlier columns hold values that its rule or steps now hide, so that
 * apply can erase them. A column that gains a mask takes a new id, since its clear values in
 * history could not be told from masked ones.
 */
final class HiddenColumnResolver {

  /** The former name of a column that the source had, but whose captured values cannot be kept. */
  private static final String NOT_CAPTURED = "";

  private final CapturedSchema last;
  private final Collection<TableSchema> history;
  private final TableRule rule;
  private final ColumnSelection selection;
  private final Map<String, HiddenColumn> hidden = new TreeMap<>();

  /** The source's names before this definition, each with its name now. */
  private final Map<String, String> renamed = new HashMap<>();

  /** By the source's name now: every id under which the column's values were captured. */
  private final Map<String, Set<Integer>> capturedIds = new HashMap<>();

  /**
   * @param table the source's, or one that its steps make
   * @param history its schemas so far, oldest first
   */
  HiddenColumnResolver(
      TableId table,
      CapturedSchema last,
      Collection<TableSchema> history,
      DefinitionChange change) {
    this.last = last;
    this.history = history;
    this.rule = change.rule();
    this.selection = change.selection();
    if (change.steps() != null
        || last.transformState() != null
        || !selection.leftOut().isEmpty()
        || !rule.excludeColumns().isEmpty()
        || !rule.includeColumns().isEmpty()) {
      resolve(table, change.event(), change.steps());
    }
  }

  private void resolve(TableId table, SourceEvent.TableDefined event, @Nullable FittedSteps steps) {
    event.formerNames().forEach((now, before) -> renamed.put(before, now));
    findCapturedIds();
    Map<String, HiddenColumn> stored = Objects.requireNonNullElse(last.hiddenColumns(), Map.of());
    Map<String, HiddenColumn> before = new HashMap<>();
    stored.forEach((name, column) -> before.put(presentName(name), column));
    Map<String, @Nullable Integer> hiding = new HashMap<>();
    selection.leftOut().stream()
        .filter(name -> isExcluded(name) || !wasItsKey(name))
        .forEach(name -> hiding.put(name, null));
    if (steps != null) {
      Collection<String> kept = steps.plan().output(table).origins().values();
      for (Map.Entry<String, Integer> shown : steps.plan().charactersShown().entrySet()) {
        String name = shown.getKey();
        if (steps.mentionsColumn(name) || !wasItsKey(name)) {
          hiding.put(name, kept.contains(name) ? shown.getValue() : null);
        }
      }
    }
    Set<String> dropped = new HashSet<>(capturedIds.keySet());
    dropped.addAll(before.keySet());
    event.definition().columns().forEach(column -> dropped.remove(column.name()));
    for (String name : dropped) {
      HiddenColumn known = before.get(name);
      if (isExcluded(name) || isNoLongerIncluded(name)) {
        hiding.put(name, null);
      } else if (known != null && last.transformState() != null) {
        // Steps no longer say that they hide it, and its erasure may be yet to come.
        hidden.put(name, known);
      }
    }
    // By its former name, since a clear column can be renamed to a masked one that has gone.
    hiding.forEach(
        (name, shown) ->
            hide(name, shown, stored.get(event.formerNames().getOrDefault(name, name))));
  }

  Map<String, HiddenColumn> columns() {
    return hidden;
  }

  /** Cuts the tie between each exposed column and its successor, which then needs a snapshot. */
  Map<String, String> withoutExposed(Map<String, String> formerNames) {
    Set<Integer> exposed = erasure().ids();
    Map<String, String> kept = new HashMap<>(formerNames);
    kept.replaceAll(
        (now, before) ->
            last.column(before).map(Column::id).filter(exposed::contains).isPresent()
                ? NOT_CAPTURED
                : before);
    return kept;
  }

  ColumnErasure erasure() {
    Set<Integer> ids = new TreeSet<>();
    hidden.values().forEach(column -> ids.addAll(column.exposedIds()));
    return new ColumnErasure(ids, hidden.keySet(), last.hiddenColumns() == null && !ids.isEmpty());
  }

  private void hide(String name, @Nullable Integer shown, @Nullable HiddenColumn before) {
    Set<Integer> exposed = new TreeSet<>(before == null ? Set.of() : before.exposedIds());
    Integer shownBefore = before == null ? null : before.charactersShown();
    if (shown == null || shownBefore == null || shown < shownBefore) {
      exposed.addAll(capturedIds.getOrDefault(name, Set.of()));
    }
    if (shown != null && wasMaskedByAnEarlierRelease(name)) {
      requireNonNull(last.latest()).columns().forEach(column -> exposed.remove(column.id()));
    }
    hidden.put(name, new HiddenColumn(shown, exposed));
  }

  private boolean wasMaskedByAnEarlierRelease(String name) {
    return last.hiddenColumns() == null
        && last.transformState() != null
        && last.transformState().guarded().stream().map(this::presentName).anyMatch(name::equals);
  }

  private boolean isExcluded(String name) {
    return isListed(name, rule.excludeColumns());
  }

  /** Of a column that the source has dropped, and whose values the warehouse may have kept. */
  private boolean isNoLongerIncluded(String name) {
    // Under steps, a column that has gone may be one that they made.
    return last.transformState() == null
        && !rule.includeColumns().isEmpty()
        && !wasItsKey(name)
        && history.stream()
            .flatMap(schema -> namesIn(schema, name))
            .noneMatch(former -> isListed(former, rule.includeColumns()));
  }

  /** The source's key is captured unlisted, so nobody has hidden it when the source changes it. */
  private boolean wasItsKey(String name) {
    return rule.key().isEmpty()
        && history.stream()
            .anyMatch(schema -> namesIn(schema, name).anyMatch(schema.primaryKey()::contains));
  }

  /** What an earlier schema called the column. */
  private Stream<String> namesIn(TableSchema schema, String name) {
    Set<Integer> ids = capturedIds.getOrDefault(name, Set.of());
    return schema.columns().stream().filter(column -> ids.contains(column.id())).map(Column::name);
  }

  private boolean isListed(String column, List<String> list) {
    return list.stream()
        .anyMatch(
            name -> name.equalsIgnoreCase(column) || column.equals(selection.named().get(name)));
  }

  /** A retyped column has had several ids, and the earlier ones follow it through later renames. */
  private void findCapturedIds() {
    Map<Integer, String> names = new HashMap<>();
    for (TableSchema schema : history) {
      Map<String, String> renames = new HashMap<>();
      for (Column column : schema.columns()) {
        String before = names.get(column.id());
        if (before != null) {
          renames.put(before, column.name());
        }
      }
      names.replaceAll((id, name) -> renames.getOrDefault(name, name));
      schema.columns().forEach(column -> names.put(column.id(), column.name()));
    }
    TransformState transform = last.transformState();
    names.forEach(
        (id, name) -> {
          // A column that the steps make has no origin.
          String origin =
              transform != null && last.column(name).isPresent()
                  ? transform.origins().get(name)
                  : name;
          if (origin != null) {
            capturedIds.computeIfAbsent(presentName(origin), first -> new HashSet<>()).add(id);
          }
        });
  }

  private String presentName(String name) {
    return renamed.getOrDefault(name, name);
  }
}
