package dev.firn.cli;

import dev.firn.buffer.state.AppliedTable;
import dev.firn.buffer.state.Board;
import dev.firn.buffer.state.Order;
import dev.firn.buffer.state.Pauses;
import dev.firn.buffer.state.Section;
import dev.firn.change.Phase;
import dev.firn.change.TableState;
import dev.firn.config.SourceSettings;
import dev.firn.topic.RawTopics;
import dev.firn.wiring.Pipeline;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Set;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Parameters;

@Command(
    name = "resume",
    description =
        "Ends a pause, and lets held tables go on: past a schema change, or after their cause was mended.",
    footer = {"", "Example:", "  firn resume shop.public.orders"})
final class ResumeCommand extends Printing {

  @Mixin ConfigOption config = new ConfigOption();

  @Parameters(
      paramLabel = "TABLE|SOURCE",
      description =
          "source.schema.table, with * as a wildcard, or the name of a source or a topic block. Default: all.")
  List<String> names = new ArrayList<>();

  private final List<String> said = new ArrayList<>();

  @Override
  public Integer call() {
    try (Pipeline pipeline = config.open()) {
      PauseTargets targets = PauseTargets.of(names, pipeline);
      Order order = record(pipeline);
      for (SourceSettings source : targets.sources()) {
        Pauses pauses = new Pauses(pipeline.buffer(source.name()).board());
        if (pauses.ofSource() != null) {
          pauses.resumeSource();
          said.add(source.name() + " will be captured again, from where it was paused.");
        }
      }
      for (RawTopics block : targets.blocks()) {
        if (block.pauses().ofSource() != null) {
          block.pauses().resumeSource();
          said.add(block.name() + " will be loaded again, from where it was paused.");
        }
      }
      targets
          .tables()
          .forEach(
              (source, tables) -> resume(pipeline.buffer(source.name()).board(), tables, order));
    }
    out()
        .println(
            said.isEmpty()
                ? "No such table is held, and nothing of that name is paused."
                : String.join("\n", said));
    return Exit.FINE;
  }

  private void resume(Board board, List<TableState> tables, Order order) {
    Map<String, AppliedTable> applied = board.read(Section.APPLIED_TABLES);
    Set<String> paused = board.read(Pauses.TABLES).keySet();
    for (TableState table : tables) {
      String key = table.table().key();
      boolean held = applied.containsKey(key) && applied.get(key).isHeldByFault();
      if (paused.contains(key)) {
        board.remove(Pauses.TABLES, key);
      }
      if (table.phase() == Phase.HELD) {
        said.add(
            table.table() + " stays held until the settings or the table change: " + table.note());
      } else if (held || paused.contains(key)) {
        // The end of a pause alone is no consent to a schema change that nobody has seen yet.
        if (held) {
          board.post(Section.RESUMES, key, order);
        }
        said.add(table.table() + " will be applied again. `firn status` shows whether that works.");
      }
    }
  }
}
