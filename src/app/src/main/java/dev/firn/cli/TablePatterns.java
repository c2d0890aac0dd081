package dev.firn.cli;

import dev.firn.change.CapturePhase;
import dev.firn.change.TableId;
import dev.firn.change.TableState;
import dev.firn.config.SourceSettings;
import dev.firn.config.properties.SettingsException;
import dev.firn.config.syntax.NamePattern;
import dev.firn.wiring.Pipeline;
import java.util.ArrayList;
import java.util.Collection;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.function.Predicate;

/** A command's TABLE arguments. None stand for every table. */
record TablePatterns(List<String> given) implements Predicate<TableId> {

  @Override
  public boolean test(TableId table) {
    return given.isEmpty()
        || given.stream().anyMatch(text -> pattern(text).matches(table.toString()));
  }

  /** Whether they take every table that the source has or may get. */
  boolean matchAllOf(String source) {
    return test(anyTableOf(source));
  }

  private static TableId anyTableOf(String source) {
    return new TableId(source, "*", "*");
  }

  /** Whether a table of the source could match, so that the others need not be asked. */
  boolean mayMatchIn(String source) {
    return given.isEmpty() || given.stream().anyMatch(text -> pattern(text).mayMatchIn(source));
  }

  /**
   * The captured tables that match, by source. A pattern that matches nothing is a mistake.
   *
   * @param orWholeSource whether a pattern for all of a source will do before any table is known
   */
  Map<SourceSettings, List<TableState>> captured(Pipeline pipeline, boolean orWholeSource) {
    Map<SourceSettings, List<TableState>> found = new LinkedHashMap<>();
    List<TableId> all = new ArrayList<>();
    for (SourceSettings source : pipeline.sources()) {
      Collection<TableState> tables = pipeline.buffer(source.name()).state().tableStates().values();
      tables.forEach(table -> all.add(table.table()));
      if (orWholeSource && tables.isEmpty()) {
        all.add(anyTableOf(source.name()));
      }
      found.put(
          source,
          tables.stream()
              .filter(table -> table.phase() != CapturePhase.GONE && test(table.table()))
              .toList());
    }
    requireMatches(all);
    return found;
  }

  void requireMatches(List<TableId> tables) {
    for (String text : given) {
      if (tables.stream().map(TableId::toString).noneMatch(pattern(text)::matches)) {
        throw new SettingsException(
            "No table matches %s. Write source.schema.table, with * as a wildcard; `firn status` lists the tables."
                .formatted(text));
      }
    }
  }

  private static NamePattern pattern(String text) {
    return NamePattern.of(text.strip());
  }
}
