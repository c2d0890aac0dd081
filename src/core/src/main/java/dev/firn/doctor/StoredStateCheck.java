package dev.firn.doctor;

import dev.firn.apply.ApplyDryRun;
import dev.firn.apply.plan.HiddenColumnEraser;
import dev.firn.apply.plan.MergePlanner;
import dev.firn.apply.state.TableWatermark;
import dev.firn.buffer.PipelineJournal;
import dev.firn.buffer.SourceBuffer;
import dev.firn.buffer.control.AppliedTable;
import dev.firn.buffer.control.ControlEntry;
import dev.firn.buffer.control.ControlTopic;
import dev.firn.buffer.control.EpochConsent;
import dev.firn.buffer.control.LoadStepsState;
import dev.firn.buffer.state.CapturePosition;
import dev.firn.buffer.state.StateTopic;
import dev.firn.buffer.state.StoredTable;
import dev.firn.capture.schema.CaptureDryRun;
import dev.firn.capture.state.CaptureContext;
import dev.firn.change.CapturePhase;
import dev.firn.change.Checkpoint;
import dev.firn.change.TableId;
import dev.firn.change.TableSchema;
import dev.firn.change.TableState;
import dev.firn.config.Settings;
import dev.firn.config.properties.SettingsException;
import dev.firn.config.syntax.ShellQuoting;
import dev.firn.snowflake.sql.QualifiedName;
import dev.firn.source.CheckupFinding;
import dev.firn.source.SourceException;
import dev.firn.source.SourceTable;
import dev.firn.transform.ColumnSelection;
import dev.firn.warehouse.TargetMismatchException;
import java.sql.SQLException;
import java.time.Instant;
import java.util.ArrayList;
import java.util.Collection;
import java.util.Comparator;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;

/**
 * Finds what {@code run} would refuse or hold in one source, because the settings, the routes or
 * the source differ from what is stored. It changes nothing, and wakes no warehouse.
 */
public final class StoredStateCheck {
  private final Settings settings;
  private final String source;
  private final List<CheckupFinding> findings = new ArrayList<>();

  /** The tables that would be applied, with their columns. */
  private final Map<TableId, Collection<String>> tables = new TreeMap<>();

  private final Map<TableId, QualifiedName> lastTargets = new HashMap<>();
  private final Map<TableId, String> holds = new HashMap<>();
  private @Nullable SourceBuffer buffer;
  private boolean mayWrite;

  public StoredStateCheck(Settings settings, String source, List<PlannedTable> all) {
    this.settings = settings;
    this.source = source;
    all.stream()
        .filter(table -> table.id().source().equals(source))
        .forEach(
            table ->
                tables.put(
                    table.id(), ColumnSelection.all(table.source().definition()).captured()));
  }

  public List<CheckupFinding> findings() {
    return findings;
  }

  /**
   * Comes first, unless there is no Kafka yet.
   *
   * @param found the source's tables as they are now; none if those are unknown
   */
  public void checkKafka(SourceBuffer kafka, CaptureContext context, List<SourceTable> found) {
    buffer = kafka;
    ControlTopic controlTopic = kafka.controlTopic();
    StateTopic.Stored state = kafka.state().stored();
    CapturePosition position = state.position();
    try (PipelineJournal journal = kafka.cluster().openJournal()) {
      mayWrite =
          EpochConsent.coveredSeq(
                      controlTopic, position == null ? Long.MAX_VALUE : position.epoch())
                  > 0
              || (position == null && EpochConsent.wasTornDown(journal.controlTopic(), source));
    }
    if (position == null) {
      return;
    }
    if (!found.isEmpty() && settings.destination().isEmpty()) {
      try {
        state =
            CaptureDryRun.of(
                context, state, controlTopic, found, e -> findings.add(CheckupFinding.of(e)));
      } catch (SettingsException | SourceException e) {
        findings.add(CheckupFinding.of(e));
      }
    }
    tables.clear();
    Map<TableId, List<TableSchema>> schemas =
        state.schemas().stream()
            .filter(schema -> !schema.lacksColumns())
            .collect(Collectors.groupingBy(TableSchema::table));
    Map<String, AppliedTable> applied = controlTopic.read(ControlEntry.APPLIED_TABLES);
    Map<String, LoadStepsState> steps = controlTopic.read(ControlEntry.LOAD_STEPS);
    for (TableState table :
        state.tables().stream()
            .map(StoredTable::state)
            .sorted(Comparator.comparing(TableState::table))
            .toList()) {
      TableId id = table.table();
      LoadStepsState former = steps.get(id.key());
      try {
        if (table.phase() == CapturePhase.HELD) {
          // A refusal comes before the hold that has the same cause.
          if (findings.stream().noneMatch(finding -> finding.text().equals(table.note()))) {
            findings.add(CheckupFinding.fault(id + " would be held: " + table.note()));
          }
        } else if (table.phase() != CapturePhase.GONE) {
          checkApplied(
              table,
              schemas.getOrDefault(id, List.of()),
              applied.getOrDefault(id.key(), TableWatermark.NONE.asApplied(id)));
          if (former != null) {
            former.requireKept(id, context.hooks().beforeSnowflake(id).fingerprint());
          }
        }
      } catch (SettingsException e) {
        findings.add(CheckupFinding.of(e));
      }
    }
    new TreeMap<>(controlTopic.read(ControlEntry.STAGES))
        .forEach(
            (stage, report) -> {
              if (report.isAlive(Instant.now()) && report.problem() != null) {
                warn("The %s stage is waiting: %s".formatted(stage, report.problem()));
              }
            });
  }

  private void checkApplied(TableState table, List<TableSchema> schemas, AppliedTable applied) {
    TableId id = table.table();
    List<TableSchema> lineage =
        schemas.stream().filter(schema -> schema.version() <= table.schemaVersion()).toList();
    TableSchema schema = lineage.get(lineage.size() - 1);
    long watermark = applied.watermark();
    tables.put(id, schema.columnNames());
    // A snapshot that is under way or yet to be applied would make a missing target again.
    if (watermark > 0
        && watermark >= table.lastReadEnd()
        && table.phase() == CapturePhase.STREAMING
        && !applied.target().isEmpty()) {
      lastTargets.put(id, QualifiedName.of(applied.target()));
    }
    if (applied.isHeldByFault()) {
      holds.put(id, String.valueOf(applied.held()));
      warn(id + " is held: " + applied.held());
      return;
    }
    if (watermark > 0 && HiddenColumnEraser.isDue(lineage, watermark)) {
      warn(
          "%s %s the values that Snowflake has of its hidden columns: %s. To keep them, change the rule or the steps first."
              .formatted(
                  id,
                  HiddenColumnEraser.needsConsent(lineage, watermark)
                      ? "would be held until `firn resume %s` erases"
                          .formatted(ShellQuoting.quote(id))
                      : "would lose",
                  CheckupFinding.some(schema.erasure().names())));
    }
    try {
      MergePlanner.requireConsent(table, schema, settings.tables().ruleFor(id), watermark);
    } catch (TargetMismatchException e) {
      warn(id + " would be held: " + e.getMessage());
    }
  }

  public void checkSnowflake(ApplyDryRun apply) throws SQLException {
    if (!mayWrite) {
      apply.lostState(tables.keySet()).map(CheckupFinding::fault).ifPresent(findings::add);
    }
    Checkpoint checkpoint = buffer == null ? null : buffer.state().checkpoint().orElse(null);
    if (buffer != null && checkpoint != null) {
      apply.preflight(buffer, checkpoint);
    }
    for (Map.Entry<TableId, Collection<String>> table : tables.entrySet()) {
      TableId id = table.getKey();
      String held = holds.getOrDefault(id, "");
      try {
        apply
            .checkTarget(id, table.getValue(), held.isEmpty() ? lastTargets.get(id) : null)
            .filter(loss -> !held.startsWith(loss))
            .ifPresent(
                loss ->
                    warn(
                        "%s. If it has any, it would be held until `firn resume %s`."
                            .formatted(loss, ShellQuoting.quote(id))));
      } catch (TargetMismatchException e) {
        if (!held.equals(e.getMessage())) {
          findings.add(CheckupFinding.fault(id + " would be held: " + e.getMessage()));
        }
      }
    }
  }

  private void warn(String text) {
    findings.add(CheckupFinding.warning(text));
  }
}
