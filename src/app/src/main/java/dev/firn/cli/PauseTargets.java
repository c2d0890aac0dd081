package dev.firn.cli;

import dev.firn.buffer.SourceBuffer;
import dev.firn.buffer.control.ControlEntry;
import dev.firn.buffer.control.ControlTopic;
import dev.firn.change.CapturePhase;
import dev.firn.change.TableState;
import dev.firn.config.Settings;
import dev.firn.config.SourceSettings;
import dev.firn.config.TopicSettings;
import dev.firn.source.DatabaseHosting;
import dev.firn.source.SourceEngine;
import dev.firn.status.PipelineStage;
import dev.firn.wiring.Pipeline;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Set;
import java.util.stream.Stream;

/** What the arguments of {@code pause} and {@code resume} name. None stand for everything. */
record PauseTargets(List<Reader> readers, Map<SourceSettings, List<TableState>> tables) {
  private static final String RETENTION_WARNING =
      "Resume before the retention of its topics deletes what is unread.";

  /**
   * A source or a block of raw topics, with the stage that reads it.
   *
   * @param warning what becomes of the unread changes during a pause
   */
  record Reader(String name, ControlTopic controlTopic, PipelineStage stage, String warning) {}

  static PauseTargets of(List<String> names, Pipeline pipeline) {
    Settings settings = pipeline.settings();
    Map<String, TopicSettings> raw = new LinkedHashMap<>();
    settings.topics(TopicSettings.RecordKind.RAW).forEach(block -> raw.put(block.name(), block));
    List<Reader> readers = new ArrayList<>();
    if (names.isEmpty()) {
      (raw.isEmpty() ? pipeline.sources() : settings.sources())
          .forEach(source -> readers.add(reader(source, pipeline)));
      raw.values().forEach(block -> readers.add(reader(block, pipeline)));
    }
    List<String> patterns = new ArrayList<>();
    for (String name : names) {
      String plain = name.strip().toLowerCase(Locale.ROOT);
      if (raw.containsKey(plain)) {
        readers.add(reader(raw.get(plain), pipeline));
      } else if (settings.sources().stream().anyMatch(source -> source.name().equals(plain))) {
        readers.add(reader(settings.source(plain), pipeline));
      } else {
        patterns.add(name);
      }
    }
    Map<SourceSettings, List<TableState>> tables = new LinkedHashMap<>();
    if (names.isEmpty() ? !settings.sources().isEmpty() : !patterns.isEmpty()) {
      TablePatterns wanted = TablePatterns.of(patterns, pipeline);
      tables.putAll(wanted.captured(pipeline, false));
      tables.replaceAll(
          (source, present) ->
              Stream.concat(
                      present.stream(), goneWhilePaused(pipeline.buffer(source.name()), wanted))
                  .toList());
    }
    return new PauseTargets(readers, tables);
  }

  private static Reader reader(SourceSettings source, Pipeline pipeline) {
    String warning =
        SourceEngine.of(source).map(SourceEngine::pauseWarning).orElse(RETENTION_WARNING)
            + DatabaseHosting.ofHost(source.host())
                .idleSlotWarning()
                .map(
                    limit ->
                        " " + limit + " Resume before then, or every table has to be resynced.")
                .orElse("");
    return new Reader(
        source.name(),
        pipeline.buffer(source.name()).controlTopic(),
        PipelineStage.CAPTURE,
        warning);
  }

  private static Reader reader(TopicSettings block, Pipeline pipeline) {
    return new Reader(
        block.name(), pipeline.buffer(block).controlTopic(), PipelineStage.LOAD, RETENTION_WARNING);
  }

  private static Stream<TableState> goneWhilePaused(SourceBuffer buffer, TablePatterns wanted) {
    Set<String> paused = buffer.controlTopic().read(ControlEntry.PAUSED_TABLES).keySet();
    return buffer.state().tableStates().values().stream()
        .filter(table -> table.phase() == CapturePhase.GONE && wanted.test(table.table()))
        .filter(table -> paused.contains(table.table().key()));
  }
}
