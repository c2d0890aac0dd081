package dev.firn.cli;

import static java.util.stream.Collectors.toSet;

import dev.firn.cli.command.ExitCodes;
import dev.firn.cli.command.PipelineCommand;
import dev.firn.cli.text.StatusText;
import dev.firn.config.Settings;
import dev.firn.status.PipelineStatus;
import dev.firn.wiring.Pipeline;
import java.io.IOException;
import java.util.ArrayList;
import java.util.List;
import picocli.CommandLine.Command;
import picocli.CommandLine.Option;
import picocli.CommandLine.Parameters;

@Command(
    name = "status",
    description =
        "Shows each table's state and replication lag, without resuming the warehouse. Exits 1 if something needs attention.",
    footer = {"  firn status --json", "  firn status orders"})
final class StatusCommand extends PipelineCommand {
  @Option(names = "--json", description = "Print one JSON object.")
  boolean json;

  @Parameters(
      paramLabel = "TABLE",
      description =
          "[[source.]schema.]table, with * as a wildcard. Shows only these tables, in detail.")
  List<String> tables = new ArrayList<>();

  @Override
  public int run(Pipeline pipeline) throws IOException {
    Settings settings = pipeline.settings();
    if (settings.topics().isEmpty() && settings.ingests().isEmpty()) {
      pipeline.sources();
    }
    PipelineStatus status =
        PipelineStatus.read(settings, pipeline.cluster(), pipeline.journal())
            .withFreshLogs(settings);
    if (!tables.isEmpty()) {
      TablePatterns patterns = TablePatterns.of(tables, pipeline);
      status =
          status.only(
              patterns.captured(pipeline, false).values().stream()
                  .flatMap(List::stream)
                  .map(table -> table.table().toString())
                  .collect(toSet()));
    }
    if (json) {
      printJson(status);
    } else if (!tables.isEmpty()) {
      new StatusText(out()).printInDetail(status.sources());
    } else {
      new StatusText(out()).print(status);
    }
    return status.needsAttention() ? ExitCodes.FOUND_FAULT : ExitCodes.OK;
  }
}
