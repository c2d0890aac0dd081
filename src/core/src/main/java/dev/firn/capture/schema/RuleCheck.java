package dev.firn.capture.schema;

import dev.firn.change.TableId;
import dev.firn.config.TableRules;
import dev.firn.source.SourceTable;
import dev.firn.transform.ColumnSelection;
import dev.firn.transform.KnownTable;
import dev.firn.transform.RequiredName;
import dev.firn.transform.TransformHooks;
import java.util.ArrayList;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.function.Supplier;

/** Finds, before capture has started, the rules and routes that do not fit their tables. */
public final class RuleCheck {
  private RuleCheck() {}

  /**
   * Each with its fix.
   *
   * @param tables the selected ones of every source that has a catalog
   * @param captured those that capture has stored, asked for only if a name matches none of the
   *     others
   */
  public static List<String> faults(
      TableRules rules,
      TransformHooks hooks,
      List<SourceTable> tables,
      Supplier<List<KnownTable>> captured) {
    Set<String> faults = new LinkedHashSet<>();
    List<KnownTable> known = new ArrayList<>();
    for (SourceTable table : tables) {
      TableId id = table.id();
      String fault = ColumnSelection.of(table, rules.ruleFor(id), Map.of()).fault();
      if (fault != null) {
        faults.add(id + " would be held: " + fault);
      }
      known.addAll(KnownTable.of(table, hooks));
    }
    List<RequiredName> unmatched =
        tables.stream()
            .map(table -> table.id().source())
            .distinct()
            .flatMap(source -> RequiredName.in(source, rules, hooks).stream())
            .filter(name -> known.stream().noneMatch(name::isMatchedBy))
            .toList();
    List<KnownTable> earlier = unmatched.isEmpty() ? List.of() : captured.get();
    unmatched.stream()
        .filter(name -> earlier.stream().noneMatch(name::isMatchedBy))
        .forEach(name -> name.fault(known).ifPresent(faults::add));
    return List.copyOf(faults);
  }
}
