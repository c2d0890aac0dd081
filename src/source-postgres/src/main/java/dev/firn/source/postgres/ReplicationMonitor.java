package dev.firn.source.postgres;

import java.sql.Connection;
import java.sql.SQLException;
import java.util.concurrent.TimeUnit;

/** Looks at the replication connection from outside, and ends it if it hangs or does harm. */
final class ReplicationMonitor implements Runnable {

  static final long LOOK_EVERY_MILLIS = 500;

  private final Server server;
  private final Connection sql;
  private final Slot slot;
  private final LogReader reader;
  private final ReplicationStallDetector stalls;
  private final Outbox out;

  ReplicationMonitor(
      Server server,
      Connection sql,
      Slot slot,
      LogReader reader,
      ReplicationStallDetector stalls,
      Outbox out) {
    this.server = server;
    this.sql = sql;
    this.slot = slot;
    this.reader = reader;
    this.stalls = stalls;
    this.out = out;
  }

  @Override
  public void run() {
    stalls.restart();
    try {
      while (true) {
        TimeUnit.MILLISECONDS.sleep(LOOK_EVERY_MILLIS);
        look();
      }
    } catch (InterruptedException e) {
      Thread.currentThread().interrupt();
    } catch (SQLException | RuntimeException e) {
      out.fail(server.explain(e));
      // At once: capture may be waiting for Kafka, and commits for this connection.
      slot.close();
    }
  }

  private void look() throws SQLException {
    SynchronousStandby.requireUnmatched(server, sql);
    String name = server.settings().slot();
    String event =
        slot.walsender()
            .waitEvent(sql)
            .orElseThrow(
                () ->
                    Server.outage(
                        "The server has ended the connection to the replication slot %s."
                            .formatted(name)));
    if (stalls.isStalled(reader.heard(), reader.received(), event)) {
      throw Server.outage(
          "The connection to the replication slot %s hangs: process %d on the server has stopped answering. Firn opens it again."
              .formatted(name, slot.walsender().pid()));
    }
    if (slot.readsCopy() && Slot.state(sql, name).filter(held -> held.reader() != 0).isEmpty()) {
      throw Server.outage(
          "The replication slot %s is free again, so Firn goes back to it.".formatted(name));
    }
  }
}
