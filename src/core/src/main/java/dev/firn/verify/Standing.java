package dev.firn.verify;

import dev.firn.buffer.SourceBuffer;
import dev.firn.buffer.state.AppliedTable;
import dev.firn.buffer.state.Section;
import dev.firn.change.Altered;
import dev.firn.change.Column;
import dev.firn.change.Phase;
import dev.firn.change.TableId;
import dev.firn.change.TableSchema;
import dev.firn.change.TableState;
import dev.firn.change.ValueType;
import dev.firn.config.TableRule;
import dev.firn.source.SourceColumn;
import dev.firn.source.SourceTable;
import dev.firn.transform.Selection;
import dev.firn.warehouse.OwnColumn;
import dev.firn.warehouse.Shard;
import dev.firn.warehouse.Target;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.Set;
import java.util.TreeSet;
import org.jspecify.annotations.Nullable;

/**
 * How a table stood in the pipeline when a comparison began.
 *
 * @param copy null where the two ends cannot be lined up
 * @param obstacle why not
 * @param held why the table does not move, if it does not
 * @param opaque what the user's steps keep from being compared
 */
record Standing(
    @Nullable Copy copy, String obstacle, @Nullable String held, long watermark, Altered opaque) {

  static Standing read(
      SourceTable table, TableRule rule, SourceBuffer buffer, SteppedInspector steps) {
    TableId id = table.id();
    AppliedTable applied = buffer.board().get(Section.APPLIED_TABLES, id.key());
    TableState state = buffer.state().tableStates().get(id);
    String held =
        state != null && state.phase() == Phase.HELD
            ? state.note()
            : applied == null ? null : applied.held();
    TableSchema schema =
        state == null ? null : buffer.state().schema(state.schemaVersion()).orElse(null);
    if (applied == null || applied.watermark() == 0 || schema == null) {
      return incomparable("It is not in the warehouse yet.", held);
    }
    Set<String> captured = Selection.of(table, rule, buffer.state().namedColumns(id)).captured();
    SourceTable wanted =
        table.only(
            column ->
                steps.hasSteps(id)
                    || schema.column(column).isPresent()
                    || captured.contains(column));
    List<String> names = wanted.columns().stream().map(SourceColumn::name).toList();
    List<Copy.ComparedColumn> columns = new ArrayList<>();
    List<String> behind = new ArrayList<>();
    for (SourceColumn column : wanted.columns()) {
      String targetName = applied.columns().get(column.name());
      ValueType type = schema.column(column.name()).map(Column::type).orElse(null);
      if (targetName != null && type != null && follows(type, column.type())) {
        columns.add(new Copy.ComparedColumn(column.name(), targetName, type));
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
    Altered seen = steps.opaque(id);
    Altered opaque =
        new Altered(
            new TreeSet<>(names.stream().filter(seen.columns()::contains).toList()), seen.rows());
    // Without all of its key, a row is known by the values that are left.
    List<String> key =
        Collections.disjoint(schema.key(), opaque.columns()) ? schema.key() : List.of();
    columns.removeIf(column -> opaque.columns().contains(column.name()));
    List<String> compared = columns.stream().map(Copy.ComparedColumn::name).toList();
    Copy copy =
        new Copy(
            wanted.only(compared::contains),
            Target.of(applied.target()),
            presentRows(id, rule),
            columns,
            key.stream().map(compared::indexOf).toList());
    return new Standing(copy, "", held, applied.watermark(), opaque);
  }

  private static Standing incomparable(String obstacle, @Nullable String held) {
    return new Standing(null, obstacle, held, 0, Altered.NOTHING);
  }

  private static String presentRows(TableId table, TableRule rule) {
    return (rule.shared() ? Shard.rowsOf(table.key(), "") + " AND " : "")
        + switch (rule.mode()) {
          case SOFT_DELETE -> "NOT " + OwnColumn.DELETED.sql();
          case HISTORY -> OwnColumn.CURRENT.sql();
          case REPLICA, LOG -> "TRUE";
        };
  }

  /** A column that exists keeps its type, whatever a new one would get by default. */
  private static boolean follows(ValueType captured, ValueType atSource) {
    return captured.equals(atSource)
        || (atSource.defaulted()
            && (captured.kind() == ValueType.Kind.TEXT
                || captured.kind() == ValueType.Kind.DECIMAL));
  }

  /** Whether all that was compared could be, as far as is known now. */
  boolean copyStillHolds(Altered now) {
    return copy != null
        && !now.rows()
        && copy.columns().stream().noneMatch(column -> now.columns().contains(column.name()));
  }
}
