package dev.firn.apply;

import dev.firn.buffer.state.AppliedCheckpoint;
import dev.firn.buffer.state.AppliedTable;
import dev.firn.change.Phase;
import dev.firn.change.TableState;
import java.time.Instant;
import java.util.Comparator;
import java.util.Map;
import java.util.Objects;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * Decides which source time a table shows after a round, for {@code status} and FRESHNESS alike. It
 * moves with its group only while it has every change. Otherwise it keeps the last time at which it
 * had them all, whatever the reason is.
 *
 * @param groups a view of where each group stood before the round in hand
 */
record TableTimes(
    Destinations destinations,
    IncompleteTables incompleteTables,
    Map<String, AppliedCheckpoint> groups) {

  /** See the fields of {@link AppliedTable} that have the same names. */
  record Time(@Nullable Instant sourceTime, boolean moves, boolean incomplete) {}

  Time after(Round round, TableState table, AppliedTable before, AppliedTable now, boolean held) {
    boolean flows = !held && (table.phase() == Phase.STREAMING || table.phase() == Phase.REPAIRING);
    boolean caughtUp = flows && now.hasAllOf(table);
    boolean incomplete = incompleteTables.isIncomplete(round, table, before, caughtUp);
    Instant earlier = before.timeIn(groups);
    if (now.watermark() == 0) {
      return new Time(null, false, incomplete);
    }
    if (incomplete) {
      boolean missedEarlier =
          !before.incomplete()
              && incompleteTables.letters(round, table).stream()
                  .anyMatch(letter -> letter.seq() <= before.watermark());
      return new Time(missedEarlier ? null : earlier, false, true);
    }
    boolean hasEveryChange = table.streamed() && table.staleSince() == null;
    if (caughtUp && !hasEveryChange) {
      return new Time(round.checkpoint().timeOf(table), false, false);
    }
    if (caughtUp || (flows && hasEveryChange && before.moves() && waitsWithGroup(round, before))) {
      return new Time(now.sourceTime(), true, false);
    }
    Instant latest =
        Stream.of(earlier, now.watermark() > before.watermark() ? now.sourceTime() : null)
            .filter(Objects::nonNull)
            .max(Comparator.naturalOrder())
            .orElse(null);
    return new Time(latest, false, false);
  }

  private boolean waitsWithGroup(Round round, AppliedTable before) {
    Group group = destinations.group(before.table());
    return round.schedule().behind().contains(group)
        && Objects.equals(group.name(), before.group());
  }
}
