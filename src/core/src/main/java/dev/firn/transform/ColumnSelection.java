package dev.firn.transform;

import dev.firn.buffer.state.StoredTable;
import dev.firn.change.ValueType;
import dev.firn.config.TableRule;
import dev.firn.source.SourceColumn;
import dev.firn.source.SourceEvent;
import dev.firn.source.SourceTable;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.TreeMap;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * What a table's rule leaves of it.
 *
 * @param definition with only the captured columns
 * @param named for each column that the rule names and that the table has or had, its name now
 * @param leftOut the table's other columns
 * @param naturalTypes those that the rule gives, by column
 * @param fault why the table cannot be captured under this rule, with the fix
 */
public record ColumnSelection(
    SourceTable definition,
    List<String> key,
    Map<String, String> named,
    Set<String> leftOut,
    Map<String, ValueType> naturalTypes,
    @Nullable String fault) {

  /**
   * Of a table as the event defines it.
   *
   * @param namedBefore {@link #named} before this definition. A rule follows its column through a
   *     rename, or a renamed column would no longer be excluded
   */
  public static ColumnSelection of(
      SourceEvent.TableDefined event, TableRule rule, Map<String, String> namedBefore) {
    SourceTable table = event.definition();
    Names names = new Names(event, namedBefore, new TreeMap<>());
    List<String> exclusions = new ArrayList<>();
    namedBefore.forEach(
        (name, column) -> {
          if (StoredTable.isInherited(name) && !rule.includeColumns().contains(column)) {
            exclusions.add(name);
          }
        });
    List<String> excluded = names.resolve(rule.excludeColumns(), true);
    List<String> inherited = names.resolve(exclusions, true);
    List<String> included = names.resolve(rule.includeColumns(), false);
    List<String> key = rule.key().isEmpty() ? table.key() : names.resolve(rule.key(), false);
    SourceTable captured =
        table.only(
            name ->
                !excluded.contains(name)
                    && !inherited.contains(name)
                    && (rule.includeColumns().isEmpty()
                        || included.contains(name)
                        || key.contains(name)));
    Set<String> leftOut =
        table.columns().stream()
            .filter(column -> !captured.columns().contains(column))
            .map(SourceColumn::name)
            .collect(Collectors.toSet());
    NaturalTypeChoice natural =
        NaturalTypeChoice.of(
            captured.withKey(key), rule, name -> names.resolve(List.of(name), false));
    String fault =
        key.stream()
            .filter(column -> inherited.contains(column) && !excluded.contains(column))
            .findFirst()
            .map(column -> hiddenElsewhere(column, rule))
            .orElse(fault(captured, key, rule));
    return new ColumnSelection(
        captured,
        key,
        names.named,
        leftOut,
        natural.types(),
        fault == null ? natural.fault() : fault);
  }

  /** Of a table as it stands, with no change of its columns to follow. */
  public static ColumnSelection of(SourceTable table, TableRule rule, Map<String, String> named) {
    return of(new SourceEvent.TableDefined(table, Map.of(), null), rule, named);
  }

  /** Of a table that steps have made, and no rule narrows. */
  public static ColumnSelection all(SourceTable table) {
    return new ColumnSelection(table, table.key(), Map.of(), Set.of(), Map.of(), null);
  }

  /** Of a table that steps have made of this one. A column has its origin's natural type. */
  public ColumnSelection after(TransformPlan.Output output) {
    SourceTable table = output.table();
    Map<String, ValueType> types = new HashMap<>();
    for (SourceColumn column : table.columns()) {
      ValueType type = naturalTypes.get(output.origins().getOrDefault(column.name(), ""));
      if (type != null
          && type.kind() == column.type().kind()
          && !NaturalTypeChoice.isInKey(table, column.name())) {
        types.put(column.name(), type);
      }
    }
    return new ColumnSelection(table, table.key(), Map.of(), Set.of(), types, null);
  }

  /** The names of the captured columns. */
  public Set<String> captured() {
    return definition.columns().stream().map(SourceColumn::name).collect(Collectors.toSet());
  }

  /** The captured columns, under the key that the rule gives them. */
  public SourceTable keyed() {
    return definition.withKey(key);
  }

  private static String hiddenElsewhere(String keyColumn, TableRule rule) {
    return "Its key has %s, which is hidden in a table that it looks like a copy of, or was renamed from. Hash that column in its steps too; or, to copy it as it is, list all of its columns in %s. Then restart."
        .formatted(keyColumn, rule.settingName("include-columns"));
  }

  private static @Nullable String fault(SourceTable captured, List<String> key, TableRule rule) {
    List<String> columns = captured.columns().stream().map(SourceColumn::name).toList();
    if (columns.isEmpty()) {
      return "It has no columns to capture.";
    }
    if (key.size() < rule.key().size()) {
      return "%s names a column that it lacks. Its columns are %s."
          .formatted(rule.settingName("key"), String.join(", ", columns));
    }
    if (!columns.containsAll(key)) {
      return "%s leaves out a column of its key (%s). Capture that column, or set %s."
          .formatted(
              rule.settingName("exclude-columns"), String.join(", ", key), rule.settingName("key"));
    }
    if (captured.feed() == SourceTable.RowImage.KEYS && !captured.key().containsAll(key)) {
      return "The source's log identifies its rows by (%s), not by %s. Remove that setting, or give the table REPLICA IDENTITY FULL."
          .formatted(String.join(", ", captured.key()), rule.settingName("key"));
    }
    return null;
  }

  /** Finds the columns that a rule's names stand for. */
  private record Names(
      SourceEvent.TableDefined event, Map<String, String> namedBefore, Map<String, String> named) {

    /** A name that may mean several columns means every candidate, or only the first. */
    List<String> resolve(List<String> given, boolean everyCandidate) {
      List<String> all = event.definition().columns().stream().map(SourceColumn::name).toList();
      Set<String> found = new LinkedHashSet<>();
      for (String name : given) {
        String before = namedBefore.get(name);
        Stream<String> followed =
            all.stream()
                .filter(each -> event.formerNames().getOrDefault(each, each).equals(before));
        Stream<String> spelt =
            all.contains(name) ? Stream.of(name) : all.stream().filter(name::equalsIgnoreCase);
        List<String> columns =
            Stream.concat(followed, spelt).limit(everyCandidate ? all.size() : 1).toList();
        found.addAll(columns);
        String now = columns.isEmpty() ? before : columns.get(0);
        if (now != null) {
          named.put(name, now);
        }
      }
      return List.copyOf(found);
    }
  }
}
