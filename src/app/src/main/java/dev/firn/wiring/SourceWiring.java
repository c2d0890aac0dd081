package dev.firn.wiring;

import dev.firn.apply.ApplyStage;
import dev.firn.buffer.SourceAssignment;
import dev.firn.buffer.SourceBuffer;
import dev.firn.capture.CaptureStage;
import dev.firn.capture.state.OtherSources;
import dev.firn.config.SourceSettings;
import dev.firn.kafka.SourceTopics;
import dev.firn.load.LoadStage;
import dev.firn.snowflake.SnowflakeAccount;
import dev.firn.source.SourceEngine;
import dev.firn.source.SourceTable;
import dev.firn.status.PipelineStage;
import dev.firn.status.report.CaptureStallDetector;
import dev.firn.status.report.StageReporter;
import dev.firn.transform.KnownTable;
import dev.firn.verify.ScheduledVerification;
import java.time.Instant;
import java.time.InstantSource;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.function.BooleanSupplier;
import java.util.function.Predicate;
import java.util.function.Supplier;
import java.util.stream.Stream;
import org.apache.camel.Endpoint;
import org.apache.camel.support.DefaultPollingConsumerPollStrategy;

/** Gives one source the routes of its stages, and the beans that they name. */
final class SourceWiring {

  private final RouteAssembly assembly;
  private final Pipeline pipeline;
  private final SourceSettings source;
  private final String name;
  private final SourceBuffer buffer;
  private final StageReporter reporter;

  private SourceWiring(RouteAssembly assembly, SourceSettings source) {
    this.assembly = assembly;
    this.pipeline = assembly.pipeline();
    this.source = source;
    this.name = source.name();
    this.buffer = pipeline.buffer(name);
    this.reporter = assembly.addReporter(name, buffer.controlTopic());
  }

  static void wireAll(RouteAssembly assembly, Set<PipelineStage> stages) {
    Pipeline pipeline = assembly.pipeline();
    List<SourceSettings> sources = pipeline.settings().sources();
    if (!sources.isEmpty()
        && (stages.contains(PipelineStage.LOAD) || stages.contains(PipelineStage.APPLY))) {
      // Wrong credentials are named before a broker is started.
      assembly.snowflake();
    }
    Predicate<String> isAssigned = source -> true;
    if (sources.size() > 1
        && stages.contains(PipelineStage.APPLY)
        && !stages.contains(PipelineStage.CAPTURE)) {
      SourceAssignment assignment =
          new SourceAssignment(
              pipeline.cluster(), sources.stream().map(SourceSettings::name).toList());
      assembly.closeAfterRoutes(assignment);
      isAssigned = assignment::isAssigned;
    }
    List<Supplier<Instant>> nextRounds = new ArrayList<>();
    for (SourceSettings source : sources) {
      new SourceWiring(assembly, source).wire(stages, isAssigned, nextRounds);
    }
    if (!nextRounds.isEmpty() && pipeline.settings().snowflake().suspends()) {
      assembly.bind("suspender", pipeline.snowflake().suspender(nextRounds));
      assembly.addRoute("suspend", "suspend", Map.of());
    }
  }

  /** Camel stops routes in the opposite order: capture first, and the report last. */
  private void wire(
      Set<PipelineStage> stages, Predicate<String> isAssigned, List<Supplier<Instant>> nextRounds) {
    if (stages.contains(PipelineStage.APPLY)) {
      ApplyStage apply = apply(() -> isAssigned.test(name));
      nextRounds.add(() -> isAssigned.test(name) ? apply.nextRound() : Instant.MAX);
    }
    if (stages.contains(PipelineStage.LOAD)) {
      load();
    }
    if (stages.contains(PipelineStage.CAPTURE)) {
      bindCapture();
      String template =
          SourceEngine.of(source).map(SourceEngine::captureRoute).orElse("capture-kafka");
      assembly.addRoute(template, "capture-" + name, Map.of("source", name));
    }
  }

  /** For a source kamelet, which is the capture route itself. */
  static void declare(RouteAssembly assembly, SourceSettings source) {
    new SourceWiring(assembly, source).bindCapture();
  }

  private ApplyStage apply(BooleanSupplier isAssignedHere) {
    assembly.bind(
        "turn-" + name,
        new DefaultPollingConsumerPollStrategy() {
          @Override
          public boolean begin(org.apache.camel.Consumer consumer, Endpoint endpoint) {
            return isAssignedHere.getAsBoolean();
          }
        });
    SnowflakeAccount account = pipeline.snowflake().account();
    ApplyStage apply =
        new ApplyStage(
            pipeline.settings(),
            name,
            account.database(),
            () -> account.connect(pipeline.settings().name() + ":apply"),
            buffer.state(),
            buffer.controlTopic(),
            buffer.deadLetters()::list,
            InstantSource.system());
    apply.beans().forEach(assembly::bind);
    apply.onRefusal(assembly.refusal()::complete);
    reporter.watch(PipelineStage.APPLY, apply::applied, apply::problem, () -> false);
    reporter.onlyWhile(PipelineStage.APPLY, isAssignedHere);
    assembly.closeAfterRoutes(apply);
    assembly.addSourceRoute("apply", name);
    if (!source.readsTopics()) {
      assembly.addSourceRoute("apply-chunks", name);
    }
    if (pipeline.settings().loader().isServerless()) {
      String database = pipeline.settings().snowflake().database();
      assembly.addRoute(
          "apply-live", "apply-live-" + name, Map.of("source", name, "database", database));
      assembly.addSourceRoute("apply-live-watch", name);
    }
    if (source.verifyInterval() != null) {
      assembly.bind(
          "verify-" + name,
          new ScheduledVerification(() -> pipeline.verifier(source), source.verifyInterval()));
      assembly.addSourceRoute("verify", name);
    }
    return apply;
  }

  private void load() {
    LoadStage load =
        new LoadStage(
            pipeline.settings(),
            buffer,
            pipeline.snowflake().account(),
            table ->
                !assembly.isBuiltIn("load-" + name)
                    || !assembly.hooks().beforeSnowflake(table).isEmpty());
    load.beans().forEach(assembly::bind);
    reporter.watch(
        PipelineStage.LOAD, load::landed, assembly.loadProblem(load::problem), () -> false);
    assembly.closeAfterRoutes(load);
    SourceTopics topics = buffer.topics();
    assembly.addLoadRoutes(
        "load", name, topics, Map.of("source", name, "topics", topics.tablePattern()));
  }

  private void bindCapture() {
    CaptureStage capture =
        new CaptureStage(
            source,
            pipeline.settings().tables(),
            pipeline.source(source),
            buffer,
            new PipelineSources(pipeline, name),
            () -> assembly.isBuiltIn("capture-" + name));
    capture.beans().forEach(assembly::bind);
    CaptureStallDetector stall =
        new CaptureStallDetector(
            name,
            buffer.state()::position,
            capture::captured,
            capture::isPaused,
            capture::problem,
            InstantSource.system());
    reporter.watch(PipelineStage.CAPTURE, capture::captured, stall::problem, capture::isPaused);
    reporter.beforeEachReport(stall::check);

    capture.onRefusal(assembly.refusal()::complete);
  }

  /** A pipeline's sources, as the capture of one of them sees the others. */
  record PipelineSources(Pipeline pipeline, String own) implements OtherSources {
    @Override
    public List<KnownTable> captured(Predicate<String> sources) {
      return others(sources).flatMap(pipeline::capturedTables).toList();
    }

    @Override
    public List<SourceTable> inCatalog(Predicate<String> sources) {
      return others(sources)
          .filter(other -> !other.readsTopics())
          .flatMap(other -> pipeline.tablesInCatalog(other).stream())
          .toList();
    }

    private Stream<SourceSettings> others(Predicate<String> sources) {
      return pipeline.settings().sources().stream()
          .filter(other -> !other.name().equals(own) && sources.test(other.name()));
    }
  }
}
