package dev.firn.apply;

import dev.firn.config.Cadence;
import java.time.Duration;
import java.time.Instant;
import java.util.Collections;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;

/** Which intervals have ended since their tables were last applied. */
final class Timetable {
  /** Time for the loaders to read a checkpoint's last records before their files go. */
  private static final Duration AHEAD_OF_FILES = Duration.ofSeconds(10);

  private final Map<Duration, Instant> lastDue = new HashMap<>();
  private final Duration lead;

  /**
   * @param fileInterval null where rows are streamed
   */
  Timetable(Set<Duration> intervals, @Nullable Duration fileInterval, Instant lastRound) {
    this.lead =
        fileInterval == null
            ? Duration.ZERO
            : Collections.min(List.of(AHEAD_OF_FILES, fileInterval.dividedBy(2)));
    intervals.forEach(interval -> lastDue.put(interval, lastRound));
  }

  Set<Duration> all() {
    return Set.copyOf(lastDue.keySet());
  }

  Set<Duration> due(Instant now) {
    return lastDue.entrySet().stream()
        .filter(
            last -> new Cadence(last.getKey()).isDue(last.getValue().plus(lead), now.plus(lead)))
        .map(Map.Entry::getKey)
        .collect(Collectors.toSet());
  }

  /** A round that took too long skips a turn, unless it only waited for files. */
  void served(Set<Duration> intervals, Instant begun, Instant ended) {
    intervals.forEach(interval -> lastDue.put(interval, lead.isZero() ? ended : begun));
  }
}
