package dev.firn.doctor;

import dev.firn.capture.schema.CapturePreview;
import dev.firn.capture.schema.RuleCheck;
import dev.firn.change.TableId;
import dev.firn.config.Settings;
import dev.firn.config.TableMode;
import dev.firn.config.TableRule;
import dev.firn.config.properties.SettingsException;
import dev.firn.snowflake.sql.QualifiedName;
import dev.firn.source.CheckupFinding;
import dev.firn.source.CheckupResult.SizedTable;
import dev.firn.source.SourceTable;
import dev.firn.transform.KnownTable;
import dev.firn.transform.TransformHooks;
import dev.firn.warehouse.TargetMismatchException;
import dev.firn.warehouse.layout.TargetNames;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.HashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.function.Supplier;

/**
 * A table that would be copied, and where to.
 *
 * @param id the source table's, unless the user's steps make this one from it
 */
public record PlannedTable(SizedTable source, TableId id, TableMode mode, QualifiedName target) {
  public static final List<String> HEADINGS = List.of("TABLE", "ROWS", "SIZE", "MODE", "TARGET");

  /** Leaves out the tables that cannot have a target, and adds why to the findings. */
  public static List<PlannedTable> plan(
      Settings settings,
      TransformHooks steps,
      String database,
      List<SizedTable> tables,
      Supplier<List<KnownTable>> captured,
      List<CheckupFinding> findings) {
    List<PlannedTable> planned = new ArrayList<>();

    for (SizedTable table :
        tables.stream().sorted(Comparator.comparing(sized -> sized.definition().id())).toList()) {
      SourceTable definition = table.definition();
      try {
        TableRule rule = settings.tables().ruleFor(definition.id());
        for (TableId id : CapturePreview.tablesOf(definition, rule, steps)) {
          TableMode mode = settings.tables().ruleFor(id).mode();
          planned.add(new PlannedTable(table, id, mode, targetOf(settings, id, database)));
        }
      } catch (SettingsException | TargetMismatchException e) {
        findings.add(CheckupFinding.of(e));
      }
    }
    findings.addAll(clashes(settings, planned));
    findings.addAll(StorageSettingsCheck.warnings(settings, planned));
    List<SourceTable> definitions = tables.stream().map(SizedTable::definition).toList();
    RuleCheck.faults(settings.tables(), steps, definitions, captured)
        .forEach(fault -> findings.add(CheckupFinding.fault(fault)));
    findings.addAll(UnwantedTablesCheck.warnings(settings, tables));
    List<SourceTable> copied =
        planned.stream().map(table -> table.source.definition()).distinct().toList();
    SecretColumnsCheck.warning(settings, steps, copied).ifPresent(findings::add);
    return planned;
  }

  static QualifiedName targetOf(Settings settings, TableId id, String database) {
    String naming = settings.source(id.source()).tableName();
    return TargetNames.of(id, settings.tables().ruleFor(id), naming, database);
  }

  private static List<CheckupFinding> clashes(Settings settings, List<PlannedTable> planned) {
    List<CheckupFinding> clashes = new ArrayList<>();
    Map<QualifiedName, TableId> taken = new HashMap<>();
    for (PlannedTable table : planned) {
      TableRule rule = settings.tables().ruleFor(table.id);
      TableId first = taken.putIfAbsent(table.target, table.id);
      if (table.id.equals(first)) {
        clashes.add(
            CheckupFinding.fault(
                "Your steps make the table %s, whose name another table has. Choose another in the action."
                    .formatted(first)));
      } else if (first != null && !(rule.shared() && settings.tables().ruleFor(first).shared())) {
        clashes.add(
            CheckupFinding.fault(
                "%s and %s would both become %s, so one would be held. Give one another name with %s, or put {source} and {schema} into snowflake.table-name."
                    .formatted(first, table.id, table.target, rule.settingName("name"))));
      }
    }
    return clashes;
  }

  public boolean allowsChunks(Settings settings) {
    return settings.source(id.source()).snapshots().allowsChunks(settings.tables().ruleFor(id));
  }

  /** Under {@link #HEADINGS}. */
  public List<String> cells() {
    TableId from = source.definition().id();
    boolean made = !id.equals(from);
    Long rows = source.rows();
    return List.of(
        made ? "%s (from %s)".formatted(id, from.table()) : id.toString(),
        made || rows == null ? "?" : String.format(Locale.ROOT, "~%,d", rows),
        made ? "?" : size(source.bytes()),
        mode.setting(),
        target.toString());
  }

  private static String size(long bytes) {
    List<String> units = List.of("kB", "MB", "GB", "TB");
    long size = bytes / 1024;
    int unit = 0;
    for (; size >= 10_000 && unit < units.size() - 1; unit++) {
      size /= 1024;
    }
    return size + " " + units.get(unit);
  }
}
