package dev.firn.status.report;

import java.time.Duration;
import java.time.Instant;
import java.util.ArrayDeque;
import java.util.Deque;

/** A count's growth per second, over a window that can span several of the bursts it grows in. */
final class MovingRate {
  private record Reading(Instant at, long count) {}

  private final Duration window;
  private final Deque<Reading> readings = new ArrayDeque<>();

  /**
   * @param window zero for the time since the last reading
   */
  MovingRate(Duration window, Instant start) {
    this.window = window;
    readings.add(new Reading(start, 0));
  }

  long next(Instant now, long count) {
    Reading oldest = readings.remove();
    while (!readings.isEmpty() && !readings.element().at().isAfter(now.minus(window))) {
      oldest = readings.remove();
    }
    // The quiet before a first load would make that look slow for a whole window.
    if (count == oldest.count()) {
      readings.clear();
    } else {
      readings.add(new Reading(now, count));
    }
    readings.addFirst(readings.isEmpty() ? new Reading(now, count) : oldest);
    long millis = Math.max(1, Duration.between(oldest.at(), now).toMillis());
    return Math.round((count - oldest.count()) * 1000.0 / millis);
  }
}
