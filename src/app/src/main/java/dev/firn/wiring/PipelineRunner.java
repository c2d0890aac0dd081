package dev.firn.wiring;

import dev.firn.buffer.SourceBuffer;
import dev.firn.capture.CaptureComponent;
import dev.firn.config.Settings;
import dev.firn.config.TopicSettings;
import dev.firn.config.properties.SettingsException;
import dev.firn.rawtopic.RawTopicStage;
import dev.firn.snowflake.ChannelReports;
import dev.firn.snowflake.SnowflakeAccount;
import dev.firn.snowflake.SnowflakeComponent;
import dev.firn.status.PipelineStage;
import dev.firn.status.report.StageReporter;
import java.net.URI;
import java.util.EnumSet;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.TreeMap;
import java.util.concurrent.CompletableFuture;
import org.apache.camel.health.HealthCheck;
import org.apache.camel.health.HealthCheckHelper;
import org.apache.camel.main.Main;
import org.jspecify.annotations.Nullable;

/** Runs the routes of {@code routes/} and the user's own in camel-main. */
public final class PipelineRunner implements AutoCloseable {
  /** Within the 30 seconds that Kubernetes and most service managers allow. */
  private static final int SHUTDOWN_SECONDS = 15;

  private final Pipeline pipeline;
  private final Main camel;
  private final RouteAssembly assembly;

  private volatile boolean started;
  private @Nullable URI address;

  private PipelineRunner(Pipeline pipeline) {
    this.pipeline = pipeline;
    this.camel = new EmbeddedCamelMain(pipeline.settings());
    this.assembly = new RouteAssembly(pipeline, camel);
  }

  /** Starts the routes, with an HTTP server only if ingest needs one. */
  public static PipelineRunner start(Pipeline pipeline, Set<PipelineStage> stages) {
    return start(pipeline, stages, false);
  }

  /** Starts the routes and the HTTP server. */
  public static PipelineRunner serve(Pipeline pipeline, Set<PipelineStage> stages) {
    return start(pipeline, stages, true);
  }

  private static PipelineRunner start(Pipeline pipeline, Set<PipelineStage> asked, boolean serves) {
    PipelineRunner runner = new PipelineRunner(pipeline);
    try {
      runner.configure();
      Set<PipelineStage> stages = forDestination(pipeline.settings(), asked);
      HttpWiring http = new HttpWiring(runner.assembly, stages);
      runner.wire(stages);
      if (runner.assembly.hasRoutes()) {
        StartupLoginChecks.checkKafka(pipeline, runner.refusal()::complete);
      }
      StartupLoginChecks.checkRegistries(pipeline.settings(), stages, runner.refusal()::complete);
      runner.camel.init();
      if (serves || http.hasIngest()) {
        runner.address = http.listen(runner.camel.getCamelContext(), runner::readiness);
      }
      runner.startRoutes();
      runner.started = true;
      if (runner.address != null) {
        http.routesStarted(runner.address);
      }
      return runner;
    } catch (RuntimeException e) {
      RuntimeException explained = pipeline.userRoutes().explain(e, runner.camel.getCamelContext());
      runner.close();
      throw explained;
    }
  }

  /** Completes if a server refuses a setting or a credential before it has ever worked. */
  public CompletableFuture<SettingsException> refusal() {
    return assembly.refusal();
  }

  /** Whether no stage reports a problem, and all of Camel's readiness checks are up. */
  public boolean isHealthy() {
    return !readiness().containsValue(false);
  }

  private Map<String, Boolean> readiness() {
    Map<String, Boolean> checks =
        new TreeMap<>(Map.of("stages", started && !assembly.hasProblem()));
    for (HealthCheck.Result result : HealthCheckHelper.invokeReadiness(camel.getCamelContext())) {
      boolean up = result.getState() == HealthCheck.State.UP;
      checks.merge(result.getCheck().getId(), up, Boolean::logicalAnd);
    }
    return checks;
  }

  /** Where the HTTP server listens. */
  public URI address() {
    return Objects.requireNonNull(address, "there is no HTTP server");
  }

  /** A further destination reads what the first one's capture writes. */
  private static Set<PipelineStage> forDestination(Settings settings, Set<PipelineStage> asked) {
    Set<PipelineStage> stages = EnumSet.copyOf(asked);
    if (settings.destination().isPresent()
        && stages.remove(PipelineStage.CAPTURE)
        && stages.isEmpty()) {
      throw new SettingsException(
          settings.describe("destination")
              + " names a further warehouse, which only loads and applies. Leave it out where capture runs.");
    }
    return stages;
  }

  private void configure() {
    camel.configure().health().withEnabled(true).setProducersEnabled(true);
    camel
        .configure()
        .withName(pipeline.settings().name())
        .withRoutesIncludePattern("classpath:routes/*.yaml")
        .withShutdownTimeout(SHUTDOWN_SECONDS);
    camel.bind("capture", new CaptureComponent());
  }

  private void wire(Set<PipelineStage> stages) {
    Settings settings = pipeline.settings();
    SourceWiring.wireAll(assembly, stages);
    if (stages.contains(PipelineStage.LOAD)) {
      settings.topics(TopicSettings.RecordKind.RAW).forEach(this::wireRawTopics);
    }
    if (!pipeline.userRoutes().hasRoutes()) {
      if (!assembly.hasRoutes()) {
        pipeline.sources();
      }
    } else if (stages.contains(PipelineStage.LOAD)
        && settings.properties().containsKey("snowflake.url")) {
      assembly.snowflake();
    }
  }

  /** The user's routes are up before the first change can reach them. */
  private void startRoutes() {
    pipeline.userRoutes().loadInto(camel.getCamelContext(), assembly.templatesByRouteId());
    camel.start();
    assembly.startRoutes();
  }

  @Override
  public void close() {
    try (assembly) {
      camel.stop();
    }
  }

  /** The routes of a block of raw topics belong to the load stage. */
  private void wireRawTopics(TopicSettings block) {

    String name = block.name();
    SnowflakeComponent snowflake = assembly.snowflake();
    SnowflakeAccount account = pipeline.snowflake().account();
    boolean streams = pipeline.settings().loader().streams();
    SourceBuffer buffer = pipeline.buffer(block);
    RawTopicStage stage =
        new RawTopicStage(
            block,
            buffer,
            account,
            new ChannelReports(snowflake, account),
            streams,
            () -> assembly.isBuiltIn("topic-" + name));
    stage.beans().forEach(assembly::bind);

    StageReporter reporter = assembly.addReporter(name, buffer.controlTopic());

    reporter.watch(
        PipelineStage.LOAD, stage::landed, assembly.loadProblem(stage::problem), stage::isPaused);
    assembly.closeAfterRoutes(stage);

    String tombstones = block.keepsTombstones() ? "keep" : "drop";
    assembly.addLoadRoutes(
        "topic", name, buffer.topics(), Map.of("block", name, "tombstones", tombstones));
  }
}
