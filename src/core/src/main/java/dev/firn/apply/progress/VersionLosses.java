package dev.firn.apply.progress;

import dev.firn.apply.round.MergePlan;
import dev.firn.apply.round.Round;
import dev.firn.apply.round.TableHold;
import dev.firn.apply.state.TableWatermark;
import dev.firn.buffer.control.AppliedTable;
import dev.firn.change.CapturePhase;
import dev.firn.change.Checkpoint;
import dev.firn.change.LostVersions;
import dev.firn.change.TableSnapshot;
import dev.firn.change.TableState;
import java.time.Instant;
import java.util.Objects;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** Sums up what a table in history or log mode has lost, before Kafka and after it. */
public final class VersionLosses {
  private VersionLosses() {}

  static @Nullable LostVersions after(Round round, TableState table, AppliedTable before) {
    return Stream.of(
            before.lostVersions(),
            table.phase() == CapturePhase.GONE ? null : table.lostVersions(),
            passedOver(round, table, before))
        .filter(Objects::nonNull)
        .reduce(VersionLosses::span)
        .orElse(null);
  }

  /** A view shows one epoch's changes. An epoch is the time of its start in nanoseconds. */
  public static LostVersions ofRestartedView(
      long formerEpoch, Checkpoint checkpoint, TableState table) {
    TableSnapshot baseline = table.baseline();
    return new LostVersions(
        Instant.EPOCH.plusNanos(formerEpoch),
        baseline == null ? Instant.EPOCH.plusNanos(checkpoint.epoch()) : baseline.time(),
        "capture lost its state, and the view started again");
  }

  /** What the round leaves out by going on from a snapshot. */
  private static @Nullable LostVersions passedOver(
      Round round, TableState table, AppliedTable before) {
    TableSnapshot baseline = table.baseline();
    if (baseline == null) {
      return null;
    }
    MergePlan plan = round.plans().get(table.table());
    Instant from = before.sourceTime();
    boolean lost;
    if (plan == null) {
      TableHold hold = round.earlierHold(table.table());
      lost =
          round.derived().containsKey(table.table())
              && hold != null
              && hold.kind() == TableHold.Kind.GAP
              && !baseline.equals(hold.table().baseline());
    } else {
      TableWatermark stored = plan.start();
      from = from == null ? stored.sourceTime() : from;
      lost =
          stored.watermark() > 0
              && (stored.epoch() != round.checkpoint().epoch()
                  || plan.records() < table.records() - stored.records());
    }
    return lost && from != null
        ? new LostVersions(from, baseline.time(), "it went on from a snapshot after a gap")
        : null;
  }

  /** A loss that has not ended is capture's, which also reports its end. */
  static LostVersions span(LostVersions known, LostVersions next) {
    boolean endsLater =
        known.until() == null || next.until() == null || !next.until().isBefore(known.until());
    LostVersions last = endsLater ? next : known;
    return new LostVersions(
        known.from().isBefore(next.from()) ? known.from() : next.from(),
        last.until(),
        last.reason());
  }
}
