package dev.firn.apply.plan;

import java.util.List;
import dev.firn.apply.round.TableHold;
import dev.firn.apply.round.TableHeldException;
import dev.firn.warehouse.merge.BulkRecord;
import dev.firn.apply.round.MergePlan;
import dev.firn.change.TableState;
import dev.firn.warehouse.kind.TargetKind;
import dev.firn.warehouse.merge.ChangeLogRange;
/**
 * Holds a table that cannot follow a record about many rows, until a snapshot has made that record
 * needless. Capture sends none once it knows of the obstacle.
 */
final class BulkChangeCheck {
  private BulkChangeCheck() {}

  static void requireApplicable(MergePlan plan, ChangeLogRange changes) {
    for (BulkRecord record : changes.bulkChanges()) {
      String obstacle = record.obstacle(plan.evolution().merged());
      if (obstacle != null) {
        throw hold(plan.table(), obstacle);
      }
    }
  }

  private static TableHeldException hold(TableState table, String obstacle) {
    String cause = "Many of its rows changed at once, and %s.".formatted(obstacle);
    return new TableHeldException(
        new TableHold(TableHold.Kind.CHUNKS_GONE, cause, table, List.of(), null, null));
  }
}
