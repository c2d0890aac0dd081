package dev.firn.apply.round;

import dev.firn.apply.state.ApplyGroup;
import dev.firn.change.TableId;
import java.time.Duration;
import java.time.Instant;
import java.util.Map;
import java.util.Set;

/**
 * What was fixed when a round began.
 *
 * @param due the intervals whose tables may move. With none, it only moves the source's time on
 * @param behind the groups that have news and are not due, and so stay where they are
 * @param urgent whether someone is waiting for the round
 * @param resumed the keys of the tables for which a person has run {@code firn resume}
 * @param absent the tables whose target was not found
 */
public record RoundSchedule(
    Instant begun,
    Set<Duration> due,
    Set<ApplyGroup> behind,
    boolean urgent,
    Set<String> resumed,
    Set<TableId> absent,
    Map<TableId, TableHold> earlierHolds) {
  public RoundSchedule {
    due = Set.copyOf(due);
    behind = Set.copyOf(behind);
    resumed = Set.copyOf(resumed);
    absent = Set.copyOf(absent);
    earlierHolds = Map.copyOf(earlierHolds);
  }
}
