package dev.firn.ops.cost;

import dev.firn.buffer.state.Section;
import java.time.Instant;
import java.util.ArrayDeque;
import java.util.Collection;
import java.util.Comparator;
import java.util.Deque;
import java.util.List;
import java.util.Optional;

/** An interval for which a warehouse is billed, the wait for its suspension included. Stored. */
record Awake(Instant from, Instant to) {
  static Section<Awake> section(Optional<String> destination) {
    return new Section<>("awake" + destination.map(name -> "@" + name).orElse(""), Awake.class);
  }

  /** Joins those that overlap, oldest first. */
  static List<Awake> joined(Collection<Awake> stretches) {
    Deque<Awake> joined = new ArrayDeque<>();
    for (Awake next : stretches.stream().sorted(Comparator.comparing(Awake::from)).toList()) {
      Awake last = joined.peekLast();
      if (last == null || next.from.isAfter(last.to)) {
        joined.add(next);
      } else if (next.to.isAfter(last.to)) {
        joined.add(new Awake(joined.removeLast().from, next.to));
      }
    }
    return List.copyOf(joined);
  }

  long millisWithin(Instant start, Instant end) {
    return Math.max(
        0,
        Math.min(to.toEpochMilli(), end.toEpochMilli())
            - Math.max(from.toEpochMilli(), start.toEpochMilli()));
  }
}
