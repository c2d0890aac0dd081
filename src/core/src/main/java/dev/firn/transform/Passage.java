package dev.firn.transform;

import dev.firn.change.Action;
import dev.firn.change.Op;
import dev.firn.change.TableId;
import dev.firn.change.ValueType;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import org.apache.camel.Message;
import org.jspecify.annotations.Nullable;

/** One row on its way through a table's steps before Kafka. */
final class Passage {
  static final String PROPERTY = "FirnPassage";

  final TableId table;
  final Op op;
  final boolean isBefore;
  final List<Move> moves;

  /** Each child table's rows, as yet without their parent's key. */
  final Map<TableId, List<Map<String, @Nullable Object>>> children = new LinkedHashMap<>();

  Map<String, @Nullable Object> row;
  TableId destination;
  boolean leftOut;
  int done;

  /**
   * What an action does to a row.
   *
   * @param types of the columns that it finds
   * @param byColumn whether it works on each value alone, and so on a part of a row too
   */
  record Move(
      Action action,
      Map<String, ValueType> types,
      boolean byColumn,
      java.util.function.Consumer<Passage> effect) {}

  Passage(
      TableId table, Op op, boolean isBefore, List<Move> moves, Map<String, @Nullable Object> row) {
    this.table = table;
    this.op = op;
    this.isBefore = isBefore;
    this.moves = moves;
    this.row = row;
    this.destination = table;
  }

  void describe(Message message) {
    Rows.describe(message, table, op);
    message.setHeader(Rows.IMAGE, isBefore ? "before" : "after");
  }

  void advance() {
    Move move = moves.get(done++);
    try {
      move.effect().accept(this);
    } catch (RuntimeException e) {
      throw StepFailure.of(move.action() + " at " + move.action().where(), e);
    }
  }
}
