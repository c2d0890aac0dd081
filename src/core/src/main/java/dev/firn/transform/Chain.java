package dev.firn.transform;

import dev.firn.change.Action;
import dev.firn.change.TableId;
import dev.firn.config.NameList;
import dev.firn.config.NamePattern;
import dev.firn.config.TableReferences;
import java.util.ArrayList;
import java.util.List;
import java.util.Set;
import java.util.concurrent.RejectedExecutionException;
import org.apache.camel.CamelContext;
import org.apache.camel.Exchange;
import org.apache.camel.Processor;

/**
 * One of the user's routes from a place.
 *
 * @param tables patterns, with commas between them
 * @param optional whether its tables and columns may be yet to come
 */
record Chain(
    String from,
    String tables,
    boolean optional,
    Processor route,
    Survey survey,
    CamelContext camel) {

  private static final Set<String> HIDING = Set.of("mask", "hash", "drop-columns");

  boolean takes(TableId table) {
    return patterns().stream().anyMatch(pattern -> takes(pattern, table));
  }

  private static boolean takes(String pattern, TableId table) {
    return NamePattern.of(pattern).matches(table.toString());
  }

  static boolean mayTake(String pattern, String source) {
    return pattern.matches("[^.]*\\*.*")
        || (names(pattern, source) && pattern.matches(".*(\\*|\\..*\\.).*"));
  }

  private static boolean names(String pattern, String source) {
    return pattern.split("\\.", 2)[0].equalsIgnoreCase(source);
  }

  /** Throws what a step has failed with. */
  void send(Exchange exchange) {
    exchange.setProperty(StepWatch.WHERE, from);
    try {
      route.process(exchange);
    } catch (Exception e) {
      exchange.setException(e);
    }
    // A handler of the user's must not pass a row on that has missed some of its steps.
    Exception failure =
        exchange.getException() == null
                && Boolean.TRUE.equals(exchange.getExchangeExtension().getErrorHandlerHandled())
            ? exchange.getProperty(Exchange.EXCEPTION_CAUGHT, Exception.class)
            : exchange.getException();
    if (failure != null && camel.isStopping()) {
      throw new RejectedExecutionException("Firn stopped while a row was in its steps");
    } else if (failure != null) {
      throw StepFailure.of("the step at " + exchange.getProperty(StepWatch.WHERE), failure);
    }
  }

  List<String> patterns() {
    return NameList.split(tables);
  }

  /**
   * @param made the columns that actions add or rename, which no source has
   */
  TableReferences references(Set<String> made) {
    List<TableReferences.ColumnReference> columns = new ArrayList<>();
    for (Action action : survey.actions) {
      if (HIDING.contains(action.kind())) {
        Actions.list(action, "columns").stream()
            .filter(name -> made.stream().noneMatch(name::equalsIgnoreCase))
            .forEach(
                name ->
                    columns.add(
                        new TableReferences.ColumnReference(action + " from " + from, name, true)));
      }
    }
    return new TableReferences(
        "A " + from.substring(0, from.indexOf(':') + 1) + " route",
        patterns().stream().map(NamePattern::of).toList(),
        columns,
        "write " + from + "?optional=true");
  }
}
