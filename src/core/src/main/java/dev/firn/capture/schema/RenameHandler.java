package dev.firn.capture.schema;

import static java.util.Objects.requireNonNull;

import dev.firn.buffer.state.FormerFilter;
import dev.firn.capture.snapshot.SnapshotCoordinator;
import dev.firn.capture.state.BulkChangeRules;
import dev.firn.capture.state.CaptureContext;
import dev.firn.capture.state.CapturedSchema;
import dev.firn.capture.state.CapturedTable;
import dev.firn.capture.state.PendingCaptureState;
import dev.firn.capture.state.RenameLedger.Departure;
import dev.firn.capture.steps.CaptureBatch;
import dev.firn.change.CapturePhase;
import dev.firn.change.Column;
import dev.firn.change.TableId;
import dev.firn.change.TableSchema;
import dev.firn.change.TableSnapshot;
import dev.firn.change.TableState;
import dev.firn.config.TableMode;
import dev.firn.config.TableRule;
import dev.firn.source.SourceEvent;
import dev.firn.transform.TableSteps;
import java.time.Instant;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.function.Function;
import org.apache.commons.lang3.ObjectUtils;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Decides what a renamed table brings to its new name. It brings its warehouse table to a name that
 * has none, and only its rows to one that has. Where it cannot, it is read as a new table.
 */
public final class RenameHandler {
  private static final Logger LOG = LoggerFactory.getLogger(RenameHandler.class);
  private static final String TAKEN_OVER = "%s has taken over its name, and %s";

  private final CaptureContext context;
  private final PendingCaptureState state;
  private final SnapshotCoordinator snapshots;
  private final TableDefinitionHandler definitions;
  private final BulkChangeRules rules;
  private final InheritedRowFilters rowFilters;

  /**
   * A table that has left its name.
   *
   * @param departure null if it brings nothing along but what it hid and filtered
   */
  private record Arrival(
      TableId from,
      CapturedSchema captured,
      List<FormerFilter> filters,
      @Nullable Departure departure) {}

  /** By their new names, the tables whose definitions are yet to come. */
  private final Map<TableId, Arrival> arriving = new HashMap<>();

  public RenameHandler(
      CaptureContext context,
      PendingCaptureState state,
      SnapshotCoordinator snapshots,
      TableDefinitionHandler definitions,
      BulkChangeRules rules) {
    this.context = context;
    this.state = state;
    this.snapshots = snapshots;
    this.definitions = definitions;
    this.rules = rules;
    this.rowFilters = new InheritedRowFilters(context, state);
  }

  /** Lets a table go, which may be defined under another name later in the batch. */
  public void remove(CapturedTable table, @Nullable TableId to, CaptureBatch.Sequenced batch) {
    List<FormerFilter> filters = to == null ? List.of() : rowFilters.leave(table);
    if (to == null
        || table.phase() == CapturePhase.GONE
        || table.captured().latest() == null
        || !state.renames().mayDepart(table)) {
      definitions.markGone(table);
      if (to != null) {
        arriving.put(to, new Arrival(table.id(), table.captured(), filters, null));
      }
      return;
    }
    if (batch.lacksValuesOf(table.id())) {
      table.markStale("it was renamed before some of its values could be read");
    }
    if (table.phase() == CapturePhase.REPAIRING) {
      if (table.running() != null) {
        table.scheduleSnapshot("it was renamed while it was being read");
      }
      // Apply would not finish the log of a table that went while it was being read.
      snapshots.startOver(table);
    }
    snapshots.cancel(table);
    arriving.put(
        to, new Arrival(table.id(), table.captured(), filters, state.renames().depart(table, to)));
  }

  /** Takes any definition. */
  public void define(SourceEvent.TableDefined event, CaptureBatch.Sequenced batch) {
    TableId to = event.table();
    Arrival arrival = arriving.remove(to);
    if (arrival == null) {
      definitions.accept(event);
      return;
    }
    TableId from = arrival.from;
    Departure departure = arrival.departure;
    CapturedTable name = state.find(to);
    CapturedSchema earlier =
        name == null || name.captured().latest() == null ? null : name.captured();
    if (departure == null) {
      keepHidden(arrival, event, earlier);
      rowFilters.arrive(to, arrival.filters, to);
      definitions.accept(event.asReplacement());
      return;
    }
    boolean taken = earlier != null && !state.renames().returnsTo(departure, state.table(to));
    String obstacle = taken ? null : obstacleToRenaming(departure, to);
    if (taken || obstacle != null) {
      keepHidden(arrival, event, earlier);
      rowFilters.arrive(to, arrival.filters, to);
    } else {
      LOG.info("{} was renamed to {}", from, to);
      state.renames().rename(departure, to);
      rowFilters.arrive(to, arrival.filters, from);
      // The same rule follows its columns by itself, and must be free to show them again.
      if (!columnsOfRule(from).equals(columnsOfRule(to))) {
        keepHidden(arrival, event, null);
      }
    }
    definitions.accept(taken ? event.asReplacement() : event);
    CapturedTable table = state.table(to);
    if (!table.isCaptured()) {
      return;
    }
    String rowsNeeded =
        hasSteps(from) || hasSteps(to)
            ? "its steps must see each row"
            : rules.reasonToNeedRows(table, Set.of());
    if (taken && rowsNeeded != null) {
      table.requireReload(TAKEN_OVER.formatted(from, rowsNeeded));
    } else if (taken) {
      takeOver(departure, event, table, batch);
    } else if (obstacle != null) {
      table.requireReload("it was renamed from %s, but %s".formatted(from, obstacle));
    } else if (rowsNeeded != null) {
      snapshots.request(table, "it was renamed from %s, and %s".formatted(from, rowsNeeded));
    }
  }

  private @Nullable String obstacleToRenaming(Departure departure, TableId to) {
    TableId from = departure.state().table();
    TableRule was = context.rules().ruleFor(from);
    TableRule is = context.rules().ruleFor(to);
    if (departure.state().phase() == CapturePhase.LOADING && departure.state().baseline() == null) {
      return "its first load had not ended";
    } else if (differ(context.hooks()::beforeKafka, from, to)
        || differ(context.hooks()::beforeSnowflake, from, to)) {
      return "the two names have different steps";
    } else if (!context.hooks().beforeKafka(from).tablesMadeOf(from).isEmpty()) {
      return "its steps make further tables";
    } else if (was.shared() || is.shared()) {
      return "a shard's rows are kept by its name";
    }
    boolean isLog = was.mode() == TableMode.LOG || is.mode() == TableMode.LOG;
    return isLog ? "a log is kept by its table's name" : null;
  }

  private List<Set<String>> columnsOfRule(TableId table) {
    TableRule rule = context.rules().ruleFor(table);
    return List.of(Set.copyOf(rule.excludeColumns()), Set.copyOf(rule.includeColumns()));
  }

  private static boolean differ(Function<TableId, TableSteps> hook, TableId from, TableId to) {
    return !hook.apply(from).fingerprint().equals(hook.apply(to).fingerprint());
  }

  private boolean hasSteps(TableId table) {
    return !context.hooks().beforeKafka(table).isEmpty()
        || !context.hooks().beforeSnowflake(table).isEmpty();
  }

  private void keepHidden(
      Arrival arrival, SourceEvent.TableDefined event, @Nullable CapturedSchema taken) {
    state
        .tableOrNew(event.table())
        .inheritExclusions(
            new InheritedColumnExclusions(context, event.definition())
                .asRenamed(arrival.from, arrival.captured, event.formerNames(), taken));
  }

  private void takeOver(
      Departure ghost,
      SourceEvent.TableDefined event,
      CapturedTable table,
      CaptureBatch.Sequenced batch) {
    TableId from = ghost.state().table();
    Map<Integer, Integer> ids =
        ghostIds(requireNonNull(ghost.captured().latest()), table.captured().latest(), event);
    String obstacle = obstacleToTakingRows(ghost.state(), table, event, ids);
    if (obstacle != null) {
      table.requireReload(TAKEN_OVER.formatted(from, obstacle));
      return;
    }
    LOG.info("{} has taken over the name of {}", from, table.id());
    // No version of a row may begin before the one that it replaces.
    Instant time =
        batch.stream()
            .map(change -> change.origin().time())
            .reduce(state.sourceTime(), ObjectUtils::max);
    state.renames().takeOver(ghost, table, ids, time, batch.size());
  }

  private @Nullable String obstacleToTakingRows(
      TableState ghost,
      CapturedTable table,
      SourceEvent.TableDefined event,
      Map<Integer, Integer> ids) {
    TableSnapshot baseline = ghost.baseline();
    if (ghost.phase() != CapturePhase.STREAMING
        || !ghost.streamed()
        || baseline == null
        || event.rewritten()) {
      return "Firn did not have all of that table's rows";
    } else if (ghost.chunks().seq() > baseline.startSeq()) {
      return "that table's rows were read in chunks";
    } else if (event.definition().key().isEmpty()
        || table.input().mayHaveDuplicateKeys()
        || !context.rules().ruleFor(table.id()).key().isEmpty()) {
      return "it has no key that the source enforces";
    }
    return ids.isEmpty() ? "the two were not captured with the same columns and key" : null;
  }

  /** Empty unless the ghost's cells and {@code ROW_KEY}s hold for the table as they are. */
  private static Map<Integer, Integer> ghostIds(
      TableSchema ghost, @Nullable TableSchema table, SourceEvent.TableDefined event) {
    if (table == null || table.columns().size() != ghost.columns().size()) {
      return Map.of();
    }
    Map<Integer, Integer> ids = new HashMap<>();
    for (Column column : table.columns()) {
      Column its = ghost.column(event.formerNames().getOrDefault(column.name(), "")).orElse(null);
      if (its == null || !its.type().equals(column.type())) {
        return Map.of();
      }
      ids.put(column.id(), its.id());
    }
    return keyIds(table).stream().map(ids::get).toList().equals(keyIds(ghost)) ? ids : Map.of();
  }

  private static List<Integer> keyIds(TableSchema schema) {
    return schema.keyColumns().stream().map(Column::id).sorted().toList();
  }
}
