package dev.firn.cli;

import dev.firn.buffer.state.Board;
import dev.firn.buffer.state.Order;
import dev.firn.buffer.state.Pauses;
import dev.firn.buffer.state.Section;
import dev.firn.buffer.state.StageReport;
import dev.firn.change.TableId;
import dev.firn.config.Engine;
import dev.firn.config.Mode;
import dev.firn.config.Settings;
import dev.firn.config.SettingsException;
import dev.firn.config.SourceSettings;
import dev.firn.config.Way;
import dev.firn.ops.Stage;
import dev.firn.topic.RawTopics;
import dev.firn.wiring.Pipeline;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.TimeUnit;
import java.util.function.Supplier;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Parameters;

@Command(
    name = "pause",
    description =
        "Stops applying some tables, or stops reading a source or a topic block, until `firn resume`.",
    footer = {"", "Example:", "  firn pause shop.public.orders", "  firn pause shop"})
final class PauseCommand extends Printing {
  private static final Duration PATIENCE = Duration.ofSeconds(30);

  @Mixin ConfigOption config = new ConfigOption();

  @Parameters(
      paramLabel = "TABLE|SOURCE",
      arity = "1..*",
      description =
          "source.schema.table, with * as a wildcard, or the name of a source or a topic block.")
  List<String> names = new ArrayList<>();

  @Override
  public Integer call() throws InterruptedException {
    try (Pipeline pipeline = config.open()) {
      PauseTargets targets = PauseTargets.of(names, pipeline);
      targets.tables().values().stream()
          .flatMap(List::stream)
          .forEach(table -> requireMerged(pipeline.settings(), table.table()));
      Order order = record(pipeline);
      targets
          .tables()
          .forEach(
              (source, tables) -> {
                pipeline
                    .buffer(source.name())
                    .board()
                    .post(
                        Pauses.TABLES,
                        tables.stream()
                            .collect(
                                Collectors.toMap(table -> table.table().key(), table -> order)));
                tables.forEach(
                    table ->
                        out()
                            .println(
                                table.table()
                                    + " is paused. Its changes gather in its change log, and the other tables go on."));
              });
      boolean stopped = true;
      for (SourceSettings source : targets.sources()) {
        Board board = pipeline.buffer(source.name()).board();
        new Pauses(board).pauseSource(order);
        stopped &=
            awaitStop(
                source.name(),
                () -> board.read(Section.STAGES).get(Stage.CAPTURE.toString()),
                meanwhile(source.engine()));
      }
      for (RawTopics block : targets.blocks()) {
        block.pauses().pauseSource(order);
        stopped &= awaitStop(block.name(), block::report, meanwhile(Engine.KAFKA));
      }
      return stopped ? Exit.FINE : Exit.UNFINISHED;
    }
  }

  /** Snowflake itself keeps such a table up with its change log, so a pause would stop nothing. */
  private static void requireMerged(Settings settings, TableId table) {
    if (settings.tables().ruleFor(table.source(), table.schema(), table.table()).mode() == Mode.LOG
        || settings.apply().way() == Way.DYNAMIC_TABLE) {
      throw new SettingsException(
          "%s is a view or a dynamic table over its change log, so it cannot be paused alone. Run `firn pause %s`."
              .formatted(table, table.source()));
    }
  }

  private boolean awaitStop(String name, Supplier<@Nullable StageReport> reader, String meanwhile)
      throws InterruptedException {
    Instant deadline = Instant.now().plus(PATIENCE);
    while (isReading(reader.get())) {
      if (Instant.now().isAfter(deadline)) {
        err()
            .println(
                "firn: The pause of %s stands, but reading has not stopped yet. See `firn status`."
                    .formatted(name));
        return false;
      }
      TimeUnit.MILLISECONDS.sleep(100);
    }
    out().println(name + " is paused. " + meanwhile);
    return true;
  }

  private static String meanwhile(Engine engine) {
    return switch (engine) {
      case POSTGRES ->
          "PostgreSQL keeps all WAL from now on, which fills its disk; `firn status` shows how much.";
      case MYSQL -> "Resume before MySQL deletes its binlogs (binlog_expire_logs_seconds).";
      case KAFKA -> "Resume before the retention of its topics deletes what is unread.";
    };
  }

  private static boolean isReading(@Nullable StageReport report) {
    return report != null
        && report.isAlive(Instant.now())
        && !report.paused()
        && report.problem() == null;
  }
}
