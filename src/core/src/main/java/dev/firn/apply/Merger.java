package dev.firn.apply;

import dev.firn.buffer.state.AppliedTable;
import dev.firn.change.TableId;
import dev.firn.change.TableState;
import dev.firn.warehouse.Block;
import dev.firn.warehouse.ChangeLog;
import dev.firn.warehouse.Dml;
import dev.firn.warehouse.Keys;
import dev.firn.warehouse.StatementTimeout;
import dev.firn.warehouse.TableDml;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.HashMap;
import java.util.HashSet;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** Moves each group's tables and their watermarks in one transaction, the groups side by side. */
class Merger implements TargetWriter {

  /** How often the policies may be found changed in one round. */
  private static final int MOST_LOOKS = 5;

  /**
   * A statement of a transaction.
   *
   * @param plan whose it is; null for a check that no table's policies have changed
   * @param isGuard whether it only checks on policies
   */
  record Owned(Dml statement, @Nullable Plan plan, boolean isGuard) {}

  /** One group's work, which its watermarks follow. */
  record Transaction(
      Group group, List<ChangeLog> logs, List<Owned> work, StateStore.Commit commit) {
    List<Dml> merges() {
      return work.stream().map(Owned::statement).toList();
    }

    List<Dml> statements() {
      return Stream.concat(merges().stream(), commit.writes().stream()).toList();
    }
  }

  /** What one round's attempts have met so far. */
  record MergeRun(
      Round round,
      TableAttempts attempts,
      Set<TableId> failedOnce,
      Map<Group, Integer> looks,
      Map<TableId, Long> purges) {}

  final Lanes lanes;
  final StateStore store;
  private final Destinations destinations;
  private final Mirror mirror;
  private final Purger purger;
  private final PolicyGuards policies;

  Merger(Lanes lanes, StateStore store, Destinations destinations, Mirror mirror, Purger purger) {
    this.lanes = lanes;
    this.store = store;
    this.destinations = destinations;
    this.mirror = mirror;
    this.purger = purger;
    this.policies = new PolicyGuards(lanes.first(), destinations);
  }

  /** A table whose statement fails twice is held, and its group is run again without it. */
  @Override
  public Round write(Round round) throws SQLException {
    MergeRun run =
        new MergeRun(
            round, new TableAttempts(round), new HashSet<>(), new HashMap<>(), new HashMap<>());
    Set<Group> waiting = groupsWithWork(round);
    while (!waiting.isEmpty()) {
      Round rest = run.attempts.round();
      policies.look(rest.plans().values());
      List<Transaction> transactions = new ArrayList<>();
      for (Group group : waiting) {
        transactions.add(transaction(rest, group, run.purges));
      }
      commitAll(run, transactions).forEach(committed -> waiting.remove(committed.group));
    }
    return run.attempts.round().withPurges(run.purges);
  }

  /** Returns those that committed. For each other, something has changed for the next attempt. */
  List<Transaction> commitAll(MergeRun run, List<Transaction> transactions) throws SQLException {
    Map<Group, Block.Stop> stops = new ConcurrentHashMap<>();
    lanes.run(
        transactions,
        transaction -> lanes.of(transaction.group),
        (session, transaction) ->
            session
                .transact(transaction.statements())
                .ifPresent(stop -> stops.put(transaction.group, stop)));
    List<Transaction> committed = new ArrayList<>();
    for (Transaction transaction : transactions) {
      Block.Stop stop = stops.get(transaction.group);
      if (stop == null) {
        store.committed(transaction.commit);
        committed.add(transaction);
      } else {
        blame(run, transaction, stop);
      }
    }
    return committed;
  }

  /** What the plan's statements may rely on about its keys. */
  Keys keys(Plan plan) {
    Keys keys = plan.window().keys();
    return policies.isProtected(plan) ? keys.underAPolicy() : keys;
  }

  private void blame(MergeRun run, Transaction transaction, Block.Stop stop) throws SQLException {
    SQLException failure = stop.failure();
    if (stop.statement() < 0 || stop.statement() >= transaction.work.size()) {
      throw OvertakenException.unlessFailed(stop);
    } else if (failure != null) {
      Failures.rethrowUnlessOfStatement(failure);
    }
    Owned stopped = transaction.work.get(stop.statement());
    Plan plan = stopped.plan;
    if (plan == null) {
      lookAgain(run, transaction, failure);
    } else if (failure == null && !stopped.isGuard) {
      // Records have landed a second time since they were counted, or have been deleted.
      throw new RecountException(plan.id());
    } else if (StatementTimeout.caused(failure) || !run.failedOnce.add(plan.id())) {
      hold(run, plan, failure);
    } else {
      // A mask that has just come can make a statement fail before the guards are reached.
      policies.doubt(List.of(plan));
    }
  }

  void lookAgain(MergeRun run, Transaction transaction, @Nullable SQLException failure)
      throws SQLException {
    if (run.looks.merge(transaction.group, 1, Integer::sum) > MOST_LOOKS) {
      throw failure != null
          ? failure
          : new SQLException("The policies on its tables keep changing");
    }
    policies.doubt(run.round.plans().values());
  }

  /**
   * @param failure null if one of the plan's guards did not hold
   */
  void hold(MergeRun run, Plan plan, @Nullable Exception failure) throws SQLException {
    Hold last = run.round.earlierHold(plan.id());
    run.attempts.hold(
        policies
            .obstacle(plan, failure == null)
            .map(obstacle -> Hold.retried(plan.table(), obstacle, last))
            .orElseGet(() -> Hold.failed(plan.table(), Objects.requireNonNull(failure), last)));
  }

  /**
   * A new hold is stored too, for the view FRESHNESS. While the warehouse is awake anyway, so is
   * what has changed about a group with nothing to merge, and its logs get their purge.
   */
  private Set<Group> groupsWithWork(Round round) {
    Set<Group> groups =
        Stream.concat(round.plans().keySet().stream(), round.held().keySet().stream())
            .filter(destinations::isMerged)
            .map(destinations::group)
            .collect(Collectors.toCollection(LinkedHashSet::new));
    if (!groups.isEmpty()) {
      Stream.concat(round.checkpoint().tables().keySet().stream(), store.tables().stream())
          .map(destinations::group)
          .distinct()
          .filter(group -> !groups.contains(group) && !round.schedule().behind().contains(group))
          .filter(group -> !commit(round, group, new HashMap<>()).changed().isEmpty())
          .forEach(groups::add);
    }
    return groups;
  }

  private Transaction transaction(Round round, Group group, Map<TableId, Long> purges)
      throws SQLException {
    // Transactions that share several tables must not each hold one that the other waits for.
    List<Plan> inLockOrder =
        round.plans().values().stream()
            .filter(plan -> destinations.group(plan.id()).equals(group))
            .sorted(Comparator.comparing(plan -> plan.target().sql()))
            .toList();
    List<Owned> work = new ArrayList<>();
    List<Owned> merges = new ArrayList<>();
    List<Plan> writing = new ArrayList<>();
    for (Plan plan : inLockOrder) {
      List<Dml> statements =
          TableDml.of(
              destinations.log(plan.id()), plan.evolution(), plan.window().with(keys(plan)));
      if (!statements.isEmpty()) {
        PolicyGuards.Guards guards = policies.around(plan);
        // Ahead of all statements, since shards write to one table.
        guards.before().forEach(guard -> work.add(new Owned(guard, plan, true)));
        statements.forEach(statement -> merges.add(new Owned(statement, plan, false)));
        guards.after().forEach(guard -> merges.add(new Owned(guard, plan, true)));
        writing.add(plan);
      }
    }
    work.addAll(merges);
    policies.unchanged(writing).forEach(guard -> work.add(new Owned(guard, null, true)));
    return new Transaction(
        group,
        inLockOrder.stream().map(plan -> destinations.log(plan.id())).toList(),
        work,
        commit(round, group, purges));
  }

  private StateStore.Commit commit(Round round, Group group, Map<TableId, Long> purges) {
    List<StateStore.Entry> entries = new ArrayList<>();
    for (TableState table : round.checkpoint().tables().values()) {
      TableId id = table.table();
      if (!destinations.group(id).equals(group)) {
        continue;
      }
      Plan plan = round.plans().get(id);
      boolean isMerged = destinations.isMerged(id);
      Standing reached = plan == null ? store.watermarkOf(id) : plan.reached(round.checkpoint());
      Standing standing = isMerged ? purger.schedule(round, id, reached, purges) : reached;
      AppliedTable applied =
          mirror.after(round, table, isMerged ? standing.asApplied(id) : mirror.applied(id));
      entries.add(new StateStore.Entry(id, standing, Freshness.of(table, applied), group.name()));
    }
    for (TableId id : store.tables()) {
      if (!round.checkpoint().tables().containsKey(id) && destinations.group(id).equals(group)) {
        Standing standing = store.watermarkOf(id);
        entries.add(
            new StateStore.Entry(
                id, standing, Freshness.forgotten(standing.asApplied(id)), group.name()));
      }
    }
    return store.prepare(entries, group, round.checkpoint().sourceTime());
  }
}
