package dev.firn.apply.progress;

import dev.firn.apply.round.Round;
import dev.firn.apply.state.ApplyGroup;
import dev.firn.apply.state.TargetResolver;
import dev.firn.buffer.control.AppliedCheckpoint;
import dev.firn.buffer.control.AppliedTable;
import dev.firn.change.CapturePhase;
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
record TableSourceTimes(
    TargetResolver resolver,
    IncompleteTables incompleteTables,
    Map<String, AppliedCheckpoint> groups) {

  /** See the fields of {@link AppliedTable} that have the same names. */
  record SourceTime(@Nullable Instant sourceTime, boolean moves, boolean incomplete) {}

  SourceTime after(
      Round round, TableState table, AppliedTable before, AppliedTable now, boolean held) {
    boolean flows =
        !held
            && (table.phase() == CapturePhase.STREAMING || table.phase() == CapturePhase.REPAIRING);
    boolean caughtUp = flows && now.hasAllOf(table);
    boolean incomplete = incompleteTables.isIncomplete(round, table, before, caughtUp);
    Instant earlier = before.timeIn(groups);
    if (now.watermark() == 0) {
      return new SourceTime(null, false, incomplete);
    }
    if (incomplete) {
      boolean missedEarlier =
          !before.incomplete()
              && incompleteTables.deadLettersOf(round, table).stream()
                  .anyMatch(dead -> dead.seq() <= before.watermark());
      return new SourceTime(missedEarlier ? null : earlier, false, true);
    }
    boolean hasEveryChange = table.streamed() && table.staleSince() == null;
    if (caughtUp && !hasEveryChange) {
      return new SourceTime(round.checkpoint().timeOf(table), false, false);
    }
    if (caughtUp || (flows && hasEveryChange && before.moves() && waitsWithGroup(round, before))) {
      return new SourceTime(now.sourceTime(), true, false);
    }
    Instant latest =
        Stream.of(earlier, now.watermark() > before.watermark() ? now.sourceTime() : null)
            .filter(Objects::nonNull)
            .max(Comparator.naturalOrder())
            .orElse(null);
    return new SourceTime(latest, false, false);
  }

  private boolean waitsWithGroup(Round round, AppliedTable before) {
    ApplyGroup group = resolver.group(before.table());
    return round.schedule().behind().contains(group)
        && Objects.equals(group.name(), before.group());
  }
}
