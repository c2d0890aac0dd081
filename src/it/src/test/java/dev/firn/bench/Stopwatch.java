package dev.firn.bench;

import java.time.Duration;

/** Times a process from outside, by looking at a count of what it has made visible. */
final class Stopwatch {
  /** How long a contender runs where only a sample of its rate is taken. */
  static final Duration SAMPLE = Duration.ofSeconds(15);

  private static final long LOOK_MILLIS = 20;
  private static final Duration STALL = Duration.ofMinutes(15);
  private static final Duration UNLIMITED = Duration.ofDays(1);

  interface Count {
    long get() throws Exception;
  }

  private record Mark(long count, long nanos, double cpuSeconds) {}

  private final ContenderProcess child;
  private final Mark first;

  private Stopwatch(ContenderProcess child, Mark first) {
    this.child = child;
    this.first = first;
  }

  /** Starts when the count first passes {@code before}. What it shows then is not counted. */
  static Stopwatch start(ContenderProcess child, Count count, long before, long goal)
      throws Exception {
    Mark first = await(child, count, before + 1, UNLIMITED);
    // Work so small that it appears all at once took one look at most.
    return new Stopwatch(
        child,
        first.count() < goal
            ? first
            : new Mark(before, first.nanos() - LOOK_MILLIS * 1_000_000, first.cpuSeconds()));
  }

  static TimedWork time(ContenderProcess child, Count count, long before, long goal)
      throws Exception {
    return start(child, count, before, goal).stopAt(count, goal);
  }

  static TimedWork sample(ContenderProcess child, Count count, long goal) throws Exception {
    return start(child, count, 0, goal).span(await(child, count, goal, SAMPLE));
  }

  /** Waits without timing. */
  static void await(ContenderProcess child, Count count, long goal) throws Exception {
    await(child, count, goal, UNLIMITED);
  }

  TimedWork stopAt(Count count, long goal) throws Exception {
    return span(await(child, count, goal, UNLIMITED));
  }

  private TimedWork span(Mark last) {
    return new TimedWork(
        last.count() - first.count(),
        (last.nanos() - first.nanos()) / 1e9,
        last.cpuSeconds() - first.cpuSeconds(),
        (first.nanos() - child.launchNanos()) / 1e9);
  }

  private static Mark await(ContenderProcess child, Count count, long goal, Duration limit)
      throws Exception {
    long start = System.nanoTime();
    long moved = start;
    for (long known = -1; ; Thread.sleep(LOOK_MILLIS)) {
      long seen = count.get();
      long now = System.nanoTime();
      if (seen >= goal || now - start > limit.toNanos()) {
        return new Mark(seen, now, child.cpuSeconds());
      }
      child.requireAlive();
      if (seen != known) {
        known = seen;
        moved = now;
      } else if (now - moved > STALL.toNanos()) {
        throw child.failure(
            "has stood at " + seen + " of " + goal + " for " + STALL.toMinutes() + " minutes");
      }
    }
  }
}
