package dev.firn.apply.live;

import static java.util.Objects.requireNonNull;

import dev.firn.apply.state.TargetResolver;
import dev.firn.buffer.live.LiveViewState;
import dev.firn.buffer.state.CaptureState;
import dev.firn.change.BulkChange.Outline;
import dev.firn.change.CapturePhase;
import dev.firn.change.TableId;
import dev.firn.change.TableSchema;
import dev.firn.change.TableState;
import dev.firn.config.TableRule;
import dev.firn.warehouse.layout.LayoutEvolution;
import dev.firn.warehouse.layout.TableLayout;
import dev.firn.warehouse.merge.LiveSource;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * Works out what a live view must read to show a checkpoint. It asks only Kafka.
 *
 * @param tables as they are at the checkpoint
 */
record LiveSourcePlanner(
    CaptureState capture,
    TargetResolver resolver,
    Map<TableId, TableState> tables,
    Map<String, LiveViewState> views) {

  /** Whether its records are all that has happened to it. */
  static boolean isExact(TableState table) {
    return (table.phase() == CapturePhase.STREAMING || table.phase() == CapturePhase.REPAIRING)
        && table.streamed()
        && table.staleSince() == null;
  }

  /** Whether a view of these follows each of their schema changes and bulk changes. */
  boolean suffice(List<LiveSource> sources) {
    return sources.stream()
        .allMatch(
            source -> {
              LiveViewState view = usableView(source.table());
              return view != null
                  && source.covers(requireNonNull(tables.get(source.table())), view.watermark());
            });
  }

  /** For a view that has sources. */
  List<LiveSource> plan(TableId id, LiveViewState view) {
    Map<TableId, LiveSource> found = new LinkedHashMap<>();
    return add(id, view, found, new HashSet<>()) ? List.copyOf(found.values()) : kept(id, view);
  }

  /**
   * Where no query would suffice. The other views stay at their checkpoint until the round, so this
   * one must go on following the unmerged changes that it has shown.
   */
  private List<LiveSource> kept(TableId id, LiveViewState view) {
    LiveSource before = requireNonNull(view.own());
    Set<Outline> shown = new HashSet<>(before.bulkChanges());
    Set<Outline> due = dueBulkChanges(id, view);
    if (due != null) {
      shown.retainAll(due);
    }
    LiveSource own =
        Stream.of(followed(id, view).with(shown), before.with(shown))
            .filter(LiveSource::fitsAQuery)
            .findFirst()
            .orElse(before.with(Set.of()));
    int parents = own.parents().isEmpty() ? 0 : view.sources().size() - 1;
    return Stream.concat(view.sources().stream().limit(parents), Stream.of(own)).toList();
  }

  private @Nullable Set<Outline> dueBulkChanges(TableId id, LiveViewState view) {
    TableState table = tables.get(id);
    return table == null ? null : table.bulkChanges().after(view.watermark());
  }

  /**
   * Adds a table after its parents, unless only a round can follow its changes. That is so where
   * cascades come back to a table, since nobody knows how often they do.
   */
  private boolean add(
      TableId id, LiveViewState view, Map<TableId, LiveSource> found, Set<TableId> begun) {
    if (!begun.add(id)) {
      return found.containsKey(id);
    }
    Set<Outline> bulkChanges = dueBulkChanges(id, view);
    if (bulkChanges == null) {
      return false;
    }
    LiveSource source = followed(id, view).with(bulkChanges);
    if (!source.fitsAQuery()) {
      return false;
    }
    for (TableId parent : source.parents()) {
      LiveViewState above = usableView(parent);
      if (above == null
          || !resolver.group(parent).equals(resolver.group(id))
          || !add(parent, above, found, begun)) {
        return false;
      }
    }
    found.put(id, source);
    return true;
  }

  private @Nullable LiveViewState usableView(TableId id) {
    LiveViewState view = views.get(id.key());
    TableState table = tables.get(id);
    return view != null
            && view.own() != null
            && view.settings().equals(resolver.liveFingerprint(id))
            && table != null
            && isExact(table)
        ? view
        : null;
  }

  /** At the view's watermark, and past as many schema changes as need no round. */
  private LiveSource followed(TableId id, LiveViewState view) {
    LiveSource own = requireNonNull(view.own());
    TableLayout layout = own.layout();
    TableState table = tables.get(id);
    TableRule rule = resolver.rule(id);
    // A tag may have a policy for the type of a new column, which only the table's would get.
    if (table != null
        && table.schemaVersion() > layout.version()
        && !rule.holdsOnSchemaChange()
        && view.tags().isEmpty()) {
      for (TableSchema schema : capture.lineage(table)) {
        TableLayout next =
            schema.version() > layout.version()
                ? LayoutEvolution.withRowsUnchanged(layout, schema, rule)
                : layout;
        if (next == null) {
          break;
        }
        layout = next;
      }
    }
    return new LiveSource(id, layout, view.watermark(), own.bulkChanges());
  }
}
