package dev.firn.apply;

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
final class ChosenKeys {
  private ChosenKeys() {}

  /**
   * @param changes all there, and from the start of any snapshot that is yet to be applied
   * @param plan null for a dynamic table
   */
  static void requireUnique(Parts parts, TableState table, Span changes, @Nullable Plan plan)
      throws SQLException {
    TableId id = table.table();
    Destinations destinations = parts.destinations();
    if (changes.records() == 0 || !mayRepeat(parts, table)) {
      return;
    }
    Layout layout =
        plan != null
            ? plan.evolution().merged()
            : DynamicTable.of(
                    destinations.target(id), parts.lineage(table), destinations.rule(id), 0, null)
                .layout();
    Snapshot baseline = table.baseline();
    boolean isRead = baseline != null && baseline.startSeq() == changes.after();

    boolean againstTable =
        plan != null && plan.window().sweep() == null && !plan.window().intoEmpty();
    String count =
        DuplicateKeys.count(
            destinations.log(id), layout, changes, isRead ? baseline : null, againstTable);
    if (parts.session().query(count, row -> row.getLong(1)).get(0) > 0) {
      throw new UnfitException(
          "Its key (%s) is not unique at the source, so several rows would become one. Choose another in %s; or make it unique, and run `firn snapshot %s`."
              .formatted(
                  String.join(", ", parts.schema(table).key()),
                  destinations.rule(id).settingName("key"),
                  id));
    }
  }

  /**
   * Debezium's topics may have a creation twice, which looks like a second row. So does one whose
   * delete is missing until the next snapshot, which is checked in its turn.
   */
  private static boolean mayRepeat(Parts parts, TableState table) {
    Destinations destinations = parts.destinations();
    return !destinations.rule(table.table()).key().isEmpty()
        && !parts.schema(table).keyless()
        && !destinations.isLog(table.table())
        && !destinations.readsTopics()
        && table.phase() == Phase.STREAMING
        && table.staleSince() == null;
  }
}
