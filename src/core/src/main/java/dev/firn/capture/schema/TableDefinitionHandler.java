package dev.firn.capture.schema;

import dev.firn.buffer.state.StoredTable;
import dev.firn.capture.snapshot.SnapshotCoordinator;
import dev.firn.capture.state.BulkChangeRules;
import dev.firn.capture.state.CaptureContext;
import dev.firn.capture.state.CaptureInput;
import dev.firn.capture.state.CapturedSchema;
import dev.firn.capture.state.CapturedTable;
import dev.firn.capture.state.FittedSteps;
import dev.firn.capture.state.PendingCaptureState;
import dev.firn.capture.steps.BatchTransformer;
import dev.firn.change.CapturePhase;
import dev.firn.change.TableId;
import dev.firn.change.TableSchema;
import dev.firn.config.properties.SettingsException;
import dev.firn.source.ReadExtent;
import dev.firn.source.SourceEvent;
import dev.firn.source.SourceException;
import dev.firn.source.SourceTable;
import dev.firn.transform.ColumnSelection;
import dev.firn.transform.action.StepMismatchException;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Takes the source's definitions into the state, and decides which of them need a snapshot. */
public final class TableDefinitionHandler {

  private static final Logger LOG = LoggerFactory.getLogger(TableDefinitionHandler.class);

  private static final String UNFILLED = "a column has a new type, or was not copied before";

  /** What a definition sets off outside the state. In a dry run, that is nothing. */
  interface Effects {
    default void cancelRead(CapturedTable table) {}

    default void readColumns(CapturedTable table, Set<String> columns) {}

    default void registerSteps(
        TableSchema input, FittedSteps steps, Map<TableId, TableSchema> outputs) {}
  }

  private record SessionEffects(SnapshotCoordinator snapshots, BatchTransformer transformer)
      implements Effects {
    @Override
    public void cancelRead(CapturedTable table) {
      snapshots.cancel(table);
    }

    @Override
    public void readColumns(CapturedTable table, Set<String> columns) {
      snapshots.request(table, UNFILLED, new ReadExtent.Columns(columns));
    }

    @Override
    public void registerSteps(
        TableSchema input, FittedSteps steps, Map<TableId, TableSchema> outputs) {
      transformer.register(input, steps, outputs);
    }
  }

  private final CaptureContext context;
  private final PendingCaptureState state;
  private final Effects effects;
  private final UnmatchedNameGuard unmatched;
  private final StepFitter fitter;
  private final SchemaVersioner versioner;
  private final InheritedRowFilters filters;
  private Set<TableId> announced = Set.of();
  private long batches;

  public TableDefinitionHandler(
      CaptureContext context,
      PendingCaptureState state,
      SnapshotCoordinator snapshots,
      BatchTransformer transformer,
      UnmatchedNameGuard unmatched,
      BulkChangeRules bulkRules) {
    this(context, state, new SessionEffects(snapshots, transformer), unmatched, bulkRules);
  }

  TableDefinitionHandler(
      CaptureContext context,
      PendingCaptureState state,
      Effects effects,
      UnmatchedNameGuard unmatched,
      BulkChangeRules bulkRules) {
    this.context = context;
    this.state = state;
    this.effects = effects;
    this.unmatched = unmatched;
    this.fitter = new StepFitter(context, state);
    this.filters = new InheritedRowFilters(context, state);
    this.versioner =
        new SchemaVersioner(state, bulkRules, context.settings().replacesTextDecimals());
  }

  /**
   * Sees a batch's definitions before any is accepted. A stream's first batch defines every table,
   * so the rules are checked against it, and the tables that it lacks are let go.
   */
  public void beginBatch(List<SourceEvent.TableDefined> all) {
    batches++;
    announced = all.stream().map(SourceEvent::table).collect(Collectors.toSet());
    if (!isAtStart()) {
      unmatched.see(all);
      return;
    }
    unmatched.begin(all);
    if (all.isEmpty() && !context.isLogOnly()) {
      LOG.warn(
          "source.{}.tables selects no table so far. Its patterns are schema.table.",
          context.settings().name());
    }
    state.tables().stream()
        .filter(table -> !announced.contains(table.source()))
        .forEach(this::markGone);
    fitter.begin(all.stream().map(this::withFormerNames).toList(), this::select);
  }

  public void accept(SourceEvent.TableDefined given) {
    SourceEvent.TableDefined event = withFormerNames(given);
    CapturedTable table = state.tableOrNew(event.table());
    if (table.isDerived() && table.phase() != CapturePhase.GONE) {
      throw new SettingsException(StepFitter.nameIsTaken(table.id(), table.source()));
    }
    ColumnSelection selection = select(event);
    String fault =
        selection.fault() != null ? selection.fault() : unmatched.reasonToHold(table.id());
    if (!table.isCaptured()) {
      table.setFormerFilters(filters.find(table, event.definition(), announced, !isFirstStart()));
    }
    fault = fault != null ? fault : filters.reasonToHold(table, selection);
    FittedSteps steps = null;
    try {
      steps = fault == null ? fitter.fit(event, selection) : null;
    } catch (StepMismatchException e) {
      fault = e.getMessage();
    }
    if (fault != null) {
      LOG.warn("{} is held: {}", table.id(), fault);
      effects.cancelRead(table);
      table.hold(fault, context.isLogOnly());
      return;
    }
    boolean converts = context.isLogOnly() && !isAtStart();
    define(
        table,
        new DefinitionChange(
            event, context.rules().ruleFor(table.id()), selection, steps, converts));
  }

  public void markGone(CapturedTable table) {
    if (table.phase() != CapturePhase.GONE) {
      LOG.info("{} is no longer captured. Its warehouse table stays.", table.id());
      effects.cancelRead(table);
      table.markGone();
    }
  }

  private void define(CapturedTable table, DefinitionChange change) {
    TableSchema last = table.captured().latest();
    SourceTable definition = change.selection().definition();
    if (context.isLogOnly() && (last == null || table.phase() == CapturePhase.HELD)) {
      state.requestPromptApply();
    }
    SchemaVersioner.Result next = versioner.next(table, change);
    Map<TableId, TableSchema> outputs = new LinkedHashMap<>(Map.of(table.id(), next.schema()));
    boolean derivedNeedRows = defineDerivedTables(table, change, outputs);
    boolean readsColumns = !next.rekeyed() && !next.schema().keyless() && !context.isLogOnly();
    String reason =
        reasonToReload(table, change, (next.needsRows() && !readsColumns) || derivedNeedRows);
    if (reason != null || !next.schema().equals(last) || table.hasOtherInput(definition)) {
      effects.cancelRead(table);
    }
    TableSchema input = next.schema();
    if (change.steps() != null) {
      // No record has this schema: it only names the steps that its changes still need.
      input =
          SchemaEvolution.initialSchema(
              ColumnSelection.all(change.steps().input()), state.nextSeq());
      effects.registerSteps(input, change.steps(), outputs);
    }
    table.define(next.captured(), CaptureInput.of(definition, input, change.steps()));
    SourceException.Loss gap = gap();
    if (gap != null) {
      table.recordLostVersions(gap.reason(), gap.since());
    }
    if (reason != null) {
      table.requireReload(reason);
    } else if (isAtStart() && state.isInsideTransaction() && table.input().mayHaveDuplicateKeys()) {
      table.markStale("capture restarted inside a transaction that may have shifted its keys");
    }
    if (reason == null && !next.unfilled().isEmpty()) {
      effects.readColumns(table, next.unfilled());
    }
    if (definition.advice() != null && (isAtStart() || last == null)) {
      LOG.warn("{}: {}", table.id(), definition.advice());
    }
  }

  /** Adds the schemas of the further tables that steps make, and says whether any lacks rows. */
  private boolean defineDerivedTables(
      CapturedTable table, DefinitionChange change, Map<TableId, TableSchema> schemas) {
    Set<TableId> made =
        change.steps() == null ? Set.of() : change.steps().plan().outputs().keySet();
    table.derivedTables().stream()
        .filter(each -> !made.contains(each.id()))
        .forEach(this::markGone);
    table.derivedTables().clear();
    boolean needRows = false;
    for (TableId id : made) {
      if (!id.equals(table.id())) {
        CapturedTable derived = state.tableOrNew(id);
        SchemaVersioner.Result next = versioner.next(derived, change);
        needRows |= next.needsRows() || hasMissedChanges(derived);
        SourceTable definition = change.resultFor(id).definition();
        derived.define(next.captured(), CaptureInput.of(definition, next.schema(), null));
        table.derivedTables().add(derived);
        schemas.put(id, next.schema());
      }
    }
    return needRows;
  }

  private @Nullable String reasonToReload(
      CapturedTable table, DefinitionChange change, boolean needsRows) {
    CapturedSchema last = table.captured();
    boolean streamed = change.event().definition().feed() != SourceTable.RowImage.NONE;
    SourceException.Loss gap = gap();
    if (last.latest() == null) {
      boolean startsFromNow = isFirstStart() && streamed && !context.settings().snapshotsFirst();
      // Where there is only the log, a table's first records are its first load.
      return startsFromNow || context.isLogOnly() ? null : "first load";
    } else if (change.steps() == null ? last.transformState() != null : change.steps().changed()) {
      LOG.warn(
          "The steps of {} have changed, so {}.",
          table.id(),
          context.isLogOnly() ? "it needs a snapshot by its own Debezium" : "it is resynced");
      return "its steps have changed";
    } else if (gap != null) {
      return gap.reason();
    } else if (hasMissedChanges(table) || streamed != last.streamed()) {
      return "it was not being followed";
    }
    String reason = change.event().readReason();
    return reason == null && needsRows ? SourceEvent.TableDefined.REWRITTEN : reason;
  }

  /** Where the source has lost track of a table, names are all that ties its columns to ours. */
  private SourceEvent.TableDefined withFormerNames(SourceEvent.TableDefined event) {
    CapturedTable table = state.find(event.table());
    if (table == null || !(hasMissedChanges(table) || gap() != null)) {
      return event;
    }
    return event.asReplacement();
  }

  /** A source that has only its log keeps a held table's changes for it. */
  private boolean hasMissedChanges(CapturedTable table) {
    return table.phase() == CapturePhase.GONE
        || (table.phase() == CapturePhase.HELD && !context.isLogOnly());
  }

  private ColumnSelection select(SourceEvent.TableDefined event) {
    CapturedTable table = state.find(event.table());
    Map<String, String> named =
        new HashMap<>(table == null ? Map.of() : table.captured().namedColumns());
    boolean isNew = table == null || table.captured().latest() == null;
    InheritedColumnExclusions exclusions =
        new InheritedColumnExclusions(context, event.definition());
    if (table != null && table.phase() == CapturePhase.HELD) {
      List<CapturedTable> former =
          table.formerFilters().stream()
              .map(filter -> state.find(filter.table()))
              .filter(Objects::nonNull)
              .toList();
      named
          .entrySet()
          .removeIf(
              entry ->
                  StoredTable.isInherited(entry.getKey())
                      && exclusions.isLeftToSteps(entry.getValue(), former));
    }
    if ((table == null || isNew || table.phase() == CapturePhase.GONE) && !isFirstStart()) {
      exclusions.asCopyOf(state.tables(), isNew).forEach(named::putIfAbsent);
    }
    return ColumnSelection.of(event, context.rules().ruleFor(event.table()), named);
  }

  private boolean isAtStart() {
    return batches == 1;
  }

  private boolean isFirstStart() {
    return isAtStart() && state.isFirstStart();
  }

  private SourceException.@Nullable Loss gap() {
    return isAtStart() ? state.gap() : null;
  }
}
