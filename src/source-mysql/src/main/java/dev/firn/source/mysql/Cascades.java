package dev.firn.source.mysql;

import dev.firn.source.mysql.TableDefinition.Cascade;
import java.util.ArrayDeque;
import java.util.Deque;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;

/** Works out which tables a change to a row can reach through foreign keys. */
final class Cascades {

  /**
   * Some change to a table's rows.
   *
   * @param columns those that change; null if rows are deleted
   */
  private record Step(TableName table, @Nullable List<String> columns) {}

  static final String REASON = "a foreign key may have changed its rows, which the binlog omits";

  private final Catalog catalog;

  Cascades(Catalog catalog) {
    this.catalog = catalog;
  }

  Set<TableName> ofDelete(TableName parent) {
    return reach(new Step(parent, null));
  }

  Set<TableName> ofUpdate(TableName parent, List<String> columns) {
    return reach(new Step(parent, columns));
  }

  /** Where it is not known which columns change. */
  Set<TableName> ofAnyUpdate(TableName parent) {
    return ofUpdate(
        parent,
        catalog.childrenOf(parent).stream()
            .flatMap(child -> child.cascades().stream())
            .flatMap(key -> key.parentColumns().stream())
            .toList());
  }

  /** Where nothing is known about the change. */
  Set<TableName> ofAnything(TableName parent) {
    Set<TableName> reached = new HashSet<>(ofDelete(parent));
    reached.addAll(ofAnyUpdate(parent));
    return reached;
  }

  private Set<TableName> reach(Step first) {
    Set<Step> reached = new HashSet<>();
    Deque<Step> steps = new ArrayDeque<>(List.of(first));
    while (!steps.isEmpty()) {
      Step step = steps.remove();
      for (TableDefinition child : catalog.childrenOf(step.table())) {
        for (Cascade key : child.cascades()) {
          if (catalog.fold(key.parent()).equals(catalog.fold(step.table())) && fires(key, step)) {
            boolean deletes = step.columns() == null && key.onDelete().equals("CASCADE");
            Step next = new Step(child.name(), deletes ? null : key.columns());
            if (reached.add(next)) {
              steps.add(next);
            }
          }
        }
      }
    }
    return reached.stream().map(Step::table).collect(Collectors.toSet());
  }

  private static boolean fires(Cascade key, Step step) {
    List<String> changed = step.columns();
    if (changed == null) {
      return Cascade.acts(key.onDelete());
    }
    return Cascade.acts(key.onUpdate())
        && (key.parentColumns().isEmpty()
            || key.parentColumns().stream()
                .anyMatch(column -> changed.stream().anyMatch(column::equalsIgnoreCase)));
  }
}
