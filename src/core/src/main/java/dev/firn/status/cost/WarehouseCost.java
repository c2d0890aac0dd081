package dev.firn.status.cost;

import dev.firn.buffer.control.ControlTopic;
import java.time.Duration;
import java.time.Instant;
import java.util.Collection;
import java.util.Collections;
import java.util.List;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/**
 * The warehouse time that Firn's statements have caused lately.
 *
 * @param observedSeconds the last day, or less if the first statement is younger
 * @param warehouseSeconds billed in that time, with the wait for the last suspension
 * @param secondsPerDay at that rate; null in the first quarter of an hour, which says little
 * @param autoSuspendSeconds the warehouse's when {@code run} last started, or else 60; 0 for never
 */
public record WarehouseCost(
    long observedSeconds,
    int resumes,
    long warehouseSeconds,
    @Nullable Long secondsPerDay,
    int autoSuspendSeconds) {
  static final Duration DAY = Duration.ofDays(1);

  static final Duration MIN_OBSERVATION = Duration.ofMinutes(15);

  public static WarehouseCost read(ControlTopic journal, Optional<String> destination) {
    AutoSuspend suspend = journal.get(AutoSuspend.entry(destination), AutoSuspend.KEY);
    return of(
        journal.read(BilledInterval.entry(destination)).values(),
        suspend == null ? AutoSuspend.USUAL : suspend,
        Instant.now());
  }

  static WarehouseCost of(Collection<BilledInterval> intervals, AutoSuspend suspend, Instant now) {
    List<BilledInterval> all =
        BilledInterval.merged(intervals.stream().map(each -> suspend.applyTo(each, now)).toList());
    if (all.isEmpty()) {
      return new WarehouseCost(0, 0, 0, 0L, suspend.seconds());
    }
    Instant start = Collections.max(List.of(now.minus(DAY), all.get(0).from()));
    List<BilledInterval> recent = all.stream().filter(each -> each.to().isAfter(start)).toList();
    long observed = Math.max(0, Duration.between(start, now).toSeconds());
    long billed =
        recent.stream().mapToLong(each -> (each.millisWithin(start, each.to()) + 999) / 1000).sum();
    long soFar = recent.stream().mapToLong(each -> each.millisWithin(start, now)).sum() / 1000;
    return new WarehouseCost(
        observed,
        recent.size(),
        billed,
        observed < MIN_OBSERVATION.toSeconds() ? null : soFar * DAY.toSeconds() / observed,
        suspend.seconds());
  }
}
