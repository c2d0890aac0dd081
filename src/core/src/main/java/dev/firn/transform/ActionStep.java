package dev.firn.transform;

import dev.firn.change.TableSchema;
import dev.firn.transform.action.ActionAfterSource;
import dev.firn.transform.action.BoundAction;
import dev.firn.transform.action.RowInProgress;
import dev.firn.transform.action.RowMessages;
import dev.firn.transform.action.StepMismatchException;
import java.util.Map;
import java.util.TreeMap;
import java.util.function.Supplier;
import org.apache.camel.Exchange;
import org.apache.camel.Message;
import org.apache.camel.Processor;
import org.apache.camel.util.function.Suppliers;

/** The one step of each action kamelet. Its properties are the kamelet's parameters. */
public final class ActionStep implements Processor {
  /** What the kamelets call their bean. */
  static final String BEAN = "firnAction";

  private final Map<String, String> options = new TreeMap<>();
  private final Supplier<ActionAfterSource> afterSource =
      Suppliers.memorize(() -> new ActionAfterSource(this.kind, options));
  private String kind = "";

  public void setKind(String kind) {
    this.kind = kind;
  }

  public Map<String, String> getOptions() {
    return options;
  }

  @Override
  public void process(Exchange exchange) {
    RouteOutline outline = exchange.getProperty(RouteOutline.PROPERTY, RouteOutline.class);
    if (outline != null) {
      outline.addAction(kind, options);
      return;
    }
    RowInProgress current = exchange.getProperty(RowInProgress.PROPERTY, RowInProgress.class);
    if (current == null
        && exchange.getMessage().getHeader(RowMessages.SCHEMA) instanceof TableSchema schema) {
      afterSource.get().apply(exchange, schema);
      return;
    }
    BoundAction step = current == null ? null : current.next();
    if (current == null
        || step == null
        || !step.action().kind().equals(kind)
        || !step.action().options().equals(options)) {
      throw new StepMismatchException(
          "firn-%s-action must be a step of a before-kafka: route, and not inside a choice, filter or other block. Move it there."
              .formatted(kind));
    }
    Message message = exchange.getMessage();
    if (message.getBody() != null) {
      current.row = RowMessages.readFromSteps(message.getBody(), current.row, step.types());
      current.advance();
      message.setBody(current.leftOut ? null : RowMessages.copyForSteps(current.row));
    }
    exchange.setRouteStop(message.getBody() == null);
  }
}
