package dev.firn.cli.doctor;

import dev.firn.buffer.control.ControlEntry;
import dev.firn.buffer.control.ControlTopic;
import dev.firn.config.Settings;
import dev.firn.config.StorageSettings;
import dev.firn.doctor.PlannedTable;
import dev.firn.snowflake.SnowflakeFault;
import dev.firn.snowflake.sql.QualifiedName;
import dev.firn.snowflake.sql.SnowflakeSession;
import dev.firn.snowflake.sql.Sql;
import dev.firn.source.CheckupFinding;
import dev.firn.warehouse.kind.TargetKind;
import dev.firn.warehouse.storage.ListedTable;
import dev.firn.warehouse.storage.StorageDdl;
import dev.firn.wiring.Pipeline;
import java.sql.SQLException;
import java.util.Comparator;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.stream.Stream;

/** Has the trial send the statements of those storage settings that the user's rules have. */
record TrialStorage(List<StorageSettings> used) {

  static TrialStorage of(Settings settings, List<PlannedTable> tables) {
    return new TrialStorage(
        tables.stream()
            .filter(table -> TargetKind.of(settings, table.id()).isMerged())
            .map(table -> settings.tables().ruleFor(table.id()).storage())
            .toList());
  }

  void addSettings(Map<String, String> settings) {
    settings.put("table.storage.match", "*");
    // The trial renames this column, and so has the key dropped too.
    if (used.stream().anyMatch(storage -> !storage.clusterBy().isEmpty())) {
      settings.put("table.storage.cluster-by", "a_text, id");
    }
    if (used.stream().anyMatch(storage -> storage.pruneBy() != null)) {
      settings.put("table.storage.prune-by", "a_timestamp");
    }
    used.stream()
        .map(StorageSettings::retentionDays)
        .filter(Objects::nonNull)
        .max(Comparator.naturalOrder())
        .ifPresent(days -> settings.put("table.storage.retention-days", days.toString()));
  }

  /** What Snowflake refused of those settings, and of the comments. */
  static List<CheckupFinding> refusals(ControlTopic controlTopic) {
    return Stream.concat(
            controlTopic.read(ControlEntry.APPLIED_STORAGE).values().stream()
                .flatMap(applied -> applied.warnings().stream()),
            controlTopic.read(ControlEntry.APPLIED_COMMENTS).values().stream()
                .flatMap(applied -> Stream.ofNullable(applied.refusal())))
        .distinct()
        .map(warning -> CheckupFinding.warning(warning.replace("table.storage.", "table.*.")))
        .toList();
  }

  /** Converts a table of the trial as one that exists would be. */
  Optional<CheckupFinding> makeTransient(Pipeline real, QualifiedName table) {
    if (used.stream().noneMatch(StorageSettings::isTransient)) {
      return Optional.empty();
    }
    try (SnowflakeSession session = real.snowflake().session("doctor")) {
      for (ListedTable listed :
          session.query(
              "SHOW TABLES LIKE %s IN SCHEMA %s"
                  .formatted(Sql.text(table.name()), table.schemaSql()),
              ListedTable::of)) {
        session.execute(new StorageDdl(table, listed).makeTransient());
      }
      return Optional.empty();
    } catch (SQLException e) {
      return Optional.of(
          CheckupFinding.warning(
              "A table that exists cannot be made transient (%s). Drop a replica in Snowflake, and Firn makes it anew; a table of another mode would lose its past."
                  .formatted(SnowflakeFault.quote(e))));
    }
  }
}
