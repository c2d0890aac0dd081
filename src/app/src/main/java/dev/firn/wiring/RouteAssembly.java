package dev.firn.wiring;

import dev.firn.buffer.control.ControlTopic;
import dev.firn.capture.CaptureStage;
import dev.firn.config.properties.SettingsException;
import dev.firn.kafka.SourceTopics;
import dev.firn.kamelet.KameletKafkaComponent;
import dev.firn.snowflake.SnowflakeComponent;
import dev.firn.status.report.StageReporter;
import dev.firn.transform.TransformHooks;
import java.util.ArrayDeque;
import java.util.Deque;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.function.Supplier;
import org.apache.camel.CamelContext;
import org.apache.camel.builder.TemplatedRouteBuilder;
import org.apache.camel.main.Main;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Collects what the wiring classes ask for: beans, routes from templates, and things to close. */
final class RouteAssembly implements AutoCloseable {
  private static final Logger LOG = LoggerFactory.getLogger(RouteAssembly.class);

  private record TemplatedRoute(String template, String id, Map<String, Object> parameters) {}

  private final Pipeline pipeline;
  private final Main camel;
  private final Deque<TemplatedRoute> routes = new ArrayDeque<>();
  private final Deque<AutoCloseable> closeAfterRoutes = new ArrayDeque<>();
  private final List<StageReporter> reporters = new CopyOnWriteArrayList<>();
  private final CompletableFuture<SettingsException> refusal = new CompletableFuture<>();
  private final Set<String> builtIn = ConcurrentHashMap.newKeySet();
  private @Nullable SnowflakeComponent snowflake;

  RouteAssembly(Pipeline pipeline, Main camel) {
    this.pipeline = pipeline;
    this.camel = camel;
    bind("feed", new KameletKafkaComponent(pipeline::cluster));
    bind("firnAssembly", this);
  }

  Pipeline pipeline() {
    return pipeline;
  }

  void bind(String name, Object bean) {
    camel.bind(name, bean);
  }

  /** Asks for a route of the template. Routes start in this order, and stop in the opposite one. */
  void addRoute(String template, String id, Map<String, Object> parameters) {
    routes.add(new TemplatedRoute(template, id, parameters));
  }

  /** The same for a template whose one parameter is the source. */
  void addSourceRoute(String template, String source) {
    addRoute(template, template + "-" + source, Map.of("source", source));
  }

  /** Closes it once the routes have stopped, before all that was given earlier. */
  void closeAfterRoutes(AutoCloseable part) {
    closeAfterRoutes.push(part);
  }

  /** Asks for the route that reports on a source or a block, whose problems count as ill health. */
  StageReporter addReporter(String name, ControlTopic controlTopic) {
    StageReporter reporter = new StageReporter(controlTopic, pipeline.settings().loader());
    reporters.add(reporter);
    bind("report-" + name, reporter);
    closeAfterRoutes(reporter::reportStopped);
    addSourceRoute("report", name);
    return reporter;
  }

  /**
   * Asks for the route that loads a source or a block of raw topics, and the one that watches it.
   */
  void addLoadRoutes(String template, String name, SourceTopics topics, Map<String, Object> own) {
    Map<String, Object> parameters = new HashMap<>(own);
    parameters.put("brokers", pipeline.cluster().brokers());
    parameters.put("group", topics.loaderGroup());
    parameters.put("database", pipeline.settings().snowflake().database());
    addRoute(template, template + "-" + name, parameters);
    addSourceRoute("load-watch", name);
  }

  /** A loader's own problem, or else the {@code snowflake:} component's. */
  Supplier<@Nullable String> loadProblem(Supplier<@Nullable String> own) {
    SnowflakeComponent component = snowflake();
    return () -> Optional.ofNullable(own.get()).orElseGet(component::problem);
  }

  /** The {@code snowflake:} component on the settings' account, whose login is checked once. */
  SnowflakeComponent snowflake() {
    if (snowflake == null) {
      snowflake = pipeline.snowflake().component();
      bind("snowflake", snowflake);
      pipeline.snowflake().check();
    }
    return snowflake;
  }

  CompletableFuture<SettingsException> refusal() {
    return refusal;
  }

  boolean hasRoutes() {
    return !routes.isEmpty();
  }

  boolean hasProblem() {
    return reporters.stream().anyMatch(StageReporter::hasProblem);
  }

  /** The ids that a user's route can take to replace a built-in one, each with its template. */
  Map<String, String> templatesByRouteId() {
    Map<String, String> templates = new HashMap<>();
    routes.forEach(route -> templates.put(route.id(), route.template()));
    routes.forEach(route -> templates.put(route.template(), route.template()));
    return templates;
  }

  /** Whether a route that has started is Firn's own, and no copy that a user may have edited. */
  boolean isBuiltIn(String routeId) {
    return builtIn.contains(routeId);
  }

  /** Once the user's routes have started. */
  TransformHooks hooks() {
    return TransformHooks.of(camel.getCamelContext());
  }

  /** Starts what was asked for, unless a user's route has its id or its template's. */
  void startRoutes() {
    CamelContext context = camel.getCamelContext();
    TransformHooks.of(context).inspectRoutes(CaptureStage.sources(context));
    while (!routes.isEmpty()) {
      TemplatedRoute route = routes.remove();
      if (context.getRoute(route.id()) != null || context.getRoute(route.template()) != null) {
        LOG.info("Your route replaces the built-in {}", route.id());
      } else {
        if (!pipeline.userRoutes().hasTemplate(context, route.template())) {
          builtIn.add(route.id());
        }
        TemplatedRouteBuilder.builder(context, route.template())
            .routeId(route.id())
            .parameters(route.parameters())
            .add();
      }
    }
  }

  @Override
  public void close() {
    while (!closeAfterRoutes.isEmpty()) {
      try {
        closeAfterRoutes.pop().close();
      } catch (Exception e) {
        LOG.debug("While stopping", e);
      }
    }
  }
}
