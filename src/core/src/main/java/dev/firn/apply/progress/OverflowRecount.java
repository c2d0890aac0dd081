package dev.firn.apply.progress;

import dev.firn.apply.round.Round;
import dev.firn.apply.state.ApplySession;
import dev.firn.apply.state.ApplyStateStore;
import dev.firn.apply.state.StatementFailures;
import dev.firn.apply.state.TableWatermark;
import dev.firn.change.TableId;
import dev.firn.change.TableState;
import dev.firn.warehouse.layout.TableLayout;
import dev.firn.warehouse.merge.NullOverflowQuery;
import java.sql.SQLException;
import java.util.HashMap;
import java.util.Map;

/**
 * A merge only adds to a table's count of overflows that left a NULL. This counts those that the
 * table still has, so that it stops needing attention once its values are mended.
 */
public final class OverflowRecount {

  /** Differs whenever a table's rows may. */
  private record Contents(long records, long baseline) {}

  private final ApplySession session;
  private final ApplyStateStore store;
  private final Map<TableId, Contents> countedAt = new HashMap<>();

  public OverflowRecount(ApplySession session, ApplyStateStore store) {
    this.session = session;
    this.store = store;
  }

  /** After the merge, and only if that has woken the warehouse anyway. */
  public void update(Round round) throws SQLException {
    if (round.plans().values().stream()
        .allMatch(plan -> plan.keepsLayout() && plan.records() == 0)) {
      return;
    }
    Map<TableId, TableWatermark> corrected = new HashMap<>();
    Map<TableId, Contents> counted = new HashMap<>();
    for (TableState table : round.checkpoint().tables().values()) {
      TableId id = table.table();
      TableWatermark stored = store.watermarkOf(id);
      TableLayout layout = stored.layout();
      Contents contents = new Contents(stored.records(), stored.baseline());
      boolean moved = !contents.equals(countedAt.get(id));
      if (layout != null
          && (stored.overflows() > 0 || layout.hasShapes())
          && moved
          && !round.held().containsKey(id)) {
        long count = count(layout, stored.overflows());
        counted.put(id, contents);
        if (count != stored.overflows()) {
          corrected.put(id, stored.withOverflows(count));
        }
      }
    }
    store.save(corrected);
    countedAt.putAll(counted);
  }

  private long count(TableLayout layout, long known) throws SQLException {
    try {
      return session.queryOne(NullOverflowQuery.count(layout), row -> row.getLong(1));
    } catch (SQLException e) {
      StatementFailures.rethrowUnlessOfStatement(e);
      // Whatever is wrong with the table holds it at its next change.
      return known;
    }
  }
}
