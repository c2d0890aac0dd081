package dev.firn.apply.plan;

import dev.firn.apply.round.MergePlan;
import dev.firn.apply.state.ApplySession;
import dev.firn.apply.state.TargetResolver;
import dev.firn.buffer.state.CaptureState;
import dev.firn.change.CapturePhase;
import dev.firn.change.TableId;
import dev.firn.change.TableSnapshot;
import dev.firn.change.TableState;
import dev.firn.config.syntax.ShellQuoting;
import dev.firn.warehouse.TargetMismatchException;
import dev.firn.warehouse.kind.DynamicTable;
import dev.firn.warehouse.layout.TableLayout;
import dev.firn.warehouse.merge.ChangeLogRange;
import dev.firn.warehouse.merge.DuplicateKeyQuery;
import java.sql.SQLException;
import org.jspecify.annotations.Nullable;

/** Holds a table in which {@code table.*.key} would make one row of several. */
record ConfiguredKeyCheck(CaptureState capture, ApplySession session, TargetResolver resolver) {

  /**
   * @param changes all there, and from the start of any snapshot that is yet to be applied
   * @param plan null for a dynamic table
   */
  void requireUnique(TableState table, ChangeLogRange changes, @Nullable MergePlan plan)
      throws SQLException {
    TableId id = table.table();

    if (changes.records() == 0 || !mayRepeat(table)) {
      return;
    }
    TableLayout layout =
        plan != null
            ? plan.evolution().merged()
            : DynamicTable.layoutOf(resolver.target(id), capture.lineage(table), resolver.rule(id));
    TableSnapshot baseline = table.baseline();
    boolean isRead = baseline != null && baseline.startSeq() == changes.after();

    boolean againstTable =
        plan != null && plan.window().sweep() == null && !plan.window().intoEmpty();
    String count =
        DuplicateKeyQuery.count(
            resolver.log(id), layout, changes, isRead ? baseline : null, againstTable);
    if (session.queryOne(count, row -> row.getLong(1)) > 0) {
      throw new TargetMismatchException(
          "Its key (%s) is not unique at the source, so several rows would become one. Choose another in %s; or make it unique, and run `firn snapshot %s`."
              .formatted(
                  String.join(", ", capture.schema(table).key()),
                  resolver.rule(id).settingName("key"),
                  ShellQuoting.quote(id)));
    }
  }

  /**
   * Debezium's topics may have a creation twice, which looks like a second row. So does one whose
   * delete is missing until the next snapshot, which is checked in its turn. Where deletes are
   * never logged, the source's primary key needs no check.
   */
  private boolean mayRepeat(TableState table) {

    return !resolver.rule(table.table()).key().isEmpty()
        && !capture.schema(table).keyless()
        && resolver.kind(table.table()).storesRows()
        && !resolver.readsTopics()
        && table.phase() == CapturePhase.STREAMING
        && (table.streamed()
            || !capture.schema(table).key().equals(capture.schema(table).primaryKey()))
        && table.staleSince() == null;
  }
}
