package dev.firn.transform.action;

import static dev.firn.change.ColumnErasure.NONE;

import dev.firn.change.ActionCall;
import dev.firn.change.Column;
import dev.firn.change.Op;
import dev.firn.change.TableId;
import dev.firn.change.TableSchema;
import dev.firn.source.SourceColumn;
import dev.firn.source.SourceTable;
import dev.firn.source.SourceTable.RowImage;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.TreeSet;
import org.apache.camel.CamelContext;
import org.apache.camel.Exchange;
import org.apache.camel.Message;
import org.jspecify.annotations.Nullable;

/**
 * An action after a source kamelet, where no table is made from its shape. The message carries its
 * schema along, and each action hands the next one the schema that it leaves.
 */
public final class ActionAfterSource {
  private record Bound(BoundAction step, TableSchema after) {}

  private final ActionCall action;
  private final Map<TableSchema, Bound> bySchema = new HashMap<>();

  public ActionAfterSource(String kind, Map<String, String> options) {
    action = new ActionCall(kind, options, "After a source kamelet");
    if (kind.equals("route") || kind.equals("unroll")) {
      throw new StepMismatchException(
          action, "makes tables, so it must be in a before-kafka: route. Move it there.");
    }
  }

  public synchronized void apply(Exchange exchange, TableSchema schema) {
    Message message = exchange.getMessage();
    Bound bound = bySchema.computeIfAbsent(schema, first -> bind(exchange.getContext(), first));
    Op op = Op.of(message.getHeader("FirnOp", String.class));
    Map<String, @Nullable Object> row = RowMessages.map(message.getBody());
    // A delete may have only its key, which decides no condition.
    if (op != Op.TRUNCATE && (op != Op.DELETE || bound.step().byColumn())) {
      if (!bound.step().byColumn() && row.size() < schema.columns().size()) {
        throw new StepMismatchException(
            action,
            "needs whole rows, and the log has left a large value out. Put it in a before-kafka: route.");
      }
      RowInProgress current =
          new RowInProgress(schema.table(), op, false, List.of(bound.step()), row);
      current.advance();
      if (current.leftOut) {
        // The sink may have the row from before this update.
        exchange.setRouteStop(op != Op.UPDATE);
        op = Op.DELETE;
        row.keySet().retainAll(schema.key());
      }
    }
    RowMessages.setChange(message, bound.after(), op, row);
  }

  private Bound bind(CamelContext camel, TableSchema schema) {
    ActionBinder.check(camel, action);
    TableId id = schema.table();
    List<SourceColumn> columns =
        schema.columns().stream()
            .map(each -> new SourceColumn(each.name(), each.type(), each.sourceType(), true))
            .toList();
    SourceTable table =
        new SourceTable(id, columns, schema.key(), schema.primaryKey(), RowImage.KEYS, null);
    TableShapeBuilder shape = new TableShapeBuilder(table, Map.of());
    BoundAction step = ActionBinder.bind(camel, action, shape);
    if (!shape.unknown.isEmpty()) {
      throw new StepMismatchException(
          action,
          "names a column that %s lacks. Its columns are %s."
              .formatted(id, new TreeSet<>(step.types().keySet())));
    }
    List<Column> left =
        shape.fields.stream()
            .map(field -> new Column(0, field.name(), field.type(), field.sourceType()))
            .toList();
    return new Bound(
        step,
        new TableSchema(
            id, schema.version(), schema.lineage(), left, shape.key, shape.primaryKey, NONE));
  }
}
