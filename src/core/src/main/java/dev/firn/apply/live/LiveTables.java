package dev.firn.apply.live;

import dev.firn.apply.schedule.LandedProgress;
import dev.firn.apply.state.TargetResolver;
import dev.firn.buffer.control.LongValue;
import dev.firn.buffer.live.LiveViewState;
import dev.firn.buffer.state.CaptureState;
import dev.firn.change.CapturePhase;
import dev.firn.change.Checkpoint;
import dev.firn.change.TableId;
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
  private final LiveSourcePlanner planner;

  /** The views that must be written again first. */
  private final Map<TableId, LiveViewState> outdated = new HashMap<>();

  private boolean awaitsRound;
  private boolean lacksViews;

  LiveTables(
      Checkpoint checkpoint,
      Map<String, LiveViewState> views,
      Collection<LongValue> longValues,
      CaptureState capture,
      TargetResolver resolver) {
    this.planner = new LiveSourcePlanner(capture, resolver, checkpoint.tables(), views);
    this.checkpoint = checkpoint;
    for (TableState table : checkpoint.tables().values()) {
      if (!resolver.rule(table.table()).live()) {
        continue;
      }
      String key = table.table().key();
      LiveViewState view = views.get(key);
      lacksViews |= view == null && table.phase() == CapturePhase.STREAMING;
      if (view == null || !view.showsLanded() || !LiveSourcePlanner.isExact(table)) {
        behind.add(key);
      } else if (!view.settings().equals(resolver.liveFingerprint(table.table()))
          || needsRound(table, view)
          || mayOutgrowAColumn(table, view, longValues)) {
        awaitsRound = true;
      } else if (!planner.suffice(view.sources())) {
        outdated.put(table.table(), view);
      } else if (table.records() > view.records()) {
        records.put(key, table.records());
        watermarks.put(table, view.watermark());
      }
    }
    behind.sort(null);
  }

  /** Whether a read follows the view's watermark, or anything that a log's view cannot follow. */
  private boolean needsRound(TableState table, LiveViewState view) {
    long last = Math.max(checkpoint.epoch(), Math.max(table.lastReadEnd(), table.chunks().seq()));
    if (view.own() == null) {
      last = Math.max(last, Math.max(table.schemaVersion(), table.lastBulkSeq()));
    }
    return last > view.watermark()
        || (table.partialReads().running() != null && table.records() > view.records());
  }

  /** A view casts each value to its column's type, and would fail on one that is too long. */
  private static boolean mayOutgrowAColumn(
      TableState table, LiveViewState view, Collection<LongValue> longValues) {
    return table.records() > view.records()
        && !LongValue.columns(longValues, table.table(), view.watermark()).isEmpty();
  }

  /** Whether some view cannot be made to show the checkpoint, so that none may. */
  boolean awaitsRound() {
    return awaitsRound
        || !outdated.entrySet().stream()
            .allMatch(view -> planner.suffice(planner.plan(view.getKey(), view.getValue())));
  }

  boolean lacksViews() {
    return lacksViews;
  }

  boolean canBeShown(LandedProgress landed) {
    return !awaitsRound
        && outdated.isEmpty()
        && watermarks.entrySet().stream()
            .allMatch(table -> landed.covers(table.getKey(), table.getValue()));
  }
}
