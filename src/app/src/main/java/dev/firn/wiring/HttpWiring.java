package dev.firn.wiring;

import dev.firn.buffer.SourceBuffer;
import dev.firn.config.HttpSettings;
import dev.firn.config.IngestSettings;
import dev.firn.config.Settings;
import dev.firn.config.SourceSettings;
import dev.firn.config.properties.SettingsException;
import dev.firn.ops.http.RouteAvailability;
import dev.firn.ops.http.TokenAuthenticator;
import dev.firn.ops.http.WebServer;
import dev.firn.ops.ingest.IngestRequestFilter;
import dev.firn.ops.ingest.IngestSteps;
import dev.firn.status.PipelineStage;
import dev.firn.status.report.SourceMetricsReporter;
import dev.firn.status.web.HealthProbes;
import dev.firn.status.web.PrometheusMetrics;
import dev.firn.status.web.StatusCache;
import dev.firn.status.web.StatusPage;
import io.vertx.ext.web.Router;
import java.net.URI;
import java.time.InstantSource;
import java.util.LinkedHashMap;
import java.util.Map;
import java.util.Set;
import java.util.function.Supplier;
import org.apache.camel.CamelContext;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Gives a running pipeline its HTTP server, and each ingest block its route. */
final class HttpWiring {
  private static final Logger LOG = LoggerFactory.getLogger(HttpWiring.class);

  private final RouteAssembly assembly;
  private final Settings settings;
  private final Set<PipelineStage> stages;
  private final Map<IngestSettings, IngestSteps> ingests = new LinkedHashMap<>();

  /** Camel counts as started before Firn's routes are added to it. */
  private volatile boolean routesStarted;

  /** Ingest fills Kafka, so it runs where capture does. */
  HttpWiring(RouteAssembly assembly, Set<PipelineStage> stages) {
    this.assembly = assembly;
    this.stages = stages;
    this.settings = assembly.pipeline().settings();
    if (stages.contains(PipelineStage.CAPTURE)) {
      settings.ingests().forEach(this::ingest);
    }
  }

  private void ingest(IngestSettings block) {
    IngestSteps steps = new IngestSteps(settings, block, assembly.pipeline()::cluster);
    String id = "ingest-" + block.name();
    ingests.put(block, steps);
    assembly.bind(id, steps);
    assembly.closeAfterRoutes(steps);
    assembly.addRoute("ingest", id, Map.of("block", block.name(), "path", block.path()));
  }

  boolean hasIngest() {
    return !ingests.isEmpty();
  }

  /**
   * Returns the server's address. Without ingest, a taken port stops nothing: stages may share a
   * machine.
   */
  @Nullable URI listen(CamelContext camel, Supplier<Map<String, Boolean>> readiness) {
    PrometheusMetrics metrics = new PrometheusMetrics(settings);
    ingests.forEach((block, steps) -> metrics.watch(block.name(), steps));
    StatusCache monitor =
        new StatusCache(
            assembly.pipeline()::status, settings.kafka().brokers(), InstantSource.system());
    // Users' routes alone must not start a broker.
    if (assembly.hasRoutes()) {
      monitor(monitor);
    }
    WebServer server =
        new WebServer(
            settings.http(),
            router -> {
              serve(router, camel, readiness);
              StatusPage.serve(router, monitor::view, metrics);
            });
    server.setCamelContext(camel);
    try {
      server.start();
    } catch (RuntimeException e) {
      LOG.debug("The cause", e);
      server.stop();
      String message =
          "Firn cannot listen at %s: the port is taken, or the address is not this machine's. Change http.host or http.port."
              .formatted(settings.http());
      if (hasIngest()) {
        throw new SettingsException(message);
      }
      LOG.warn("{} It goes on without HTTP.", message);
      return null;
    }
    assembly.closeAfterRoutes(server);
    URI address = server.address();
    LOG.info("The status page is at {}/ and health at {}/health", address, address);
    if (settings.http().token() == null && !HttpSettings.isLoopback(settings.http().host())) {
      LOG.warn("http.host is not loopback, so only /health answers until http.token is set");
    }
    return address;
  }

  /** Ends the time in which a request for a route is told to come again. */
  void routesStarted(URI address) {
    routesStarted = true;
    for (IngestSettings block : ingests.keySet()) {
      LOG.info("Records for {} can be posted to {}{}", block.topic(), address, block.path());
    }
  }

  private void monitor(StatusCache monitor) {
    assembly.bind("monitor", monitor);
    assembly.addRoute("monitor", "monitor", Map.of());
    if (stages.contains(PipelineStage.CAPTURE)) {
      for (SourceSettings source : settings.sources()) {
        SourceBuffer buffer = assembly.pipeline().buffer(source.name());
        assembly.bind("survey-" + source.name(), new SourceMetricsReporter(source, buffer));
        assembly.addSourceRoute("survey", source.name());
      }
    }
  }

  private void serve(Router router, CamelContext camel, Supplier<Map<String, Boolean>> readiness) {
    String host = settings.http().host();
    RouteAvailability routes = new RouteAvailability(() -> routesStarted && camel.isStarted());
    HealthProbes.serve(router, readiness);
    for (IngestSettings block : ingests.keySet()) {
      new IngestRequestFilter(block, host, routes).serve(router);
    }
    TokenAuthenticator authenticator = new TokenAuthenticator(host, settings.http().token());
    router
        .route()
        .handler(
            call -> {
              if (IngestRequestFilter.hasAdmitted(call) || authenticator.admits(call)) {
                call.next();
              }
            });
    // A user's own route has no path here until it starts, either.
    router.route().last().handler(routes);
  }
}
