package dev.firn.cli;

import dev.firn.cli.command.ExitCodes;
import dev.firn.cli.command.PipelineCommand;
import dev.firn.cli.text.StatusText;
import dev.firn.config.Settings;
import dev.firn.status.PipelineStatus;
import dev.firn.wiring.Pipeline;
import java.io.IOException;
import picocli.CommandLine.Command;
import picocli.CommandLine.Option;

@Command(
    name = "status",
    description =
        "Shows each source and table, and wakes no warehouse. Exits 1 if something needs attention.",
    footer = "  firn status --json")
final class StatusCommand extends PipelineCommand {
  @Option(names = "--json", description = "Print one JSON object.")
  boolean json;

  @Override
  public int run(Pipeline pipeline) throws IOException {
    Settings settings = pipeline.settings();
    if (settings.topics().isEmpty() && settings.ingests().isEmpty()) {
      pipeline.sources();
    }
    PipelineStatus status =
        PipelineStatus.read(settings, pipeline.cluster(), pipeline.journal())
            .withFreshLogs(settings);
    if (json) {
      printJson(status);
    } else {
      new StatusText(out()).print(status);
    }
    return status.needsAttention() ? ExitCodes.FOUND_FAULT : ExitCodes.OK;
  }
}
