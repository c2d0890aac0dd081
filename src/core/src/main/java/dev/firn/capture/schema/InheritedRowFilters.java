package dev.firn.capture.schema;

import static java.util.Comparator.comparingInt;
import static java.util.Objects.requireNonNull;
import static java.util.stream.Collectors.toCollection;

import dev.firn.buffer.state.FormerFilter;
import dev.firn.capture.state.CaptureContext;
import dev.firn.capture.state.CapturedSchema;
import dev.firn.capture.state.CapturedTable;
import dev.firn.capture.state.PendingCaptureState;
import dev.firn.change.CapturePhase;
import dev.firn.change.TableId;
import dev.firn.change.TransformState;
import dev.firn.config.TableRule;
import dev.firn.source.SourceTable;
import dev.firn.transform.ColumnSelection;
import dev.firn.transform.TableSteps;
import java.util.ArrayList;
import java.util.Collection;
import java.util.HashSet;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.TreeSet;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * Keeps filtered rows out of a table under another name too. Unlike a hidden column, they cannot be
 * left out without the steps, so the table is held until it has those or its rule waives them.
 */
record InheritedRowFilters(CaptureContext context, PendingCaptureState state) {

  /** What a table takes along from its name, which is then free for any other. */
  List<FormerFilter> leave(CapturedTable table) {
    List<FormerFilter> filters = new ArrayList<>(table.formerFilters());
    filterOf(table.id()).ifPresent(filters::add);
    table.setFormerFilters(List.of());
    return filters;
  }

  /**
   * Gives a table those that it has brought along.
   *
   * @param stepsOf the name whose steps it goes on with, and so need not wait for
   */
  void arrive(TableId to, List<FormerFilter> brought, TableId stepsOf) {
    List<FormerFilter> filters = new ArrayList<>(brought);
    if (!hasLostFilter(stepsOf)) {
      filters.removeIf(filter -> filter.table().equals(stepsOf));
    }
    state.tableOrNew(to).setFormerFilters(filters);
  }

  /**
   * For a table that is not being captured: those that it has, and that of a table which it seems
   * to be the working table or the new name of.
   *
   * @param announced the tables that the batch defines
   * @param mayBeRenamed false at the first start, when no table has had another name
   */
  List<FormerFilter> find(
      CapturedTable table, SourceTable definition, Set<TableId> announced, boolean mayBeRenamed) {
    List<FormerFilter> filters = new ArrayList<>(table.formerFilters());
    Optional<TableId> original = originalOf(table.id(), announced);
    Stream<TableId> others = original.stream();
    if (original.isEmpty()
        && table.captured().latest() == null
        && mayBeRenamed
        && table.phase() == CapturePhase.GONE
        && filters.isEmpty()) {
      others = goneLookalikes(definition);
    }
    for (FormerFilter filter : others.flatMap(other -> filterOf(other).stream()).toList()) {
      filters.removeIf(earlier -> earlier.table().equals(filter.table()));
      filters.add(filter);
    }
    return filters;
  }

  /** Null if it need not wait. */
  @Nullable String reasonToHold(CapturedTable table, ColumnSelection selection) {
    TableRule rule = context.rules().ruleFor(table.id());
    if (table.formerFilters().isEmpty() || rule.ignoresFormerFilter()) {
      return null;
    }
    Set<String> routes = new HashSet<>(context.hooks().atBothHooks(table.id()).filterRoutes());
    routes.add(context.hooks().beforeKafka(table.id()).fingerprint());
    Set<String> columns = new HashSet<>(selection.captured());
    TransformState own = table.captured().transformState();
    if (own != null) {
      // Steps know a renamed column by its old name.
      selection.captured().forEach(name -> columns.add(own.inputs().getOrDefault(name, name)));
    }
    for (FormerFilter filter : table.formerFilters()) {
      Set<String> lacked = new TreeSet<>(filter.columns());
      lacked.removeAll(columns);
      boolean hasRoutes = routes.containsAll(filter.routes());
      if (!hasRoutes || !lacked.isEmpty()) {
        String fix =
            hasRoutes
                ? "They read %s, which it lacks. Give it steps that fit"
                    .formatted(String.join(", ", lacked))
                : "Add %s to the uri of each route with those steps, and restart"
                    .formatted(table.id());
        return "It may have rows that a filter or a step of your own kept out of %s before. %s. To copy it with only the steps that it has, unfiltered if none, set %s = ignore for it and restart."
            .formatted(filter.table(), fix, rule.settingName("former-filter"));
      }
    }
    return null;
  }

  /** The longest name that fits, since {@code _a_b_gho} is for {@code a_b} and not {@code a}. */
  private Optional<TableId> originalOf(TableId table, Set<TableId> announced) {
    if (!table.table().startsWith("_")) {
      return Optional.empty();
    }
    return Stream.concat(announced.stream(), state.tables().stream().map(CapturedTable::id))
        .filter(other -> other.schema().equals(table.schema()))
        .filter(other -> InheritedColumnExclusions.isWorkingTableOf(table, other))
        .max(comparingInt(other -> other.table().length()));
  }

  /**
   * A source cannot report a rename in a gap of its log, or through a name that is not selected.
   */
  private Stream<TableId> goneLookalikes(SourceTable definition) {
    Set<String> columns = ColumnSelection.all(definition).captured();
    return state.tables().stream()
        .filter(other -> other.phase() == CapturePhase.GONE && !other.isDerived())
        .filter(other -> other.captured().latest() != null)
        .filter(other -> columns.containsAll(sourceColumnsOf(other.captured())))
        .map(CapturedTable::id)
        .filter(other -> !context.hooks().atBothHooks(other).isEmpty());
  }

  private Optional<FormerFilter> filterOf(TableId name) {
    TableSteps steps = context.hooks().atBothHooks(name);
    CapturedTable table = state.find(name);
    Set<String> routes = steps.filterRoutes();
    Set<String> columns = Set.of();
    if (table != null) {
      columns =
          columnsOf(table.captured()).stream()
              .filter(steps::filtersMention)
              .collect(toCollection(TreeSet::new));
      // The route may have gone before Firn saw the rename.
      if (hasLostFilter(name)) {
        routes = Set.of(requireNonNull(table.captured().transformState()).fingerprint());
      }
    }
    return routes.isEmpty()
        ? Optional.empty()
        : Optional.of(new FormerFilter(name, routes, columns));
  }

  /** Whether the name was last captured with a filter, and has none now. */
  private boolean hasLostFilter(TableId name) {
    CapturedTable table = state.find(name);
    TransformState last = table == null ? null : table.captured().transformState();
    return last != null
        && context.hooks().atBothHooks(name).filterRoutes().isEmpty()
        && (last.altered().rows()
            || last.actions().stream().anyMatch(action -> action.kind().equals("filter")));
  }

  /** By the steps' names for them. */
  private static Collection<String> columnsOf(CapturedSchema its) {
    TransformState steps = its.transformState();
    return steps == null ? sourceColumnsOf(its) : steps.inputs().values();
  }

  private static Collection<String> sourceColumnsOf(CapturedSchema its) {
    if (its.transformState() != null) {
      return its.transformState().inputs().keySet();
    }
    return its.latest() == null ? List.of() : its.latest().columnNames();
  }
}
