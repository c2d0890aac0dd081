package dev.firn.cli;

import dev.firn.cli.command.ExitCodes;
import dev.firn.cli.command.UserRoutesCommand;
import dev.firn.config.Settings;
import dev.firn.config.properties.SettingsException;
import dev.firn.status.PipelineStage;
import dev.firn.wiring.Pipeline;
import dev.firn.wiring.PipelineRunner;
import java.util.EnumSet;
import java.util.Set;
import java.util.concurrent.ExecutionException;
import org.slf4j.LoggerFactory;
import picocli.CommandLine.Command;
import picocli.CommandLine.Option;

@Command(
    name = "run",
    description = "Runs the routes until it is stopped.",
    footer = "  firn run --config config/application.properties")
final class RunCommand extends UserRoutesCommand {
  @Option(
      names = "--only",
      split = ",",
      paramLabel = "STAGE",
      defaultValue = "${env:FIRN_ONLY}",
      description =
          "Run only some of capture, load and apply. Needs kafka.brokers. Default: the variable FIRN_ONLY, or all.")
  Set<PipelineStage> only = EnumSet.noneOf(PipelineStage.class);

  @Override
  public int run(Pipeline pipeline) throws ExecutionException, InterruptedException {
    requireChosenKafka(pipeline.settings());
    Set<PipelineStage> stages = only.isEmpty() ? EnumSet.allOf(PipelineStage.class) : only;
    SingleWriterCheck.requireOneWriterEach(pipeline, stages.contains(PipelineStage.CAPTURE));
    try (PipelineRunner runner = PipelineRunner.serve(pipeline, stages)) {
      throw runner.refusal().get();
    }
  }

  @Override
  public Integer call() throws Exception {
    try {
      return super.call();
    } catch (InterruptedException signal) {
      LoggerFactory.getLogger(RunCommand.class).info("Stopped");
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
}
