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
   * @param request the one to {@link CatalogReconciler} that must be answered first
   */
  record Mark(long number, BinlogPosition position, Instant time, long request) {}

  private final MySqlSession session;
  private final Queue<Mark> waiting = new ConcurrentLinkedQueue<>();
  private long last;

  BinlogMarks(MySqlSession session) {
    this.session = session;
  }

  synchronized long add(long request) {
    Instant time = session.now();
    waiting.add(new Mark(++last, session.binlogEnd(), time, request));
    return last;
  }

  boolean isEmpty() {
    return waiting.isEmpty();
  }

  /** The latest of the marks that are passed now. */
  @Nullable Mark pass(BinlogPosition position, CatalogReconciler reconciler) {
    Mark passed = null;
    while (!waiting.isEmpty()
        && position.hasReached(waiting.element().position())
        && reconciler.hasAnswered(waiting.element().request())) {
      passed = waiting.remove();
    }
    return passed;
  }
}
