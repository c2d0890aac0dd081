package dev.firn.transform.action;

import dev.firn.change.Op;
import dev.firn.change.TableId;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import org.apache.camel.Message;
import org.jspecify.annotations.Nullable;

/** One row on its way through a table's steps before Kafka. */
public final class RowInProgress {
  public static final String PROPERTY = "FirnRowInProgress";

  final TableId table;
  final Op op;
  final boolean isBefore;
  private final List<BoundAction> bound;

  /** Each child table's rows, as yet without their parent's key. */
  public final Map<TableId, List<Map<String, @Nullable Object>>> children = new LinkedHashMap<>();

  public Map<String, @Nullable Object> row;
  public TableId destination;
  public boolean leftOut;
  private int done;

  public RowInProgress(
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

  public void describe(Message message) {
    RowMessages.setHeaders(message, table, op, isBefore);
  }

  /** Null once all have run. */
  public @Nullable BoundAction next() {
    return done < bound.size() ? bound.get(done) : null;
  }

  public void advance() {
    BoundAction step = bound.get(done++);
    try {
      step.effect().accept(this);
    } catch (RuntimeException e) {
      throw StepFailedException.of(step.action() + " at " + step.action().where(), e);
    }
  }
}
