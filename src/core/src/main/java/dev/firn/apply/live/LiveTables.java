package dev.firn.apply.live;

import dev.firn.apply.schedule.LandedProgress;
import dev.firn.apply.state.TargetResolver;
import dev.firn.buffer.control.LongValue;
import dev.firn.buffer.live.LiveViewState;
import dev.firn.change.CapturePhase;
import dev.firn.change.Checkpoint;
import dev.firn.change.TableState;
import java.util.ArrayList;
import java.util.Collection;
import java.util.HashMap;
import java.util.List;
import java.util.Map;

/** A source's live tables at one checkpoint, and whether their views can show it. */
final class LiveTables {
  final Checkpoint checkpoint;

  /** Capture's count, for each table that has changes for its view to show. */
  final Map<String, Long> records = new HashMap<>();

  /** The tables that do not move with the others, and so hold none of them back. */
  final List<String> behind = new ArrayList<>();

  private final Map<TableState, Long> watermarks = new HashMap<>();
  private boolean awaitsRound;
  private boolean lacksViews;

  LiveTables(
      Checkpoint checkpoint,
      Map<String, LiveViewState> views,
      Collection<LongValue> longValues,
      TargetResolver resolver) {
    this.checkpoint = checkpoint;
    for (TableState table : checkpoint.tables().values()) {
      if (!resolver.rule(table.table()).live()) {
        continue;
      }
      String key = table.table().key();
      LiveViewState view = views.get(key);
      lacksViews |= view == null && table.phase() == CapturePhase.STREAMING;
      if (view == null || !view.showsLanded() || !isExact(table)) {
        behind.add(key);
      } else if (!view.settings().equals(resolver.liveFingerprint(table.table()))
          || needsRound(table, view)
          || mayOutgrowAColumn(table, view, longValues)) {
        awaitsRound = true;
      } else if (table.records() > view.records()) {
        records.put(key, table.records());
        watermarks.put(table, view.watermark());
      }
    }
    behind.sort(null);
  }

  /** Whether its records are all that has happened to it. */
  private static boolean isExact(TableState table) {
    return (table.phase() == CapturePhase.STREAMING || table.phase() == CapturePhase.REPAIRING)
        && table.streamed()
        && table.staleSince() == null;
  }

  /** Whether anything but changes to single rows, and truncations, follows the view's watermark. */
  private boolean needsRound(TableState table, LiveViewState view) {
    long last =
        Math.max(
            Math.max(checkpoint.epoch(), table.schemaVersion()),
            Math.max(table.lastReadEnd(), Math.max(table.lastBulkSeq(), table.chunks().seq())));
    return last > view.watermark()
        || (table.partialReads().running() != null && table.records() > view.records());
  }

  /** A view casts each value to its column's type, and would fail on one that is too long. */
  private static boolean mayOutgrowAColumn(
      TableState table, LiveViewState view, Collection<LongValue> longValues) {
    return table.records() > view.records()
        && longValues.stream()
            .anyMatch(
                value -> value.table().equals(table.table()) && value.seq() > view.watermark());
  }

  /** Whether some view cannot show the checkpoint, so that none may. */
  boolean awaitsRound() {
    return awaitsRound;
  }

  boolean lacksViews() {
    return lacksViews;
  }

  boolean canBeShown(LandedProgress landed) {
    return !awaitsRound
        && watermarks.entrySet().stream()
            .allMatch(table -> landed.covers(table.getKey(), table.getValue()));
  }
}
