package dev.firn.warehouse.merge;

import dev.firn.change.BulkChange;
import dev.firn.change.Op;
import dev.firn.change.RowFilter;
import dev.firn.warehouse.SnowflakeTypes;
import dev.firn.warehouse.changelog.BulkShape;
import dev.firn.warehouse.layout.TableLayout;
import dev.firn.warehouse.layout.TargetColumn;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/**
 * A record of a change log that is about many rows, and so cuts its range in two.
 *
 * @param shape null where the loader has left it out, since the table needed each row
 */
public record BulkRecord(long seq, Op op, @Nullable BulkShape shape) {
  static BulkRecord truncation(long seq) {
    return new BulkRecord(
        seq,
        Op.TRUNCATE,
        new BulkShape(BulkChange.Kind.REMOVE, RowFilter.all(), Map.of(), List.of()));
  }

  /** Why a table with this layout cannot follow it; null if it can. */
  public @Nullable String obstacle(TableLayout layout) {
    if (shape == null) {
      return "its steps before Snowflake, or its mode, needed each row";
    } else if (shape.kind() == BulkChange.Kind.UPDATE) {
      return "each of them needs a record";
    }
    boolean comparable =
        shape.tested().entrySet().stream()
            .allMatch(
                tested ->
                    layout
                        .slot(tested.getKey())
                        .filter(slot -> slot.type().kind() == tested.getValue())
                        .filter(BulkRecord::keepsOverflows)
                        .isPresent());
    return comparable ? null : "a column that tells which they are has changed since";
  }

  /** One that is about to be dropped has lost them. */
  private static boolean keepsOverflows(TargetColumn slot) {
    return slot.overflowKey() != null || !SnowflakeTypes.overflowsAsKey(slot.type());
  }

  public boolean sets(TargetColumn slot) {
    return shape != null && shape.set().contains(slot.id());
  }
}
