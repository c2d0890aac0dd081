package dev.firn.source.postgres.log;

import dev.firn.source.CheckupFinding;
import dev.firn.source.SourceException;
import dev.firn.source.postgres.connection.PostgresSession;
import dev.firn.source.postgres.slot.ReplicationSlot;
import dev.firn.source.postgres.slot.StreamingStandby;
import dev.firn.source.postgres.slot.SynchronizedStandbySlots;
import dev.firn.source.postgres.slot.SynchronousStandby;
import java.util.concurrent.TimeUnit;
import org.jspecify.annotations.Nullable;

/**
 * Looks at the replication connection from outside, and ends it if it hangs or does harm.
 *
 * @param session on the server that has the slot
 * @param standby null unless that is one
 */
public record ReplicationMonitor(
    PostgresSession session,
    @Nullable StreamingStandby standby,
    ReplicationSlot slot,
    WalReader reader,
    ReplicationStallDetector stalls) {

  public static final long CHECK_INTERVAL_MILLIS = 500;

  void step() throws InterruptedException {
    TimeUnit.MILLISECONDS.sleep(CHECK_INTERVAL_MILLIS);

    SynchronousStandby.requireUnmatched(session);
    if (standby != null) {
      standby.detached().ifPresent(CheckupFinding::failAsOutage);
    }
    String name = session.settings().slot();
    String event = slot.walsender().waitEvent(session).orElse(null);
    if (event == null) {
      throw SourceException.outage(
          "The server has ended the connection to the replication slot %s.".formatted(name));
    }
    if (event.equals(SynchronizedStandbySlots.WAIT_EVENT)) {
      new SynchronizedStandbySlots(session).check().ifPresent(CheckupFinding::failAsOutage);
    }
    if (stalls.isStalled(reader.activityCount(), reader.received(), event)) {
      throw SourceException.outage(
          "The connection to the replication slot %s hangs: process %d on the server has stopped answering. Firn opens it again."
              .formatted(name, slot.walsender().pid()));
    }
    if (slot.readsCopy()
        && ReplicationSlot.state(session, name).filter(held -> held.reader() != 0).isEmpty()) {
      throw SourceException.outage(
          "The replication slot %s is free again, so Firn goes back to it.".formatted(name));
    }
  }
}
