package dev.firn.cli;

import dev.firn.change.TableState;
import dev.firn.cli.command.ExitCodes;
import dev.firn.cli.command.UserRoutesCommand;
import dev.firn.cli.text.TraceText;
import dev.firn.config.properties.SettingsException;
import dev.firn.snowflake.sql.SnowflakeSession;
import dev.firn.verify.RowTrace;
import dev.firn.verify.RowTracer;
import dev.firn.wiring.Pipeline;
import dev.firn.wiring.TransformOnlyRunner;
import dev.firn.wiring.userroutes.UserRoutes;
import java.io.IOException;
import java.sql.SQLException;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import picocli.CommandLine.Command;
import picocli.CommandLine.Option;
import picocli.CommandLine.Parameters;

@Command(
    name = "trace",
    description = "Follows one row and its changes from the source to Snowflake.",
    footer = {"  firn trace orders 42", "  firn trace order_lines order_id=42 line=1"})
final class TraceCommand extends UserRoutesCommand {

  @Option(
      names = "--since",
      paramLabel = "TIME",
      description = "How far back to look for applied changes. Default: 7d.")
  Duration since = Duration.ofDays(7);

  @Option(names = "--json", description = "Print one JSON object.")
  boolean json;

  @Parameters(index = "0", paramLabel = "TABLE", description = "[[source.]schema.]table.")
  String table = "";

  @Parameters(
      index = "1..*",
      arity = "1..*",
      paramLabel = "KEY",
      description = "The key's value, or column=value for each of its columns.")
  List<String> key = new ArrayList<>();

  @Override
  public Optional<UserRoutes> userRoutes() {
    return super.userRoutes().filter(UserRoutes::hasRoutes);
  }

  @Override
  public int run(Pipeline pipeline) throws IOException, SQLException {
    List<TableState> found =
        TablePatterns.of(List.of(table), pipeline).captured(pipeline, false).values().stream()
            .flatMap(List::stream)
            .toList();
    if (found.size() != 1) {
      throw new SettingsException(
          "%s must stand for one table that is being captured. `firn status` lists them."
              .formatted(table));
    }
    String source = found.get(0).table().source();
    // So that the warehouse's time is counted.
    pipeline.journal();
    RowTrace trace;
    try (TransformOnlyRunner steps = new TransformOnlyRunner(pipeline);
        SnowflakeSession session =
            new SnowflakeSession(() -> pipeline.snowflake().connect("trace"))) {
      trace =
          new RowTracer(pipeline.settings(), pipeline.buffer(source), steps.hooks(), found.get(0))
              .trace(
                  key,
                  pipeline.source(pipeline.settings().source(source)),
                  session,
                  Instant.now().minus(since));
    }
    if (json) {
      printJson(trace);
    } else {
      TraceText.print(out(), trace);
    }
    return ExitCodes.OK;
  }
}
