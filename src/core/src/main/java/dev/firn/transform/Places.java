package dev.firn.transform;

import static java.util.Objects.requireNonNull;

import dev.firn.change.Action;
import dev.firn.change.TableId;
import dev.firn.config.NameList;
import dev.firn.config.SettingsException;
import dev.firn.config.TableReferences;
import java.util.Collection;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.apache.camel.CamelContext;
import org.apache.camel.Consumer;
import org.apache.camel.Endpoint;
import org.apache.camel.Exchange;
import org.apache.camel.MultipleConsumersSupport;
import org.apache.camel.Processor;
import org.apache.camel.Producer;
import org.apache.camel.builder.NoErrorHandlerBuilder;
import org.apache.camel.model.Model;
import org.apache.camel.model.RouteDefinition;
import org.apache.camel.support.DefaultComponent;
import org.apache.camel.support.DefaultConsumer;
import org.apache.camel.support.DefaultEndpoint;
import org.apache.camel.support.DefaultExchange;
import org.apache.camel.support.LifecycleStrategySupport;
import org.jspecify.annotations.Nullable;

/**
 * {@code before-kafka:TABLES} and {@code before-snowflake:TABLES}, where a user's routes start that
 * hold steps for some tables. Call {@link #install} once the routes are loaded, and {@link #survey}
 * once they have started.
 */
public final class Places {
  private static final String BEFORE_KAFKA = "before-kafka";
  private static final String BEFORE_SNOWFLAKE = "before-snowflake";

  private static final String BEAN = "firnPlaces";

  private record Started(String place, String tables, boolean optional, Consumer consumer) {}

  private final List<Started> started = new CopyOnWriteArrayList<>();
  private final Map<String, List<Chain>> chains = new ConcurrentHashMap<>();
  private final Map<TableId, Steps> beforeSnowflake = new ConcurrentHashMap<>();

  private final CompletableFuture<Void> surveyed = new CompletableFuture<>();

  private volatile @Nullable CamelContext installedIn;

  public static Places of(CamelContext camel) {
    return requireNonNull(camel.getRegistry().lookupByNameAndType(BEAN, Places.class));
  }

  static boolean isPlace(String uri) {
    return uri.startsWith(BEFORE_KAFKA + ":") || uri.startsWith(BEFORE_SNOWFLAKE + ":");
  }

  /**
   * Adds the two components, and readies the loaded routes.
   *
   * @param rehearsal whether only the places' routes may start, and none may send anywhere
   */
  public void install(CamelContext camel, boolean rehearsal) {
    camel.getRegistry().bind(BEAN, this);
    camel.addComponent(BEFORE_KAFKA, component(BEFORE_KAFKA));
    camel.addComponent(BEFORE_SNOWFLAKE, component(BEFORE_SNOWFLAKE));
    camel.addLifecycleStrategy(
        new LifecycleStrategySupport() {
          @Override
          public void onContextStopping(CamelContext stopping) {
            surveyed.cancel(false);
          }
        });
    Model model = camel.getCamelContextExtension().getContextPlugin(Model.class);
    List<RouteDefinition> routes = model.getRouteDefinitions();
    if (rehearsal) {
      routes.removeIf(
          route ->
              !isPlace(route.getEndpointUrl()) && !route.getEndpointUrl().startsWith("direct:"));
      camel.getCamelContextExtension().registerEndpointCallback(Places::leaveUnopened);
    }
    List<RouteDefinition> ours =
        routes.stream().filter(route -> isPlace(route.getEndpointUrl())).toList();
    // Camel's own handler would log the failure's message, which can quote the row.
    ours.forEach(route -> route.setErrorHandlerFactoryIfNull(new NoErrorHandlerBuilder()));
    routes.forEach(route -> KameletCalls.ready(route, false));
    model
        .getRouteTemplateDefinitions()
        .forEach(template -> KameletCalls.ready(template.getRoute(), true));
    installedIn = camel;
    if (!ours.isEmpty()) {
      camel.getCamelContextExtension().addInterceptStrategy(new StepWatch(!rehearsal));
    }
  }

  private static Endpoint leaveUnopened(String uri, Endpoint endpoint) {
    if (!StepWatch.isCall(uri) && endpoint instanceof DefaultEndpoint other) {
      other.setLazyStartProducer(true);
    }
    return endpoint;
  }

  /**
   * Learns what each route does, and refuses what cannot be right for any table.
   *
   * @param sources the names of all sources; none where they are not known
   */
  public void survey(Collection<String> sources) {
    CamelContext camel = installedIn;
    if (camel != null) {
      KameletCalls.startNested(camel);
      KameletCalls.requireKnownParameters(camel);
    }

    for (Started route : started) {
      try {
        chains
            .computeIfAbsent(route.place(), first -> new CopyOnWriteArrayList<>())
            .add(survey(route, sources));
      } catch (MisfitException e) {
        throw new SettingsException(String.valueOf(e.getMessage()));
      }
    }
    surveyed.complete(null);
  }

  private static Chain survey(Started route, Collection<String> sources) {
    CamelContext camel = route.consumer().getEndpoint().getCamelContext();
    Survey survey = new Survey();
    Exchange exchange = new DefaultExchange(camel);
    exchange.setProperty(Survey.PROPERTY, survey);
    exchange.getMessage().setBody(Map.of());
    String from = route.place() + ":" + route.tables();
    Chain chain =
        new Chain(
            from, route.tables(), route.optional(), route.consumer().getProcessor(), survey, camel);
    try {
      chain.send(exchange);
    } catch (StepFailure e) {
      throw new MisfitException(e.getMessage() + ". Does it call a route that does not exist?");
    }
    for (String pattern : chain.patterns()) {
      if (!sources.isEmpty() && sources.stream().noneMatch(name -> Chain.mayTake(pattern, name))) {
        throw new MisfitException(
            "%s: %s:%s can match no table. Write source.schema.table, with * as a wildcard. The sources are: %s."
                .formatted(survey.where, route.place(), pattern, String.join(", ", sources)));
      }
    }
    for (Action action : survey.actions) {
      if (route.place().equals(BEFORE_SNOWFLAKE)) {
        throw new MisfitException(
            action,
            "cannot run before Snowflake, where Kafka already has the values and the table's shape, and a change may be part of a row. Start the route from %s:%s."
                .formatted(BEFORE_KAFKA, route.tables()));
      }
      Actions.check(camel, action);
    }
    return chain;
  }

  /** The steps of all routes that match, in the order of their files. */
  public Steps beforeKafka(TableId table) {
    return steps(BEFORE_KAFKA, table);
  }

  public Steps beforeSnowflake(TableId table) {
    return beforeSnowflake.computeIfAbsent(table, first -> steps(BEFORE_SNOWFLAKE, table));
  }

  /** What the routes of both places name, but for those that are marked as optional. */
  public List<TableReferences> references() {
    return references(BEFORE_KAFKA, BEFORE_SNOWFLAKE);
  }

  private List<TableReferences> references(String... places) {
    List<Chain> all = Stream.of(places).flatMap(place -> chains(place).stream()).toList();
    Set<String> made =
        all.stream()
            .flatMap(chain -> chain.survey().actions.stream())
            .map(
                action ->
                    NameList.strip(
                        action.option(action.kind().equals("add-column") ? "column" : "to")))
            .collect(Collectors.toSet());
    return all.stream()
        .filter(chain -> !chain.optional())
        .map(chain -> chain.references(made))
        .toList();
  }

  public List<TableReferences> referencesBeforeSnowflake() {
    return references(BEFORE_SNOWFLAKE);
  }

  private Steps steps(String place, TableId table) {
    return new Steps(chains(place).stream().filter(chain -> chain.takes(table)).toList());
  }

  /** A stage in one of the user's own routes starts before the survey, and must wait for it. */
  private List<Chain> chains(String place) {
    surveyed.join();
    return chains.getOrDefault(place, List.of());
  }

  private DefaultComponent component(String place) {
    return new DefaultComponent() {
      @Override
      protected Endpoint createEndpoint(String uri, String tables, Map<String, Object> options) {
        return new Place(
            uri,
            this,
            place,
            tables,
            getAndRemoveParameter(options, "optional", Boolean.class, false));
      }
    };
  }

  private final class Place extends DefaultEndpoint implements MultipleConsumersSupport {
    private final String place;
    private final String tables;
    private final boolean optional;

    Place(String uri, DefaultComponent component, String place, String tables, boolean optional) {
      super(uri, component);
      this.place = place;
      this.tables = tables;
      this.optional = optional;
    }

    @Override
    public Consumer createConsumer(Processor route) {
      Consumer consumer = new DefaultConsumer(this, route);
      started.add(new Started(place, tables, optional, consumer));
      return consumer;
    }

    @Override
    public Producer createProducer() {
      throw new UnsupportedOperationException(place + ": can only start a route");
    }

    @Override
    public boolean isMultipleConsumersSupported() {
      return true;
    }
  }
}
