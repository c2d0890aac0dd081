package dev.firn.capture.schema;

import static java.util.Objects.requireNonNullElse;
import static java.util.stream.Collectors.toSet;

import dev.firn.buffer.state.StoredTable;
import dev.firn.capture.state.CaptureContext;
import dev.firn.capture.state.CapturedSchema;
import dev.firn.capture.state.CapturedTable;
import dev.firn.change.TableId;
import dev.firn.change.TransformState;
import dev.firn.config.TableRule;
import dev.firn.source.SourceColumn;
import dev.firn.source.SourceTable;
import dev.firn.transform.TableSteps;
import dev.firn.transform.action.StepMismatchException;
import java.util.Collection;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.TreeMap;
import java.util.function.Predicate;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Keeps hidden columns out of a table under another name too. Rules and steps match a name, and a
 * renamed table, a copy or the working table of an online schema change has another. The results
 * are entries of {@link StoredTable#namedColumns}.
 */
record InheritedColumnExclusions(CaptureContext context, SourceTable table) {

  private static final Logger LOG = LoggerFactory.getLogger(InheritedColumnExclusions.class);

  /**
   * From the tables that it may be a copy of.
   *
   * @param isNew false for a name that comes back, whose rows a likeness is no reason to erase from
   */
  Map<String, String> asCopyOf(Collection<CapturedTable> others, boolean isNew) {
    Map<String, String> inherited = new TreeMap<>();
    for (CapturedTable other : others) {
      if (other.isDerived() || other.id().equals(table.id())) {
        continue;
      }
      CapturedSchema its = other.captured();
      Set<String> ofLookalike = isNew ? hiddenInLookalike(other) : Set.of();
      Predicate<String> hidden =
          isWorkingTableOf(table.id(), other.id())
              ? column -> hides(other.id(), its, column) || wasGuessed(its, column)
              : ofLookalike::contains;
      columns()
          .filter(column -> hidden.test(column) && wouldShow(column, other.id()))
          .forEach(column -> inherited.put(StoredTable.inherited(column), column));
    }
    if (!inherited.isEmpty()) {
      LOG.warn(
          "{} looks like a copy of a table that hides {}, so it is captured without",
          table.id(),
          inherited.values());
    }
    return inherited;
  }

  /**
   * From its former name.
   *
   * @param taken what was captured of the table whose name it takes over, if any
   */
  Map<String, String> asRenamed(
      TableId from,
      CapturedSchema its,
      Map<String, String> formerNames,
      @Nullable CapturedSchema taken) {
    Map<String, String> inherited = new TreeMap<>();
    for (String column : columns().toList()) {
      String before = formerNames.getOrDefault(column, column);
      if ((taken != null && hiddenColumns(taken).contains(column)) || !wouldShow(column, from)) {
        continue;
      }
      if (hides(from, its, before)) {
        inherited.put(StoredTable.carried(column), column);
      } else if (wasGuessed(its, before) && (taken == null || !captures(taken, column))) {
        inherited.put(StoredTable.inherited(column), column);
      }
    }
    if (!inherited.isEmpty()) {
      LOG.warn("{} is captured without {}, which {} hid", table.id(), inherited.values(), from);
    }
    return inherited;
  }

  /**
   * Whether the steps that it has been given since it left those names take care of the column. A
   * filter that did not get its column would let the wrong rows through.
   */
  boolean isLeftToSteps(String column, List<CapturedTable> formerNames) {
    if (formerNames.isEmpty()) {
      return table.key().contains(column) && actionsHide(table.id(), column);
    }
    return context.hooks().atBothHooks(table.id()).mentionsColumn(column)
        && formerNames.stream()
            .noneMatch(
                other ->
                    hides(other.id(), other.captured(), column) && wouldShow(column, other.id()));
  }

  private Stream<String> columns() {
    return table.columns().stream().map(SourceColumn::name);
  }

  static boolean isWorkingTableOf(TableId table, TableId other) {
    return table.table().startsWith("_")
        && table.table().matches("_+" + Pattern.quote(other.table()) + "_\\w+");
  }

  /** None unless this table has all the columns that are captured of the other. */
  private Set<String> hiddenInLookalike(CapturedTable other) {
    CapturedSchema its = other.captured();
    TransformState steps = its.transformState();
    Set<String> hidden = named(other.id(), its, StoredTable::isInherited);
    if (its.latest() == null
        || (hidden.isEmpty() && steps == null && hiddenColumns(its).isEmpty())) {
      return Set.of();
    }
    Set<String> columns = columns().collect(toSet());
    hidden.addAll(steps == null ? Set.of() : steps.guarded());
    // A list of included columns also hides ordinary ones, which many tables have.
    if (columns.containsAll(hiddenColumns(its))) {
      hidden.addAll(hiddenColumns(its));
    }
    Collection<String> captured =
        steps == null ? its.latest().columnNames() : steps.inputs().keySet();
    return columns.containsAll(captured) ? hidden : Set.of();
  }

  /** By its rule or its steps, or by those of a name that it had. */
  private boolean hides(TableId other, CapturedSchema its, String column) {
    TableRule rule = context.rules().ruleFor(other);
    TransformState steps = its.transformState();
    if (named(other, its, StoredTable::isCarried).contains(column)
        || isListed(column, rule.excludeColumns())
        || (steps != null && steps.guarded().contains(column))
        || actionsHide(other, column)) {
      return true;
    } else if (table.key().contains(column)) {
      return false;
    }
    boolean unlisted = !rule.includeColumns().isEmpty() && !isListed(column, rule.includeColumns());
    boolean altered =
        steps != null
            && steps.altered().columns().contains(column)
            && !stepsOnlyOf(other, table.id()).isEmpty();
    // What a user's own step hides is unknown, so all that it names or has altered may be.
    String called = steps == null ? column : steps.inputs().getOrDefault(column, column);
    return (unlisted && !captures(its, column))
        || altered
        || stepsOnlyOf(other, table.id()).ownStepsMention(called);
  }

  /** Whether the table's own rule and steps leave the column's fate open. */
  private boolean wouldShow(String column, TableId other) {
    TableRule rule = context.rules().ruleFor(table.id());
    return rule.includeColumns().isEmpty()
        && !isListed(column, rule.excludeColumns())
        && !actionsHide(table.id(), column)
        && !stepsOnlyOf(table.id(), other).ownStepsMention(column);
  }

  /** Whether the actions of that name would hide this table's column. */
  private boolean actionsHide(TableId name, String column) {
    TableSteps steps = context.hooks().beforeKafka(name);
    try {
      return !steps.isEmpty() && steps.plan(table, Map.of()).hiddenColumns().contains(column);
    } catch (StepMismatchException e) {
      return steps.mentionsColumn(column);
    }
  }

  private TableSteps stepsOnlyOf(TableId name, TableId other) {
    return context.hooks().atBothHooks(name).without(context.hooks().atBothHooks(other));
  }

  /** The present names of the columns that its rule excludes, and of these other entries. */
  private Set<String> named(TableId other, CapturedSchema its, Predicate<String> entries) {
    Set<String> columns = new HashSet<>();
    its.namedColumns()
        .forEach(
            (name, column) -> {
              if (entries.test(name)
                  || context.rules().ruleFor(other).excludeColumns().contains(name)) {
                columns.add(column);
              }
            });
    return columns;
  }

  private static boolean wasGuessed(CapturedSchema its, String column) {
    return its.namedColumns().entrySet().stream()
        .anyMatch(
            named -> StoredTable.isInherited(named.getKey()) && named.getValue().equals(column));
  }

  private static boolean captures(CapturedSchema its, String column) {
    TransformState steps = its.transformState();
    return steps == null ? its.column(column).isPresent() : steps.inputs().containsKey(column);
  }

  private static Set<String> hiddenColumns(CapturedSchema its) {
    return requireNonNullElse(its.hiddenColumns(), Map.<String, Object>of()).keySet();
  }

  private static boolean isListed(String column, List<String> names) {
    return names.stream().anyMatch(column::equalsIgnoreCase);
  }
}
