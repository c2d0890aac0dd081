package dev.firn.wiring;

import dev.firn.buffer.state.Board;
import dev.firn.capture.CaptureStage;
import dev.firn.config.SettingsException;
import dev.firn.feed.FeedComponent;
import dev.firn.ops.Reporter;
import dev.firn.snowflake.SnowflakeComponent;
import dev.firn.transform.Places;
import java.util.ArrayDeque;
import java.util.Deque;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.function.Supplier;
import org.apache.camel.CamelContext;
import org.apache.camel.builder.TemplatedRouteBuilder;
import org.apache.camel.main.Main;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Collects what the wiring classes ask for: beans, routes from templates, and things to close. */
final class Assembly implements AutoCloseable {
  private static final Logger LOG = LoggerFactory.getLogger(Assembly.class);

  private record Wanted(String template, String id, Map<String, Object> parameters) {}

  private final Pipeline pipeline;
  private final Main camel;
  private final Deque<Wanted> routes = new ArrayDeque<>();
  private final Deque<AutoCloseable> afterRoutes = new ArrayDeque<>();
  private final List<Reporter> reporters = new CopyOnWriteArrayList<>();
  private final CompletableFuture<SettingsException> refusal = new CompletableFuture<>();
  private @Nullable SnowflakeComponent snowflake;

  Assembly(Pipeline pipeline, Main camel) {
    this.pipeline = pipeline;
    this.camel = camel;
    bind("feed", new FeedComponent(pipeline::cluster));
    bind("firnAssembly", this);
  }

  Pipeline pipeline() {
    return pipeline;
  }

  void bind(String name, Object bean) {
    camel.bind(name, bean);
  }

  /** Asks for a route of the template. Routes start in this order, and stop in the opposite one. */
  void add(String template, String id, Map<String, Object> parameters) {
    routes.add(new Wanted(template, id, parameters));
  }

  /** Closes it once the routes have stopped, before all that was given earlier. */
  void afterRoutes(AutoCloseable part) {
    afterRoutes.push(part);
  }

  /** Asks for the route that reports on a source or a block, whose problems count as ill health. */
  Reporter report(String name, Board board) {
    Reporter reporter = new Reporter(board, pipeline.settings().loader());
    reporters.add(reporter);
    bind("report-" + name, reporter);
    afterRoutes(reporter::reportStopped);
    add("report", "report-" + name, Map.of("source", name));
    return reporter;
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
    return reporters.stream().anyMatch(Reporter::hasProblem);
  }

  /** The ids that a user's route can take to replace a built-in one, each with its template. */
  Map<String, String> templatesByRouteId() {
    Map<String, String> templates = new HashMap<>();
    routes.forEach(route -> templates.put(route.id(), route.template()));
    routes.forEach(route -> templates.put(route.template(), route.template()));
    return templates;
  }

  /** Starts what was asked for, unless a user's route has its id or its template's. */
  void startRoutes() {
    CamelContext context = camel.getCamelContext();
    Places.of(context).survey(CaptureStage.sources(context));
    while (!routes.isEmpty()) {
      Wanted route = routes.remove();
      if (context.getRoute(route.id()) != null || context.getRoute(route.template()) != null) {
        LOG.info("Your route replaces the built-in {}", route.id());
      } else {
        TemplatedRouteBuilder.builder(context, route.template())
            .routeId(route.id())
            .parameters(route.parameters())
            .add();
      }
    }
  }

  @Override
  public void close() {
    while (!afterRoutes.isEmpty()) {
      try {
        afterRoutes.pop().close();
      } catch (Exception e) {
        LOG.debug("While stopping", e);
      }
    }
  }
}
