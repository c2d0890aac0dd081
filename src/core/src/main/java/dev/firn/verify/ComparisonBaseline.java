package dev.firn.verify;

import dev.firn.buffer.SourceBuffer;
import dev.firn.buffer.control.AppliedTable;
import dev.firn.buffer.control.ControlEntry;
import dev.firn.buffer.control.ControlTopic;
import dev.firn.buffer.live.LiveCheckpoint;
import dev.firn.buffer.live.LiveViewState;
import dev.firn.change.CapturePhase;
import dev.firn.change.Column;
import dev.firn.change.StepEffects;
import dev.firn.change.TableId;
import dev.firn.change.TableSchema;
import dev.firn.change.TableState;
import dev.firn.change.ValueType;
import dev.firn.config.TableRule;
import dev.firn.snowflake.sql.QualifiedName;
import dev.firn.source.SourceColumn;
import dev.firn.source.SourceTable;
import dev.firn.transform.ColumnSelection;
import dev.firn.verify.ComparedTable.ComparedColumn;
import dev.firn.warehouse.layout.MetadataColumn;
import dev.firn.warehouse.layout.TableShard;
import dev.firn.warehouse.merge.LiveSource;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.TreeSet;
import org.jspecify.annotations.Nullable;

/**
 * How a table stood in the pipeline when a comparison began.
 *
 * @param compared null where the two ends cannot be lined up
 * @param obstacle why not
 * @param held why the table does not move, if it does not
 * @param opaque what the user's steps keep from being compared
 */
record ComparisonBaseline(
    @Nullable ComparedTable compared,
    String obstacle,
    @Nullable String held,
    long watermark,
    StepEffects opaque) {

  static ComparisonBaseline read(
      SourceTable table, TableRule rule, SourceBuffer buffer, TransformedSourceInspector steps) {
    return read(table, rule, buffer, steps, null);
  }

  /** The same for the table's live view, which may be further than the table. */
  static ComparisonBaseline ofLiveView(
      SourceTable table, TableRule rule, SourceBuffer buffer, TransformedSourceInspector steps) {
    LiveViewState view = buffer.controlTopic().get(ControlEntry.LIVE_VIEWS, table.id().key());
    return read(table, rule, buffer, steps, view == null ? null : view.own())
        .through(view, table.id(), buffer.controlTopic());
  }

  private static ComparisonBaseline read(
      SourceTable table,
      TableRule rule,
      SourceBuffer buffer,
      TransformedSourceInspector steps,
      @Nullable LiveSource live) {
    TableId id = table.id();
    AppliedTable applied = buffer.controlTopic().get(ControlEntry.APPLIED_TABLES, id.key());
    TableState state = buffer.state().tableStates().get(id);
    String held =
        state != null && state.phase() == CapturePhase.HELD
            ? state.note()
            : applied == null ? null : applied.held();
    TableSchema schema =
        state == null ? null : buffer.state().schema(state.schemaVersion()).orElse(null);
    if (applied == null || applied.watermark() == 0 || schema == null) {
      return incomparable("It is not in the warehouse yet.", held);
    }
    Set<String> captured =
        ColumnSelection.of(table, rule, buffer.state().namedColumns(id)).captured();
    SourceTable wanted =
        table.only(
            column ->
                steps.hasSteps(id)
                    || schema.column(column).isPresent()
                    || captured.contains(column));
    List<String> names = wanted.columns().stream().map(SourceColumn::name).toList();
    List<ComparedColumn> columns = new ArrayList<>();
    List<String> behind = new ArrayList<>();
    Map<String, String> targetNames = live == null ? applied.columns() : live.layout().columns();
    for (SourceColumn column : wanted.columns()) {
      String targetName = targetNames.get(column.name());
      ValueType type = schema.column(column.name()).map(Column::type).orElse(null);
      if (targetName != null && type != null && follows(type, column.type())) {
        columns.add(new ComparedColumn(column.name(), targetName, type));
      } else {
        behind.add(column.name());
      }
    }
    if (!behind.isEmpty()
        || !names.containsAll(schema.key())
        || (schema.keyless() && schema.columns().size() != names.size())) {
      return incomparable(
          "The warehouse has not followed a change to its columns%s."
              .formatted(behind.isEmpty() ? "" : " " + String.join(", ", behind)),
          held);
    }
    StepEffects seen = steps.opaque(id);
    StepEffects opaque =
        new StepEffects(
            new TreeSet<>(names.stream().filter(seen.columns()::contains).toList()), seen.rows());
    // Without all of its key, a row is known by the values that are left.
    List<String> key =
        Collections.disjoint(schema.key(), opaque.columns()) ? schema.key() : List.of();
    columns.removeIf(column -> opaque.columns().contains(column.name()));
    List<String> comparedNames = columns.stream().map(ComparedColumn::name).toList();
    ComparedTable compared =
        new ComparedTable(
            wanted.only(comparedNames::contains),
            QualifiedName.of(applied.target()),
            presentRows(id, rule),
            columns,
            key.stream().map(comparedNames::indexOf).toList());
    return new ComparisonBaseline(compared, "", held, applied.watermark(), opaque);
  }

  private ComparisonBaseline through(
      @Nullable LiveViewState view, TableId id, ControlTopic controlTopic) {
    if (compared == null) {
      return this;
    } else if (view == null || view.problem() != null || view.view().isEmpty()) {
      String why = view == null ? null : view.problem();
      return incomparable(why == null ? "It has no live view yet." : why, held);
    }
    LiveCheckpoint live = controlTopic.get(ControlEntry.LIVE_CHECKPOINT, LiveCheckpoint.KEY);
    long shown =
        live != null && live.shows(id.key(), view) ? Math.max(watermark, live.seq()) : watermark;
    return new ComparisonBaseline(
        compared.through(QualifiedName.of(view.view())), obstacle, held, shown, opaque);
  }

  private static ComparisonBaseline incomparable(String obstacle, @Nullable String held) {
    return new ComparisonBaseline(null, obstacle, held, 0, StepEffects.NOTHING);
  }

  /** Also those that are kept as deleted or as earlier versions. */
  static String ownRows(TableId table, TableRule rule) {
    return rule.shared() ? TableShard.rowsOf(table.key(), "") : "TRUE";
  }

  static String presentRows(TableId table, TableRule rule) {
    return ownRows(table, rule)
        + switch (rule.mode()) {
          case SOFT_DELETE -> " AND NOT " + MetadataColumn.DELETED.sql();
          case HISTORY -> " AND " + MetadataColumn.CURRENT.sql();
          case REPLICA, LOG -> "";
        };
  }

  /** A column that exists keeps its type, whatever a new one would get by default. */
  private static boolean follows(ValueType captured, ValueType atSource) {
    return captured.plain().equals(atSource)
        || (atSource.defaulted()
            && (captured.kind() == ValueType.Kind.TEXT || captured.kind() == atSource.kind()));
  }

  /** Whether all that was compared could be, as far as is known now. */
  boolean isStillComparable(StepEffects now) {
    return compared != null
        && !now.rows()
        && compared.columns().stream().noneMatch(column -> now.columns().contains(column.name()));
  }
}
