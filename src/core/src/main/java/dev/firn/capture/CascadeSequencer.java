package dev.firn.capture;

import static java.util.Objects.requireNonNull;

import dev.firn.capture.snapshot.SnapshotCoordinator;
import dev.firn.capture.state.BulkChangeRules;
import dev.firn.capture.state.CapturedTable;
import dev.firn.capture.state.PendingCaptureState;
import dev.firn.change.BulkChange;
import dev.firn.change.BulkChange.CascadeRule;
import dev.firn.change.CapturePhase;
import dev.firn.change.Change;
import dev.firn.change.Column;
import dev.firn.change.RowFilter;
import dev.firn.change.TableId;
import dev.firn.change.TableSchema;
import dev.firn.change.ValueType;
import dev.firn.source.CascadeStep;
import dev.firn.source.ReadExtent;
import dev.firn.source.SourceEvent;
import dev.firn.warehouse.changelog.ChangeLogCell;
import java.util.ArrayList;
import java.util.Collection;
import java.util.Collections;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.TreeSet;
import org.jspecify.annotations.Nullable;

/**
 * Makes a record of each step of one cascade. A table that cannot follow its records is read again
 * instead, and so is each whose steps depend on that one's rows.
 */
final class CascadeSequencer {

  private static final String READ_IS_DUE = "another read of it was due";

  private final PendingCaptureState state;
  private final SnapshotCoordinator snapshots;
  private final BulkChangeRules rules;
  private final SourceEvent.Cascaded cascade;
  private final Map<Integer, TableId> tablesByEffect = new HashMap<>();
  private final Map<TableId, String> obstacles = new HashMap<>();

  CascadeSequencer(
      PendingCaptureState state,
      SnapshotCoordinator snapshots,
      BulkChangeRules rules,
      SourceEvent.Cascaded cascade) {
    this.state = state;
    this.snapshots = snapshots;
    this.rules = rules;
    this.cascade = cascade;
    cascade.steps().forEach(step -> tablesByEffect.put(step.effect(), step.table()));
  }

  List<Change> sequence() {
    List<CascadeStep> steps = new ArrayList<>(cascade.steps());
    steps.removeIf(step -> !isCaptured(step.table()));
    for (int known = -1; known != obstacles.size(); ) {
      known = obstacles.size();
      for (CascadeStep step : steps) {
        obstacles.computeIfAbsent(step.table(), table -> obstacle(step));
      }
    }
    obstacles.forEach(this::read);
    steps.removeIf(step -> obstacles.containsKey(step.table()));

    List<Change> records = new ArrayList<>();
    long id = steps.isEmpty() ? 0 : state.nextSeq();
    for (CascadeStep step : steps) {
      Change record =
          state.nextBulk(state.table(step.table()), cascade.origin(), change(step, steps, id));
      snapshots.admit(record);
      records.add(record);
    }
    return records;
  }

  /** Only a whole snapshot lets cascades flow meanwhile, and so ends a series of reads. */
  private void read(TableId table, String obstacle) {
    boolean onlyLosesRows =
        cascade.steps().stream()
            .allMatch(step -> !step.table().equals(table) || step.set().isEmpty());
    snapshots.request(
        state.table(table),
        CascadeStep.reasonToRead(obstacle),
        onlyLosesRows && !obstacle.equals(READ_IS_DUE)
            ? new ReadExtent.Keys()
            : new ReadExtent.Whole());
  }

  private boolean isCaptured(TableId id) {
    CapturedTable table = state.find(id);
    return table != null && table.isCaptured();
  }

  private @Nullable String obstacle(CascadeStep step) {
    CapturedTable table = state.table(step.table());
    TableSchema schema = table.input().schema();
    boolean needsWholeRows =
        schema.keyless() || !Collections.disjoint(schema.key(), step.set().keySet());
    // A read that has seen a record can be given it again, unless that moves rows between values.
    boolean isRepeatable =
        !needsWholeRows && step.set().values().stream().allMatch(Objects::isNull);
    if (step.obstacle() != null) {
      return step.obstacle();
    } else if (schema.keyless() && !step.set().isEmpty()) {
      return "it has no key";
    } else if (!schema.key().equals(table.input().definition().key())) {
      return "a rule has chosen its key";
    } else if ((needsWholeRows ? schema.columns() : schema.keyColumns())
        .stream().anyMatch(column -> column.type().kind() == ValueType.Kind.FLOAT)) {
      return "Snowflake cannot copy its floats exactly";
    } else if (!isRepeatable && (table.running() != null || snapshots.isReading(table))) {
      return "it was being read";
    }
    String obstacle = obstacleInColumns(table, step.columns());
    if (obstacle != null) {
      return obstacle;
    }
    for (int i = 0; i < step.values().size(); i++) {
      Column column = schema.column(step.columns().get(i)).orElseThrow();
      if (!ChangeLogCell.of(column.type(), step.values().get(i)).fits()) {
        return "a value of its column %s does not fit Snowflake".formatted(column.name());
      }
    }
    obstacle = step.cause() == 0 ? null : obstacleInParent(step);
    boolean isDue =
        table.running() == null
            ? table.phase() != CapturePhase.STREAMING
            : !table.partialReads().isEmpty();
    return obstacle == null && isDue ? READ_IS_DUE : obstacle;
  }

  private @Nullable String obstacleInColumns(CapturedTable table, List<String> columns) {
    TableSchema schema = table.input().schema();
    for (String name : columns) {
      Column column = schema.column(name).orElse(null);
      if (column == null) {
        return "its column %s is not copied".formatted(name);
      } else if (table.input().definition().columns().stream()
          .noneMatch(source -> source.name().equals(name) && source.type().equals(column.type()))) {
        return "Snowflake may compare its column %s otherwise".formatted(name);
      }
    }
    Set<String> needed = new HashSet<>(columns);
    needed.addAll(schema.keyless() ? schema.columnNames() : schema.key());
    return rules.reasonToNeedRows(table, needed);
  }

  /** The warehouse finds the step's rows through the parent's, so it must have all of those. */
  private @Nullable String obstacleInParent(CascadeStep step) {
    TableId id = requireNonNull(tablesByEffect.get(step.cause()));
    if (!isCaptured(id)) {
      return "the cascade passed through %s, which is not copied".formatted(id);
    }
    CapturedTable parent = state.table(id);
    if (obstacles.containsKey(id) || !parent.hasAllEarlierValues() || parent.running() != null) {
      return "the cascade passed through %s, which had to be read".formatted(id);
    } else if (obstacleInColumns(parent, step.parentColumns()) != null) {
      return "the columns of %s that it refers to are not copied as they are".formatted(id);
    }
    return null;
  }

  private BulkChange change(CascadeStep step, List<CascadeStep> steps, long id) {
    CapturedTable table = state.table(step.table());
    Set<String> passed = new TreeSet<>();
    steps.stream()
        .filter(other -> other.cause() == step.effect())
        .forEach(other -> passed.addAll(other.parentColumns()));
    TableId parent = tablesByEffect.get(step.cause());
    CascadeRule rule =
        new CascadeRule(
            ids(step.table(), step.columns()),
            ids(step.table(), new TreeSet<>(step.set().keySet())),
            ids(step.table(), passed),
            parent,
            parent == null ? List.of() : ids(parent, step.parentColumns()));

    List<RowFilter> equal = new ArrayList<>();
    for (int i = 0; i < step.values().size(); i++) {
      equal.add(new RowFilter.Equals(step.columns().get(i), step.values().get(i)));
    }
    boolean deletes = step.set().isEmpty();
    // An older row may be stale: changing it would keep it from the snapshot's sweep.
    long since = deletes && table.running() != null ? 0 : table.lastSnapshotStart();
    return new BulkChange(
        deletes ? BulkChange.Kind.REMOVE : BulkChange.Kind.UPDATE,
        new RowFilter.And(equal),
        step.set(),
        new BulkChange.Cascade(
            rule, id, passed.isEmpty() ? 0 : step.effect(), step.cause(), since));
  }

  private List<Integer> ids(TableId table, Collection<String> columns) {
    TableSchema schema = state.table(table).input().schema();
    return columns.stream().map(name -> schema.column(name).orElseThrow().id()).toList();
  }
}
