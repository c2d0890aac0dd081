package dev.firn.transform;

import dev.firn.change.Op;
import dev.firn.change.TableId;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import org.apache.camel.Message;
import org.jspecify.annotations.Nullable;

/** One row on its way through a table's steps before Kafka. */
final class RowInProgress {
  static final String PROPERTY = "FirnRowInProgress";

  final TableId table;
  final Op op;
  final boolean isBefore;
  private final List<BoundAction> bound;

  /** Each child table's rows, as yet without their parent's key. */
  final Map<TableId, List<Map<String, @Nullable Object>>> children = new LinkedHashMap<>();

  Map<String, @Nullable Object> row;
  TableId destination;
  boolean leftOut;
  private int done;

  RowInProgress(
      TableId table,
      Op op,
      boolean isBefore,
      List<BoundAction> bound,
      Map<String, @Nullable Object> row) {
    this.table = table;
    this.op = op;
    this.isBefore = isBefore;
    this.bound = bound;
    this.row = row;
    this.destination = table;
  }

  void describe(Message message) {
    Rows.describe(message, table, op, isBefore);
  }

  /** Null once all have run. */
  @Nullable BoundAction next() {
    return done < bound.size() ? bound.get(done) : null;
  }

  void advance() {
    BoundAction step = bound.get(done++);
    try {
      step.effect().accept(this);
    } catch (RuntimeException e) {
      throw StepFailure.of(step.action() + " at " + step.action().where(), e);
    }
  }
}
