package dev.firn.capture.state;

import dev.firn.change.LostVersions;
import dev.firn.change.TableState;
import java.time.Instant;
import org.apache.commons.lang3.ObjectUtils;
import org.jspecify.annotations.Nullable;

/** What Kafka is known to lack of one table's changes, now and for good. */
final class MissingChanges {
  private @Nullable Instant staleSince;
  private @Nullable LostVersions lostVersions;

  /** The first miss that the running snapshot may not make up for. */
  private @Nullable Instant missedDuringSnapshot;

  MissingChanges(TableState stored) {
    staleSince = stored.staleSince();
    lostVersions = stored.lostVersions();
    // What was missed before a restart may have been missed after the snapshot began.
    missedDuringSnapshot = staleSince;
  }

  @Nullable Instant staleSince() {
    return staleSince;
  }

  @Nullable LostVersions lostVersions() {
    return lostVersions;
  }

  /** The rows are right up to this source time, and need a snapshot for what came later. */
  void staleAfter(Instant time) {
    staleSince = ObjectUtils.min(staleSince, time);
    missedDuringSnapshot = ObjectUtils.min(missedDuringSnapshot, time);
  }

  /** Changes after this source time will never come. */
  void lostAfter(Instant time, String reason) {
    staleAfter(time);
    Instant from = ObjectUtils.min(lostVersions == null ? null : lostVersions.from(), time);
    lostVersions = new LostVersions(from, null, reason);
  }

  void snapshotBegan() {
    missedDuringSnapshot = null;
  }

  /** Another is due if something has called for a snapshot since this one began. */
  void snapshotEnded(Instant time, boolean anotherIsDue) {
    staleSince = anotherIsDue ? missedDuringSnapshot : null;
    if (staleSince == null && lostVersions != null && lostVersions.until() == null) {
      lostVersions = new LostVersions(lostVersions.from(), time, lostVersions.reason());
    }
  }
}
