package dev.firn.apply.plan;

import static java.util.Objects.requireNonNull;

import dev.firn.apply.chunk.StagedRowsRouter;
import dev.firn.apply.plan.ChangeLogCounter.TableRange;
import dev.firn.apply.progress.AppliedStateCache;
import dev.firn.apply.round.MergePlan;
import dev.firn.apply.round.Round;
import dev.firn.apply.round.TableAttempts;
import dev.firn.apply.round.TableHeldException;
import dev.firn.apply.round.TableHold;
import dev.firn.apply.schedule.LandingWait;
import dev.firn.apply.state.ApplySession;
import dev.firn.apply.state.ApplySessionPool;
import dev.firn.apply.state.TargetResolver;
import dev.firn.buffer.state.CaptureState;
import dev.firn.change.TableId;
import dev.firn.change.TableSnapshot;
import dev.firn.change.TableState;
import dev.firn.config.TableMode;
import dev.firn.warehouse.changelog.ChangeLog;
import dev.firn.warehouse.layout.RowKey;
import dev.firn.warehouse.merge.ApplyWindow;
import dev.firn.warehouse.merge.ChangeLogProbe.Finding;
import dev.firn.warehouse.merge.ChangeLogRange;
import dev.firn.warehouse.merge.StagedRows;
import dev.firn.warehouse.policy.PolicyProbe;
import java.sql.SQLException;
import java.time.Duration;
import java.time.Instant;
import java.time.InstantSource;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Counts each log's records against capture's count, on the connection that will merge them.
 * Snowflake can skip a row and still report its append as committed. A table in log mode is counted
 * only where {@link ChangeLogSizeMonitor} finds its log too small.
 */
public final class ChangeLogCheck {

  private static final Logger LOG = LoggerFactory.getLogger(ChangeLogCheck.class);

  private static final int MAX_REWINDS = 2;

  /** Rows that another connection has committed may take a moment to show. */
  private static final Duration RECOUNT_DELAY = Duration.ofSeconds(1);

  private final CaptureState capture;
  private final ApplySessionPool sessions;
  private final TargetResolver resolver;
  private final AppliedStateCache appliedState;
  private final LandingWait wait;
  private final ChangeLogSizeMonitor logSizes;
  private final StagedRowsRouter stagedRows;
  private final InstantSource clock;
  private final Set<TableId> tooSmall = ConcurrentHashMap.newKeySet();
  private final Map<TableId, Integer> shortfalls = new HashMap<>();
  private final Set<TableId> complete = ConcurrentHashMap.newKeySet();
  private Instant notBefore = Instant.MIN;

  public ChangeLogCheck(
      CaptureState capture,
      ApplySessionPool sessions,
      TargetResolver resolver,
      AppliedStateCache appliedState,
      LandingWait wait,
      ChangeLogSizeMonitor logSizes,
      StagedRowsRouter stagedRows,
      InstantSource clock) {
    this.stagedRows = stagedRows;
    this.capture = capture;
    this.sessions = sessions;
    this.resolver = resolver;
    this.appliedState = appliedState;
    this.wait = wait;
    this.logSizes = logSizes;
    this.clock = clock;
  }

  /** Whether every table that is still in the round has been found to have all of its records. */
  public boolean hasPassed(Round round) {
    return complete.containsAll(round.moving().keySet());
  }

  /** Counts the logs that are not yet known to be whole, and gives their plans what it found. */
  public Round count(Round round) throws SQLException {
    if (!hasPassed(round) && clock.instant().isBefore(notBefore)) {
      return round;
    }
    List<TableState> unchecked =
        round.members().stream().filter(table -> !complete.contains(table.table())).toList();
    TableAttempts attempts = new TableAttempts(round);
    Map<TableId, StagedRows> staged = routeStagedRows(attempts, unchecked);
    List<TableState> unplanned =
        unchecked.stream()
            .filter(
                table ->
                    !round.plans().containsKey(table.table()) && !attempts.isHeld(table.table()))
            .toList();
    Map<TableId, ApplyWindow> wanted =
        attempts.runAll(
            sessions, unplanned, id -> id, (session, table) -> checkSize(session, round, table));
    round.plans().values().stream()
        .filter(plan -> !complete.contains(plan.id()) && !attempts.isHeld(plan.id()))
        .forEach(plan -> wanted.put(plan.id(), plan.window()));
    staged.forEach(
        (id, rows) -> wanted.computeIfPresent(id, (same, window) -> window.taking(rows)));

    ChangeLogCounter counter = new ChangeLogCounter(sessions, resolver);
    Map<TableRange, Finding> found = counter.count(attempts, wanted);
    Map<TableId, MergePlan> plans = new HashMap<>();
    for (TableState table : unchecked) {
      ApplyWindow window = wanted.get(table.table());
      if (window != null && !attempts.isHeld(table.table())) {
        attempts.run(table, () -> checkCount(round, table, window, found, plans));
      }
    }
    Round next = attempts.round().withPlans(plans);
    notBefore = clock.instant().plus(RECOUNT_DELAY);
    return hasPassed(next) ? counter.findInserts(next) : next;
  }

  /** Returns the rows of chunks that are counted outside the change logs. */
  private Map<TableId, StagedRows> routeStagedRows(TableAttempts attempts, List<TableState> tables)
      throws SQLException {
    Round round = attempts.round();
    Map<TableId, StagedRows> staged = new HashMap<>();
    for (TableState table : tables) {
      TableId id = table.table();
      MergePlan plan = round.plans().get(id);
      int shortfall = shortfalls.getOrDefault(id, 0);
      long after = plan == null ? appliedState.applied(id).watermark() : plan.start().watermark();
      if (table.chunks().seq() > (shortfall > 0 ? 0 : after)) {
        // Rows that were landed again may be in both places, and only the log counts each once.
        MergePlan direct = shortfall < 2 ? plan : null;
        attempts.run(
            table,
            () ->
                stagedRows
                    .route(sessions.session(resolver.group(id)), round.checkpoint(), table, direct)
                    .ifPresent(rows -> staged.put(id, rows)));
      }
    }
    return staged;
  }

  /**
   * Returns the records to count, if the log's size is not enough to go by. A log that is too small
   * is checked again before it wakes a warehouse.
   */
  private @Nullable ApplyWindow checkSize(ApplySession session, Round round, TableState table)
      throws SQLException {
    TableId id = table.table();
    BulkChangeCheck.requireNone(table, resolver.kind(id), appliedState.applied(id).watermark());
    if (resolver.kind(id).isRefreshed() && wakesAWarehouse(round, table)) {
      // The loader makes no log for a table that has never had a row.
      ChangeLog log = resolver.log(id);
      session.execute(List.of(log.createSchema(), log.createTable()));
      return logSizes.requireCountSinceSnapshot(round.checkpoint(), table);
    } else if (logSizes.isLargeEnough(session.catalog(), round.checkpoint(), table)) {
      complete.add(id);
      return null;
    }
    return tooSmall.add(id) ? null : logSizes.requireCount(round.checkpoint(), table);
  }

  /** Whether a dynamic table is about to be made or refreshed, so that counting is at no cost. */
  private boolean wakesAWarehouse(Round round, TableState table) {
    TableId id = table.table();
    TableSnapshot baseline = table.baseline();
    return round.schedule().urgent()
        || appliedState.needsInspection(round, id)
        || appliedState.applied(id).watermark()
            < Math.max(table.schemaVersion(), baseline == null ? 0 : baseline.endSeq());
  }

  /** If the log is whole, the table's plan goes into {@code plans} with what was found. */
  private void checkCount(
      Round round,
      TableState table,
      ApplyWindow wanted,
      Map<TableRange, Finding> found,
      Map<TableId, MergePlan> plans)
      throws SQLException {
    TableId id = table.table();
    Finding finding = requireNonNull(found.get(new TableRange(id, wanted.changes())));
    ChangeLogRange changes = finding.range();
    ChangeLogRange wantedPast = wanted.past();
    ChangeLogRange past =
        wantedPast == null
            ? null
            : requireNonNull(found.get(new TableRange(id, wantedPast))).range();
    long missing = wanted.changes().records() - changes.records();
    long missingPast =
        past == null || wantedPast == null ? 0 : wantedPast.records() - past.records();
    boolean awaitsPast = missingPast != 0 && !appliedState.isHeld(id);
    int shortfall = missing != 0 || awaitsPast ? shortfalls.merge(id, 1, Integer::sum) : 0;
    if (shortfall > 0 && shortfall < 2 * (MAX_REWINDS + 1)) {
      // Each shortfall is counted again before anything is done about it.
      if (shortfall % 2 == 0) {
        Optional<String> hidden =
            PolicyProbe.obstacle(resolver.logTable(id), table.lastColumnId(), sessions.primary());
        if (hidden.isPresent()) {
          throw new TableHeldException(
              TableHold.retried(table, hidden.get(), round.earlierHold(id)));
        }
        LOG.warn("The change log of {} lacks records, which will be loaded again from Kafka", id);
        wait.rewind(table, past != null && awaitsPast ? past.after() : changes.after());
      }
      return;
    }
    if (missing != 0) {
      String cause =
          "Its change log has %s of %s records, and loading them again from Kafka did not help."
              .formatted(changes.records(), wanted.changes().records());
      throw new TableHeldException(
          lacksOnlyPresentRows(round, table, changes)
              ? TableHold.chunksGone(table)
              : TableHold.gap(table, cause));
    }
    if (missingPast != 0) {
      LOG.warn(
          "{} goes on from a snapshot, without {} earlier changes that were lost", id, missingPast);
    }
    MergePlan plan = round.plans().get(id);
    new ConfiguredKeyCheck(capture, sessions.primary(), resolver)
        .requireUnique(table, changes, plan);
    if (plan == null) {
      logSizes.acceptSize(sessions.primary().catalog(), round.checkpoint(), table);
    } else {
      BulkChangeCheck.requireApplicable(plan, changes);
      ChangeLogRange usable = usable(plan, past, missingPast != 0);
      plans.put(id, plan.with(wanted.counted(usable, finding)));
    }
    complete.add(id);
  }

  /** Whether a snapshot's chunks are needed again, and another snapshot would do as well. */
  private boolean lacksOnlyPresentRows(Round round, TableState table, ChangeLogRange changes) {
    TableId id = table.table();
    return table.chunks().seq() > changes.after()
        && (appliedState.applied(id).watermark() == 0
            || resolver.rule(id).mode() == TableMode.REPLICA
            || round.isAbsent(id));
  }

  /** The part of the changes before a snapshot that can still be applied. */
  private @Nullable ChangeLogRange usable(
      MergePlan plan, @Nullable ChangeLogRange past, boolean isShort) {
    RowKey key = plan.evolution().prepared().key();
    // With records missing, only a change that stands by itself is sure to be a true version.
    if (past == null || (isShort && (past.partial() || key.wholeRow()))) {
      return null;
    }
    RowKey last = plan.evolution().merged().key();
    return capture.lineage(plan.table()).stream()
        .filter(schema -> schema.version() > past.after())
        .filter(
            schema -> {
              RowKey then = RowKey.of(schema, false);
              return !then.sameAs(key) && !(key.carriesOverTo(then) && then.carriesOverTo(last));
            })
        .findFirst()
        .map(rekeyed -> past.upTo(rekeyed.version()))
        .orElse(past);
  }
}
