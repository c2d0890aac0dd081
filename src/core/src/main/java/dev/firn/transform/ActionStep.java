package dev.firn.transform;

import static java.util.Objects.requireNonNull;

import dev.firn.change.TableSchema;
import java.util.Map;
import java.util.TreeMap;
import java.util.concurrent.atomic.AtomicReference;
import org.apache.camel.Exchange;
import org.apache.camel.Message;
import org.apache.camel.Processor;
import org.jspecify.annotations.Nullable;

/** The one step of each action kamelet. Its properties are the kamelet's parameters. */
public final class ActionStep implements Processor {
  /** What the kamelets call their bean. */
  static final String BEAN = "firnAction";

  private final Map<String, String> options = new TreeMap<>();
  private final AtomicReference<@Nullable LooseAction> loose = new AtomicReference<>();
  private String kind = "";

  public void setKind(String kind) {
    this.kind = kind;
  }

  public Map<String, String> getOptions() {
    return options;
  }

  @Override
  public void process(Exchange exchange) {
    Survey survey = exchange.getProperty(Survey.PROPERTY, Survey.class);
    if (survey != null) {
      survey.found(kind, options);
      return;
    }
    Passage passage = exchange.getProperty(Passage.PROPERTY, Passage.class);
    if (passage == null
        && exchange.getMessage().getHeader(Rows.SHAPE) instanceof TableSchema schema) {
      requireNonNull(
              loose.updateAndGet(made -> made == null ? new LooseAction(kind, options) : made))
          .apply(exchange, schema);
      return;
    }
    Passage.Move move =
        passage == null || passage.done == passage.moves.size()
            ? null
            : passage.moves.get(passage.done);
    if (passage == null
        || move == null
        || !move.action().kind().equals(kind)
        || !move.action().options().equals(options)) {
      throw new MisfitException(
          "firn-%s-action must be a step of a before-kafka: route, and not inside a choice, filter or other block. Move it there."
              .formatted(kind));
    }
    Message message = exchange.getMessage();
    if (message.getBody() != null) {
      passage.row = Rows.takeBack(message.getBody(), passage.row, move.types());
      passage.advance();
      message.setBody(passage.leftOut ? null : Rows.lend(passage.row));
    }
    exchange.setRouteStop(message.getBody() == null);
  }
}
