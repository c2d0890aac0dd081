package dev.firn.source.postgres;

import dev.firn.source.SourceException;
import java.util.concurrent.TimeUnit;

/** Looks at the replication connection from outside, and ends it if it hangs or does harm. */
record ReplicationMonitor(
    PostgresSession session,
    Slot slot,
    LogReader reader,
    ReplicationStallDetector stalls,
    Outbox out) {

  static final long LOOK_EVERY_MILLIS = 500;

  void step() throws InterruptedException {
    TimeUnit.MILLISECONDS.sleep(LOOK_EVERY_MILLIS);
    try {
      look();
    } catch (SourceException e) {
      // The cause first, and then at once: capture may be waiting for Kafka, and commits for this
      // connection.
      out.fail(e);
      slot.close();
      throw e;
    }
  }

  private void look() {
    SynchronousStandby.requireUnmatched(session);
    String name = session.settings().slot();
    String event = slot.walsender().waitEvent(session).orElse(null);
    if (event == null) {
      throw SourceException.outage(
          "The server has ended the connection to the replication slot %s.".formatted(name));
    }
    if (stalls.isStalled(reader.heard(), reader.received(), event)) {
      throw SourceException.outage(
          "The connection to the replication slot %s hangs: process %d on the server has stopped answering. Firn opens it again."
              .formatted(name, slot.walsender().pid()));
    }
    if (slot.readsCopy()
        && Slot.state(session, name).filter(held -> held.reader() != 0).isEmpty()) {
      throw SourceException.outage(
          "The replication slot %s is free again, so Firn goes back to it.".formatted(name));
    }
  }
}
