package dev.firn.transform;

import dev.firn.change.Action;
import dev.firn.change.Column;
import dev.firn.change.Op;
import dev.firn.change.TableSchema;
import dev.firn.source.SourceColumn;
import dev.firn.source.SourceTable;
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
final class LooseAction {
  private record Bound(Passage.Move move, TableSchema after) {}

  private final Action action;
  private final Map<TableSchema, Bound> bySchema = new HashMap<>();

  LooseAction(String kind, Map<String, String> options) {
    action = new Action(kind, options, "After a source kamelet");
    if (kind.equals("route") || kind.equals("unroll")) {
      throw new MisfitException(
          action, "makes tables, so it must be in a before-kafka: route. Move it there.");
    }
  }

  synchronized void apply(Exchange exchange, TableSchema schema) {
    Message message = exchange.getMessage();
    Bound bound = bySchema.computeIfAbsent(schema, first -> bind(exchange.getContext(), first));
    Op op = Op.of(message.getHeader("FirnOp", String.class));
    Map<String, @Nullable Object> row = Rows.map(message.getBody());
    // A delete may have only its key, which decides no condition.
    if (op != Op.TRUNCATE && (op != Op.DELETE || bound.move().byColumn())) {
      if (!bound.move().byColumn() && row.size() < schema.columns().size()) {
        throw new MisfitException(
            action,
            "needs whole rows, and the log has left a large value out. Put it in a before-kafka: route.");
      }
      Passage passage = new Passage(schema.table(), op, false, List.of(bound.move()), row);
      passage.advance();
      if (passage.leftOut) {
        // The sink may have the row from before this update.
        exchange.setRouteStop(op != Op.UPDATE);
        op = Op.DELETE;
        row.keySet().retainAll(schema.key());
      }
    }
    Rows.carry(message, bound.after(), op, row);
  }

  private Bound bind(CamelContext camel, TableSchema schema) {
    Actions.check(camel, action);
    List<SourceColumn> columns =
        schema.columns().stream()
            .map(
                column -> new SourceColumn(column.name(), column.type(), column.sourceType(), true))
            .toList();
    Shape shape =
        new Shape(
            new SourceTable(
                schema.table(),
                columns,
                schema.key(),
                schema.primaryKey(),
                SourceTable.Feed.KEYS,
                null),
            Map.of());
    Passage.Move move = Actions.bind(camel, action, shape);
    if (!shape.unknown.isEmpty()) {
      throw new MisfitException(
          action,
          "names a column that %s lacks. Its columns are %s."
              .formatted(schema.table(), new TreeSet<>(move.types().keySet())));
    }
    List<Column> left =
        shape.fields.stream()
            .map(field -> new Column(0, field.name(), field.type(), field.sourceType()))
            .toList();
    return new Bound(
        move,
        new TableSchema(
            schema.table(), schema.version(), schema.lineage(), left, shape.key, shape.primaryKey));
  }
}
