package dev.firn.capture;

import static java.util.Objects.requireNonNull;

import dev.firn.buffer.state.HiddenColumn;
import dev.firn.change.Column;
import dev.firn.change.Erasure;
import dev.firn.change.Stepped;
import dev.firn.change.TableSchema;
import dev.firn.config.TableRule;
import dev.firn.source.SourceEvent;
import dev.firn.transform.Plan;
import dev.firn.transform.Selection;
import java.util.Collection;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.Set;
import java.util.TreeMap;
import java.util.TreeSet;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * Works out which of a table's earlier columns hold values that its rule or steps now hide, so that
 * apply can erase them. A column that gains a mask takes a new id, since its clear values in
 * history could not be told from masked ones.
 */
final class ColumnHiding {
  /** The former name of a column that the source had, but whose captured values cannot be kept. */
  private static final String NOT_CAPTURED = "";

  private final CapturedTable table;
  private final List<TableSchema> history;
  private final Map<String, HiddenColumn> hidden = new TreeMap<>();

  /** The source's names before this definition, each with its name now. */
  private final Map<String, String> renamed = new HashMap<>();

  /** By the source's name now: every id under which the column's values were captured. */
  private final Map<String, Set<Integer>> capturedIds = new HashMap<>();

  /**
   * @param table the source's, or one that its steps make
   * @param history its schemas so far, oldest first
   */
  ColumnHiding(
      CapturedTable table,
      List<TableSchema> history,
      SourceEvent.Defined event,
      TableRule rule,
      Selection selection,
      Stepping.@Nullable Fit fit) {
    this.table = table;
    this.history = history;
    event.formerNames().forEach((now, before) -> renamed.put(before, now));
    findCapturedIds();
    Map<String, HiddenColumn> stored = Objects.requireNonNullElse(table.hiddenColumns(), Map.of());
    Map<String, HiddenColumn> before = new HashMap<>();
    stored.forEach((name, column) -> before.put(presentName(name), column));

    Map<String, @Nullable Integer> hiding = new HashMap<>();
    selection.leftOut().stream()
        .filter(name -> isExcluded(name, rule, selection) || !wasItsKey(name, rule))
        .forEach(name -> hiding.put(name, null));
    if (fit != null) {
      Plan plan = fit.plan();
      Collection<String> kept = requireNonNull(plan.outputs().get(table.id())).origins().values();
      plan.charactersShown()
          .forEach(
              (name, shown) -> {
                if (fit.steps().mention(fit.names().getOrDefault(name, name))
                    || !wasItsKey(name, rule)) {
                  hiding.put(name, kept.contains(name) ? shown : null);
                }
              });
    }
    Set<String> dropped = new HashSet<>(capturedIds.keySet());
    dropped.addAll(before.keySet());
    event.definition().columns().forEach(column -> dropped.remove(column.name()));
    for (String name : dropped) {
      HiddenColumn known = before.get(name);
      if (isExcluded(name, rule, selection) || isNoLongerIncluded(name, rule, selection)) {
        hiding.put(name, null);
      } else if (known != null && table.stepped() != null) {
        // Steps no longer say that they hide it, and its erasure may be yet to come.
        hidden.put(name, known);
      }
    }
    // By its former name, since a clear column can be renamed to a masked one that has gone.
    hiding.forEach(
        (name, shown) ->
            hidden.put(
                name, hide(name, shown, stored.get(event.formerNames().getOrDefault(name, name)))));
  }

  Map<String, HiddenColumn> columns() {
    return hidden;
  }

  /** Cuts the tie between each exposed column and its successor, which then needs a snapshot. */
  Map<String, String> withoutExposed(Map<String, String> formerNames) {
    Set<Integer> exposed = exposedIds();
    Map<String, String> kept = new HashMap<>(formerNames);
    kept.replaceAll(
        (now, before) ->
            table
                    .lastSchema()
                    .flatMap(last -> last.column(before))
                    .filter(column -> exposed.contains(column.id()))
                    .isPresent()
                ? NOT_CAPTURED
                : before);
    return kept;
  }

  /** Whether the table needs a new schema for this alone. */
  boolean changesErasure() {
    return table
        .lastSchema()
        .filter(last -> !last.erasure().ids().equals(exposedIds()))
        .isPresent();
  }

  Erasure erasure() {
    Set<Integer> ids = exposedIds();
    return new Erasure(ids, hidden.keySet(), table.hiddenColumns() == null && !ids.isEmpty());
  }

  private Set<Integer> exposedIds() {
    return hidden.values().stream()
        .flatMap(column -> column.exposedIds().stream())
        .collect(Collectors.toCollection(TreeSet::new));
  }

  private HiddenColumn hide(String name, @Nullable Integer shown, @Nullable HiddenColumn before) {
    Set<Integer> exposed = new TreeSet<>(before == null ? Set.of() : before.exposedIds());
    Integer shownBefore = before == null ? null : before.charactersShown();
    if (shown == null || shownBefore == null || shown < shownBefore) {
      exposed.addAll(capturedIds.getOrDefault(name, Set.of()));
    }
    if (shown != null && wasMaskedByAnEarlierRelease(name)) {
      table.lastSchema().orElseThrow().columns().forEach(column -> exposed.remove(column.id()));
    }
    return new HiddenColumn(shown, exposed);
  }

  private boolean wasMaskedByAnEarlierRelease(String name) {
    Stepped stepped = table.stepped();
    return table.hiddenColumns() == null
        && stepped != null
        && stepped.guarded().stream().map(this::presentName).anyMatch(name::equals);
  }

  private static boolean isExcluded(String name, TableRule rule, Selection selection) {
    return names(rule.excludeColumns(), name, selection);
  }

  /** Of a column that the source has dropped, and whose values the warehouse may have kept. */
  private boolean isNoLongerIncluded(String name, TableRule rule, Selection selection) {
    // Under steps, a column that has gone may be one that they made.
    return table.stepped() == null
        && !rule.includeColumns().isEmpty()
        && !wasItsKey(name, rule)
        && history.stream()
            .flatMap(schema -> namesIn(schema, name))
            .noneMatch(former -> names(rule.includeColumns(), former, selection));
  }

  /** The source's key is captured unlisted, so nobody has hidden it when the source changes it. */
  private boolean wasItsKey(String name, TableRule rule) {
    return rule.key().isEmpty()
        && history.stream()
            .anyMatch(schema -> namesIn(schema, name).anyMatch(schema.primaryKey()::contains));
  }

  /** What an earlier schema called the column. */
  private Stream<String> namesIn(TableSchema schema, String name) {
    Set<Integer> ids = capturedIds.getOrDefault(name, Set.of());
    return schema.columns().stream().filter(column -> ids.contains(column.id())).map(Column::name);
  }

  private static boolean names(List<String> list, String column, Selection selection) {
    return list.stream()
        .anyMatch(
            given -> given.equalsIgnoreCase(column) || column.equals(selection.named().get(given)));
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
    names.forEach(
        (id, name) ->
            sourceName(name)
                .ifPresent(
                    source ->
                        capturedIds.computeIfAbsent(source, first -> new HashSet<>()).add(id)));
  }

  /** Empty for a column that the steps make. */
  private Optional<String> sourceName(String captured) {
    Stepped stepped = table.stepped();
    boolean madeBySteps =
        stepped != null && table.lastSchema().flatMap(last -> last.column(captured)).isPresent();
    return Optional.ofNullable(
            stepped != null && madeBySteps ? stepped.origins().get(captured) : captured)
        .map(this::presentName);
  }

  private String presentName(String name) {
    return renamed.getOrDefault(name, name);
  }
}
