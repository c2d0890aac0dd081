package dev.firn.apply;

import dev.firn.change.Snapshot;
import dev.firn.change.TableId;
import dev.firn.change.TableState;
import dev.firn.warehouse.ChangeLog;
import dev.firn.warehouse.Keys;
import dev.firn.warehouse.Probe;
import dev.firn.warehouse.RowKey;
import dev.firn.warehouse.Span;
import dev.firn.warehouse.Window;
import java.sql.SQLException;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.TreeMap;
import java.util.concurrent.ConcurrentHashMap;
import java.util.stream.Stream;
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

  private final Parts parts;
  private final Mirror mirror;
  private final Round round;
  private final LandingWait wait;
  private final Tallies tallies;
  private final Counts counts;
  private final Set<TableId> tooSmall = ConcurrentHashMap.newKeySet();
  private final Map<TableId, Integer> shortfalls = new HashMap<>();
  private final Set<TableId> whole = ConcurrentHashMap.newKeySet();
  private Instant notBefore = Instant.MIN;

  LogCheck(Parts parts, Mirror mirror, Round round, LandingWait wait, Tallies tallies) {
    this.tallies = tallies;
    this.parts = parts;
    this.mirror = mirror;
    this.round = round;
    this.wait = wait;
    this.counts = new Counts(parts, round);
  }

  /** Whether every table that is still in the round has all of its records. */
  boolean passes() throws SQLException {
    if (parts.clock().instant().isBefore(notBefore)) {
      return false;
    }
    Map<TableId, Window> wanted = new ConcurrentHashMap<>();
    List<TableState> unplanned = new ArrayList<>();
    for (TableState member : unchecked()) {
      Plan plan = round.plans.get(member.table());
      if (plan == null) {
        unplanned.add(member);
      } else {
        wanted.put(plan.id(), plan.window());
      }
    }
    round.attemptAll(parts, unplanned, id -> id, (lane, table) -> tally(lane, table, wanted));
    List<Counts.Question> questions = new ArrayList<>();
    new TreeMap<>(wanted).forEach((table, window) -> questions.addAll(questions(table, window)));
    Map<Counts.Question, Probe.Finding> found = counts.probe(questions);
    for (TableState member : unchecked()) {
      Window window = wanted.get(member.table());
      if (window != null) {
        round.attempt(member, table -> judge(table, window, found));
      }
    }
    if (!unchecked().isEmpty()) {
      notBefore = parts.clock().instant().plus(SECOND_LOOK_AFTER);
      return false;
    }
    counts.findInserts();
    return true;
  }

  private List<TableState> unchecked() {
    return round.members().stream().filter(table -> !whole.contains(table.table())).toList();
  }

  /** A log that is too small gets a second look before it wakes a warehouse. */
  private void tally(Parts lane, TableState table, Map<TableId, Window> wanted)
      throws SQLException {
    if (parts.destinations().isDynamic(table.table()) && wakesAWarehouse(table)) {
      // The loader makes no log for a table that has never had a row.
      ChangeLog log = parts.destinations().log(table.table());
      lane.session().execute(List.of(log.createSchema(), log.createTable()));
      wanted.put(table.table(), tallies.doubtSinceSnapshot(round.checkpoint, table));
    } else if (tallies.isLargeEnough(lane.catalog(), round.checkpoint, table)) {
      whole.add(table.table());
    } else if (!tooSmall.add(table.table())) {
      wanted.put(table.table(), tallies.doubt(round.checkpoint, table));
    }
  }

  /** Whether a dynamic table is about to be made or refreshed, so that counting is at no cost. */
  private boolean wakesAWarehouse(TableState table) {
    TableId id = table.table();
    Snapshot baseline = table.baseline();
    return round.urgent
        || round.absent.contains(id)
        || mirror.isHeld(id)
        || mirror.hasNewSettings(id)
        || mirror.applied(id).watermark()
            < Math.max(table.schemaVersion(), baseline == null ? 0 : baseline.endSeq());
  }

  private static List<Counts.Question> questions(TableId table, Window window) {
    return Stream.of(window.past(), window.changes())
        .filter(span -> span != null && span.records() != 0)
        .map(span -> new Counts.Question(table, span))
        .toList();
  }

  /** A span that should be empty is not asked about. */
  private static Probe.Finding finding(
      Map<Counts.Question, Probe.Finding> found, TableId id, Span span) {
    return found.getOrDefault(new Counts.Question(id, span), new Probe.Finding(span, Keys.UNKNOWN));
  }

  private void judge(TableState table, Window wanted, Map<Counts.Question, Probe.Finding> found)
      throws SQLException {
    TableId id = table.table();
    Probe.Finding finding = finding(found, id, wanted.changes());
    Span changes = finding.span();
    Span wantedPast = wanted.past();
    Span past = wantedPast == null ? null : finding(found, id, wantedPast).span();
    long missing = wanted.changes().records() - changes.records();
    long missingPast =
        past == null || wantedPast == null ? 0 : wantedPast.records() - past.records();
    boolean awaitsPast = missingPast != 0 && !mirror.isHeld(id);
    int shortfall = missing != 0 || awaitsPast ? shortfalls.merge(id, 1, Integer::sum) : 0;
    if (shortfall > 0 && shortfall < 2 * (MOST_REWINDS + 1)) {
      // Each shortfall gets a second look before anything is done about it.
      if (shortfall % 2 == 0 && !PolicyGuards.holdIfLogIsHidden(parts, round, table)) {
        LOG.warn("The change log of {} lacks records, which will be landed again from Kafka", id);
        wait.rewind(table, past != null && awaitsPast ? past.after() : changes.after());
      }
      return;
    }
    if (missing != 0) {
      throw new GapException(
          "Its change log has %s of %s records, and landing them again from Kafka did not help."
              .formatted(changes.records(), wanted.changes().records()));
    }
    if (missingPast != 0) {
      LOG.warn(
          "{} goes on from a snapshot, without {} earlier changes that were lost", id, missingPast);
    }
    Plan plan = round.plans.get(id);
    ChosenKeys.requireUnique(parts, table, changes, plan);
    if (plan == null) {
      tallies.settle(round.checkpoint, table);
    } else {
      Span usable = usable(plan, past, missingPast != 0);
      round.plans.put(
          id,
          plan.with(
              new Window(usable, changes, wanted.sweep(), wanted.intoEmpty(), finding.keys())));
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
    return parts.lineage(plan.table()).stream()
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
