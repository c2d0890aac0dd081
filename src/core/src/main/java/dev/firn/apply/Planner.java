package dev.firn.apply;

import dev.firn.buffer.Topics;
import dev.firn.buffer.state.CaptureState;
import dev.firn.change.Checkpoint;
import dev.firn.change.Phase;
import dev.firn.change.SchemaChange;
import dev.firn.change.Snapshot;
import dev.firn.change.TableId;
import dev.firn.change.TableSchema;
import dev.firn.change.TableState;
import dev.firn.config.Mode;
import dev.firn.config.TableRule;
import dev.firn.warehouse.Evolution;
import dev.firn.warehouse.ExistingColumn;
import dev.firn.warehouse.Keeper;
import dev.firn.warehouse.Layout;
import dev.firn.warehouse.Renames;
import dev.firn.warehouse.RowKey;
import dev.firn.warehouse.Shard;
import dev.firn.warehouse.Span;
import dev.firn.warehouse.Target;
import dev.firn.warehouse.TextDecimals;
import dev.firn.warehouse.UnfitException;
import dev.firn.warehouse.Window;
import java.sql.SQLException;
import java.time.Instant;
import java.time.temporal.ChronoUnit;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;

/** Works out each table's next layout, and the part of its change log that it needs. */
record Planner(
    CaptureState capture,
    Lanes lanes,
    StateStore store,
    Destinations destinations,
    Mirror mirror,
    Reshaping reshaping,
    HiddenColumnEraser eraser) {

  /** Keeps the plans that the round has from an earlier poll. */
  Round plan(Round round) throws SQLException {
    Survey survey = new Survey(lanes, store, destinations, toSurvey(round));
    Map<Target, TableId> names = new HashMap<>();
    round.plans().values().forEach(plan -> names.put(plan.target(), plan.id()));
    TableAttempts attempts = new TableAttempts(round);
    Map<TableId, Plan> plans = new LinkedHashMap<>();
    for (TableState table : round.members()) {
      TableId id = table.table();
      attempts.run(
          table,
          () -> {
            // One resume ends both holds, so the one that warns of an erasure must be shown.
            eraser.begin(round, table, mirror.applied(id).watermark());
            requireConsent(round, table);
            if (!destinations.isMerged(id)) {
              requireAbove(mirror.applied(id).watermark(), round.checkpoint().seq());
            } else if (!round.plans().containsKey(id)) {
              requireOwnName(names, id);
              Plan plan = plan(round, table, survey);
              plans.put(id, plan);
              names.put(plan.target(), id);
            }
          });
    }
    return attempts.round().withPlans(plans);
  }

  private List<TableId> toSurvey(Round round) {
    List<TableId> tables = new ArrayList<>();
    for (TableState table : round.members()) {
      TableId id = table.table();
      try {
        if (destinations.isMerged(id)
            && !round.plans().containsKey(id)
            && !isRoutine(round, table)) {
          var unused = destinations.target(id);
          tables.add(id);
        }
      } catch (UnfitException e) {
        // Its name cannot be used, for which planning holds it.
      }
    }
    return tables;
  }

  private boolean isRoutine(Round round, TableState table) {
    TableId id = table.table();
    Standing stored = store.watermarkOf(id);
    Layout known = stored.layout();
    return stored.watermark() >= table.schemaVersion()
        && stored.settled()
        && stored.newBaseline(table) == null
        && !round.isAbsent(id)
        && !mirror.isHeld(id)
        && !mirror.hasNewSettings(id)
        && known != null
        && known.target().equals(destinations.target(id));
  }

  private void requireConsent(Round round, TableState table) {
    TableId id = table.table();
    TableRule rule = destinations.rule(id);
    long watermark = mirror.applied(id).watermark();
    boolean changed =
        capture.schema(table).lineage() <= watermark && watermark < table.schemaVersion();
    if (changed && rule.holdsOnSchemaChange() && !round.isResumed(id)) {
      List<SchemaChange> changes = table.schemaChanges();
      throw new UnfitException(
          "Its schema has changed%s, and %s is hold. Run `firn resume %s` to follow the change."
              .formatted(
                  changes.isEmpty()
                      ? ""
                      : " (" + changes.get(changes.size() - 1).description() + ")",
                  rule.settingName("on-schema-change"),
                  id));
    }
  }

  private void requireOwnName(Map<Target, TableId> names, TableId id) {

    TableId other = names.get(destinations.target(id));
    if (other != null && !(destinations.isShard(id) && destinations.isShard(other))) {
      throw destinations.taken(id, other.toString());
    }
  }

  private Plan plan(Round round, TableState table, Survey survey) throws SQLException {
    TableId id = table.table();
    TableSchema schema = capture.schema(table);
    Standing stored = store.watermarkOf(id);
    requireContinuity(round.checkpoint(), table, stored);
    Layout known = stored.layout();
    if (known != null && isRoutine(round, table)) {
      Window window = new Window(null, changes(round.checkpoint(), table, stored), null, false);
      return new Plan(table, schema, stored, null, Evolution.none(known), window);
    }
    Sites sites = new Sites(capture, lanes.first(), store, destinations, reshaping);
    Plan plan = reshape(round.checkpoint(), table, sites.find(table, survey));
    if (!destinations.isShard(id) || !plan.window().intoEmpty()) {
      return plan;
    }
    // Whichever shard makes the table, each goes on from the one that is then there.
    reshaping.createShared(plan);
    survey.forget(plan.target());
    return reshape(round.checkpoint(), table, sites.find(table, survey));
  }

  private void requireContinuity(Checkpoint checkpoint, TableState table, Standing standing) {
    boolean sameEpoch = standing.epoch() == checkpoint.epoch();
    requireAbove(standing.watermark(), sameEpoch ? checkpoint.seq() : checkpoint.epoch());
    if (standing.watermark() > 0 && !sameEpoch && standing.newBaseline(table) == null) {
      throw new TableHeldException(Hold.epochGap(table));
    }
  }

  /** An epoch is the time of its start in nanoseconds, so a fresh one is above all of the past. */
  private void requireAbove(long watermark, long seq) {
    if (watermark > seq) {
      Topics topics = destinations.topics();
      throw new UnfitException(
          "Capture numbers its changes below those that were already applied, as after its clock or Kafka was set back. Stop Firn, and see that capture's clock is past %s. Delete the topics %s, %s and those that match %s; with the embedded broker, delete the directory kafka in data.dir instead. Then start Firn, which reads every table again."
              .formatted(
                  Instant.EPOCH.plusNanos(watermark).plusSeconds(1).truncatedTo(ChronoUnit.SECONDS),
                  topics.state(),
                  topics.board(),
                  topics.tablePattern()));
    }
  }

  private Plan reshape(Checkpoint checkpoint, TableState table, Sites.Site site) {
    TableRule rule = destinations.rule(table.table());
    Standing standing = site.standing();
    List<TableSchema> lineage =
        TextDecimals.keepInTable(capture.lineage(table), standing.layout(), site.columns(), rule);
    TableSchema schema = lineage.get(lineage.size() - 1);

    RowKey wanted = RowKey.of(schema, !rule.key().isEmpty());
    Layout stored = standing.layout();
    Layout whole =
        stored == null ? blank(table, schema, wanted, site.columns()) : stored.boundTo(schema);
    List<String> names = new ArrayList<>(ExistingColumn.names(site.columns()));
    names.removeAll(whole.misfits(site.columns()));
    Layout known = whole.keeping(names).converting(schema);

    Span changes = changes(checkpoint, table, standing);
    Snapshot sweep = standing.newBaseline(table);
    boolean rebuilds =
        standing.watermark() == 0 || (sweep != null && sweep.startSeq() == changes.after());
    List<String> lost = whole.lostColumns(names, schema);
    boolean rekeyed = !known.key().carriesOverTo(wanted);
    if (!rebuilds && (rekeyed || !lost.isEmpty())) {
      String fault =
          rekeyed ? "has its rows under another key" : "has lost " + String.join(", ", lost);
      throw new TableHeldException(Hold.gap(table, known.target() + " " + fault + "."));
    }

    boolean continues = standing.watermark() >= schema.lineage();
    List<TableSchema> versions =
        lineage.stream()
            .filter(
                version ->
                    version.equals(schema)
                        || (continues && version.version() > standing.watermark()))
            .toList();
    Snapshot baseline = table.baseline();
    boolean filled =
        table.phase() == Phase.STREAMING
            || (baseline != null && baseline.startSeq() > schema.version());
    RowKey key = wanted.since(rekeyed ? changes.after() : known.key().since());
    Evolution evolution = Evolution.of(known, versions, key, rule, names, filled);
    reshaping.requireFit(schema, known, evolution, site.columns());

    boolean wantsPast =
        rebuilds
            && continues
            && rule.mode() != Mode.REPLICA
            && lost.isEmpty()
            && known.hasKeyColumns();
    Span past =
        sweep != null && wantsPast
            ? Span.expecting(
                standing.watermark(), sweep.startSeq(), sweep.recordsBefore() - standing.records())
            : null;
    return new Plan(
        table,
        schema,
        standing.with(known, Renames.NONE),
        site.columns(),
        evolution,
        new Window(past, changes, sweep, names.isEmpty()));
  }

  private Layout blank(
      TableState table, TableSchema schema, RowKey key, List<ExistingColumn> columns) {
    Mode mode = destinations.rule(table.table()).mode();
    boolean adopted = !columns.isEmpty() && Keeper.of(columns).isEmpty();
    // Someone else's rows are under no key, so that any which share one are removed.
    RowKey first = adopted && mode == Mode.REPLICA ? RowKey.NONE : key;
    TableId id = table.table();
    Layout blank = Layout.blank(destinations.target(id), mode, adopted, schema, first);
    return destinations.isShard(id) ? blank.as(Shard.of(id, columns)) : blank;
  }

  /** From the watermark, or from a snapshot that makes all before it needless. */
  private static Span changes(Checkpoint checkpoint, TableState table, Standing standing) {
    Snapshot baseline = standing.newBaseline(table);
    if (baseline != null && baseline.startSeq() >= standing.watermark()) {
      return Span.expecting(
          baseline.startSeq(), checkpoint.seq(), table.records() - baseline.recordsBefore());
    }
    return Span.expecting(
        Math.max(standing.watermark(), checkpoint.epoch()),
        checkpoint.seq(),
        table.records() - standing.records());
  }
}
