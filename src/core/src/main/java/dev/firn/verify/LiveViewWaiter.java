package dev.firn.verify;

import dev.firn.buffer.SourceBuffer;
import dev.firn.buffer.control.ControlEntry;
import dev.firn.buffer.live.LiveCheckpoint;
import dev.firn.buffer.live.LiveViewState;
import dev.firn.change.TableId;
import java.time.Duration;
import java.time.Instant;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import java.util.function.BooleanSupplier;

/**
 * Waits until live views show all that is committed now. It asks for no apply if it can help it,
 * since that would leave the views nothing to lay over their tables.
 */
final class LiveViewWaiter {
  private final SourceBuffer buffer;
  private final List<TableId> tables;
  private final Instant begun = Instant.now();

  LiveViewWaiter(SourceBuffer buffer, List<TableId> tables) {
    this.buffer = buffer;
    this.tables = tables;
  }

  ApplyWaiter.Result await(Duration limit) throws InterruptedException {
    Instant deadline = begun.plus(limit);
    BooleanSupplier keepWaiting = () -> Instant.now().isBefore(deadline);
    if (!CaptureRequests.await(() -> needsRound() || hasCaughtUp(), keepWaiting)) {
      return new ApplyWaiter.Result(false, new TreeMap<>(), Duration.ZERO);
    }
    return needsRound()
        ? ApplyWaiter.await(
            buffer, tables, tables::contains, Duration.between(Instant.now(), deadline))
        : ApplyWaiter.Result.NONE;
  }

  private boolean needsRound() {
    Map<String, LiveViewState> views = buffer.controlTopic().read(ControlEntry.LIVE_VIEWS);
    LiveCheckpoint live =
        buffer.controlTopic().get(ControlEntry.LIVE_CHECKPOINT, LiveCheckpoint.KEY);
    return tables.stream()
        .map(TableId::key)
        .anyMatch(
            key ->
                !views.containsKey(key)
                    || (live != null && (live.awaitsRound() || live.behind().contains(key))));
  }

  /** A source whose clock is ahead ends the wait early, and the rest is found to be on its way. */
  private boolean hasCaughtUp() {
    LiveCheckpoint live =
        buffer.controlTopic().get(ControlEntry.LIVE_CHECKPOINT, LiveCheckpoint.KEY);
    return live != null && live.sourceTime().isAfter(begun);
  }
}
