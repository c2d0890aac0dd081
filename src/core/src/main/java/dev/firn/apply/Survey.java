package dev.firn.apply;

import dev.firn.change.TableId;
import dev.firn.warehouse.ExistingColumn;
import dev.firn.warehouse.Layout;
import dev.firn.warehouse.Target;
import java.sql.SQLException;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;

/**
 * What Snowflake has at many tables' names, found in few round trips for one pass of planning.
 * While any table is to be renamed it remembers nothing, since that changes what has a name.
 */
final class Survey {
  private static final int LEAST_LISTED = 4;

  private final Catalog catalog;
  private final boolean remembers;
  private final Map<Target, List<ExistingColumn>> columns = new HashMap<>();
  private final Map<Target, Map<String, Long>> shardSeqs = new HashMap<>();

  Survey(Parts parts, List<TableId> tables) throws SQLException {
    this.catalog = parts.catalog();
    Set<Target> all = new HashSet<>();
    Set<Target> known = new HashSet<>();
    boolean renames = false;
    for (TableId id : tables) {
      Layout layout = parts.store().standing(id).layout();
      Target target = parts.destinations().target(id);
      renames |= layout != null && !layout.target().equals(target);
      all.add(target);
      if (layout != null || parts.destinations().isShard(id)) {
        known.add(target);
      }
    }
    this.remembers = !renames;
    if (remembers && all.size() >= LEAST_LISTED) {
      // A name that is taken though no listing shows it makes CREATE TABLE fail, and loses nothing.
      List<Target> fresh = all.stream().filter(target -> !known.contains(target)).toList();
      Set<Target> noTable = Catalog.unlisted(parts.lanes(), "TABLES", fresh, false);
      Set<Target> free = Catalog.unlisted(parts.lanes(), "VIEWS", noTable, false);
      free.forEach(target -> columns.put(target, List.of()));
      all.removeAll(free);
      columns.putAll(Catalog.describe(parts.lanes(), List.copyOf(all)));
    }
  }

  List<ExistingColumn> columns(Target table) throws SQLException {
    List<ExistingColumn> found = columns.get(table);
    if (found == null || !remembers) {
      found = catalog.columns(table);
      columns.put(table, found);
    }
    return found;
  }

  /** The last change that any row of a shard has had, or 0. One query serves all of its table's. */
  long lastSeq(Target table, TableId shard) throws SQLException {
    Map<String, Long> found = shardSeqs.get(table);
    if (found == null) {
      found = catalog.lastSeqsByOrigin(table);
      shardSeqs.put(table, found);
    }
    return found.getOrDefault(shard.key(), 0L);
  }

  /** Once the table has been made or altered. */
  void forget(Target table) {
    columns.remove(table);
  }
}
