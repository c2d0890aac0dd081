package dev.firn.apply.schedule;

import dev.firn.config.ClockAlignedInterval;
import java.time.Duration;
import java.time.Instant;
import java.util.Collections;
import java.util.Comparator;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.stream.Collectors;

/** Which intervals have ended since their tables were last applied. */
public final class IntervalTimer {
  /** Time for the loaders to read a checkpoint's last records before their files go. */
  private static final Duration AHEAD_OF_FILES = Duration.ofSeconds(10);

  private final Map<Duration, Instant> lastDue = new HashMap<>();
  private final Set<Duration> intervals;
  private final Duration lead;

  /**
   * @param fileInterval zero where rows are streamed
   */
  public IntervalTimer(Set<Duration> intervals, Duration fileInterval) {
    this.intervals = intervals;
    this.lead = Collections.min(List.of(AHEAD_OF_FILES, fileInterval.dividedBy(2)));
  }

  /** Only the first call counts. */
  void startAt(Instant lastRound) {
    intervals.forEach(interval -> lastDue.putIfAbsent(interval, lastRound));
  }

  Set<Duration> all() {
    return intervals;
  }

  Set<Duration> due(Instant now) {
    return lastDue.entrySet().stream()
        .filter(
            last ->
                new ClockAlignedInterval(last.getKey())
                    .isDue(last.getValue().plus(lead), now.plus(lead)))
        .map(Map.Entry::getKey)
        .collect(Collectors.toSet());
  }

  /** When the next interval is due, which may be in the past. */
  public Instant next() {
    return lastDue.entrySet().stream()
        .map(
            last ->
                new ClockAlignedInterval(last.getKey())
                    .endAfter(last.getValue().plus(lead))
                    .minus(lead))
        .min(Comparator.naturalOrder())
        .orElse(Instant.MAX);
  }

  /** A round that took too long skips an interval, unless it only waited for files. */
  void served(Set<Duration> due, Instant begun, Instant ended) {
    due.forEach(interval -> lastDue.put(interval, lead.isZero() ? ended : begun));
  }
}
