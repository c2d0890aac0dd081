package dev.firn.transform;

import dev.firn.change.ActionCall;
import dev.firn.change.TableId;
import dev.firn.config.TableReferences;
import dev.firn.config.TableReferences.ColumnReference;
import dev.firn.config.syntax.NameList;
import dev.firn.config.syntax.NamePattern;
import dev.firn.transform.action.ActionBinder;
import dev.firn.transform.action.StepFailedException;
import dev.firn.transform.action.StepMismatchException;
import java.util.ArrayList;
import java.util.Collection;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.RejectedExecutionException;
import org.apache.camel.CamelContext;
import org.apache.camel.Consumer;
import org.apache.camel.Exchange;
import org.apache.camel.support.DefaultExchange;

/**
 * One of the user's routes from a hook.
 *
 * @param tables patterns, with commas between them
 * @param optional whether its tables and columns may be yet to come
 */
record HookRoute(
    String hook, String tables, boolean optional, Consumer consumer, RouteOutline outline) {

  private static final Set<String> HIDING = Set.of("mask", "hash", "drop-columns");

  CamelContext camel() {
    return consumer.getEndpoint().getCamelContext();
  }

  List<NamePattern> patterns() {
    return NameList.split(tables).stream().map(NamePattern::of).toList();
  }

  boolean takes(TableId table) {
    return patterns().stream().anyMatch(pattern -> pattern.matches(table.toString()));
  }

  /** Fills in its outline, and refuses what cannot be right for any table. */
  void inspect(Collection<String> sources) {
    Exchange exchange = new DefaultExchange(camel());
    exchange.setProperty(RouteOutline.PROPERTY, outline);
    exchange.getMessage().setBody(Map.of());
    try {
      send(exchange);
    } catch (StepFailedException e) {
      throw new StepMismatchException(
          e.getMessage() + ". Does it call a route that does not exist?");
    }
    for (NamePattern pattern : patterns()) {
      if (!sources.isEmpty() && !pattern.canMatchTableOf(sources)) {
        throw new StepMismatchException(
            "%s: %s:%s can match no table. Write source.schema.table, with * as a wildcard. The sources are: %s."
                .formatted(outline.where, hook, pattern, String.join(", ", sources)));
      }
    }
    for (ActionCall action : outline.actions) {
      if (hook.equals(TransformHooks.BEFORE_SNOWFLAKE)) {
        throw new StepMismatchException(
            action,
            "cannot run before Snowflake, where Kafka already has the values and the table's shape, and a change may be part of a row. Start the route from %s:%s."
                .formatted(TransformHooks.BEFORE_KAFKA, tables));
      }
      ActionBinder.check(camel(), action);
    }
  }

  /** Throws what a step has failed with. */
  void send(Exchange exchange) {
    exchange.setProperty(StepInterceptor.WHERE, this);
    try {
      consumer.getProcessor().process(exchange);
    } catch (Exception e) {
      exchange.setException(e);
    }
    // A handler of the user's must not pass a row on that has missed some of its steps.
    Exception failure =
        exchange.getException() == null
                && Boolean.TRUE.equals(exchange.getExchangeExtension().getErrorHandlerHandled())
            ? exchange.getProperty(Exchange.EXCEPTION_CAUGHT, Exception.class)
            : exchange.getException();
    if (failure != null && camel().isStopping()) {
      throw new RejectedExecutionException("Firn stopped while a row was in its steps");
    } else if (failure != null) {
      throw StepFailedException.of(
          "the step at " + exchange.getProperty(StepInterceptor.WHERE), failure);
    }
  }

  /** What it names, but for the columns that actions have made, which no source has. */
  TableReferences references(Set<String> made) {
    List<ColumnReference> columns = new ArrayList<>();
    for (ActionCall action : outline.actions) {
      for (String name : ActionBinder.list(action, "columns")) {
        if (HIDING.contains(action.kind()) && made.stream().noneMatch(name::equalsIgnoreCase)) {
          columns.add(new ColumnReference(action + " from " + this, name, true));
        }
      }
    }
    return new TableReferences(
        "A " + hook + ": route", patterns(), columns, "write " + this + "?optional=true");
  }

  /** Its URI, without options. The stored keys of unmatched names contain it. */
  @Override
  public String toString() {
    return hook + ":" + tables;
  }
}
