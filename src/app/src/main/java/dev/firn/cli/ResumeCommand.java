package dev.firn.cli;

import dev.firn.buffer.control.AppliedTable;
import dev.firn.buffer.control.ControlEntry;
import dev.firn.buffer.control.ControlTopic;
import dev.firn.buffer.control.IssuedCommand;
import dev.firn.buffer.control.SourcePause;
import dev.firn.change.CapturePhase;
import dev.firn.change.TableState;
import dev.firn.cli.command.ExitCodes;
import dev.firn.cli.command.PipelineCommand;
import dev.firn.status.PipelineStage;
import dev.firn.wiring.Pipeline;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Set;
import picocli.CommandLine.Command;
import picocli.CommandLine.Parameters;

@Command(
    name = "resume",
    description = "Ends a pause, or releases held tables after a schema change or a fix.",
    footer = "  firn resume shop.public.orders")
final class ResumeCommand extends PipelineCommand {
  @Parameters(
      paramLabel = "TABLE|SOURCE",
      description =
          "[[source.]schema.]table, with * as a wildcard, or the name of a source or of a topic.NAME section. Default: all.")
  List<String> names = new ArrayList<>();

  private final List<String> outcomes = new ArrayList<>();

  @Override
  public int run(Pipeline pipeline) {
    PauseTargets targets = PauseTargets.of(names, pipeline);
    IssuedCommand command = recordInJournal(pipeline);
    for (PauseTargets.Reader reader : targets.readers()) {
      SourcePause pauses = new SourcePause(reader.controlTopic());
      if (pauses.ofSource() != null) {
        pauses.resumeSource();
        String verb = reader.stage() == PipelineStage.CAPTURE ? "captured" : "loaded";
        outcomes.add(reader.name() + " will be " + verb + " again, from where it was paused.");
      }
    }
    for (var entry : targets.tables().entrySet()) {
      resume(pipeline.buffer(entry.getKey().name()).controlTopic(), entry.getValue(), command);
    }
    println(
        outcomes.isEmpty()
            ? "No such table is held, and nothing of that name is paused."
            : String.join("\n", outcomes));
    return ExitCodes.OK;
  }

  private void resume(ControlTopic controlTopic, List<TableState> tables, IssuedCommand command) {
    Map<String, AppliedTable> applied = controlTopic.read(ControlEntry.APPLIED_TABLES);
    Set<String> paused = controlTopic.read(ControlEntry.PAUSED_TABLES).keySet();
    for (TableState table : tables) {
      String key = table.table().key();
      boolean held = applied.containsKey(key) && applied.get(key).isHeldByFault();
      if (paused.contains(key)) {
        controlTopic.remove(ControlEntry.PAUSED_TABLES, key);
      }
      if (table.phase() == CapturePhase.HELD) {
        outcomes.add(
            table.table() + " stays held until the settings or the table change: " + table.note());
      } else if (held || paused.contains(key)) {
        // The end of a pause alone is no consent to a schema change that nobody has seen yet.
        if (held) {
          controlTopic.post(ControlEntry.RESUMES, key, command);
        }
        outcomes.add(
            table.table() + " will be applied again. `firn status` shows whether that works.");
      }
    }
  }
}
