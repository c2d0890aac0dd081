package dev.firn.cli;

import static java.util.stream.Collectors.joining;

import dev.firn.change.CapturePhase;
import dev.firn.change.TableId;
import dev.firn.change.TableState;
import dev.firn.config.SourceSettings;
import dev.firn.config.properties.SettingsException;
import dev.firn.config.syntax.NamePattern;
import dev.firn.config.syntax.ShellQuoting;
import dev.firn.config.syntax.SpellingSuggestions;
import dev.firn.wiring.Pipeline;
import java.util.ArrayList;
import java.util.Collection;
import java.util.Comparator;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.function.Predicate;
import java.util.function.ToIntFunction;
import java.util.stream.Stream;
import org.apache.commons.lang3.StringUtils;

/** A command's TABLE arguments. None stand for every table. */
record TablePatterns(List<String> given) implements Predicate<TableId> {

  /** Also takes the short names of the tables that capture knows. */
  static TablePatterns of(List<String> given, Pipeline pipeline) {
    return of(given, given.isEmpty() ? List.of() : known(pipeline));
  }

  /**
   * Also takes {@code table} and {@code schema.table}, where only one known table has that name.
   */
  static TablePatterns of(List<String> given, List<TableId> known) {
    return new TablePatterns(given.stream().map(text -> fullName(text, known)).toList());
  }

  static List<TableId> known(Pipeline pipeline) {
    return pipeline.settings().sources().stream()
        .flatMap(source -> pipeline.buffer(source.name()).state().tableStates().values().stream())
        .filter(table -> table.phase() != CapturePhase.GONE)
        .map(TableState::table)
        .toList();
  }

  private static String fullName(String text, List<TableId> known) {
    NamePattern name = pattern(text);
    if (text.contains("*") || known.stream().map(TableId::toString).anyMatch(name::matches)) {
      return text;
    }
    List<String> meant =
        known.stream()
            .filter(table -> namesOf(table).anyMatch(name::matches))
            .map(TableId::toString)
            .sorted()
            .toList();
    if (meant.size() > 1) {
      throw new SettingsException(
          "%s stands for several tables. Write one of them: %s"
              .formatted(text, meant.stream().map(ShellQuoting::quote).collect(joining(", "))));
    }
    return meant.isEmpty() ? text : meant.get(0);
  }

  private static Stream<String> namesOf(TableId table) {
    return Stream.of(table.table(), table.schema() + "." + table.table(), table.toString());
  }

  @Override
  public boolean test(TableId table) {
    return given.isEmpty()
        || given.stream().anyMatch(text -> pattern(text).matches(table.toString()));
  }

  /** Such a name may be of any source's table. */
  boolean hasShortName() {
    return given.stream()
        .anyMatch(text -> !text.contains("*") && StringUtils.countMatches(text, '.') < 2);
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
            "No table matches %s. %s".formatted(text, advice(text, tables)));
      }
    }
  }

  private static String advice(String text, List<TableId> tables) {
    ToIntFunction<TableId> distance =
        table ->
            namesOf(table)
                .mapToInt(name -> SpellingSuggestions.distance(text, name))
                .min()
                .orElseThrow();
    return tables.stream()
        .min(Comparator.comparingInt(distance))
        .filter(table -> distance.applyAsInt(table) <= SpellingSuggestions.NEAR_MISS)
        .map(table -> "Did you mean " + ShellQuoting.quote(table) + "?")
        .orElse(
            "Write table, schema.table or source.schema.table, with * as a wildcard; `firn status` lists the tables.");
  }

  private static NamePattern pattern(String text) {
    return NamePattern.of(text.strip());
  }
}
