package dev.firn.source.mysql.catalog;

import dev.firn.source.CascadeStep;
import dev.firn.source.mysql.catalog.MySqlTable.Cascade;
import dev.firn.source.mysql.connection.MySqlTableName;
import java.util.ArrayList;
import java.util.Collections;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/** The steps that InnoDB takes after one kind of change to a table's row, whatever its values. */
final class CascadePlan {

  /**
   * What happens to some of a table's rows.
   *
   * @param key the foreign key that sets the columns; null if the rows are deleted
   * @param set for each column, that of the first row whose new value it gets; empty for NULL
   */
  private record Effect(
      MySqlTable table, @Nullable Cascade key, Map<String, Optional<String>> set) {}

  /** The effects are places in their list, which begins with the change itself. */
  private record Step(
      MySqlTable table,
      Cascade key,
      List<String> columns,
      List<String> parentColumns,
      int cause,
      int effect) {}

  private final MySqlCatalog catalog;
  private final List<Effect> effects = new ArrayList<>();
  private final List<Step> steps = new ArrayList<>();
  private final List<@Nullable String> obstacles = new ArrayList<>();

  /**
   * @param changed the columns that an update changes; none for a delete
   * @param wereNull the columns that were NULL, and so had no row refer to them
   */
  CascadePlan(
      MySqlCatalog catalog,
      ForeignKeyComparison comparison,
      MySqlTable table,
      Set<String> changed,
      Set<String> wereNull) {
    this.catalog = catalog;
    Map<String, Optional<String>> set = new HashMap<>();
    changed.forEach(column -> set.put(column, Optional.of(column)));
    effects.add(new Effect(table, null, set));
    for (int cause = 0; cause < effects.size(); cause++) {
      MySqlTable parent = effects.get(cause).table;
      for (MySqlTable child : catalog.childrenOf(parent.name())) {
        // InnoDB refuses an update that would cascade into its own table.
        boolean refused = !changed.isEmpty() && child.equals(table);
        for (Cascade key : child.cascades()) {
          if (!refused && catalog.fold(key.parent()).equals(catalog.fold(parent.name()))) {
            follow(cause, child, key, cause == 0 ? wereNull : Set.of());
          }
        }
      }
    }
    if (steps.stream().noneMatch(step -> catalog.selects(step.table.name()))) {
      steps.clear();
    }
    for (Step step : steps) {
      String obstacle = comparison.obstacle(effects.get(step.cause).table, step.table, step.key);
      obstacles.add(obstacle == null ? obstacle(step) : obstacle);
    }
  }

  private void follow(int cause, MySqlTable child, Cascade key, Set<String> wereNull) {
    Effect above = effects.get(cause);
    boolean deleted = above.set.isEmpty();
    String rule = deleted ? key.onDelete() : key.onUpdate();
    List<String> columns = spelt(child, key.columns());
    List<String> parentColumns = spelt(above.table, key.parentColumns());
    boolean known = parentColumns.size() == columns.size();
    if (!Cascade.acts(rule)
        || !Collections.disjoint(parentColumns, wereNull)
        || (!deleted && known && Collections.disjoint(parentColumns, above.set.keySet()))) {
      return;
    }
    Map<String, Optional<String>> set = new HashMap<>();
    for (int i = 0; i < columns.size(); i++) {
      if (rule.equals("SET NULL") || (!deleted && !known)) {
        set.put(columns.get(i), Optional.empty());
      } else if (!deleted && above.set.containsKey(parentColumns.get(i))) {
        set.put(columns.get(i), Objects.requireNonNull(above.set.get(parentColumns.get(i))));
      }
    }
    Effect effect = new Effect(child, set.isEmpty() ? null : key, set);
    // The change itself is in the binlog, and so is never the same as a step's effect.
    if (effects.lastIndexOf(effect) <= 0) {
      effects.add(effect);
    }
    steps.add(new Step(child, key, columns, parentColumns, cause, effects.lastIndexOf(effect)));
  }

  /** A foreign key may spell its columns in another letter case. */
  private static List<String> spelt(MySqlTable table, List<String> columns) {
    return columns.stream()
        .map(name -> table.column(name).map(MySqlColumn::name).orElse(name))
        .toList();
  }

  private @Nullable String obstacle(Step step) {
    boolean updates = !effects.get(step.effect).set.isEmpty();
    if (updates && step.table.columns().stream().anyMatch(MySqlColumn::generated)) {
      return "its generated columns may have changed with them";
    }
    Effect cause = effects.get(step.cause);
    boolean causeHasRivals =
        step.cause > 0
            && !cause.set.isEmpty()
            && effects.stream().skip(1).filter(other -> other.table.equals(cause.table)).count()
                > 1;
    boolean hasRivals =
        steps.stream()
            .filter(other -> other.effect != step.effect && other.table.equals(step.table))
            .anyMatch(
                other ->
                    !Collections.disjoint(effects.get(other.effect).set.keySet(), step.columns));
    return causeHasRivals || hasRivals
        ? "the outcome depends on the order in which MySQL follows several foreign keys"
        : null;
  }

  /**
   * For one row; none if nothing cascades.
   *
   * @param spoilt the tables that the transaction has already changed in unknown ways
   */
  List<CascadeStep> steps(
      Map<String, @Nullable Object> before,
      Map<String, @Nullable Object> after,
      Set<MySqlTableName> spoilt) {
    List<CascadeStep> bound = new ArrayList<>(steps.size());
    for (Step step : steps) {
      Map<String, @Nullable Object> set = new LinkedHashMap<>();
      effects
          .get(step.effect)
          .set
          .forEach((to, from) -> set.put(to, from.map(after::get).orElse(null)));
      String obstacle =
          spoilt.contains(step.table.name())
              ? "the binlog lacks other changes to it"
              : obstacles.get(bound.size());
      bound.add(
          new CascadeStep(
              catalog.id(step.table.name()),
              step.columns,
              step.cause > 0 || obstacle != null
                  ? List.of()
                  : step.parentColumns.stream()
                      .map(column -> Objects.requireNonNull(before.get(column)))
                      .toList(),
              set,
              step.effect,
              step.cause,
              step.parentColumns,
              obstacle));
    }
    return bound;
  }
}
