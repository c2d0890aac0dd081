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

  private final Session session;
  private final boolean remembers;
  private final Map<Target, List<ExistingColumn>> columns = new HashMap<>();
  private final Map<Target, Map<String, Long>> shardSeqs = new HashMap<>();

  Survey(Lanes lanes, StateStore store, Destinations destinations, List<TableId> tables)
      throws SQLException {
    this.session = lanes.first();
    Set<Target> all = new HashSet<>();
    Set<Target> known = new HashSet<>();
    boolean renames = false;
    for (TableId id : tables) {
      Layout layout = store.watermarkOf(id).layout();
      Target target = destinations.target(id);
      renames |= layout != null && !layout.target().equals(target);
      all.add(target);
      if (layout != null || destinations.isShard(id)) {
        known.add(target);
      }
    }
    this.remembers = !renames;
    if (remembers && all.size() >= LEAST_LISTED) {
      // A name that is taken though no listing shows it makes CREATE TABLE fail, and loses nothing.
      List<Target> fresh = all.stream().filter(target -> !known.contains(target)).toList();
      Set<Target> noTable = Catalog.unlisted(lanes, "TABLES", fresh, false);
      Set<Target> free = Catalog.unlisted(lanes, "VIEWS", noTable, false);
      free.forEach(target -> columns.put(target, List.of()));
      all.removeAll(free);
      columns.putAll(Catalog.describe(lanes, List.copyOf(all)));
    }
  }

  List<ExistingColumn> columns(Target table) throws SQLException {
    List<ExistingColumn> found = columns.get(table);
    if (found == null || !remembers) {
      found = table.describe(session);
      columns.put(table, found);
    }
    return found;
  }

  /** The last change that any row of a shard has had, or 0. One query serves all of its table's. */
  long lastSeq(Target table, TableId shard) throws SQLException {
    Map<String, Long> found = shardSeqs.get(table);
    if (found == null) {
      found = session.catalog().lastSeqsByOrigin(table);
      shardSeqs.put(table, found);
    }
    return found.getOrDefault(shard.key(), 0L);
  }

  /** Once the table has been made or altered. */
  void forget(Target table) {
    columns.remove(table);
  }
}
