package dev.firn.capture;

import dev.firn.buffer.control.ControlEntry;
import dev.firn.buffer.control.ControlTopic;
import dev.firn.buffer.control.EpochConsent;
import dev.firn.buffer.format.EnvelopeReader;
import dev.firn.capture.snapshot.SnapshotCoordinator;
import dev.firn.capture.state.CapturedTable;
import dev.firn.capture.state.KeyValues;
import dev.firn.capture.state.PendingCaptureState;
import dev.firn.change.CapturePhase;
import dev.firn.change.CaptureRequest;
import dev.firn.change.CaptureRequest.Kind;
import dev.firn.change.TableId;
import dev.firn.change.TableSchema;
import dev.firn.source.ChangeStream;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/** Does what commands and other stages have asked of capture in the control topic. */
final class CaptureRequestHandler {

  private static final Duration LOOK_EVERY = Duration.ofMillis(200);

  private final ControlTopic controlTopic;
  private final ChangeStream stream;
  private final PendingCaptureState state;
  private final SnapshotCoordinator snapshots;
  private final Map<String, CatchUp> catchUps = new HashMap<>();
  private final List<CaptureRequest> open = new ArrayList<>();
  private Instant nextLook = Instant.MIN;

  /** The tables that were not whole when the mark passed; null until it has. */
  private final class CatchUp {
    final long mark = stream.markAfterCatalog();
    long markSeq;
    @Nullable Set<CapturedTable> awaited;
  }

  CaptureRequestHandler(
      ControlTopic controlTopic,
      ChangeStream stream,
      PendingCaptureState state,
      SnapshotCoordinator snapshots) {
    this.controlTopic = controlTopic;
    this.stream = stream;
    this.state = state;
    this.snapshots = snapshots;
  }

  /**
   * Whether a person has asked for a snapshot of the whole source, which is consent to pass a gap.
   */
  static boolean isFullSnapshotRequested(ControlTopic controlTopic) {
    return controlTopic.read(ControlEntry.REQUESTS).values().stream()
        .anyMatch(request -> request.kind() == Kind.SNAPSHOT && request.tables().isEmpty());
  }

  boolean isCatchUpWaiting() {
    return catchUps.values().stream().anyMatch(catchUp -> catchUp.awaited != null);
  }

  void handle(long passedMark) {
    if (Instant.now().isAfter(nextLook)) {
      open.clear();
      open.addAll(controlTopic.read(ControlEntry.REQUESTS).values());
      open.sort(Comparator.comparing(CaptureRequest::at));
      catchUps.keySet().retainAll(open.stream().map(CaptureRequest::id).toList());
      nextLook = Instant.now().plus(LOOK_EVERY);
    }
    for (CaptureRequest request : open) {
      if (!state.hasAnswered(request.id())) {
        switch (request.kind()) {
          case CATCH_UP -> catchUp(request, passedMark);
          case SNAPSHOT -> snapshot(request);
          case REREAD -> reread(request);
          case REPAIR -> repair(request);
        }
      }
    }
  }

  /** Once the answers are in Kafka. */
  void clearAnswered() {
    List<CaptureRequest> answered =
        open.stream().filter(request -> state.hasAnswered(request.id())).toList();
    answered.forEach(request -> controlTopic.remove(ControlEntry.REQUESTS, request.id()));
    open.removeAll(answered);
  }

  private void catchUp(CaptureRequest request, long passedMark) {
    CatchUp catchUp = catchUps.computeIfAbsent(request.id(), id -> new CatchUp());
    if (passedMark < catchUp.mark) {
      return;
    }
    if (catchUp.awaited == null) {
      catchUp.markSeq = state.nextSeq();
      catchUp.awaited = new HashSet<>(tablesOf(request.tables()));
    }
    // A table that keeps going stale is never settled, but a snapshot begun after the mark will do.
    catchUp.awaited.removeIf(
        table ->
            !table.isCaptured()
                || table.phase() == CapturePhase.STREAMING
                || table.wasReadSince(catchUp.markSeq));
    if (catchUp.awaited.isEmpty()) {
      catchUps.remove(request.id());
      state.answer(request.id());
      state.requestPromptApply();
    }
  }

  private void snapshot(CaptureRequest request) {
    for (CapturedTable table : tablesOf(request.tables())) {
      // One that is about to be read needs no second snapshot.
      if (table.phase() != CapturePhase.LOADING || table.running() != null) {
        snapshots.request(table, "a snapshot that " + request.by() + " asked for");
      }
    }
    if (request.kind() == Kind.SNAPSHOT && request.tables().isEmpty()) {
      EpochConsent.give(controlTopic, state.epoch());
    }
    state.answer(request.id());
  }

  /** Apply may be behind a rename, after which the table's rows are those of another name. */
  private void repair(CaptureRequest request) {
    TableId name = state.renames().presentName(request.tables().get(0), request.repairSeq());
    tablesOf(List.of(name)).forEach(table -> table.markStale(request.by()));
    state.answer(request.id());
  }

  private void reread(CaptureRequest request) {
    for (CapturedTable table : tablesOf(request.tables())) {
      TableSchema schema = table.input().schema();
      List<Map<String, @Nullable Object>> asked =
          request.keys().stream().map(table.input()::sourceKey).toList();
      if (!schema.keyless()
          && asked.stream().allMatch(row -> row.keySet().containsAll(schema.key()))) {
        EnvelopeReader json = new EnvelopeReader(schema);
        List<KeyValues> keys =
            asked.stream().map(row -> KeyValues.of(json.restore(row), schema.key())).toList();
        snapshots.reread(table, request.id(), keys);
        return;
      }
    }
    // Without its present key, a row can only be read along with all the others.
    snapshot(request);
  }

  /** A request that names no table is for all of them. */
  private List<CapturedTable> tablesOf(List<TableId> names) {
    Set<TableId> named = new HashSet<>(names);
    return state.tables().stream()
        .filter(table -> table.isCaptured() && (named.isEmpty() || named.contains(table.id())))
        .map(table -> state.table(table.source()))
        .distinct()
        .toList();
  }
}
