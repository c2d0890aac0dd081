package dev.firn.apply;

import dev.firn.buffer.state.CaptureState;
import dev.firn.change.Phase;
import dev.firn.change.Snapshot;
import dev.firn.change.TableId;
import dev.firn.change.TableState;
import dev.firn.warehouse.DuplicateKeys;
import dev.firn.warehouse.DynamicTable;
import dev.firn.warehouse.Layout;
import dev.firn.warehouse.Span;
import dev.firn.warehouse.UnfitException;
import java.sql.SQLException;
import org.jspecify.annotations.Nullable;

/** Holds a table in which {@code table.*.key} would make one row of several. */
record ChosenKeys(CaptureState capture, Session session, Destinations destinations) {

  /**
   * @param changes all there, and from the start of any snapshot that is yet to be applied
   * @param plan null for a dynamic table
   */
  void requireUnique(TableState table, Span changes, @Nullable Plan plan) throws SQLException {
    TableId id = table.table();

    if (changes.records() == 0 || !mayRepeat(table)) {
      return;
    }
    Layout layout =
        plan != null
            ? plan.evolution().merged()
            : DynamicTable.layoutOf(
                destinations.target(id), capture.lineage(table), destinations.rule(id));
    Snapshot baseline = table.baseline();
    boolean isRead = baseline != null && baseline.startSeq() == changes.after();

    boolean againstTable =
        plan != null && plan.window().sweep() == null && !plan.window().intoEmpty();
    String count =
        DuplicateKeys.count(
            destinations.log(id), layout, changes, isRead ? baseline : null, againstTable);
    if (session.queryOne(count, row -> row.getLong(1)) > 0) {
      throw new UnfitException(
          "Its key (%s) is not unique at the source, so several rows would become one. Choose another in %s; or make it unique, and run `firn snapshot %s`."
              .formatted(
                  String.join(", ", capture.schema(table).key()),
                  destinations.rule(id).settingName("key"),
                  id));
    }
  }

  /**
   * Debezium's topics may have a creation twice, which looks like a second row. So does one whose
   * delete is missing until the next snapshot, which is checked in its turn.
   */
  private boolean mayRepeat(TableState table) {

    return !destinations.rule(table.table()).key().isEmpty()
        && !capture.schema(table).keyless()
        && destinations.kind(table.table()).storesRows()
        && !destinations.readsTopics()
        && table.phase() == Phase.STREAMING
        && table.staleSince() == null;
  }
}
