package dev.firn.capture.steps;

import static java.util.Objects.requireNonNull;

import dev.firn.buffer.DeadLetter;
import dev.firn.buffer.format.RecordFormat;
import dev.firn.capture.state.CapturedTable;
import dev.firn.capture.state.FittedSteps;
import dev.firn.capture.state.PendingCaptureState;
import dev.firn.change.Change;
import dev.firn.change.Op;
import dev.firn.change.StepEffects;
import dev.firn.change.TableId;
import dev.firn.change.TableSchema;
import dev.firn.source.SourceColumn;
import dev.firn.transform.TransformPlan;
import dev.firn.transform.action.StepFailedException;
import java.time.Instant;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.OptionalInt;
import org.jspecify.annotations.Nullable;

/**
 * Turns a change to a source's table into changes to the tables that its steps make: what the new
 * row becomes is written, and what only the old row became is deleted.
 */
final class ChangeTransformer {
  private static final String LONGEST_ARRAY = "longest-array/";

  private final FittedSteps fitted;
  private final TransformPlan plan;
  private final Map<TableId, TableSchema> schemas;
  private final PendingCaptureState state;
  private final boolean logOnly;
  private final Map<TableId, OptionalInt> longestArrays = new HashMap<>();

  /** What a before-image must have for the steps to make of it what they made of the row. */
  private final List<String> needed;

  ChangeTransformer(
      FittedSteps fitted,
      Map<TableId, TableSchema> schemas,
      PendingCaptureState state,
      boolean logOnly) {
    this.fitted = fitted;
    this.plan = fitted.plan();
    this.schemas = schemas;
    this.state = state;
    this.logOnly = logOnly;
    this.needed =
        fitted.input().columns().stream()
            .filter(column -> column.logged() || fitted.mentionsColumn(column.name()))
            .map(SourceColumn::name)
            .toList();
  }

  /**
   * For a change that a step has failed on. From Debezium's topics it names the record, so that a
   * replay can read that again; but without a key, half of an update may have gone through.
   */
  DeadLetter deadLetter(Change change, String cause) {
    TableId id = change.schema().table();
    Map<String, @Nullable Object> key = plan.key(change.row());
    String json = key.isEmpty() ? null : RecordFormat.JSON.valueToTree(key).toString();
    String position = change.origin().position();
    String topic = state.table(id).topic();
    int partition = DeadLetter.NO_PARTITION;
    long offset = change.seq();
    if (logOnly && json != null && position != null) {
      String[] parts = position.split("/", -1);
      topic = parts[0];
      partition = Integer.parseInt(parts[1]);
      offset = Long.parseLong(parts[2]);
    }
    return new DeadLetter(
        topic, partition, offset, id, change.seq(), json, cause, Instant.now(), null);
  }

  /**
   * The changes, numbered from the source's change on.
   *
   * @param reread whether a row that was read may be in the warehouse, with no snapshot to sweep it
   */
  List<Change> transform(Change change, boolean reread) {
    List<Change> made = new ArrayList<>();
    if (change.op() == Op.TRUNCATE) {
      schemas.values().forEach(schema -> add(made, change, schema, Op.TRUNCATE, null, null));
      return made;
    } else if (change.bulk() != null) {
      // Capture sends it only if the steps leave its columns alone.
      TableSchema schema = requireNonNull(schemas.get(change.schema().table()));
      return List.of(Change.of(schema, change.seq(), change.origin(), change.bulk()));
    }
    Map<TableId, List<Map<String, @Nullable Object>>> after = after(change);
    boolean replaces = change.op() == Op.UPDATE || change.op() == Op.DELETE || reread;
    Map<TableId, List<Map<String, @Nullable Object>>> before = replaces ? before(change) : Map.of();
    for (TransformPlan.Output output : plan.outputs().values()) {
      TableId id = output.table().id();
      TableSchema schema = requireNonNull(schemas.get(id));
      List<Map<String, @Nullable Object>> now = after.getOrDefault(id, List.of());
      List<Map<String, @Nullable Object>> was =
          before == null ? List.of() : before.getOrDefault(id, List.of());
      // Where the old row cannot say, a row under this key may be there.
      boolean doubt =
          replaces
              && !output.isChild()
              && !schema.keyless()
              && (before == null || mayBePadded() || plan.hasOwnSteps() || output.opaque().rows());
      for (int i = 0; i < Math.max(Math.max(now.size(), was.size()), doubt ? 1 : 0); i++) {
        Map<String, @Nullable Object> old = i < was.size() ? was.get(i) : null;
        if (i >= now.size()) {
          add(made, change, schema, Op.DELETE, old == null ? plan.key(change.row()) : old, null);
        } else {
          boolean enters = change.op() == Op.UPDATE && old == null && !doubt;
          add(made, change, schema, enters ? Op.CREATE : change.op(), old, now.get(i));
        }
      }
      if (output.isChild() && logOnly && now.size() > longestArray(id).orElse(Integer.MAX_VALUE)) {
        longestArrays.put(id, OptionalInt.of(now.size()));
        state.putSourceState(Map.of(LONGEST_ARRAY + id.key(), Integer.toString(now.size())));
      }
      if (output.isChild() && replaces && (before == null || mayHideElements(change, id, was))) {
        deleteUnknownElements(made, change, schema, Math.max(now.size(), was.size()));
      }
    }
    return made;
  }

  /**
   * The most elements that any row has had in a child table. Where a source has only its log, and
   * that lacks a row's old array, deleting up to this length is the only way to leave none behind.
   * Empty for a table that release 0.1.0 filled without counting.
   */
  private OptionalInt longestArray(TableId child) {
    return longestArrays.computeIfAbsent(child, this::storedLongestArray);
  }

  private OptionalInt storedLongestArray(TableId child) {
    String length = state.sourceState(LONGEST_ARRAY + child.key());
    if (length != null) {
      return OptionalInt.of(Integer.parseInt(length));
    }
    return state.table(child).records() == 0 ? OptionalInt.of(0) : OptionalInt.empty();
  }

  /** For a row whose old array is not known: deletes each element that it may have had. */
  private void deleteUnknownElements(
      List<Change> made, Change change, TableSchema child, int from) {
    OptionalInt end = logOnly ? longestArray(child.table()) : OptionalInt.empty();
    if (end.isEmpty()) {
      CapturedTable parent = state.table(fitted.input().id());
      parent.markStale("the source's log did not say which elements a row had");
    }
    for (long position = from; position < end.orElse(0); position++) {
      Map<String, @Nullable Object> key = new HashMap<>(plan.key(change.row()));
      key.put(child.key().get(child.key().size() - 1), position);
      add(made, change, child, Op.DELETE, key, null);
    }
  }

  /**
   * Another Debezium sends an old row of which it has only the key with nulls or zeros for the
   * rest.
   */
  private boolean mayBePadded() {
    return logOnly && plan.needsWholeRows();
  }

  /** Such a row has null for its array, or an empty one in a delete if the column is NOT NULL. */
  private boolean mayHideElements(Change change, TableId child, List<?> oldElements) {
    Map<String, @Nullable Object> row = change.before();
    return logOnly
        && row != null
        && (row.entrySet().stream()
                .allMatch(
                    cell -> cell.getValue() == null || fitted.input().key().contains(cell.getKey()))
            || (change.op() == Op.DELETE
                && oldElements.isEmpty()
                && longestArray(child).isPresent()));
  }

  private Map<TableId, List<Map<String, @Nullable Object>>> after(Change change) {
    Map<String, @Nullable Object> row = change.after();
    if (row == null) {
      return Map.of();
    }
    if (logOnly && plan.needsWholeRows() && !row.keySet().containsAll(needed)) {
      throw new StepFailedException(
          "its steps need the whole row, and the change lacks a value. Give the table REPLICA IDENTITY FULL");
    }
    Map<TableId, List<Map<String, @Nullable Object>>> rows = plan.rows(row, change.op(), false);
    if (plan.hasOwnSteps()) {
      observe(row, change.op(), rows);
    }
    return rows;
  }

  /** Null where it is not known. */
  private @Nullable Map<TableId, List<Map<String, @Nullable Object>>> before(Change change) {
    Map<String, @Nullable Object> row = change.before();
    if (row == null || (plan.needsWholeRows() && !row.keySet().containsAll(needed))) {
      return null;
    }
    try {
      return plan.rows(row, change.op(), true);
    } catch (StepFailedException e) {
      if (change.schema().keyless()) {
        throw e;
      }
      return null;
    }
  }

  /**
   * Notes where the user's own steps make a difference, for {@code verify} runs only the actions.
   */
  private void observe(
      Map<String, @Nullable Object> row,
      Op op,
      Map<TableId, List<Map<String, @Nullable Object>>> rows) {
    Map<TableId, List<Map<String, @Nullable Object>>> builtIn;
    try {
      builtIn = plan.builtInRows(row, op);
    } catch (StepFailedException e) {
      schemas.keySet().forEach(id -> state.table(id).noteStepEffects(StepEffects.ROWS));
      return;
    }
    for (TableId id : schemas.keySet()) {
      List<Map<String, @Nullable Object>> expected = builtIn.getOrDefault(id, List.of());
      List<Map<String, @Nullable Object>> actual = rows.getOrDefault(id, List.of());
      if (expected.size() != actual.size()) {
        state.table(id).noteStepEffects(StepEffects.ROWS);
      }
      for (int i = 0; i < Math.min(expected.size(), actual.size()); i++) {
        state.table(id).noteStepEffects(StepEffects.between(expected.get(i), actual.get(i)));
      }
    }
  }

  private static void add(
      List<Change> made,
      Change cause,
      TableSchema schema,
      Op op,
      @Nullable Map<String, @Nullable Object> before,
      @Nullable Map<String, @Nullable Object> after) {
    made.add(new Change(schema, cause.seq() + made.size(), op, cause.origin(), before, after));
  }
}
