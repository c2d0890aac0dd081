package dev.firn.apply.writer;

import dev.firn.apply.progress.AppliedStateCache;
import dev.firn.apply.round.MergePlan;
import dev.firn.apply.round.Round;
import dev.firn.apply.round.TableAttempts;
import dev.firn.apply.round.TableHold;
import dev.firn.apply.state.ApplyGroup;
import dev.firn.apply.state.ApplySession;
import dev.firn.apply.state.ApplySessionPool;
import dev.firn.apply.state.ApplyStateStore;
import dev.firn.apply.state.ApplyStateStore.StateCommit;
import dev.firn.apply.state.ApplyStateStore.TableRow;
import dev.firn.apply.state.ConcurrentApplyException;
import dev.firn.apply.state.TableFreshness;
import dev.firn.apply.state.TableWatermark;
import dev.firn.apply.state.TargetResolver;
import dev.firn.buffer.control.AppliedTable;
import dev.firn.change.TableId;
import dev.firn.change.TableState;
import dev.firn.snowflake.sql.SnowflakeSession;
import dev.firn.source.CascadeStep;
import dev.firn.warehouse.ScriptingBlock;
import dev.firn.warehouse.StatementTimeout;
import dev.firn.warehouse.TransactionStep;
import dev.firn.warehouse.changelog.ChangeLog;
import dev.firn.warehouse.merge.KeyStatistics;
import dev.firn.warehouse.merge.TableDml;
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
import java.util.function.Predicate;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** Moves each group's tables and their watermarks in one transaction, the groups side by side. */
public class MergeWriter implements TargetWriter {

  /** How often the policies may be found changed in one round. */
  private static final int MAX_POLICY_CHANGES = 5;

  /** Smaller ones share a transaction, since thousands of them would each wait for a round trip. */
  private static final int LARGE_FIRST_LOAD = 10_000;

  /**
   * A statement of a transaction.
   *
   * @param plan whose it is; null for a check that no table's policies have changed
   * @param isGuard whether it only checks on policies
   * @param doubt what it shows if it stops the transaction, where it is one of cascades
   */
  record PlannedStatement(
      TransactionStep statement,
      @Nullable MergePlan plan,
      boolean isGuard,
      CascadeSchedule.@Nullable Doubt doubt) {
    PlannedStatement(TransactionStep statement, @Nullable MergePlan plan, boolean isGuard) {
      this(statement, plan, isGuard, null);
    }
  }

  /** The work of a group, or of several that commit together, which their watermarks follow. */
  record GroupTransaction(
      List<ApplyGroup> groups,
      List<ChangeLog> logs,
      List<PlannedStatement> work,
      StateCommit commit) {
    List<TransactionStep> merges() {
      return work.stream().map(PlannedStatement::statement).toList();
    }

    List<TransactionStep> statements() {
      return Stream.concat(merges().stream(), commit.writes().stream()).toList();
    }

    /** Whether it is no fault of a table's or a guard's, so that no further attempt follows. */
    boolean endsRound(ScriptingBlock.Stop stop) {
      SQLException failure = stop.failure();
      return stop.statement() < 0
          || stop.statement() >= work.size()
          || (failure != null && !SnowflakeSession.isStatementError(failure));
    }
  }

  /** What one round's attempts have met so far. */
  record MergeRun(
      Round round,
      TableAttempts attempts,
      Set<TableId> failedOnce,
      Map<List<ApplyGroup>, Integer> policyChanges,
      Map<TableId, Long> purges,
      CascadeSchedule cascades) {}

  final ApplySessionPool sessions;
  final ApplyStateStore store;
  private final TargetResolver resolver;
  private final AppliedStateCache appliedState;
  private final ChangeLogPurger purger;
  private final PolicyGuards policies;
  private final AsyncSupport async;
  private final Predicate<Round> commitsTogether;

  /**
   * @param commitsTogether whether all of a round's groups must share one transaction
   */
  public MergeWriter(
      ApplySessionPool sessions,
      ApplyStateStore store,
      TargetResolver resolver,
      AppliedStateCache appliedState,
      ChangeLogPurger purger,
      Predicate<Round> commitsTogether) {
    this.commitsTogether = commitsTogether;
    this.sessions = sessions;
    this.store = store;
    this.resolver = resolver;
    this.appliedState = appliedState;
    this.purger = purger;
    this.policies = new PolicyGuards(sessions.primary(), resolver);
    this.async = new AsyncSupport(sessions.primary(), store.name());
  }

  /**
   * Each large first load follows in a transaction of its own, so that one which runs out of time
   * undoes nothing else. Until then its table is empty.
   */
  @Override
  public Round write(Round round) throws SQLException {
    MergeRun run =
        new MergeRun(
            round,
            new TableAttempts(round),
            new HashSet<>(),
            new HashMap<>(),
            new HashMap<>(),
            new CascadeSchedule(resolver, this::requestRepair));
    List<TableId> firstLoads =
        round.plans().values().stream()
            .filter(MergeWriter::isLargeFirstLoad)
            .map(MergePlan::id)
            .toList();
    Round others = round.without(firstLoads);
    write(run, groupsWithWork(others), firstLoads, others.plans().keySet());
    for (int i = 0; i < firstLoads.size(); i++) {
      TableId table = firstLoads.get(i);
      write(
          run,
          Set.of(resolver.group(table)),
          firstLoads.subList(i + 1, firstLoads.size()),
          Set.of(table));
    }
    return run.attempts.round().withPurges(run.purges);
  }

  private void requestRepair(MergePlan plan, String obstacle) {
    appliedState.requestRepair(
        plan.id(), plan.window().changes().through(), CascadeStep.reasonToRead(obstacle));
  }

  private static boolean isLargeFirstLoad(MergePlan plan) {
    return plan.start().watermark() == 0
        && (plan.records() >= LARGE_FIRST_LOAD || plan.window().staged() != null);
  }

  /**
   * A table whose statement fails twice is held, and its group is run again without it.
   *
   * @param later the tables that stay where they are for now
   * @param due those whose statements run. The round's others have committed theirs
   */
  private void write(MergeRun run, Set<ApplyGroup> groups, List<TableId> later, Set<TableId> due)
      throws SQLException {
    Set<List<ApplyGroup>> waiting = new LinkedHashSet<>();
    if (groups.size() > 1 && commitsTogether.test(run.round)) {
      waiting.add(List.copyOf(groups));
    } else {
      groups.forEach(group -> waiting.add(List.of(group)));
    }
    while (!waiting.isEmpty()) {
      Round rest = run.attempts.round().without(later);
      List<MergePlan> plans =
          rest.plans().values().stream().filter(plan -> due.contains(plan.id())).toList();
      policies.refresh(plans);
      List<MergePlan> pruned =
          new PruningProof(sessions, resolver).addRanges(plans, policies::isProtected);
      List<GroupTransaction> transactions = new ArrayList<>();
      for (List<ApplyGroup> each : waiting) {
        transactions.add(transaction(rest, pruned, each, run));
      }
      commitAll(run, transactions).forEach(committed -> waiting.remove(committed.groups));
    }
  }

  /** Returns those that committed. For each other, something has changed for the next attempt. */
  List<GroupTransaction> commitAll(MergeRun run, List<GroupTransaction> transactions)
      throws SQLException {
    Map<List<ApplyGroup>, ScriptingBlock.Stop> stops = new ConcurrentHashMap<>();
    sessions.run(
        transactions,
        transaction -> sessions.indexOf(transaction.groups.get(0)),
        (session, transaction) ->
            transact(session, transaction).ifPresent(stop -> stops.put(transaction.groups, stop)));
    List<GroupTransaction> committed = new ArrayList<>();
    for (GroupTransaction transaction : transactions) {
      ScriptingBlock.Stop stop = stops.get(transaction.groups);
      if (stop == null) {
        store.committed(transaction.commit);
        committed.add(transaction);
      } else {
        handleStop(run, transaction, stop);
      }
    }
    return committed;
  }

  private Optional<ScriptingBlock.Stop> transact(ApplySession session, GroupTransaction transaction)
      throws SQLException {
    boolean hasChildJobs = transaction.merges().stream().anyMatch(step -> step.lane() != null);
    Optional<ScriptingBlock.Stop> stop;
    try {
      stop = session.transact(transaction.statements());
    } catch (SQLException e) {
      if (hasChildJobs && SnowflakeSession.isStatementError(e)) {
        async.refused(e);
      }
      throw e;
    }
    if (hasChildJobs) {
      stop.filter(transaction::endsRound)
          .map(ScriptingBlock.Stop::failure)
          .ifPresent(async::refused);
    }
    return stop;
  }

  @Override
  public boolean foundPolicy(MergePlan plan) {
    return policies.isProtected(plan);
  }

  /** What the plan's statements may rely on about its keys. */
  KeyStatistics keys(MergePlan plan) {
    KeyStatistics keys = plan.window().keys();
    return policies.isProtected(plan) ? keys.underAPolicy() : keys;
  }

  private void handleStop(MergeRun run, GroupTransaction transaction, ScriptingBlock.Stop stop)
      throws SQLException {
    SQLException failure = stop.failure();
    if (transaction.endsRound(stop)) {
      throw ConcurrentApplyException.unlessFailed(stop);
    }
    PlannedStatement stopped = transaction.work.get(stop.statement());
    MergePlan plan = stopped.plan;
    if (plan == null) {
      recheckPolicies(run, transaction, failure);
    } else if (stopped.doubt != null) {
      run.cascades.accept(stopped.doubt);
    } else if (failure == null && !stopped.isGuard) {
      // Records have landed a second time since they were counted, or have been deleted.
      throw new ChangeLogChangedException(plan.id());
    } else if (StatementTimeout.caused(failure) || !run.failedOnce.add(plan.id())) {
      hold(run, plan, failure);
    } else {
      // A mask that has just come can make a statement fail before the guards are reached.
      policies.invalidate(List.of(plan));
    }
  }

  void recheckPolicies(MergeRun run, GroupTransaction transaction, @Nullable SQLException failure)
      throws SQLException {
    if (run.policyChanges.merge(transaction.groups, 1, Integer::sum) > MAX_POLICY_CHANGES) {
      throw failure != null
          ? failure
          : new SQLException("The policies on its tables keep changing");
    }
    policies.invalidate(run.round.plans().values());
  }

  /**
   * @param failure null if one of the plan's guards did not hold
   */
  void hold(MergeRun run, MergePlan plan, @Nullable Exception failure) throws SQLException {
    TableHold last = run.round.earlierHold(plan.id());
    run.attempts.hold(
        policies
            .obstacle(plan, failure == null)
            .map(obstacle -> TableHold.retried(plan.table(), obstacle, last))
            .orElseGet(
                () -> TableHold.failed(plan.table(), Objects.requireNonNull(failure), last)));
  }

  /**
   * A new hold is stored too, for the view FRESHNESS. While the warehouse is awake anyway, so is
   * what has changed about a group with nothing to merge, and its logs get their purge.
   */
  private Set<ApplyGroup> groupsWithWork(Round round) {
    Set<ApplyGroup> groups =
        Stream.concat(round.plans().keySet().stream(), round.held().keySet().stream())
            .filter(resolver::isMerged)
            .map(resolver::group)
            .collect(Collectors.toCollection(LinkedHashSet::new));
    if (!groups.isEmpty()) {
      Stream.concat(round.checkpoint().tables().keySet().stream(), store.tables().stream())
          .map(resolver::group)
          .distinct()
          .filter(group -> !groups.contains(group) && !round.schedule().behind().contains(group))
          .filter(group -> !commit(round, List.of(group), new HashMap<>()).changed().isEmpty())
          .forEach(groups::add);
    }
    return groups;
  }

  private GroupTransaction transaction(
      Round round, List<MergePlan> plans, List<ApplyGroup> groups, MergeRun run)
      throws SQLException {
    // Transactions that share several tables must not each hold one that the other waits for.
    List<MergePlan> inLockOrder =
        plans.stream()
            .filter(plan -> groups.contains(resolver.group(plan.id())))
            .sorted(Comparator.comparing(plan -> plan.target().sql()))
            .toList();
    List<PlannedStatement> work = new ArrayList<>();
    List<PlannedStatement> preparation = new ArrayList<>();
    List<PlannedStatement> merges = new ArrayList<>();
    List<MergePlan> writing = new ArrayList<>();
    for (MergePlan plan : inLockOrder) {
      TableDml.Statements statements =
          TableDml.of(resolver.log(plan.id()), plan.evolution(), plan.window().with(keys(plan)));
      if (!statements.isEmpty()) {
        PolicyGuards.Guards guards = policies.around(plan);
        // Ahead of all statements, since shards write to one table.
        guards.before().forEach(guard -> work.add(new PlannedStatement(guard, plan, true)));
        // A table without cascades keeps its statements together, and so the order of the locks.
        List<PlannedStatement> first =
            plan.window().ranges().stream().allMatch(range -> range.cascades().isEmpty())
                ? merges
                : preparation;
        statements
            .preparation()
            .forEach(statement -> first.add(new PlannedStatement(statement, plan, false)));
        statements
            .changes()
            .forEach(statement -> merges.add(new PlannedStatement(statement, plan, false)));
        guards.after().forEach(guard -> merges.add(new PlannedStatement(guard, plan, true)));
        writing.add(plan);
      }
    }
    work.addAll(preparation);
    work.addAll(run.cascades.statements(inLockOrder));
    work.addAll(sideBySide(merges, run));
    policies.unchanged(writing).forEach(guard -> work.add(new PlannedStatement(guard, null, true)));
    return new GroupTransaction(
        groups,
        inLockOrder.stream().map(plan -> resolver.log(plan.id())).toList(),
        work,
        commit(round, groups, run.purges));
  }

  /**
   * Gives each table's changes a lane. After a failure they run in turn, so that no table is held
   * for what only happens side by side.
   */
  private List<PlannedStatement> sideBySide(List<PlannedStatement> merges, MergeRun run)
      throws SQLException {
    List<PlannedStatement> inLanes = merges.stream().map(this::inLane).toList();
    long lanes =
        inLanes.stream()
            .map(each -> each.statement.lane())
            .filter(Objects::nonNull)
            .distinct()
            .count();
    return lanes > 1
            && resolver.mayUseAsync()
            && run.failedOnce.isEmpty()
            && async.isProved(run.round.schedule().begun())
        ? inLanes
        : merges;
  }

  /** Shards get none, since they must take their locks in order. */
  private PlannedStatement inLane(PlannedStatement merge) {
    MergePlan plan = merge.plan;
    return plan == null || merge.isGuard || resolver.isShard(plan.id())
        ? merge
        : new PlannedStatement(merge.statement.inLane(plan.target().sql()), plan, false);
  }

  private StateCommit commit(Round round, List<ApplyGroup> groups, Map<TableId, Long> purges) {
    List<TableRow> entries = new ArrayList<>();
    for (TableState table : round.checkpoint().tables().values()) {
      TableId id = table.table();
      ApplyGroup group = resolver.group(id);
      if (!groups.contains(group)) {
        continue;
      }
      MergePlan plan = round.plans().get(id);
      boolean isMerged = resolver.isMerged(id);
      TableWatermark reached =
          plan == null ? store.watermarkOf(id) : plan.reached(round.checkpoint());
      TableWatermark next = isMerged ? purger.schedule(round, id, reached, purges) : reached;
      AppliedTable applied =
          appliedState.after(
              round, table, isMerged ? next.asApplied(id) : appliedState.applied(id));
      entries.add(new TableRow(id, next, TableFreshness.of(table, applied), group.name()));
    }
    for (TableId id : store.tables()) {
      if (!round.checkpoint().tables().containsKey(id) && groups.contains(resolver.group(id))) {
        TableWatermark stored = store.watermarkOf(id);
        TableFreshness gone = TableFreshness.forgotten(stored.asApplied(id));
        entries.add(new TableRow(id, stored, gone, resolver.group(id).name()));
      }
    }
    return store.prepare(entries, groups, round.checkpoint().sourceTime());
  }
}
