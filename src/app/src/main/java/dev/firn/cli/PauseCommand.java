package dev.firn.cli;

import dev.firn.buffer.control.ControlEntry;
import dev.firn.buffer.control.IssuedCommand;
import dev.firn.buffer.control.SourcePause;
import dev.firn.buffer.control.StageReport;
import dev.firn.change.TableId;
import dev.firn.change.TableState;
import dev.firn.cli.command.ExitCodes;
import dev.firn.cli.command.PipelineCommand;
import dev.firn.config.Settings;
import dev.firn.config.properties.SettingsException;
import dev.firn.warehouse.kind.TargetKind;
import dev.firn.wiring.Pipeline;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.concurrent.TimeUnit;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Parameters;

@Command(
    name = "pause",
    description =
        "Stops applying changes to tables, or stops reading a source, until `firn resume`.",
    footer = {"  firn pause shop.public.orders", "  firn pause shop"})
final class PauseCommand extends PipelineCommand {
  private static final Duration STOP_TIMEOUT = Duration.ofSeconds(30);

  @Parameters(
      paramLabel = "TABLE|SOURCE",
      arity = "1..*",
      description =
          "[[source.]schema.]table, with * as a wildcard, or the name of a source or of a topic.NAME section.")
  List<String> names = new ArrayList<>();

  @Override
  public int run(Pipeline pipeline) throws InterruptedException {
    PauseTargets targets = PauseTargets.of(names, pipeline);
    targets.tables().values().stream()
        .flatMap(List::stream)
        .forEach(table -> requireMerged(pipeline.settings(), table.table()));
    IssuedCommand command = recordInJournal(pipeline);
    for (var entry : targets.tables().entrySet()) {
      List<TableId> tables = entry.getValue().stream().map(TableState::table).toList();
      Map<String, IssuedCommand> pauses =
          tables.stream().collect(Collectors.toMap(TableId::key, table -> command));
      pipeline
          .buffer(entry.getKey().name())
          .controlTopic()
          .post(ControlEntry.PAUSED_TABLES, pauses);
      for (TableId table : tables) {
        println(
            table
                + " is paused. Its changes gather in its change log, and the other tables go on.");
      }
    }
    boolean stopped = true;
    for (PauseTargets.Reader reader : targets.readers()) {
      new SourcePause(reader.controlTopic()).pauseSource(command);
      stopped &= awaitStop(reader);
    }
    return stopped ? ExitCodes.OK : ExitCodes.UNFINISHED;
  }

  /** Snowflake itself keeps such a table up with its change log, so a pause would stop nothing. */
  private static void requireMerged(Settings settings, TableId table) {
    if (!TargetKind.of(settings, table).isMerged()) {
      throw new SettingsException(
          "%s is a view or a dynamic table over its change log, so it cannot be paused alone. Run `firn pause %s`."
              .formatted(table, table.source()));
    }
  }

  private boolean awaitStop(PauseTargets.Reader reader) throws InterruptedException {
    Instant deadline = Instant.now().plus(STOP_TIMEOUT);
    while (isReading(reader.controlTopic().get(ControlEntry.STAGES, reader.stage().toString()))) {
      if (Instant.now().isAfter(deadline)) {
        warn(
            "The pause of %s stands, but reading has not stopped yet. See `firn status`."
                .formatted(reader.name()));
        return false;
      }
      TimeUnit.MILLISECONDS.sleep(100);
    }
    println(reader.name() + " is paused. " + reader.warning());
    return true;
  }

  private static boolean isReading(@Nullable StageReport report) {
    return report != null
        && report.isAlive(Instant.now())
        && !report.paused()
        && report.problem() == null;
  }
}
