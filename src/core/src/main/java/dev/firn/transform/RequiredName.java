package dev.firn.transform;

import dev.firn.change.TableId;
import dev.firn.config.TableReferences;
import dev.firn.config.TableRules;
import dev.firn.config.syntax.NamePattern;
import dev.firn.config.syntax.SpellingSuggestions;
import java.util.ArrayList;
import java.util.Collection;
import java.util.Collections;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.TreeMap;
import java.util.TreeSet;
import java.util.stream.Stream;

/** A table pattern or a column's name in a rule or a route, which must have matched something. */
public sealed interface RequiredName {
  /** Those that may be meant for the source. */
  static List<RequiredName> in(String source, TableRules rules, TransformHooks hooks) {
    return in(
        source, Stream.concat(rules.references().stream(), hooks.references().stream()).toList());
  }

  static List<RequiredName> in(String source, List<TableReferences> all) {
    List<RequiredName> names = new ArrayList<>();
    for (TableReferences references : all) {
      List<NamePattern> patterns =
          references.patterns().stream().filter(pattern -> pattern.mayMatchIn(source)).toList();
      patterns.stream()
          .filter(pattern -> !pattern.matchesAllIn(source))
          .forEach(pattern -> names.add(new OfTable(references, pattern)));
      if (!patterns.isEmpty()) {
        references.columns().forEach(column -> names.add(new OfColumn(references, column)));
      }
    }
    return names;
  }

  TableReferences references();

  /** The same from run to run. Stored. */
  String key();

  boolean isMatchedBy(KnownTable table);

  /**
   * Whether, while it has matched nothing, it may be a misspelling that was meant for the table.
   */
  boolean mayBeMeantFor(KnownTable table);

  /**
   * Says that it has matched none of the tables, with the fix; empty if that is too early to say.
   */
  Optional<String> fault(Collection<KnownTable> tables);

  /** A pattern of tables. */
  record OfTable(TableReferences references, NamePattern pattern) implements RequiredName {
    @Override
    public String key() {
      return references.where() + " " + pattern;
    }

    @Override
    public boolean isMatchedBy(KnownTable table) {
      return pattern.matches(table.id().toString());
    }

    @Override
    public boolean mayBeMeantFor(KnownTable table) {
      return !references.matches(table.id().toString())
          && (SpellingSuggestions.nearMiss(pattern.toString(), List.of(spelling(table.id())))
                  .isPresent()
              || references.columns().stream()
                  .anyMatch(column -> column.hides() && table.has(column.name())));
    }

    @Override
    public Optional<String> fault(Collection<KnownTable> tables) {
      Map<String, TableId> bySpelling = new TreeMap<>();
      tables.forEach(table -> bySpelling.put(spelling(table.id()), table.id()));
      String nearest =
          SpellingSuggestions.nearest(pattern.toString(), bySpelling.keySet())
              .map(bySpelling::get)
              .map(" The nearest is %s."::formatted)
              .orElse("");
      return Optional.of(
          "%s has the pattern %s, which has never matched a selected table.%s Correct it, or if its table is yet to come, %s."
              .formatted(references.where(), pattern, nearest, references.howToMarkOptional()));
    }

    /** The table's name with the pattern's wildcards, so that only what was typed is compared. */
    private String spelling(TableId table) {
      String text = pattern.toString();
      if (text.matches("\\*\\.?[^.*]*")) {
        return (text.startsWith("*.") ? "*." : "*") + table.table();
      }
      List<String> given = List.of(text.split("\\.", 3));
      List<String> parts = new ArrayList<>(List.of(table.source(), table.schema(), table.table()));
      for (int i = 0; i < given.size(); i++) {
        if (given.get(i).equals("*")) {
          parts.set(i, "*");
        }
      }
      return String.join(".", parts);
    }
  }

  /** A column of any of the tables that the patterns match. */
  record OfColumn(TableReferences references, TableReferences.ColumnReference column)
      implements RequiredName {
    @Override
    public String key() {
      return column.where() + " " + column.name();
    }

    @Override
    public boolean isMatchedBy(KnownTable table) {
      return mayBeMeantFor(table) && table.has(column.name());
    }

    @Override
    public boolean mayBeMeantFor(KnownTable table) {
      return references.matches(table.id().toString());
    }

    @Override
    public Optional<String> fault(Collection<KnownTable> tables) {
      List<KnownTable> taken = tables.stream().filter(this::mayBeMeantFor).toList();
      if (taken.isEmpty()) {
        return Optional.empty();
      }
      Set<String> columns = new TreeSet<>();
      taken.forEach(table -> columns.addAll(table.columns()));
      TableId first = Collections.min(taken.stream().map(KnownTable::id).toList());
      String nearest =
          SpellingSuggestions.nearest(column.name(), columns)
              .map(" The nearest is %s."::formatted)
              .orElse("");
      return Optional.of(
          "%s names the column %s, which neither %s nor any other table that it matches has had.%s Correct the name, or if the column is yet to come, %s."
              .formatted(
                  column.where(), column.name(), first, nearest, references.howToMarkOptional()));
    }
  }
}
