package dev.firn.source.mysql.catalog;

import dev.firn.source.mysql.catalog.MySqlTable.Cascade;
import dev.firn.source.mysql.connection.MySqlTableName;
import java.util.ArrayDeque;
import java.util.Deque;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** Works out which tables a change to a row can reach through foreign keys. */
public final class ForeignKeyCascades {

  /**
   * Some change to a table's rows.
   *
   * @param columns those that change; null if rows are deleted
   */
  private record RowChange(MySqlTableName table, @Nullable List<String> columns) {}

  private final MySqlCatalog catalog;

  public ForeignKeyCascades(MySqlCatalog catalog) {
    this.catalog = catalog;
  }

  private Set<MySqlTableName> ofDelete(MySqlTableName parent) {
    return reach(new RowChange(parent, null));
  }

  private Set<MySqlTableName> ofUpdate(MySqlTableName parent, List<String> columns) {
    return reach(new RowChange(parent, columns));
  }

  /** Where it is not known which columns change. */
  Set<MySqlTableName> ofAnyUpdate(MySqlTableName parent) {
    return ofUpdate(
        parent,
        catalog.childrenOf(parent).stream()
            .flatMap(child -> child.cascades().stream())
            .flatMap(key -> key.parentColumns().stream())
            .toList());
  }

  /** For an update, which also changes generated columns and those with ON UPDATE. */
  public Set<MySqlTableName> ofAssigning(MySqlTableName parent, List<String> columns) {
    MySqlTable table = catalog.find(parent);
    // The server may take a name for a column's that differs in its accents.
    if (table == null
        || table.doubtful()
        || columns.stream().anyMatch(name -> table.column(name).isEmpty())) {
      return ofAnyUpdate(parent);
    }
    Stream<String> automatic =
        table.columns().stream()
            .filter(
                column ->
                    column.generated()
                        || column.type() == MySqlDataType.TIMESTAMP
                        || column.type() == MySqlDataType.DATETIME)
            .map(MySqlColumn::name);
    return ofUpdate(parent, Stream.concat(columns.stream(), automatic).toList());
  }

  /** Where nothing is known about the change. */
  public Set<MySqlTableName> ofAnything(MySqlTableName parent) {
    Set<MySqlTableName> reached = new HashSet<>(ofDelete(parent));
    reached.addAll(ofAnyUpdate(parent));
    return reached;
  }

  private Set<MySqlTableName> reach(RowChange first) {
    Set<RowChange> reached = new HashSet<>();
    Deque<RowChange> steps = new ArrayDeque<>(List.of(first));
    while (!steps.isEmpty()) {
      RowChange step = steps.remove();
      for (MySqlTable child : catalog.childrenOf(step.table())) {
        for (Cascade key : child.cascades()) {
          if (catalog.fold(key.parent()).equals(catalog.fold(step.table())) && fires(key, step)) {
            boolean deletes = step.columns() == null && key.onDelete().equals("CASCADE");
            RowChange next = new RowChange(child.name(), deletes ? null : key.columns());
            if (reached.add(next)) {
              steps.add(next);
            }
          }
        }
      }
    }
    return reached.stream().map(RowChange::table).collect(Collectors.toSet());
  }

  private static boolean fires(Cascade key, RowChange step) {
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
