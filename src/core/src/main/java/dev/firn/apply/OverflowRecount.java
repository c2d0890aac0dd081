package dev.firn.apply;

import dev.firn.change.TableId;
import dev.firn.change.TableState;
import dev.firn.warehouse.Layout;
import dev.firn.warehouse.NullOverflows;
import java.sql.SQLException;
import java.util.HashMap;
import java.util.Map;

/**
 * A merge only adds to a table's count of overflows that left a NULL. This counts those that the
 * table still has, so that it stops needing attention once its values are mended.
 */
final class OverflowRecount {

  /** Differs whenever a table's rows may. */
  private record Contents(long records, long baseline) {}

  private final Session session;
  private final StateStore store;
  private final Map<TableId, Contents> countedAt = new HashMap<>();

  OverflowRecount(Session session, StateStore store) {
    this.session = session;
    this.store = store;
  }

  /** After the merge, and only if that has woken the warehouse anyway. */
  void update(Round round) throws SQLException {
    if (round.plans().values().stream().allMatch(plan -> plan.isRoutine() && plan.records() == 0)) {
      return;
    }
    Map<TableId, Standing> corrected = new HashMap<>();
    Map<TableId, Contents> counted = new HashMap<>();
    for (TableState table : round.checkpoint().tables().values()) {
      TableId id = table.table();
      Standing standing = store.watermarkOf(id);
      Layout layout = standing.layout();
      Contents contents = new Contents(standing.records(), standing.baseline());
      boolean moved = !contents.equals(countedAt.get(id));
      if (layout != null && standing.overflows() > 0 && moved && !round.held().containsKey(id)) {
        long count = count(layout, standing.overflows());
        counted.put(id, contents);
        if (count != standing.overflows()) {
          corrected.put(id, standing.withOverflows(count));
        }
      }
    }
    store.save(corrected);
    countedAt.putAll(counted);
  }

  private long count(Layout layout, long known) throws SQLException {
    try {
      return session.queryOne(NullOverflows.count(layout), row -> row.getLong(1));
    } catch (SQLException e) {
      Failures.rethrowUnlessOfStatement(e);
      // Whatever is wrong with the table holds it at its next change.
      return known;
    }
  }
}
