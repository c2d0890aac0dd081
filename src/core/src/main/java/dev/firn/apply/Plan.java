package dev.firn.apply;

import dev.firn.change.Checkpoint;
import dev.firn.change.Snapshot;
import dev.firn.change.TableId;
import dev.firn.change.TableSchema;
import dev.firn.change.TableState;
import dev.firn.warehouse.Evolution;
import dev.firn.warehouse.ExistingColumn;
import dev.firn.warehouse.Renames;
import dev.firn.warehouse.Slot;
import dev.firn.warehouse.Target;
import dev.firn.warehouse.Window;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * What a round is to do with one warehouse table.
 *
 * @param standing where it starts from; its layout has only the columns that exist
 * @param existing the table's columns, none if it is to be made; null if it keeps its layout
 */
record Plan(
    TableState table,
    TableSchema schema,
    Standing standing,
    @Nullable List<ExistingColumn> existing,
    Evolution evolution,
    Window window) {

  TableId id() {
    return table.table();
  }

  Target target() {
    return evolution.prepared().target();
  }

  /** Whether it only applies changes to a table that keeps its shape and key. */
  boolean isRoutine() {
    return existing == null;
  }

  Plan with(Window counted) {
    return new Plan(table, schema, standing, existing, evolution, counted);
  }

  long records() {
    return window.changes().records() + (window.past() == null ? 0 : window.past().records());
  }

  /** The watermark that commits with the changes. */
  Standing reached(Checkpoint checkpoint) {
    Snapshot sweep = window.sweep();
    boolean rebuilt = sweep != null && sweep.startSeq() == window.changes().after();
    List<String> names = evolution.merged().slots().stream().map(Slot::name).toList();
    return new Standing(
        evolution.finished(),
        Renames.between(evolution.merged(), evolution.finished(), inTableOrder(names)),
        checkpoint.epoch(),
        checkpoint.seq(),
        table.records(),
        sweep == null ? standing.baseline() : sweep.startSeq(),
        checkpoint.timeOf(table),
        (rebuilt ? 0 : standing.overflows()) + window.changes().overflows(),
        standing.purgeable());
  }

  private List<String> inTableOrder(List<String> names) {
    return existing == null ? names : ExistingColumn.names(existing);
  }

  /** Once the DDL before the transaction has given the table these columns. */
  Plan prepared(List<ExistingColumn> columns) {
    return new Plan(table, schema, standing, columns, evolution, window);
  }
}
