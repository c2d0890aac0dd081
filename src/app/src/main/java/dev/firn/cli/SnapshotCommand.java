package dev.firn.cli;

import dev.firn.change.TableId;
import dev.firn.change.TableState;
import dev.firn.cli.command.ExitCodes;
import dev.firn.cli.command.PipelineCommand;
import dev.firn.config.SourceSettings;
import dev.firn.config.properties.SettingsException;
import dev.firn.verify.CaptureRequests;
import dev.firn.verify.Verifier;
import dev.firn.wiring.Pipeline;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.List;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Option;
import picocli.CommandLine.Parameters;

@Command(
    name = "snapshot",
    description =
        "Resyncs tables while their changes keep streaming. Resync all of a source's tables to recover from a gap.",
    footer = "  firn snapshot shop.public.orders --where \"placed_at >= '2024-06-01'\"")
final class SnapshotCommand extends PipelineCommand {
  @Option(
      names = "--where",
      paramLabel = "SQL",
      description =
          "Resync only the rows that match this condition, at the source or in Snowflake.")
  @Nullable String where;

  @Parameters(
      paramLabel = "TABLE",
      arity = "1..*",
      description = "[[source.]schema.]table, with * as a wildcard.")
  List<String> tables = new ArrayList<>();

  @Override
  public int run(Pipeline pipeline) throws SQLException {
    TablePatterns patterns = TablePatterns.of(tables, pipeline);
    recordInJournal(pipeline);
    for (var found : patterns.captured(pipeline, where == null).entrySet()) {
      SourceSettings source = found.getKey();
      List<TableId> ids = found.getValue().stream().map(TableState::table).toList();
      CaptureRequests requests =
          new CaptureRequests(pipeline.buffer(source.name()), "firn snapshot");
      boolean everything = where == null && patterns.matchAllOf(source.name());
      if (source.readsTopics()) {
        forTopics(source.name(), requests, everything, !ids.isEmpty());
        continue;
      }
      if (ids.isEmpty() && !everything) {
        continue;
      }
      if (where == null) {
        requests.snapshot(everything ? List.of() : ids);
        if (ids.isEmpty()) {
          println("Every table of " + source.name() + " will be read.");
        }
        ids.forEach(id -> println(id + " will be resynced."));
      } else {
        try (Verifier verifier = pipeline.verifier(source)) {
          for (TableId id : ids) {
            println(id + ": " + verifier.readAgain(id, where));
          }
        }
      }
      println(
          requests.isCaptureUp()
              ? "`firn status` shows the progress, and `firn verify --wait 1h` waits for the end."
              : "That begins when capture is running.");
    }
    return ExitCodes.OK;
  }

  private void forTopics(String block, CaptureRequests requests, boolean all, boolean some) {
    String cannot =
        "topic.%s has no database to resync from. Have its Debezium take a snapshot; or rename topic.NAME and drop its tables, to load them from the topics' start."
            .formatted(block);
    if (all) {
      requests.snapshot(List.of());
      println(
          cannot
              + " If it has stopped at a gap, it now goes on from the oldest records that are left.");
    } else if (some) {
      throw new SettingsException(cannot);
    }
  }
}
