package dev.firn.verify;

import dev.firn.buffer.SourceBuffer;
import dev.firn.buffer.control.ControlEntry;
import dev.firn.buffer.control.ControlTopic;
import dev.firn.buffer.control.LoadStepsState;
import dev.firn.change.CapturePhase;
import dev.firn.change.CaptureRequest;
import dev.firn.change.StepEffects;
import dev.firn.change.TableId;
import dev.firn.change.TableSchema;
import dev.firn.change.TableSnapshot;
import dev.firn.change.TableState;
import dev.firn.change.TransformState;
import dev.firn.transform.TableSteps;
import dev.firn.transform.TransformHooks;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.function.Predicate;
import org.jspecify.annotations.Nullable;

/**
 * Decides which of a row's values a trace may show, by what the stages have stored of the user's
 * steps, so that it needs no routes. A value that a step may yet hide, or that is older than the
 * steps, is shown only if Snowflake has got the same value through them.
 */
final class ValueGuard {
  private final TableSchema schema;
  private final @Nullable TransformState transform;
  private final Set<String> captured;
  private final Set<String> altered = new HashSet<>();

  /** Whether the given routes have steps that the pipeline does not run yet. */
  private final boolean stepsAreNew;

  private final boolean mayHaveLoadSteps;
  private final boolean hasOwnSteps;
  private final boolean sourceIsForeseeable;

  /** After this {@code seq}, records have been through the present steps. */
  private final long presentStepsSince;

  private final TableState state;
  private final Set<List<Object>> arrived = new HashSet<>();

  /**
   * @param captured the source's columns that the table's rule selects now
   */
  ValueGuard(SourceBuffer buffer, TableState state, TransformHooks hooks, Set<String> captured) {
    TableId id = state.table();
    ControlTopic control = buffer.controlTopic();
    LoadStepsState loaded = control.get(ControlEntry.LOAD_STEPS, id.key());
    this.state = state;
    this.schema = buffer.state().schema(state);
    this.transform = buffer.state().stepped().get(id);
    this.captured = captured;
    String atCapture = transform == null ? "" : transform.fingerprint();
    String atLoad = loaded == null ? "" : loaded.fingerprint();
    this.stepsAreNew =
        isNew(hooks.beforeKafka(transform == null ? id : transform.from()), atCapture)
            || isNew(hooks.beforeSnowflake(id), atLoad);
    // A loader tells of its steps only once it has had a record of the table.
    this.mayHaveLoadSteps =
        !atLoad.isEmpty()
            || (control.read(ControlEntry.LANDED).keySet().stream()
                    .noneMatch(partition -> partition.startsWith(state.topic() + "/"))
                && control.get(ControlEntry.CHUNKS_STAGED, id.key()) == null);
    this.hasOwnSteps = !atLoad.isEmpty() || (transform != null && !transform.onlyActions());
    this.sourceIsForeseeable =
        !hasOwnSteps && !mayHaveLoadSteps && state.phase() != CapturePhase.HELD;
    altered.addAll(transform == null ? Set.of() : transform.altered().columns());
    altered.addAll(loaded == null ? Set.of() : loaded.altered().columns());
    this.presentStepsSince = lastSnapshotStart(state, control);
  }

  private static boolean isNew(TableSteps given, String running) {
    return !given.isEmpty() && !given.fingerprint().equals(running);
  }

  /** A change of the steps has the table read again. */
  private static long lastSnapshotStart(TableState state, ControlTopic control) {
    boolean asked =
        control.read(ControlEntry.REQUESTS).values().stream()
            .anyMatch(
                request ->
                    request.kind() == CaptureRequest.Kind.SNAPSHOT
                        && request.tables().contains(state.table()));
    TableSnapshot last = state.running() == null ? state.baseline() : state.running();
    if (asked || (state.running() == null && state.phase() != CapturePhase.STREAMING)) {
      return Long.MAX_VALUE;
    }
    return last == null ? 0 : last.startSeq();
  }

  /** Whether the table's rule still selects the column, even if capture has not restarted. */
  boolean isSelected(String column) {
    String origin = transform == null ? column : transform.origins().get(column);
    return origin == null || captured.contains(origin);
  }

  /** Of a row that has been through the built-in actions alone. */
  Predicate<String> atSource(StepEffects opaque) {
    return column ->
        !stepsAreNew && sourceIsForeseeable && !opaque.rows() && !opaque.columns().contains(column);
  }

  Predicate<String> inChange(long seq, boolean hasLanded) {
    return column -> (hasLanded || !mayHaveLoadSteps) && isSafe(column, seq > presentStepsSince);
  }

  Predicate<String> inTable(long watermark) {
    TableSnapshot last = state.baseline();
    boolean isReadAgain =
        last == null
            ? presentStepsSince == 0
            : last.startSeq() == presentStepsSince && watermark >= last.endSeq();
    return column -> isSafe(column, isReadAgain);
  }

  private boolean isSafe(String column, boolean isOfPresentSteps) {
    if (stepsAreNew) {
      return false;
    } else if (isOfPresentSteps) {
      // Without a snapshot, nothing tells which records are older than a step of the user's own.
      return presentStepsSince > 0 || !altered.contains(column);
    } else if (hasOwnSteps || transform == null) {
      return !hasOwnSteps;
    }
    String origin = transform.origins().get(column);
    return origin != null
        && !transform.guarded().contains(origin)
        && transform.actions().stream().noneMatch(action -> action.kind().equals("filter"));
  }

  /** Notes the safe values of a row that is in Snowflake. */
  void noteArrived(Map<String, @Nullable Object> row, Predicate<String> safe) {
    row.keySet().stream().filter(safe).forEach(column -> arrived.add(cell(column, row)));
  }

  Map<String, @Nullable Object> shown(Map<String, @Nullable Object> row, Predicate<String> safe) {
    Map<String, @Nullable Object> shown = new LinkedHashMap<>();
    for (String column : schema.columnNames()) {
      if (row.containsKey(column) && isSelected(column)) {
        boolean visible =
            schema.key().contains(column)
                || safe.test(column)
                || arrived.contains(cell(column, row));
        shown.put(column, visible ? row.get(column) : RowTrace.HIDDEN);
      }
    }
    return shown;
  }

  /** Equal where two rows have the same value in the column. */
  List<Object> cell(String column, Map<String, @Nullable Object> row) {
    return List.of(column, KeyText.identity(List.of(schema.column(column).orElseThrow()), row));
  }
}
