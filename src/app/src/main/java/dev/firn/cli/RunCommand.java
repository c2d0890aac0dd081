package dev.firn.cli;

import dev.firn.cli.command.ExitCodes;
import dev.firn.cli.command.UserRoutesCommand;
import dev.firn.config.Settings;
import dev.firn.config.SourceSettings;
import dev.firn.config.TopicSettings;
import dev.firn.config.properties.SettingsException;
import dev.firn.doctor.TargetConflictCheck;
import dev.firn.source.CheckupFinding;
import dev.firn.source.SourceTable;
import dev.firn.status.PipelineStage;
import dev.firn.wiring.Pipeline;
import dev.firn.wiring.PipelineRunner;
import java.util.EnumSet;
import java.util.List;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.TimeoutException;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;
import picocli.CommandLine.Command;
import picocli.CommandLine.Option;

@Command(
    name = "run",
    description = "Runs the pipeline until SIGTERM or Ctrl-C.",
    footer = "  firn run --config config/application.properties")
final class RunCommand extends UserRoutesCommand {

  private static final Logger LOG = LoggerFactory.getLogger(RunCommand.class);
  private static final int WRITER_CHECK_SECONDS = 15;

  @Option(
      names = "--only",
      split = ",",
      paramLabel = "STAGE",
      defaultValue = "${env:FIRN_ONLY}",
      description =
          "Run only these stages: capture, load or apply. Needs kafka.brokers. Default: the variable FIRN_ONLY, or all.")
  Set<PipelineStage> only = EnumSet.noneOf(PipelineStage.class);

  @Override
  public int run(Pipeline pipeline) throws ExecutionException, InterruptedException {
    requireChosenKafka(pipeline.settings());
    Set<PipelineStage> stages = only.isEmpty() ? EnumSet.allOf(PipelineStage.class) : only;
    requireOneWriterEach(pipeline, stages.contains(PipelineStage.CAPTURE));
    try (PipelineRunner runner = PipelineRunner.serve(pipeline, stages)) {
      throw runner.refusal().get();
    }
  }

  @Override
  public Integer call() throws Exception {
    try {
      return super.call();
    } catch (InterruptedException signal) {
      LOG.info("Stopped");
      return ExitCodes.OK;
    }
  }

  /** A broker of its own in each process, or on a pod's disk, is hardly ever what was meant. */
  private void requireChosenKafka(Settings settings) {
    boolean onKubernetes = System.getenv("KUBERNETES_SERVICE_HOST") != null;
    if (!settings.kafka().brokersGiven() && (!only.isEmpty() || onKubernetes)) {
      throw new SettingsException(
          "kafka.brokers must be set %s. Name your cluster's brokers, or write embedded for a broker in data.dir."
              .formatted(onKubernetes ? "on Kubernetes" : "with --only"));
    }
  }

  /**
   * Refuses settings under which a table would have two writers. Once a source has been captured, a
   * table that clashes is held instead, so that a new one cannot stop the others.
   */
  private static void requireOneWriterEach(Pipeline pipeline, boolean mayAskSources)
      throws InterruptedException {
    Settings settings = pipeline.settings();
    int blocks = settings.topics(TopicSettings.RecordKind.RAW).size();
    List<SourceSettings> databases =
        settings.sources().stream()
            .filter(source -> mayAskSources && !source.readsTopics())
            .toList();
    if (blocks == 0 || (blocks == 1 && databases.isEmpty())) {
      return;
    }
    try {
      List<CheckupFinding> faults =
          CompletableFuture.supplyAsync(() -> writerConflicts(pipeline, databases))
              .get(WRITER_CHECK_SECONDS, TimeUnit.SECONDS);
      if (!faults.isEmpty()) {
        throw new SettingsException(faults.get(0).text());
      }
    } catch (ExecutionException | TimeoutException e) {
      // An outage must not stop the start. The stages name it, and hold a table that clashes.
      LOG.debug("The tables' writers cannot be checked", e);
    }
  }

  private static List<CheckupFinding> writerConflicts(
      Pipeline pipeline, List<SourceSettings> databases) {
    TargetConflictCheck conflicts = new TargetConflictCheck(pipeline.settings(), pipeline::cluster);
    for (SourceSettings source : databases) {
      List<CheckupFinding> faults =
          conflicts.among(pipeline.tablesInCatalog(source).stream().map(SourceTable::id).toList());
      if (!faults.isEmpty() && pipeline.buffer(source.name()).state().checkpoint().isEmpty()) {
        return faults;
      }
    }
    return conflicts.among(List.of());
  }
}
