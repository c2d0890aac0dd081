package dev.firn.cli;

import dev.firn.buffer.state.AppliedTable;
import dev.firn.buffer.state.Board;
import dev.firn.buffer.state.Order;
import dev.firn.buffer.state.Pauses;
import dev.firn.buffer.state.Section;
import dev.firn.change.Phase;
import dev.firn.change.TableState;
import dev.firn.ops.Stage;
import dev.firn.wiring.Pipeline;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Set;
import picocli.CommandLine.Command;
import picocli.CommandLine.Parameters;

@Command(
    name = "resume",
    description =
        "Ends a pause, and lets held tables go on: past a schema change, or after their cause was mended.",
    footer = "  firn resume shop.public.orders")
final class ResumeCommand extends PipelineCommand {
  @Parameters(
      paramLabel = "TABLE|SOURCE",
      description =
          "source.schema.table, with * as a wildcard, or the name of a source or a topic block. Default: all.")
  List<String> names = new ArrayList<>();

  private final List<String> outcomes = new ArrayList<>();

  @Override
  int run(Pipeline pipeline) {
    PauseTargets targets = PauseTargets.of(names, pipeline);
    Order order = record(pipeline);
    for (PauseTargets.Reader reader : targets.readers()) {
      Pauses pauses = new Pauses(reader.board());
      if (pauses.ofSource() != null) {
        pauses.resumeSource();
        String verb = reader.stage() == Stage.CAPTURE ? "captured" : "loaded";
        outcomes.add(reader.name() + " will be " + verb + " again, from where it was paused.");
      }
    }
    for (var entry : targets.tables().entrySet()) {
      resume(pipeline.buffer(entry.getKey().name()).board(), entry.getValue(), order);
    }
    println(
        outcomes.isEmpty()
            ? "No such table is held, and nothing of that name is paused."
            : String.join("\n", outcomes));
    return Exit.FINE;
  }

  private void resume(Board board, List<TableState> tables, Order order) {
    Map<String, AppliedTable> applied = board.read(Section.APPLIED_TABLES);
    Set<String> paused = board.read(Section.PAUSED_TABLES).keySet();
    for (TableState table : tables) {
      String key = table.table().key();
      boolean held = applied.containsKey(key) && applied.get(key).isHeldByFault();
      if (paused.contains(key)) {
        board.remove(Section.PAUSED_TABLES, key);
      }
      if (table.phase() == Phase.HELD) {
        outcomes.add(
            table.table() + " stays held until the settings or the table change: " + table.note());
      } else if (held || paused.contains(key)) {
        // The end of a pause alone is no consent to a schema change that nobody has seen yet.
        if (held) {
          board.post(Section.RESUMES, key, order);
        }
        outcomes.add(
            table.table() + " will be applied again. `firn status` shows whether that works.");
      }
    }
  }
}
