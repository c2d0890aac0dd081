package dev.firn.source.mysql.catalog;

import dev.firn.source.CascadeStep;
import dev.firn.source.mysql.connection.MySqlSession;
import dev.firn.source.mysql.connection.MySqlTableName;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/** Gives each changed row its cascade, by plans that last until the catalog changes. */
public final class CascadePlanner {

  private record RowChange(MySqlTableName table, Set<String> changed, Set<String> wereNull) {}

  private final MySqlCatalog catalog;
  private final ForeignKeyComparison comparison;
  private final Map<RowChange, CascadePlan> plans = new HashMap<>();
  private long catalogVersion = -1;

  public CascadePlanner(MySqlSession session, MySqlCatalog catalog) {
    this.catalog = catalog;
    this.comparison = new ForeignKeyComparison(session);
  }

  /** The table's columns that a foreign key with an action may refer to. */
  public List<String> referencedColumns(MySqlTableName table) {
    List<MySqlTable.Cascade> keys =
        catalog.childrenOf(table).stream()
            .flatMap(child -> child.cascades().stream())
            .filter(key -> catalog.fold(key.parent()).equals(catalog.fold(table)))
            .toList();
    return Objects.requireNonNull(catalog.find(table)).columns().stream()
        .map(MySqlColumn::name)
        .filter(
            name ->
                keys.stream()
                    .map(MySqlTable.Cascade::parentColumns)
                    .anyMatch(
                        named ->
                            named.isEmpty() || named.stream().anyMatch(name::equalsIgnoreCase)))
        .toList();
  }

  /**
   * None if nothing cascades into a selected table.
   *
   * @param referenced the table's {@link #referencedColumns}
   * @param after null for a delete
   * @param spoilt the tables that the transaction has already changed in unknown ways
   */
  public List<CascadeStep> steps(
      MySqlTableName table,
      List<String> referenced,
      Map<String, @Nullable Object> before,
      @Nullable Map<String, @Nullable Object> after,
      Set<MySqlTableName> spoilt) {
    Set<String> changed = new HashSet<>();
    Set<String> wereNull = new HashSet<>();
    for (String column : referenced) {
      Object value = before.get(column);
      if (value == null) {
        wereNull.add(column);
      }
      if (after != null && !Objects.equals(value, after.get(column))) {
        changed.add(column);
      }
    }
    if (after != null && changed.isEmpty()) {
      return List.of();
    }
    if (catalogVersion != catalog.version()) {
      plans.clear();
      catalogVersion = catalog.version();
    }
    return plans
        .computeIfAbsent(
            new RowChange(table, changed, wereNull),
            change ->
                new CascadePlan(
                    catalog,
                    comparison,
                    Objects.requireNonNull(catalog.find(table)),
                    changed,
                    wereNull))
        .steps(before, after == null ? Map.of() : after, spoilt);
  }
}
