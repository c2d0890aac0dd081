package dev.firn.transform;

import dev.firn.change.ActionCall;
import dev.firn.change.Digests;
import dev.firn.change.Op;
import dev.firn.change.StepEffects;
import dev.firn.change.TableId;
import dev.firn.change.TableSchema;
import dev.firn.change.ValueType;
import dev.firn.source.SourceTable;
import dev.firn.transform.action.ActionExpression;
import dev.firn.transform.action.NumericComparisons;
import dev.firn.transform.action.RowMessages;
import dev.firn.transform.action.StepFailedException;
import dev.firn.transform.action.TableShapeBuilder;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.TreeSet;
import java.util.function.Consumer;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.apache.camel.CamelContext;
import org.apache.camel.Exchange;
import org.apache.camel.support.DefaultExchange;
import org.jspecify.annotations.Nullable;

/** All of the user's steps for one table at one hook. */
public final class TableSteps {
  private final List<HookRoute> routes;

  TableSteps(List<HookRoute> routes) {
    this.routes = routes;
  }

  public boolean isEmpty() {
    return routes.isEmpty();
  }

  public List<ActionCall> actions() {
    return routes.stream().flatMap(route -> route.outline().actions.stream()).toList();
  }

  /** The same from run to run while the steps and their parameters are; empty for none. */
  public String fingerprint() {
    return isEmpty() ? "" : Digests.hex(text());
  }

  /** Whether any step may refer to the column. */
  public boolean mentionsColumn(String column) {
    return ActionExpression.mentions(text(), column);
  }

  /** The same of those that are not built-in actions. */
  public boolean ownStepsMention(String column) {
    return routes.stream()
        .flatMap(route -> route.outline().ownSteps.stream())
        .anyMatch(step -> ActionExpression.mentions(step.text(), column));
  }

  /** A digest of each route that may drop rows. What a step of the user's own does is unknown. */
  public Set<String> filterRoutes() {
    return routes.stream()
        .filter(
            route -> !route.outline().ownSteps.isEmpty() || conditions(route).findAny().isPresent())
        .map(route -> Digests.hex(route.hook() + route.outline().text))
        .collect(Collectors.toCollection(TreeSet::new));
  }

  /** Whether a step that may drop rows refers to the column. */
  public boolean filtersMention(String column) {
    return ownStepsMention(column)
        || routes.stream()
            .flatMap(TableSteps::conditions)
            .anyMatch(condition -> ActionExpression.mentions(condition, column));
  }

  private static Stream<String> conditions(HookRoute route) {
    return route.outline().actions.stream()
        .filter(action -> action.kind().equals("filter"))
        .map(action -> action.option("condition"));
  }

  /** Without the routes whose steps the others have too. */
  public TableSteps without(TableSteps others) {
    List<HookRoute> rest = new ArrayList<>(routes);
    for (HookRoute other : others.routes) {
      rest.removeIf(route -> route.outline().text.compareTo(other.outline().text) == 0);
    }
    return new TableSteps(rest);
  }

  /** Whether the action's route has a pattern or a list, and not just one table's name. */
  public boolean isForManyTables(ActionCall action) {
    return routesWith(action).anyMatch(route -> route.tables().matches(".*[*,].*"));
  }

  /** Whether the action's route is marked as naming columns that are yet to come. */
  public boolean isOptional(ActionCall action) {
    return routesWith(action).anyMatch(HookRoute::optional);
  }

  private Stream<HookRoute> routesWith(ActionCall action) {
    return routes.stream().filter(route -> route.outline().actions.contains(action));
  }

  /** The further tables that the steps make of this one. */
  public List<TableId> tablesMadeOf(TableId table) {
    return actions().stream()
        .filter(action -> action.options().containsKey("table"))
        .map(action -> TableShapeBuilder.tableMadeBy(action, table))
        .toList();
  }

  /**
   * Fits the steps to a table.
   *
   * @param names what the steps call each of its columns
   * @throws IncompatibleStepsException if they cannot be right for it
   */
  public TransformPlan plan(SourceTable table, Map<String, String> names) {
    List<RouteOutline.OwnStep> own =
        routes.stream().flatMap(route -> route.outline().ownSteps.stream()).toList();
    CamelContext camel = isEmpty() ? null : routes.get(0).camel();
    TransformPlan plan =
        new TransformPlan(camel, table, names, actions(), own.isEmpty() ? null : this);
    for (RouteOutline.OwnStep step : own) {
      NumericComparisons.requireSound(step.text(), plan.types(), step.where() + ": this step");
    }
    return plan;
  }

  /**
   * Runs the steps before Snowflake.
   *
   * @return null if they left the change out
   * @throws StepFailedException if one failed, or they did what the table cannot follow
   */
  public @Nullable Map<String, @Nullable Object> edit(
      TableSchema schema, Op op, Map<String, @Nullable Object> row) {
    return edit(schema, op, op == Op.DELETE, row);
  }

  /** As {@link #edit}, for the row before an update. */
  public @Nullable Map<String, @Nullable Object> editBefore(
      TableSchema schema, Map<String, @Nullable Object> row) {
    return edit(schema, Op.UPDATE, true, row);
  }

  private @Nullable Map<String, @Nullable Object> edit(
      TableSchema schema, Op op, boolean isBefore, Map<String, @Nullable Object> row) {
    Object body;
    try {
      body =
          send(
              row,
              exchange ->
                  RowMessages.setHeaders(exchange.getMessage(), schema.table(), op, isBefore));
    } catch (StepFailedException e) {
      throw row.size() >= schema.columns().size()
          ? e
          : new StepFailedException(
              e.getMessage()
                  + ", on a change that has only some columns. Have it pass over those that are absent");
    }
    if (body == null) {
      return null;
    }
    Map<String, ValueType> types = new HashMap<>();
    schema.columns().forEach(column -> types.put(column.name(), column.type()));
    Map<String, @Nullable Object> edited = RowMessages.readFromSteps(body, row, types);
    if (op == Op.TRUNCATE) {
      return row;
    }

    for (String name : StepEffects.between(row, edited).columns()) {
      if (types.containsKey(name) && !row.containsKey(name)) {
        // A step cannot tell an absent value from null, and must not overwrite it.
        edited.remove(name);
      } else if (!types.containsKey(name)) {
        throw new StepFailedException(
            "a step added the column %s. Declare it with firn-add-column-action in a before-kafka: route"
                .formatted(name));
      } else if (schema.key().contains(name)) {
        throw new StepFailedException("a step changed %s, which is in the key".formatted(name));
      }
    }
    return edited;
  }

  /** The body that the routes leave; null if one stopped the row. */
  @Nullable Object send(Map<String, @Nullable Object> row, Consumer<Exchange> setUp) {
    Object body = RowMessages.copyForSteps(row);
    for (HookRoute route : routes) {
      Exchange exchange = new DefaultExchange(route.camel());
      setUp.accept(exchange);
      exchange.getMessage().setBody(body);
      route.send(exchange);
      body = exchange.getMessage().getBody();
      if (body == null || exchange.isRouteStop()) {
        return null;
      }
    }
    return body;
  }

  private String text() {
    return routes.stream().map(route -> route.outline().text).collect(Collectors.joining());
  }
}
