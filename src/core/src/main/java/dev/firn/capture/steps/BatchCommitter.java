package dev.firn.capture.steps;

import dev.firn.capture.state.CaptureStore;
import dev.firn.capture.state.CapturedTable;
import dev.firn.capture.state.PendingCaptureState;
import dev.firn.change.Change;
import dev.firn.source.ChangeStream;

/**
 * The step {@code commitToKafka}: the changes and the state that they lead to, in one transaction.
 */
public record BatchCommitter(
    CaptureStore store,
    ChangeStream stream,
    PendingCaptureState state,
    BatchTransformer transformer) {

  CaptureBatch.Committed commit(CaptureBatch.Transformed batch) {
    if (batch.changes.stream().anyMatch(transformer::hasStepsFor)) {
      throw new IllegalStateException(
          "The capture route commits changes from before the step beforeKafka, so your steps would be skipped. Keep the body that it leaves.");
    }
    batch.deadLetters.forEach(store::addDeadLetter);
    store.begin(state.tables());
    for (Change change : batch.changes) {
      CapturedTable table = state.table(change.schema().table());
      table.count(store.send(change, table), change.seq());
    }
    state.putSourceState(stream.withhold(state.newlyHeld()));
    store.commit(state.takeUpdate());
    return new CaptureBatch.Committed(batch.changes);
  }
}
