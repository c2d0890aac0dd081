package dev.firn.doctor;

import dev.firn.config.Settings;
import dev.firn.config.StorageSettings;
import dev.firn.config.TableRule;
import dev.firn.source.CheckupFinding;
import dev.firn.warehouse.kind.TargetKind;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;

/** Finds the storage settings that {@code run} would pass over without a word. */
final class StorageSettingsCheck {
  private record NamedColumn(String setting, String column) {}

  private StorageSettingsCheck() {}

  static List<CheckupFinding> warnings(Settings settings, List<PlannedTable> tables) {
    List<CheckupFinding> warnings = new ArrayList<>();
    tables.stream()
        .map(PlannedTable::id)
        .filter(id -> TargetKind.of(settings, id).isRefreshed())
        .filter(id -> !settings.tables().ruleFor(id).storage().equals(StorageSettings.NONE))
        .findFirst()
        .map(
            id ->
                CheckupFinding.warning(
                    "%s is a dynamic table, on which transient, retention-days, cluster-by and prune-by have no effect. Remove them, or set apply.with = merge."
                        .formatted(id)))
        .ifPresent(warnings::add);
    for (NamedColumn name : unmatched(settings, tables)) {
      warnings.add(
          CheckupFinding.warning(
              "%s names %s, which none of its tables has at the source. Correct it, unless a step adds that column."
                  .formatted(name.setting, name.column)));
    }
    return warnings;
  }

  /** A rule for many tables may name columns that only some have. */
  private static List<NamedColumn> unmatched(Settings settings, List<PlannedTable> tables) {
    Map<NamedColumn, Boolean> matched = new LinkedHashMap<>();
    for (PlannedTable table : tables) {
      for (NamedColumn name : namedIn(settings.tables().ruleFor(table.id()))) {
        boolean has =
            table.source().definition().columns().stream()
                .anyMatch(column -> column.name().equalsIgnoreCase(name.column));
        matched.merge(name, has, Boolean::logicalOr);
      }
    }
    matched.values().removeIf(has -> has);
    return List.copyOf(matched.keySet());
  }

  private static List<NamedColumn> namedIn(TableRule rule) {
    return Stream.concat(
            rule.storage().clusterBy().stream()
                .map(column -> new NamedColumn(rule.settingName("cluster-by"), column)),
            Stream.ofNullable(rule.storage().pruneBy())
                .map(column -> new NamedColumn(rule.settingName("prune-by"), column)))
        .toList();
  }
}
