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

  /** For a view that has sources. Where no query would suffice, it keeps what it has if it can. */
  List<LiveSource> plan(TableId id, LiveViewState view) {
    Map<TableId, LiveSource> found = new LinkedHashMap<>();
    if (add(id, view, found, new HashSet<>())) {
      return List.copyOf(found.values());
    }
    found.clear();
    view.sources().forEach(source -> found.put(source.table(), source));
    LiveSource own = followed(id, view);
    found.put(id, own);
    boolean keeps =
        mayFollow(own)
            && found.keySet().stream()
                .allMatch(each -> each.equals(id) || usableView(each) != null);
    return keeps ? List.copyOf(found.values()) : List.of(own.with(Set.of()));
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
    TableState table = tables.get(id);
    Set<Outline> bulkChanges = table == null ? null : table.bulkChanges().after(view.watermark());
    if (table == null || bulkChanges == null) {
      return false;
    }
    LiveSource source = followed(id, view).with(bulkChanges);
    if (!mayFollow(source)) {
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

  /** A table that has had to be read again may have texts that would make its view fail. */
  private boolean mayFollow(LiveSource source) {
    TableState table = tables.get(source.table());
    return source.fitsAQuery()
        && table != null
        && (table.lostVersions() == null || !source.comparesText());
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
