package dev.firn.apply.plan;

import dev.firn.apply.plan.TargetTableFinder.FoundTable;
import dev.firn.apply.progress.AppliedStateCache;
import dev.firn.apply.round.MergePlan;
import dev.firn.apply.round.Round;
import dev.firn.apply.round.TableAttempts;
import dev.firn.apply.round.TableHeldException;
import dev.firn.apply.round.TableHold;
import dev.firn.apply.state.ApplySessionPool;
import dev.firn.apply.state.ApplyStateStore;
import dev.firn.apply.state.TableWatermark;
import dev.firn.apply.state.TargetResolver;
import dev.firn.buffer.state.CaptureState;
import dev.firn.change.CapturePhase;
import dev.firn.change.Checkpoint;
import dev.firn.change.SchemaChange;
import dev.firn.change.TableId;
import dev.firn.change.TableSchema;
import dev.firn.change.TableSnapshot;
import dev.firn.change.TableState;
import dev.firn.change.ValueType;
import dev.firn.config.TableMode;
import dev.firn.config.TableRule;
import dev.firn.config.syntax.ShellQuoting;
import dev.firn.kafka.SourceTopics;
import dev.firn.snowflake.sql.QualifiedName;
import dev.firn.snowflake.sql.TableColumn;
import dev.firn.warehouse.TargetMismatchException;
import dev.firn.warehouse.layout.ColumnRenames;
import dev.firn.warehouse.layout.FormerDates;
import dev.firn.warehouse.layout.LayoutEvolution;
import dev.firn.warehouse.layout.LongColumns;
import dev.firn.warehouse.layout.RowKey;
import dev.firn.warehouse.layout.TableLayout;
import dev.firn.warehouse.layout.TableOwner;
import dev.firn.warehouse.layout.TableShard;
import dev.firn.warehouse.layout.VarcharDecimals;
import dev.firn.warehouse.merge.ApplyWindow;
import dev.firn.warehouse.merge.ChangeLogRange;
import java.sql.SQLException;
import java.time.Instant;
import java.time.temporal.ChronoUnit;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;

/** Works out each table's next layout, and the part of its change log that it needs. */
public record MergePlanner(
    CaptureState capture,
    ApplySessionPool sessions,
    ApplyStateStore store,
    TargetResolver resolver,
    AppliedStateCache appliedState,
    SchemaMigrator migrator,
    HiddenColumnEraser eraser) {

  /** Keeps the plans that the round has from an earlier poll. */
  public Round plan(Round round) throws SQLException {
    DescribeCache described = new DescribeCache(sessions, store, resolver, toDescribe(round));
    Map<QualifiedName, TableId> names = new HashMap<>();
    round.plans().values().forEach(plan -> names.put(plan.target(), plan.id()));
    TableAttempts attempts = new TableAttempts(round);
    Map<TableId, MergePlan> plans = new LinkedHashMap<>();
    for (TableState table : round.members()) {
      TableId id = table.table();
      attempts.run(
          table,
          () -> {
            // One resume ends both holds, so the one that warns of an erasure must be shown.
            eraser.begin(round, table, appliedState.applied(id).watermark());
            if (!round.isResumed(id)) {
              requireConsent(
                  table,
                  capture.schema(table),
                  resolver.rule(id),
                  appliedState.applied(id).watermark());
            }
            if (!resolver.isMerged(id)) {
              requireAbove(appliedState.applied(id).watermark(), round.checkpoint().seq());
            } else if (!round.plans().containsKey(id)) {
              requireOwnName(names, id);
              MergePlan plan = plan(round, table, described);
              plans.put(id, plan);
              names.put(plan.target(), id);
            }
          });
    }
    return attempts.round().withPlans(plans);
  }

  private List<TableId> toDescribe(Round round) {
    List<TableId> tables = new ArrayList<>();
    for (TableState table : round.members()) {
      TableId id = table.table();
      try {
        if (resolver.isMerged(id) && !round.plans().containsKey(id) && !keepsLayout(round, table)) {
          var unused = resolver.target(id);
          tables.add(id);
        }
      } catch (TargetMismatchException e) {
        // Its name cannot be used, for which planning holds it.
      }
    }
    return tables;
  }

  private boolean keepsLayout(Round round, TableState table) {
    TableId id = table.table();
    TableWatermark stored = store.watermarkOf(id);
    TableLayout known = stored.layout();
    return stored.watermark() >= Math.max(table.schemaVersion(), table.partialReads().endSeq())
        && stored.settled()
        && stored.unsweptSnapshot(table) == null
        && !appliedState.needsInspection(round, id)
        && appliedState.longColumns(id, stored.watermark()).isEmpty()
        && known != null
        && known.target().equals(resolver.target(id));
  }

  /** Holds a table whose schema has changed since its watermark, if its rule asks for that. */
  public static void requireConsent(
      TableState table, TableSchema schema, TableRule rule, long watermark) {
    TableId id = table.table();
    if (rule.holdsOnSchemaChange()
        && schema.lineage() <= watermark
        && watermark < table.schemaVersion()) {
      List<SchemaChange> changes = table.schemaChanges();
      throw new TargetMismatchException(
          "Its schema has changed%s, and %s is hold. Run `firn resume %s` to follow the change."
              .formatted(
                  changes.isEmpty()
                      ? ""
                      : " (" + changes.get(changes.size() - 1).description() + ")",
                  rule.settingName("on-schema-change"),
                  ShellQuoting.quote(id)));
    }
  }

  private void requireOwnName(Map<QualifiedName, TableId> names, TableId id) {

    TableId other = names.get(resolver.target(id));
    if (other != null && !(resolver.isShard(id) && resolver.isShard(other))) {
      throw resolver.nameTaken(id, other.toString());
    }
  }

  private MergePlan plan(Round round, TableState table, DescribeCache described)
      throws SQLException {
    TableId id = table.table();
    TableSchema schema = capture.schema(table);
    TableWatermark stored = store.watermarkOf(id);
    requireContinuity(round.checkpoint(), table, stored);
    TableLayout known = stored.layout();
    if (known != null && keepsLayout(round, table)) {
      ApplyWindow window =
          new ApplyWindow(null, changes(round.checkpoint(), table, stored), null, false);
      return new MergePlan(table, schema, stored, null, LayoutEvolution.none(known), window);
    }
    if (stored.records() > 0
        && stored.records() == table.records()
        && stored.unsweptSnapshot(table) != null) {
      // It may have come back empty after its log was removed, which then no loader makes again.
      sessions.primary().execute(resolver.log(id).createTable());
    }
    MergePlan plan = planMigration(round.checkpoint(), table, find(round, table, described));
    if (!resolver.isShard(id) || !plan.window().intoEmpty()) {
      return plan;
    }
    // Whichever shard makes the table, each goes on from the one that is then there.
    migrator.createShared(plan);
    described.invalidate(plan.target());
    return planMigration(round.checkpoint(), table, find(round, table, described));
  }

  private FoundTable find(Round round, TableState table, DescribeCache described)
      throws SQLException {
    TargetTableFinder finder =
        new TargetTableFinder(capture, sessions.primary(), store, resolver, migrator);
    return new ModeConverter(sessions.primary(), store, resolver, appliedState)
        .convert(round, table, finder.find(table, described), described);
  }

  private void requireContinuity(Checkpoint checkpoint, TableState table, TableWatermark stored) {
    boolean sameEpoch = stored.epoch() == checkpoint.epoch();
    requireAbove(stored.watermark(), sameEpoch ? checkpoint.seq() : checkpoint.epoch());
    if (stored.watermark() > 0 && !sameEpoch && stored.unsweptSnapshot(table) == null) {
      throw new TableHeldException(TableHold.epochGap(table));
    }
  }

  /** An epoch is the time of its start in nanoseconds, so a fresh one is above all of the past. */
  private void requireAbove(long watermark, long seq) {
    if (watermark > seq) {
      SourceTopics topics = resolver.topics();
      throw new TargetMismatchException(
          "Capture numbers its changes below those that were already applied, as after its clock or Kafka was set back. Stop Firn, and see that capture's clock is past %s. Delete the topics %s, %s and those that match %s; with the embedded broker, delete the directory kafka in data.dir instead. Then start Firn, which resyncs every table."
              .formatted(
                  Instant.EPOCH.plusNanos(watermark).plusSeconds(1).truncatedTo(ChronoUnit.SECONDS),
                  topics.state(),
                  topics.control(),
                  topics.tablePattern()));
    }
  }

  private MergePlan planMigration(Checkpoint checkpoint, TableState table, FoundTable found) {
    TableRule rule = resolver.rule(table.table());
    TableWatermark stored = found.start();
    List<TableSchema> lineage =
        LongColumns.mark(
            FormerDates.mark(
                VarcharDecimals.keepInTable(
                    capture.lineage(table), stored.layout(), found.columns(), rule)),
            longColumns(table),
            stored.layout());
    TableSchema schema = lineage.get(lineage.size() - 1);

    RowKey wanted = RowKey.of(schema, !rule.key().isEmpty());
    TableLayout earlier = stored.layout();
    TableLayout whole =
        earlier == null ? blank(table, schema, wanted, found.columns()) : earlier.boundTo(schema);
    List<String> names = new ArrayList<>(TableColumn.names(found.columns()));
    names.removeAll(whole.incompatibleColumns(found.columns()));
    TableLayout known = whole.keeping(names).converting(lineage, found.columns());

    ChangeLogRange changes = changes(checkpoint, table, stored);
    TableSnapshot sweep = stored.unsweptSnapshot(table);
    boolean rebuilds =
        stored.watermark() == 0 || (sweep != null && sweep.startSeq() == changes.after());
    List<String> lost = whole.lostColumns(names, schema);
    boolean rekeyed = !known.key().carriesOverTo(wanted);
    if (!rebuilds && (rekeyed || !lost.isEmpty())) {
      String fault =
          rekeyed ? "has its rows under another key" : "has lost " + String.join(", ", lost);
      throw new TableHeldException(TableHold.gap(table, known.target() + " " + fault + "."));
    }

    boolean continues = stored.watermark() >= schema.lineage();
    List<TableSchema> versions =
        lineage.stream()
            .filter(
                version ->
                    version.equals(schema) || (continues && version.version() > stored.watermark()))
            .toList();
    TableSnapshot baseline = table.baseline();
    boolean filled =
        table.phase() == CapturePhase.STREAMING
            || (table.phase() == CapturePhase.REPAIRING && table.staleSince() == null)
            || table.partialReads().columnsEndSeq() > schema.version()
            || (baseline != null && baseline.startSeq() > schema.version());
    RowKey key = wanted.since(rekeyed ? changes.after() : known.key().since());
    LayoutEvolution evolution = LayoutEvolution.of(known, versions, key, rule, names, filled);
    migrator.requireFit(schema, known, evolution, found.columns());

    boolean wantsPast =
        rebuilds
            && continues
            && known.mode() != TableMode.REPLICA
            && lost.isEmpty()
            && known.hasKeyColumns();
    ChangeLogRange past =
        sweep != null && wantsPast
            ? ChangeLogRange.expecting(
                stored.watermark(), sweep.startSeq(), sweep.recordsBefore() - stored.records())
            : null;
    return new MergePlan(
        table,
        schema,
        stored.with(known, ColumnRenames.NONE),
        found.columns(),
        evolution,
        new ApplyWindow(past, changes, sweep, names.isEmpty()));
  }

  /** A shared BINARY column cannot be replaced later, so it is long from the start. */
  private Set<Integer> longColumns(TableState table) {
    TableSchema schema = capture.schema(table);
    Set<Integer> ids = new HashSet<>(appliedState.longColumns(table.table(), schema.lineage()));
    if (resolver.isShard(table.table())) {
      schema.columns().stream()
          .filter(column -> column.type().kind() == ValueType.Kind.BINARY)
          .forEach(column -> ids.add(column.id()));
    }
    return ids;
  }

  private TableLayout blank(
      TableState table, TableSchema schema, RowKey key, List<TableColumn> columns) {
    TableMode mode = resolver.rule(table.table()).mode();
    boolean adopted = !columns.isEmpty() && TableOwner.of(columns).isEmpty();
    // Someone else's rows are under no key, so that any which share one are removed.
    RowKey first = adopted && mode == TableMode.REPLICA ? RowKey.NONE : key;
    TableId id = table.table();
    TableLayout blank = TableLayout.blank(resolver.target(id), mode, adopted, schema, first);
    return resolver.isShard(id) ? blank.as(TableShard.of(id, columns)) : blank;
  }

  /** From the watermark, or from a snapshot that makes all before it needless. */
  private static ChangeLogRange changes(
      Checkpoint newest, TableState table, TableWatermark stored) {
    Checkpoint checkpoint = newest.of(table);
    TableSnapshot baseline = stored.unsweptSnapshot(table);
    if (baseline != null && baseline.startSeq() >= stored.watermark()) {
      return ChangeLogRange.sinceSnapshot(checkpoint, table);
    }
    return ChangeLogRange.expecting(
        Math.max(stored.watermark(), checkpoint.epoch()),
        checkpoint.seq(),
        table.records() - stored.records());
  }
}
