package dev.firn.ops.doctor;

import dev.firn.config.Settings;
import dev.firn.snowflake.SnowflakeSession;
import dev.firn.source.Concern;
import dev.firn.warehouse.ChangeLog;
import dev.firn.warehouse.PolicyProbe;
import dev.firn.warehouse.StateTable;
import dev.firn.warehouse.Target;
import dev.firn.warehouse.TargetKind;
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

  static List<Concern> run(
      Settings settings, String database, List<PlannedTable> tables, SnowflakeSession session)
      throws SQLException {
    Map<Target, Integer> cells = new LinkedHashMap<>();
    cells.put(new Target(database, ChangeLog.schemaOf(settings.name()), StateTable.NAME), 0);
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
    List<Concern> concerns = new ArrayList<>();
    for (Map.Entry<Target, Integer> table : cells.entrySet()) {
      if (!table.getKey().describe(session).isEmpty()) {
        PolicyProbe.obstacle(table.getKey(), table.getValue(), session)
            .map(Concern::fault)
            .ifPresent(concerns::add);
      }
    }
    return concerns;
  }
}
