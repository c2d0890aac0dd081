package dev.firn.source.mysql.log;

import dev.firn.source.mysql.catalog.CatalogReconciler;
import dev.firn.source.mysql.connection.BinlogPosition;
import dev.firn.source.mysql.connection.MySqlSession;
import java.time.Instant;
import java.util.Queue;
import java.util.concurrent.ConcurrentLinkedQueue;
import org.jspecify.annotations.Nullable;

/** Positions in the binlog that the stream has yet to pass. Asking for one writes nothing. */
final class BinlogMarks {

  /**
   * @param time a moment by the server's clock before which every commit lies before the position
   * @param audit the request to {@link CatalogReconciler} that must be answered first
   */
  record Mark(long number, BinlogPosition position, Instant time, long audit) {}

  private final MySqlSession session;
  private final Queue<Mark> waiting = new ConcurrentLinkedQueue<>();
  private long last;

  BinlogMarks(MySqlSession session) {
    this.session = session;
  }

  synchronized long add(long audit) {
    Instant time = session.now();
    waiting.add(new Mark(++last, session.binlogEnd(), time, audit));
    return last;
  }

  boolean isEmpty() {
    return waiting.isEmpty();
  }

  /** The latest of the marks that are passed now. */
  @Nullable Mark pass(BinlogPosition position, CatalogReconciler audit) {
    Mark passed = null;
    for (Mark next = waiting.peek();
        next != null && position.hasReached(next.position()) && audit.hasAnswered(next.audit());
        next = waiting.peek()) {
      passed = waiting.remove();
    }
    return passed;
  }
}
