package dev.firn.status.cost;

import dev.firn.buffer.control.ControlEntry;
import java.time.Instant;
import java.util.ArrayDeque;
import java.util.Collection;
import java.util.Comparator;
import java.util.Deque;
import java.util.List;
import java.util.Optional;

/**
 * An interval for which a warehouse is billed, the wait for its suspension included. Stored.
 *
 * @param suspended whether Firn ended it, so that there was no such wait
 */
record BilledInterval(Instant from, Instant to, boolean suspended) {
  BilledInterval(Instant from, Instant to) {
    this(from, to, false);
  }

  static ControlEntry<BilledInterval> entry(Optional<String> destination) {
    return new ControlEntry<>(
        "awake" + destination.map(name -> "@" + name).orElse(""), BilledInterval.class);
  }

  /** Joins those that overlap, oldest first. */
  static List<BilledInterval> merged(Collection<BilledInterval> intervals) {
    Deque<BilledInterval> merged = new ArrayDeque<>();
    for (BilledInterval next :
        intervals.stream().sorted(Comparator.comparing(BilledInterval::from)).toList()) {
      BilledInterval last = merged.peekLast();
      if (last == null || next.from.isAfter(last.to)) {
        merged.add(next);
      } else if (next.to.isAfter(last.to)) {
        merged.add(new BilledInterval(merged.removeLast().from, next.to));
      }
    }
    return List.copyOf(merged);
  }

  long millisWithin(Instant start, Instant end) {
    return Math.max(
        0,
        Math.min(to.toEpochMilli(), end.toEpochMilli())
            - Math.max(from.toEpochMilli(), start.toEpochMilli()));
  }
}
