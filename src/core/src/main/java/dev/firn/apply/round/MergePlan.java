package dev.firn.apply.round;

import dev.firn.apply.state.TableWatermark;
import dev.firn.change.Checkpoint;
import dev.firn.change.TableId;
import dev.firn.change.TableSchema;
import dev.firn.change.TableSnapshot;
import dev.firn.change.TableState;
import dev.firn.snowflake.sql.QualifiedName;
import dev.firn.snowflake.sql.TableColumn;
import dev.firn.warehouse.layout.ColumnRenames;
import dev.firn.warehouse.layout.LayoutEvolution;
import dev.firn.warehouse.layout.TargetColumn;
import dev.firn.warehouse.merge.ApplyWindow;
import dev.firn.warehouse.merge.ChangeLogRange;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * What a round is to do with one warehouse table.
 *
 * @param start where it starts from; its layout has only the columns that exist
 * @param existing the table's columns, none if it is to be made; null if it keeps its layout
 */
public record MergePlan(
    TableState table,
    TableSchema schema,
    TableWatermark start,
    @Nullable List<TableColumn> existing,
    LayoutEvolution evolution,
    ApplyWindow window) {

  public TableId id() {
    return table.table();
  }

  public QualifiedName target() {
    return evolution.prepared().target();
  }

  /** Whether it only applies changes to a table that keeps its columns and key. */
  public boolean keepsLayout() {
    return existing == null;
  }

  public MergePlan with(ApplyWindow counted) {
    return new MergePlan(table, schema, start, existing, evolution, counted);
  }

  public long records() {
    return window.ranges().stream().mapToLong(ChangeLogRange::records).sum();
  }

  /** The watermark that commits with the changes. */
  public TableWatermark reached(Checkpoint checkpoint) {
    TableSnapshot sweep = window.sweep();
    boolean rebuilt = sweep != null && sweep.startSeq() == window.changes().after();
    List<String> inTableOrder =
        existing == null
            ? evolution.merged().slots().stream().map(TargetColumn::name).toList()
            : TableColumn.names(existing);
    return new TableWatermark(
        evolution.finished(),
        ColumnRenames.between(evolution.merged(), evolution.finished(), inTableOrder),
        checkpoint.epoch(),
        Math.max(start.watermark(), checkpoint.of(table).seq()),
        table.records(),
        sweep == null ? start.baseline() : sweep.startSeq(),
        checkpoint.timeOf(table),
        (rebuilt ? 0 : start.overflows()) + window.overflows(),
        start.purgeable());
  }

  /** Once the DDL before the transaction has given the table these columns. */
  public MergePlan prepared(List<TableColumn> columns) {
    return new MergePlan(table, schema, start, columns, evolution, window);
  }
}
