package dev.firn.apply.plan;

import dev.firn.apply.round.MergePlan;
import dev.firn.apply.round.TableHeldException;
import dev.firn.apply.round.TableHold;
import dev.firn.change.TableState;
import dev.firn.warehouse.kind.TargetKind;
import dev.firn.warehouse.merge.BulkRecord;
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

  /** Of a view or a dynamic table. The latter is computed from all since the last snapshot. */
  static void requireNone(TableState table, TargetKind kind, long watermark) {
    long read = table.baseline() == null ? 0 : table.baseline().startSeq();
    if (table.lastBulkSeq() > Math.max(read, kind.storesRows() ? 0 : watermark)) {
      throw hold(table, "its view or dynamic table needs a record for each row");
    }
  }

  private static TableHeldException hold(TableState table, String obstacle) {
    String cause = "Many of its rows changed at once, and %s.".formatted(obstacle);
    return new TableHeldException(TableHold.needsRows(table, cause));
  }
}
