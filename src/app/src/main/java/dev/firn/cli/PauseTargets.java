package dev.firn.cli;

import dev.firn.buffer.SourceBuffer;
import dev.firn.buffer.state.Pauses;
import dev.firn.change.Phase;
import dev.firn.change.TableState;
import dev.firn.config.Settings;
import dev.firn.config.SourceSettings;
import dev.firn.config.TopicSettings;
import dev.firn.topic.RawTopics;
import dev.firn.wiring.Pipeline;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Set;
import java.util.stream.Stream;

/** What the arguments of {@code pause} and {@code resume} name. None stand for everything. */
record PauseTargets(
    List<SourceSettings> sources,
    List<RawTopics> blocks,
    Map<SourceSettings, List<TableState>> tables) {
  static PauseTargets of(List<String> names, Pipeline pipeline) {
    Settings settings = pipeline.settings();
    Map<String, TopicSettings> raw = new LinkedHashMap<>();
    settings.topics(TopicSettings.As.RAW).forEach(block -> raw.put(block.name(), block));
    List<SourceSettings> sources = new ArrayList<>();
    List<TopicSettings> blocks = new ArrayList<>();
    if (names.isEmpty()) {
      sources.addAll(raw.isEmpty() ? pipeline.sources() : settings.sources());
      blocks.addAll(raw.values());
    }
    List<String> patterns = new ArrayList<>();
    for (String name : names) {
      String plain = name.strip().toLowerCase(Locale.ROOT);
      if (name.contains(".") || name.contains("*")) {
        patterns.add(name);
      } else if (raw.containsKey(plain)) {
        blocks.add(raw.get(plain));
      } else {
        sources.add(settings.source(plain));
      }
    }
    Map<SourceSettings, List<TableState>> tables = new LinkedHashMap<>();
    if (names.isEmpty() ? !sources.isEmpty() : !patterns.isEmpty()) {
      TablePatterns wanted = new TablePatterns(patterns);
      wanted
          .captured(pipeline)
          .forEach(
              (source, present) ->
                  tables.put(
                      source,
                      Stream.concat(
                              present.stream(),
                              goneWhilePaused(pipeline.buffer(source.name()))
                                  .filter(table -> wanted.test(table.table())))
                          .toList()));
    }
    return new PauseTargets(
        sources,
        blocks.stream().map(block -> new RawTopics(pipeline.cluster(), settings, block)).toList(),
        tables);
  }

  private static Stream<TableState> goneWhilePaused(SourceBuffer buffer) {
    Set<String> paused = buffer.board().read(Pauses.TABLES).keySet();
    return buffer.state().checkpoint().stream()
        .flatMap(checkpoint -> checkpoint.tables().values().stream())
        .filter(table -> table.phase() == Phase.GONE && paused.contains(table.table().key()));
  }
}
