package dev.firn.capture;

import dev.firn.change.Erasure;
import dev.firn.change.Phase;
import dev.firn.change.SchemaChange;
import dev.firn.change.TableId;
import dev.firn.change.TableSchema;
import dev.firn.config.SettingsException;
import dev.firn.config.TableRule;
import dev.firn.source.SourceColumn;
import dev.firn.source.SourceEvent;
import dev.firn.source.SourceTable;
import dev.firn.transform.MisfitException;
import dev.firn.transform.Plan;
import dev.firn.transform.Selection;
import java.time.Instant;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Takes the source's definitions into the ledger, and decides which of them need a snapshot. */
final class Definitions {

  private static final Logger LOG = LoggerFactory.getLogger(Definitions.class);

  private static final String GAP = "a gap in the source's log";

  private final CaptureStage stage;
  private final Ledger ledger;
  private final Snapshots snapshots;

  private final Stepping stepping;
  private final BeforeKafka steps;
  private final UnmatchedNames unmatched;

  Definitions(
      CaptureStage stage,
      Ledger ledger,
      Snapshots snapshots,
      BeforeKafka steps,
      UnmatchedNames unmatched) {
    this.unmatched = unmatched;
    this.stepping = new Stepping(stage, ledger);
    this.steps = steps;
    this.stage = stage;
    this.ledger = ledger;
    this.snapshots = snapshots;
  }

  /**
   * Checks the rules against the definitions that a stream starts with, and lets the tables go that
   * are not among them.
   */
  void begin(List<SourceEvent.Defined> all) {
    unmatched.begin(all);
    if (all.isEmpty() && stage.source().hasTables()) {
      LOG.warn(
          "source.{}.tables selects no table so far. Its patterns are schema.table.",
          stage.settings().name());
    }
    Set<TableId> present = all.stream().map(SourceEvent::table).collect(Collectors.toSet());
    ledger.tables().stream()
        .filter(table -> !present.contains(table.source()))
        .forEach(this::leave);
    stepping.begin(
        all.stream().map(event -> withFormerNames(event, true)).toList(),
        event -> select(event, true));
  }

  /** Takes note of a later batch's definitions, before any of them is accepted. */
  void expect(List<SourceEvent.Defined> batch) {
    unmatched.see(batch);
  }

  /**
   * @param atStart whether it is one of the definitions that the stream starts with
   */
  void accept(SourceEvent.Defined given, boolean atStart) {
    SourceEvent.Defined event = withFormerNames(given, atStart);
    CapturedTable table = ledger.tableOrNew(event.table());
    if (table.isDerived() && table.phase() != Phase.GONE) {
      throw new SettingsException(Stepping.taken(table.id(), table.source()));
    }
    Selection selection = select(event, atStart);
    String fault =
        selection.fault() != null ? selection.fault() : unmatched.reasonToHold(table.id());
    boolean logOnly = !stage.source().hasTables();
    Stepping.Fit fit = null;
    try {
      fit = fault == null ? stepping.fit(event, selection) : null;
    } catch (MisfitException e) {
      fault = e.getMessage();
    }
    if (fault != null) {
      LOG.warn("{} is held: {}", table.id(), fault);
      snapshots.cancel(table);
      table.hold(fault, logOnly);
      return;
    }
    TableSchema last = table.lastSchema().orElse(null);
    Plan.Output output = fit == null ? null : fit.plan().outputs().get(table.id());
    ColumnHiding hiding = hiding(table, event, selection, fit);
    Evolution evolution = evolution(table, event, selection, output, hiding, logOnly && !atStart);
    String reason = reasonToReload(table, event, evolution, atStart);
    if (last != null && (fit == null ? table.stepped() != null : fit.changed())) {
      reason = "its steps have changed";
      LOG.warn(
          "The steps of {} have changed, so {}.",
          table.id(),
          logOnly ? "it needs a snapshot by its own Debezium" : "it is read again");
    }
    if (logOnly && last == null) {

      // Its first records are its first load.
      reason = null;
      ledger.urge();
    }
    if (logOnly && table.phase() == Phase.HELD) {
      ledger.urge();
    }
    TableSchema schema = nextSchema(table, evolution, hiding);
    if (reason != null || !schema.equals(last) || table.hasOtherInput(selection.definition())) {
      snapshots.cancel(table);
    }
    table.define(selection.definition(), schema, selection.named());
    table.makeBy(fit == null || output == null ? null : fit.state(output, table.stepped()));
    if (defineFollowers(table, event, selection, fit, logOnly && !atStart)
        && reason == null
        && last != null) {
      snapshots.cancel(table);
      reason = "its rows changed with its definition";
    }
    if (atStart && ledger.isAfterGap()) {
      table.loseVersions(GAP);
    }
    if (reason != null) {
      table.reload(reason);
    } else if (atStart && ledger.isInsideTransaction() && table.mayHaveTwins()) {
      table.markStale("capture restarted inside a transaction that may have shifted its keys");
    }
    if (event.definition().advice() != null && (atStart || last == null)) {
      LOG.warn("{}: {}", table.id(), event.definition().advice());
    }
  }

  /**
   * From the table's last schema to what the source, or the steps if there are any, now give it.
   */
  private Evolution evolution(
      CapturedTable table,
      SourceEvent.Defined event,
      Selection selection,
      Plan.@Nullable Output output,
      ColumnHiding hiding,
      boolean converts) {
    Map<String, String> formerNames = event.formerNames();
    if (output != null) {
      formerNames = Stepping.formerNames(table, output.table(), output.origins(), event);
    } else if (table.stepped() != null) {
      Map<String, String> same =
          selection.definition().columns().stream()
              .collect(Collectors.toMap(SourceColumn::name, SourceColumn::name));
      formerNames = Stepping.formerNames(table, selection.definition(), same, event);
    }
    return Evolution.of(
        table.lastSchema().orElse(null),
        table.lastColumnId(),
        output == null ? selection : Selection.all(output.table()),
        hiding.withoutExposed(formerNames),
        converts,
        new DecimalTypeChoice(event.rewritten(), stage.settings().replacesTextDecimals()));
  }

  private ColumnHiding hiding(
      CapturedTable table,
      SourceEvent.Defined event,
      Selection selection,
      Stepping.@Nullable Fit fit) {
    return new ColumnHiding(
        table, ledger.schemas(table.id()), event, ruleFor(event.table()), selection, fit);
  }

  /** Defines the further tables that steps make of one, and says whether any of them lacks rows. */
  private boolean defineFollowers(
      CapturedTable table,
      SourceEvent.Defined event,
      Selection selection,
      Stepping.@Nullable Fit fit,
      boolean converts) {
    Map<TableId, Plan.Output> outputs = fit == null ? Map.of() : fit.plan().outputs();
    table.followers().stream()
        .filter(follower -> !outputs.containsKey(follower.id()))
        .forEach(this::leave);
    table.followers().clear();
    if (fit == null) {
      table.runThrough(null, null);
      return false;
    }
    boolean needsRows = false;
    Map<TableId, TableSchema> schemas = new LinkedHashMap<>();
    for (Plan.Output output : outputs.values()) {
      CapturedTable made = ledger.tableOrNew(output.table().id());
      if (!made.equals(table)) {
        ColumnHiding hiding = hiding(made, event, selection, fit);
        Evolution evolution = evolution(made, event, selection, output, hiding, converts);
        needsRows |= evolution.needsRows() || hasMissedChanges(made);
        made.define(output.table(), nextSchema(made, evolution, hiding), Map.of());
        made.makeBy(fit.state(output, made.stepped()));
        table.followers().add(made);
      }
      schemas.put(made.id(), made.lastSchema().orElseThrow());
    }
    TableSchema input = fit.inputSchema(ledger.nextSeq());
    table.runThrough(fit, input);
    steps.expect(input, new Derivation(fit, schemas, ledger, !stage.source().hasTables()));
    return needsRows;
  }

  void leave(CapturedTable table) {
    if (table.phase() != Phase.GONE) {
      LOG.info("{} is no longer captured. Its warehouse table stays.", table.id());
      snapshots.cancel(table);
      table.leave();
    }
  }

  private @Nullable String reasonToReload(
      CapturedTable table, SourceEvent.Defined event, Evolution evolution, boolean atStart) {
    boolean streamed = event.definition().feed() != SourceTable.Feed.NONE;
    if (table.lastSchema().isEmpty()) {
      boolean startsFromNow =
          atStart && ledger.isFirstStart() && streamed && !stage.settings().snapshotsFirst();
      return startsFromNow ? null : "first load";
    }
    if (atStart && ledger.isAfterGap()) {
      return GAP;
    }
    if (hasMissedChanges(table) || streamed != table.isStreamed()) {
      return "it was not being followed";
    }
    return event.rewritten() || evolution.needsRows()
        ? "its rows changed with its definition"
        : null;
  }

  private TableSchema nextSchema(CapturedTable table, Evolution evolution, ColumnHiding hiding) {
    TableSchema schema =
        table
            .lastSchema()
            .filter(last -> evolution.isSameAs(last) && !hiding.changesErasure())
            .orElseGet(() -> newSchema(table, evolution, hiding.erasure()));
    table.hide(hiding.columns());
    return schema;
  }

  private TableSchema newSchema(CapturedTable table, Evolution evolution, Erasure erasure) {
    long version = ledger.nextSeq();
    long lineage = table.lastSchema().map(TableSchema::lineage).orElse(version);
    TableSchema schema =
        new TableSchema(
            table.id(),
            version,
            lineage,
            evolution.columns(),
            evolution.key(),
            evolution.primaryKey(),
            erasure);
    ledger.add(schema);
    if (!evolution.changes().isEmpty()) {
      String description = String.join("; ", evolution.changes());
      LOG.info("{} changed: {}", table.id(), description);
      table.record(new SchemaChange(Instant.now(), description));
    }
    return schema;
  }

  /** Where the source has lost track of a table, names are all that ties its columns to ours. */
  private SourceEvent.Defined withFormerNames(SourceEvent.Defined event, boolean atStart) {
    CapturedTable table = ledger.find(event.table());
    if (table == null || !(hasMissedChanges(table) || (atStart && ledger.isAfterGap()))) {
      return event;
    }
    Map<String, String> same = new HashMap<>();
    event.definition().columns().forEach(column -> same.put(column.name(), column.name()));
    return new SourceEvent.Defined(event.definition(), same, true);
  }

  /** A source that has only its log keeps a held table's changes for it. */
  private boolean hasMissedChanges(CapturedTable table) {
    return table.phase() == Phase.GONE
        || (table.phase() == Phase.HELD && stage.source().hasTables());
  }

  private Selection select(SourceEvent.Defined event, boolean atStart) {
    CapturedTable table = ledger.find(event.table());
    boolean isNew = table == null || table.lastSchema().isEmpty();
    Map<String, String> named = new HashMap<>(table == null ? Map.of() : table.namedColumns());
    if (isNew && !(atStart && ledger.isFirstStart())) {
      named.putAll(Lookalikes.exclusions(event.definition(), ledger.tables(), this::ruleFor));
      if (stage.places().beforeKafka(event.table()).isEmpty()) {
        named.putAll(Lookalikes.guarded(event.definition(), ledger.tables()));
      }
    }
    return Selection.of(event, ruleFor(event.table()), named);
  }

  private TableRule ruleFor(TableId table) {
    return stage.rules().ruleFor(table.source(), table.schema(), table.table());
  }
}
