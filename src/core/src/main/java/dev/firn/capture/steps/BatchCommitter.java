package dev.firn.capture.steps;

import dev.firn.capture.state.CaptureStore;
import dev.firn.capture.state.PendingCaptureState;
import dev.firn.source.ChangeStream;

/**
 * The step {@code commitToKafka}: the changes and the state that they lead to, in one transaction.
 */
public record BatchCommitter(
    CaptureStore store,
    ChangeStream stream,
    PendingCaptureState state,
    BatchTransformer transformer,
    int chunkBytes) {

  CaptureBatch.Committed commit(CaptureBatch.Transformed batch) {
    if (batch.changes.stream().anyMatch(transformer::hasStepsFor)) {
      throw new IllegalStateException(
          "The capture route commits changes from before the step beforeKafka, so your steps would be skipped. Keep the body that it leaves.");
    }
    batch.deadLetters.forEach(store::addDeadLetter);
    store.begin(state.tables());
    try (BatchSender sender = new BatchSender(store, state, chunkBytes)) {
      sender.send(batch);
    }
    state.putSourceState(stream.withhold(state.newlyHeld()));
    store.commit(state.takeUpdate());
    return new CaptureBatch.Committed(batch.changes);
  }
}
