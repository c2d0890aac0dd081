package dev.firn.apply.plan;

import dev.firn.apply.state.ApplySession;
import dev.firn.apply.state.ApplySessionPool;
import dev.firn.apply.state.ApplyStateStore;
import dev.firn.apply.state.SnowflakeCatalog;
import dev.firn.apply.state.TargetResolver;
import dev.firn.change.TableId;
import dev.firn.snowflake.sql.QualifiedName;
import dev.firn.snowflake.sql.TableColumn;
import dev.firn.warehouse.layout.TableLayout;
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
final class DescribeCache {
  private static final int MIN_LISTED = 4;

  private final ApplySession session;
  private final boolean remembers;
  private final Map<QualifiedName, List<TableColumn>> columns = new HashMap<>();
  private final Map<QualifiedName, Map<String, Long>> shardSeqs = new HashMap<>();

  DescribeCache(
      ApplySessionPool sessions,
      ApplyStateStore store,
      TargetResolver resolver,
      List<TableId> tables)
      throws SQLException {
    this.session = sessions.primary();
    Set<QualifiedName> all = new HashSet<>();
    Set<QualifiedName> known = new HashSet<>();
    boolean renames = false;
    for (TableId id : tables) {
      TableLayout layout = store.watermarkOf(id).layout();
      QualifiedName target = resolver.target(id);
      renames |= layout != null && !layout.target().equals(target);
      all.add(target);
      if (layout != null || resolver.isShard(id)) {
        known.add(target);
      }
    }
    this.remembers = !renames;
    if (remembers && all.size() >= MIN_LISTED) {
      // A name that is taken though no listing shows it makes CREATE TABLE fail, and loses nothing.
      List<QualifiedName> fresh = all.stream().filter(target -> !known.contains(target)).toList();
      Set<QualifiedName> noTable = SnowflakeCatalog.unlisted(sessions, "TABLES", fresh, false);
      Set<QualifiedName> free = SnowflakeCatalog.unlisted(sessions, "VIEWS", noTable, false);
      free.forEach(target -> columns.put(target, List.of()));
      all.removeAll(free);
      columns.putAll(SnowflakeCatalog.describe(sessions, List.copyOf(all)));
    }
  }

  List<TableColumn> columns(QualifiedName table) throws SQLException {
    List<TableColumn> found = columns.get(table);
    if (found == null || !remembers) {
      found = table.describe(session);
      columns.put(table, found);
    }
    return found;
  }

  /** The last change that any row of a shard has had, or 0. One query serves all of its table's. */
  long lastSeq(QualifiedName table, TableId shard) throws SQLException {
    Map<String, Long> found = shardSeqs.get(table);
    if (found == null) {
      found = session.catalog().lastSeqsByOrigin(table);
      shardSeqs.put(table, found);
    }
    return found.getOrDefault(shard.key(), 0L);
  }

  /** Once the table has been made or altered. */
  void invalidate(QualifiedName table) {
    columns.remove(table);
  }
}
