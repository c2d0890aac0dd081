package dev.firn.capture.snapshot;

import dev.firn.source.ReadReplica;
import dev.firn.source.SourceTable;
import java.time.Instant;
import java.util.ArrayDeque;
import java.util.List;
import java.util.Queue;
import java.util.function.Consumer;

/**
 * How many of a table's streamed changes its replica has replayed. Only the first read waits for
 * the replica. For later ones the window remembers the changes that the replica may lack, as it
 * does those that come during a slow read.
 */
final class ReplicaProgress {
  /** So many changes lie before the fence, and so does all that was committed before the time. */
  private record Point(long changes, Instant time, ReadReplica.Fence fence) {}

  private final ReadReplica replica;
  private final SourceTable table;
  private final SnapshotWindow window;
  private final Queue<Point> pending = new ArrayDeque<>();
  private long replayed;
  private volatile Instant time;

  /** Waits until the replica has all that is committed now, and says what for meanwhile. */
  ReplicaProgress(
      ReadReplica replica, SourceTable table, SnapshotWindow window, Consumer<String> awaited) {
    this.replica = replica;
    this.table = table;
    this.window = window;
    this.replayed = window.rememberFromNow();
    this.time = replica.now();
    replica.catchUp(
        List.of(table),
        what -> {
          awaited.accept(what);
          return true;
        });
  }

  /** Returns how many changes the next read will see. For one reader at a time. */
  long beforeRead() {
    pending.add(new Point(window.rememberFromNow(), replica.now(), replica.fence(List.of(table))));
    while (!pending.isEmpty() && pending.element().fence().isReplayed()) {
      Point passed = pending.remove();
      window.stopRemembering(replayed);
      replayed = passed.changes();
      time = passed.time();
    }
    window.rememberFrom(replayed);
    return replayed;
  }

  /** The moment, by the primary's clock, that the replica is known to have reached. */
  Instant time() {
    return time;
  }
}
