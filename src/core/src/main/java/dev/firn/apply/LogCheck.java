package dev.firn.apply;

import dev.firn.buffer.state.CaptureState;
import dev.firn.change.Snapshot;
import dev.firn.change.TableId;
import dev.firn.change.TableState;
import dev.firn.warehouse.ChangeLog;
import dev.firn.warehouse.PolicyProbe;
import dev.firn.warehouse.RowKey;
import dev.firn.warehouse.Span;
import dev.firn.warehouse.Window;
import java.sql.SQLException;
import java.time.Duration;
import java.time.Instant;
import java.time.InstantSource;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.TreeMap;
import java.util.concurrent.ConcurrentHashMap;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Counts each log's records against capture's count, on the connection that will merge them.
 * Snowflake can skip a row and still report its append as committed. A table in log mode is counted
 * only where {@link Tallies} finds its log too small.
 */
final class LogCheck {

  private static final Logger LOG = LoggerFactory.getLogger(LogCheck.class);

  private static final int MOST_REWINDS = 2;

  /** Rows that another connection has committed may take a moment to show. */
  private static final Duration SECOND_LOOK_AFTER = Duration.ofSeconds(1);

  private final CaptureState capture;
  private final Lanes lanes;
  private final Destinations destinations;
  private final Mirror mirror;
  private final LandingWait wait;
  private final Tallies tallies;
  private final InstantSource clock;
  private final Set<TableId> tooSmall = ConcurrentHashMap.newKeySet();
  private final Map<TableId, Integer> shortfalls = new HashMap<>();
  private final Set<TableId> whole = ConcurrentHashMap.newKeySet();
  private Instant notBefore = Instant.MIN;

  LogCheck(
      CaptureState capture,
      Lanes lanes,
      Destinations destinations,
      Mirror mirror,
      LandingWait wait,
      Tallies tallies,
      InstantSource clock) {
    this.capture = capture;
    this.lanes = lanes;
    this.destinations = destinations;
    this.mirror = mirror;
    this.wait = wait;
    this.tallies = tallies;
    this.clock = clock;
  }

  /** Whether every table that is still in the round has been found to have all of its records. */
  boolean hasPassed(Round round) {
    return whole.containsAll(round.moving().keySet());
  }

  /** Counts the logs that are not yet known to be whole, and gives their plans what it found. */
  Round count(Round round) throws SQLException {
    if (!hasPassed(round) && clock.instant().isBefore(notBefore)) {
      return round;
    }
    List<TableState> unchecked =
        round.members().stream().filter(table -> !whole.contains(table.table())).toList();
    TableAttempts attempts = new TableAttempts(round);
    Map<TableId, Window> wanted =
        new TreeMap<>(
            attempts.runAll(
                lanes,
                unchecked.stream()
                    .filter(table -> !round.plans().containsKey(table.table()))
                    .toList(),
                id -> id,
                (session, table) -> tally(session, round, table)));
    round.plans().values().stream()
        .filter(plan -> !whole.contains(plan.id()))
        .forEach(plan -> wanted.put(plan.id(), plan.window()));

    Counts counts = new Counts(lanes, destinations);
    Map<TableId, Window> found = counts.count(attempts, wanted);
    Map<TableId, Plan> plans = new HashMap<>();
    for (TableState table : unchecked) {
      Window window = wanted.get(table.table());
      Window counted = found.get(table.table());
      if (window != null && counted != null && !attempts.isHeld(table.table())) {
        attempts.run(table, () -> judge(round, table, window, counted, plans));
      }
    }
    Round next = attempts.round().withPlans(plans);
    notBefore = clock.instant().plus(SECOND_LOOK_AFTER);
    return hasPassed(next) ? counts.findInserts(next) : next;
  }

  /**
   * Returns the records to count, if the log's size is not enough to go by. A log that is too small
   * is checked again before it wakes a warehouse.
   */
  private @Nullable Window tally(Session session, Round round, TableState table)
      throws SQLException {
    TableId id = table.table();
    if (destinations.kind(id).isRefreshed() && wakesAWarehouse(round, table)) {
      // The loader makes no log for a table that has never had a row.
      ChangeLog log = destinations.log(id);
      session.execute(List.of(log.createSchema(), log.createTable()));
      return tallies.doubtSinceSnapshot(round.checkpoint(), table);
    } else if (tallies.isLargeEnough(session.catalog(), round.checkpoint(), table)) {
      whole.add(id);
      return null;
    }
    return tooSmall.add(id) ? null : tallies.doubt(round.checkpoint(), table);
  }

  /** Whether a dynamic table is about to be made or refreshed, so that counting is at no cost. */
  private boolean wakesAWarehouse(Round round, TableState table) {
    TableId id = table.table();
    Snapshot baseline = table.baseline();
    return round.schedule().urgent()
        || round.isAbsent(id)
        || mirror.isHeld(id)
        || mirror.hasNewSettings(id)
        || mirror.applied(id).watermark()
            < Math.max(table.schemaVersion(), baseline == null ? 0 : baseline.endSeq());
  }

  /** If the log is whole, the table's plan goes into {@code plans} with what was found. */
  private void judge(
      Round round, TableState table, Window wanted, Window found, Map<TableId, Plan> plans)
      throws SQLException {
    TableId id = table.table();
    Span changes = found.changes();
    Span wantedPast = wanted.past();
    Span past = found.past();
    long missing = wanted.changes().records() - changes.records();
    long missingPast =
        past == null || wantedPast == null ? 0 : wantedPast.records() - past.records();
    boolean awaitsPast = missingPast != 0 && !mirror.isHeld(id);
    int shortfall = missing != 0 || awaitsPast ? shortfalls.merge(id, 1, Integer::sum) : 0;
    if (shortfall > 0 && shortfall < 2 * (MOST_REWINDS + 1)) {
      // Each shortfall is counted again before anything is done about it.
      if (shortfall % 2 == 0) {
        Optional<String> hidden =
            PolicyProbe.obstacle(destinations.logTable(id), table.lastColumnId(), lanes.first());
        if (hidden.isPresent()) {
          throw new TableHeldException(Hold.retried(table, hidden.get(), round.earlierHold(id)));
        }
        LOG.warn("The change log of {} lacks records, which will be landed again from Kafka", id);
        wait.rewind(table, past != null && awaitsPast ? past.after() : changes.after());
      }
      return;
    }
    if (missing != 0) {
      String cause =
          "Its change log has %s of %s records, and landing them again from Kafka did not help."
              .formatted(changes.records(), wanted.changes().records());
      throw new TableHeldException(Hold.gap(table, cause));
    }
    if (missingPast != 0) {
      LOG.warn(
          "{} goes on from a snapshot, without {} earlier changes that were lost", id, missingPast);
    }
    Plan plan = round.plans().get(id);
    new ChosenKeys(capture, lanes.first(), destinations).requireUnique(table, changes, plan);
    if (plan == null) {
      tallies.settle(lanes.first().catalog(), round.checkpoint(), table);
    } else {
      Span usable = usable(plan, past, missingPast != 0);
      plans.put(
          id,
          plan.with(new Window(usable, changes, found.sweep(), found.intoEmpty(), found.keys())));
    }
    whole.add(id);
  }

  /** The part of the changes before a snapshot that can still be applied. */
  private @Nullable Span usable(Plan plan, @Nullable Span past, boolean isShort) {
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
