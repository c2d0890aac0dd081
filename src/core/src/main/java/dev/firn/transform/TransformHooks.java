package dev.firn.transform;

import static java.util.Objects.requireNonNull;

import dev.firn.change.ActionCall;
import dev.firn.change.TableId;
import dev.firn.config.TableReferences;
import dev.firn.config.syntax.NameList;
import dev.firn.transform.action.StepMismatchException;
import java.util.Collection;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.stream.Stream;
import org.apache.camel.CamelContext;
import org.apache.camel.Consumer;
import org.apache.camel.Endpoint;
import org.apache.camel.MultipleConsumersSupport;
import org.apache.camel.Processor;
import org.apache.camel.Producer;
import org.apache.camel.builder.NoErrorHandlerBuilder;
import org.apache.camel.model.Model;
import org.apache.camel.model.RouteDefinition;
import org.apache.camel.support.DefaultComponent;
import org.apache.camel.support.DefaultConsumer;
import org.apache.camel.support.DefaultEndpoint;
import org.apache.camel.support.LifecycleStrategySupport;
import org.jspecify.annotations.Nullable;

/**
 * The two hooks, {@code before-kafka:TABLES} and {@code before-snowflake:TABLES}, from which a
 * user's routes start that hold steps for some tables. Call {@link #install} once the routes are
 * loaded, and {@link #inspectRoutes} once they have started.
 */
public final class TransformHooks {
  static final String BEFORE_KAFKA = "before-kafka";
  static final String BEFORE_SNOWFLAKE = "before-snowflake";

  private static final String BEAN = "firnTransformHooks";

  private final List<HookRoute> started = new CopyOnWriteArrayList<>();
  private final Map<TableId, TableSteps> beforeSnowflake = new ConcurrentHashMap<>();

  private final CompletableFuture<List<HookRoute>> inspected = new CompletableFuture<>();

  private volatile @Nullable CamelContext installedIn;

  public static TransformHooks of(CamelContext camel) {
    return requireNonNull(camel.getRegistry().lookupByNameAndType(BEAN, TransformHooks.class));
  }

  static boolean isHook(String uri) {
    return uri.startsWith(BEFORE_KAFKA + ":") || uri.startsWith(BEFORE_SNOWFLAKE + ":");
  }

  /**
   * Adds the two components, and readies the loaded routes.
   *
   * @param preview whether only the hooks' routes may start, and none may send anywhere
   */
  public void install(CamelContext camel, boolean preview) {
    camel.getRegistry().bind(BEAN, this);
    camel.addComponent(BEFORE_KAFKA, new HookComponent());
    camel.addComponent(BEFORE_SNOWFLAKE, new HookComponent());
    camel.addLifecycleStrategy(
        new LifecycleStrategySupport() {
          @Override
          public void onContextStopping(CamelContext stopping) {
            inspected.cancel(false);
          }
        });
    Model model = camel.getCamelContextExtension().getContextPlugin(Model.class);
    List<RouteDefinition> routes = model.getRouteDefinitions();
    if (preview) {
      routes.removeIf(
          route ->
              !isHook(route.getEndpointUrl()) && !route.getEndpointUrl().startsWith("direct:"));
      camel.getCamelContextExtension().registerEndpointCallback(TransformHooks::leaveUnopened);
    }
    List<RouteDefinition> ours =
        routes.stream().filter(route -> isHook(route.getEndpointUrl())).toList();
    // Camel's own handler would log the failure's message, which can quote the row.
    ours.forEach(route -> route.setErrorHandlerFactoryIfNull(new NoErrorHandlerBuilder()));
    routes.forEach(route -> KameletCalls.prepare(route, false));
    model
        .getRouteTemplateDefinitions()
        .forEach(template -> KameletCalls.prepare(template.getRoute(), true));
    installedIn = camel;
    if (!ours.isEmpty()) {
      camel.getCamelContextExtension().addInterceptStrategy(new StepInterceptor(!preview));
    }
  }

  private static Endpoint leaveUnopened(String uri, Endpoint endpoint) {
    if (!StepInterceptor.isCall(uri) && endpoint instanceof DefaultEndpoint other) {
      other.setLazyStartProducer(true);
    }
    return endpoint;
  }

  /**
   * Learns what each route does, and refuses what cannot be right for any table.
   *
   * @param sources the names of all sources; none where they are not known
   */
  public void inspectRoutes(Collection<String> sources) {
    CamelContext camel = installedIn;
    if (camel != null) {
      KameletCalls.startNested(camel);
      KameletCalls.requireKnownParameters(camel);
    }

    try {
      started.forEach(route -> route.inspect(sources));
    } catch (StepMismatchException e) {
      throw e.asSettingsException();
    }
    inspected.complete(List.copyOf(started));
  }

  /** The steps of all routes that match, in the order of their files. */
  public TableSteps beforeKafka(TableId table) {
    return steps(BEFORE_KAFKA, table);
  }

  public TableSteps beforeSnowflake(TableId table) {
    return beforeSnowflake.computeIfAbsent(table, first -> steps(BEFORE_SNOWFLAKE, table));
  }

  /** To look at, and not to run. */
  public TableSteps atBothHooks(TableId table) {
    return new TableSteps(inspected.join().stream().filter(route -> route.takes(table)).toList());
  }

  /** What the routes of both hooks name, but for those that are marked as optional. */
  public List<TableReferences> references() {
    return references(Stream.concat(routes(BEFORE_KAFKA), routes(BEFORE_SNOWFLAKE)).toList());
  }

  private static List<TableReferences> references(List<HookRoute> routes) {
    Set<String> made = new HashSet<>();
    for (ActionCall action : new TableSteps(routes).actions()) {
      made.add(NameList.strip(action.option(action.kind().equals("add-column") ? "column" : "to")));
    }
    return routes.stream()
        .filter(route -> !route.optional())
        .map(route -> route.references(made))
        .toList();
  }

  public List<TableReferences> referencesBeforeSnowflake() {
    return references(routes(BEFORE_SNOWFLAKE).toList());
  }

  private TableSteps steps(String hook, TableId table) {
    return new TableSteps(routes(hook).filter(route -> route.takes(table)).toList());
  }

  /** A stage in one of the user's own routes starts before the inspection, and must wait for it. */
  private Stream<HookRoute> routes(String hook) {
    return inspected.join().stream().filter(route -> route.hook().equals(hook));
  }

  private final class HookComponent extends DefaultComponent {
    @Override
    protected Endpoint createEndpoint(String uri, String tables, Map<String, Object> options) {
      boolean optional = getAndRemoveParameter(options, "optional", Boolean.class, false);
      String hook = uri.substring(0, uri.indexOf(':'));

      final class HookEndpoint extends DefaultEndpoint implements MultipleConsumersSupport {
        HookEndpoint() {
          super(uri, HookComponent.this);
        }

        @Override
        public Consumer createConsumer(Processor route) {
          Consumer consumer = new DefaultConsumer(this, route);
          started.add(new HookRoute(hook, tables, optional, consumer, new RouteOutline()));
          return consumer;
        }

        @Override
        public Producer createProducer() {
          throw new UnsupportedOperationException(hook + ": can only start a route");
        }

        @Override
        public boolean isMultipleConsumersSupported() {
          return true;
        }
      }
      return new HookEndpoint();
    }
  }
}
