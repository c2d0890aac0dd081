package dev.firn.doctor;

import dev.firn.config.Settings;
import dev.firn.snowflake.sql.QualifiedName;
import dev.firn.snowflake.sql.SnowflakeSession;
import dev.firn.source.CheckupFinding;
import dev.firn.warehouse.ApplyStateTable;
import dev.firn.warehouse.changelog.ChangeLog;
import dev.firn.warehouse.kind.TargetKind;
import dev.firn.warehouse.policy.PolicyProbe;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;

/**
 * Finds the policies that keep tables from being applied. Only tables that exist wake a warehouse.
 */
final class PolicyCheckup {
  private PolicyCheckup() {}

  static List<CheckupFinding> run(
      Settings settings, String database, List<PlannedTable> tables, SnowflakeSession session)
      throws SQLException {
    Map<QualifiedName, Integer> cells = new LinkedHashMap<>();
    cells.put(
        new QualifiedName(database, ChangeLog.schemaOf(settings.name()), ApplyStateTable.NAME), 0);
    for (PlannedTable table : tables) {
      TargetKind kind = TargetKind.of(settings, table.id());
      // A view is read with its readers' roles, and Firn touches only the rows that it merges.
      if (kind.storesRows()) {
        cells.put(
            ChangeLog.of(settings.name(), table.id()).in(database),
            table.source().definition().columns().size());
      }
      if (kind.isMerged()) {
        cells.put(table.target(), 0);
      }
    }
    List<CheckupFinding> findings = new ArrayList<>();
    for (Map.Entry<QualifiedName, Integer> table : cells.entrySet()) {
      if (!table.getKey().describe(session).isEmpty()) {
        PolicyProbe.obstacle(table.getKey(), table.getValue(), session)
            .map(CheckupFinding::fault)
            .ifPresent(findings::add);
      }
    }
    return findings;
  }
}
