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
import dev.firn.warehouse.Window;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.HashMap;
import java.util.HashSet;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** Moves each group's tables and their watermarks in one transaction, the groups side by side. */
final class Merger {

  /** How often the policies may be found changed in one round. */
  private static final int MOST_LOOKS = 5;

  /**
   * A statement of a transaction.
   *
   * @param plan whose it is; null for a check that no table's policies have changed
   * @param isGuard whether it only checks on policies
   */
  private record Owned(Dml statement, @Nullable Plan plan, boolean isGuard) {}

  /** One group's work, which its watermarks follow. */
  private record Transaction(
      Group group, List<ChangeLog> logs, List<Owned> work, StateStore.Commit commit) {
    List<Dml> merges() {
      return work.stream().map(Owned::statement).toList();
    }

    List<Dml> statements() {
      return Stream.concat(merges().stream(), commit.writes().stream()).toList();
    }
  }

  private final Parts parts;
  private final Mirror mirror;
  private final Purger purger;
  private final PolicyGuards policies;
  private final @Nullable TaskRunner task;

  /**
   * @param task runs the transactions, if this process is not to
   */
  Merger(Parts parts, Mirror mirror, Purger purger, @Nullable TaskRunner task) {
    this.task = task;
    this.parts = parts;
    this.mirror = mirror;
    this.purger = purger;
    this.policies = new PolicyGuards(parts);
  }

  /** A table whose statement fails twice is held, and its group is run again without it. */
  void merge(Round round) throws SQLException {
    Set<TableId> failedOnce = new HashSet<>();
    Set<Group> waiting = groupsWithWork(round);
    Map<Group, Integer> looks = new HashMap<>();
    while (!waiting.isEmpty()) {
      policies.look(round.plans.values());
      List<Transaction> own = new ArrayList<>();
      for (Group group : List.copyOf(waiting)) {
        Transaction transaction = transaction(round, group);
        if (task == null
            || !task.canRun(transaction.logs, transaction.merges(), transaction.commit)) {
          own.add(transaction);
        } else if (byTask(task, round, transaction, looks)) {
          waiting.remove(group);
        }
      }
      Map<Group, Block.Stop> stops = new ConcurrentHashMap<>();
      parts
          .lanes()
          .run(
              own,
              transaction -> parts.lanes().of(transaction.group),
              (session, transaction) ->
                  session
                      .transact(transaction.statements())
                      .ifPresent(stop -> stops.put(transaction.group, stop)));
      for (Transaction transaction : own) {
        Block.Stop stop = stops.get(transaction.group);
        if (stop == null) {
          parts.store().committed(transaction.commit);
          waiting.remove(transaction.group);
        } else {
          blame(round, transaction, stop, failedOnce, looks);
        }
      }
      for (Transaction transaction : own) {
        if (!stops.containsKey(transaction.group)) {
          runFollowers(round, transaction);
        }
      }
    }
  }

  /** After one that was too long for a task's body, the task runs empty for the user's tasks. */
  private void runFollowers(Round round, Transaction transaction) throws SQLException {
    if (task != null && !transaction.logs.isEmpty()) {

      StateStore.Commit nothing =
          parts.store().prepare(List.of(), transaction.group, round.checkpoint.sourceTime());
      task.commit(transaction.logs.subList(0, 1), List.of(), nothing, true);
    }
  }

  private void blame(
      Round round,
      Transaction transaction,
      Block.Stop stop,
      Set<TableId> failedOnce,
      Map<Group, Integer> looks)
      throws SQLException {
    SQLException failure = stop.failure();
    if (stop.statement() < 0 || stop.statement() >= transaction.work.size()) {
      if (failure == null) {
        throw new OvertakenException();
      }
      throw failure;
    } else if (failure != null && !Failures.isOfStatement(failure)) {
      throw failure;
    }
    Owned stopped = transaction.work.get(stop.statement());
    Plan plan = stopped.plan;
    if (plan == null) {
      lookAgain(round, transaction, failure, looks);
    } else if (failure == null && !stopped.isGuard) {
      // Records have landed a second time since they were counted, or have been deleted.
      throw new RecountException(plan.id());
    } else if (StatementTimeout.caused(failure) || !failedOnce.add(plan.id())) {
      hold(round, plan, failure);
    } else {
      // A mask that has just come can make a statement fail before the guards are reached.
      policies.doubt(List.of(plan));
    }
  }

  private void lookAgain(
      Round round,
      Transaction transaction,
      @Nullable SQLException failure,
      Map<Group, Integer> looks)
      throws SQLException {
    if (looks.merge(transaction.group, 1, Integer::sum) > MOST_LOOKS) {
      throw failure != null
          ? failure
          : new SQLException("The policies on its tables keep changing");
    }
    policies.doubt(round.plans.values());
  }

  /**
   * @param failure null if one of the plan's guards did not hold
   */
  private void hold(Round round, Plan plan, @Nullable Exception failure) throws SQLException {
    Optional<String> obstacle = policies.obstacle(plan, failure == null);
    if (obstacle.isPresent()) {
      round.holdAndRetry(plan.table(), obstacle.get());
    } else {
      round.fail(plan.table(), Objects.requireNonNull(failure));
    }
  }

  /** Whether it committed. If not, something has changed for the next attempt. */
  private boolean byTask(
      TaskRunner runner, Round round, Transaction transaction, Map<Group, Integer> looks)
      throws SQLException {
    try {
      runner.commit(transaction.logs, transaction.merges(), transaction.commit, round.urgent);
      return true;
    } catch (TaskFailure e) {
      // A task's history does not say whose statement failed, so they are tried and rolled back.
      Block.Stop stop = e.ran ? parts.session().rehearse(transaction.merges()).orElse(null) : null;
      if (stop == null && e.ran && parts.session().sendsSingly()) {
        return false;
      } else if (stop == null || stop.statement() < 0) {
        throw e;
      }
      Plan plan = transaction.work.get(stop.statement()).plan;
      SQLException failure = stop.failure();
      if (plan == null) {
        lookAgain(round, transaction, failure, looks);
      } else {
        hold(round, plan, failure == null || StatementTimeout.caused(failure) ? failure : e);
      }
      return false;
    }
  }

  /**
   * A new hold is stored too, for the view FRESHNESS. While the warehouse is awake anyway, so is
   * what has changed about a group with nothing to merge, and its logs get their purge.
   */
  private Set<Group> groupsWithWork(Round round) {
    Set<Group> groups =
        Stream.concat(round.plans.keySet().stream(), round.held.keySet().stream())
            .filter(parts.destinations()::isMerged)
            .map(parts.destinations()::group)
            .collect(Collectors.toCollection(LinkedHashSet::new));
    if (!groups.isEmpty()) {
      Stream.concat(round.checkpoint.tables().keySet().stream(), parts.store().tables().stream())
          .map(parts.destinations()::group)
          .distinct()
          .filter(group -> !groups.contains(group) && !round.behind.contains(group))
          .filter(group -> !commit(round, group).changed().isEmpty())
          .forEach(groups::add);
    }
    return groups;
  }

  private StateStore.Commit commit(Round round, Group group) {
    return parts.store().prepare(entries(round, group), group, round.checkpoint.sourceTime());
  }

  private Transaction transaction(Round round, Group group) throws SQLException {
    // Transactions that share several tables must not each hold one that the other waits for.
    List<Plan> inLockOrder =
        round.plans.values().stream()
            .filter(plan -> parts.destinations().group(plan.id()).equals(group))
            .sorted(Comparator.comparing(plan -> plan.target().sql()))
            .toList();
    List<Owned> work = new ArrayList<>();
    List<Owned> merges = new ArrayList<>();
    List<Plan> writing = new ArrayList<>();
    for (Plan plan : inLockOrder) {
      List<Dml> statements =
          TableDml.of(parts.destinations().log(plan.id()), plan.evolution(), window(plan));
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
        inLockOrder.stream().map(plan -> parts.destinations().log(plan.id())).toList(),
        work,
        commit(round, group));
  }

  private Window window(Plan plan) {
    Keys keys = plan.window().keys();
    if (policies.isProtected(plan)) {
      keys = keys.underAPolicy();
    }
    return plan.window().with(task == null ? keys : keys.notPlain());
  }

  private List<StateStore.Entry> entries(Round round, Group group) {
    List<StateStore.Entry> entries = new ArrayList<>();
    for (TableState table : round.checkpoint.tables().values()) {
      TableId id = table.table();
      if (!parts.destinations().group(id).equals(group)) {
        continue;
      }
      Plan plan = round.plans.get(id);
      boolean isMerged = parts.destinations().isMerged(id);
      Standing reached = plan == null ? parts.store().standing(id) : plan.reached(round.checkpoint);
      Standing standing = isMerged ? purger.schedule(round, id, reached) : reached;
      AppliedTable applied =
          mirror.after(round, table, isMerged ? standing.asApplied(id) : mirror.applied(id));
      entries.add(new StateStore.Entry(id, standing, Freshness.of(table, applied), group.name()));
    }
    for (TableId id : parts.store().tables()) {
      if (!round.checkpoint.tables().containsKey(id)
          && parts.destinations().group(id).equals(group)) {
        Standing standing = parts.store().standing(id);
        entries.add(
            new StateStore.Entry(
                id, standing, Freshness.forgotten(standing.asApplied(id)), group.name()));
      }
    }
    return entries;
  }
}
