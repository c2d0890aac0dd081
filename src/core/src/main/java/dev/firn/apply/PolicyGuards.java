package dev.firn.apply;

import dev.firn.change.Batches;
import dev.firn.change.TableId;
import dev.firn.change.TableState;
import dev.firn.warehouse.Block;
import dev.firn.warehouse.ChangeLog;
import dev.firn.warehouse.Dml;
import dev.firn.warehouse.Policies;
import dev.firn.warehouse.PolicyProbe;
import dev.firn.warehouse.Readback;
import dev.firn.warehouse.Span;
import dev.firn.warehouse.Target;
import dev.firn.warehouse.UnfitException;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.Collection;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.Set;
import java.util.stream.Stream;

/**
 * Keeps a transaction from committing what it read through a masking or row access policy. A policy
 * can come at any moment, so the proof is part of the transaction and follows its statements:
 * either a table has no policy, or its policies are seen to hide nothing.
 */
final class PolicyGuards {
  private static final int TABLES_PER_CONDITION = 100;

  /** What stands around one table's statements. */
  record Guards(List<Dml> before, List<Dml> after) {}

  private final Parts parts;

  /** Those that had no policy when they were last looked at. */
  private final Set<Target> unprotected = new HashSet<>();

  /** The others, as of the last {@link #look}. */
  private final Map<Target, Policies> protections = new HashMap<>();

  PolicyGuards(Parts parts) {
    this.parts = parts;
  }

  /** Lists the policies of what the plans read, except where there were none so far. */
  void look(Collection<Plan> plans) throws SQLException {
    List<Target> doubted =
        tablesOf(plans).stream().filter(table -> !unprotected.contains(table)).toList();
    for (List<Target> batch : Batches.of(doubted, TABLES_PER_CONDITION)) {
      boolean none = haveNone(batch);
      for (Target table : batch) {
        Policies policies = none ? Policies.none(table) : Policies.onTable(table, parts.session());
        if (policies.exist()) {
          protections.put(table, policies);
        } else {
          protections.remove(table);
          unprotected.add(table);
        }
      }
    }
  }

  private boolean haveNone(List<Target> tables) throws SQLException {
    try {
      return Policies.unchanged(tables.stream().map(Policies::none).toList())
          .passes(parts.session());
    } catch (SQLException e) {
      if (!Failures.isOfStatement(e)) {
        throw e;
      }
      return false;
    }
  }

  /** Makes the next {@link #look} list them all. */
  void doubt(Collection<Plan> plans) {
    tablesOf(plans).forEach(unprotected::remove);
  }

  /** Conditions that hold unless a policy has come or gone since the last {@link #look}. */
  List<Dml> unchanged(Collection<Plan> plans) {
    List<Policies> listed =
        tablesOf(plans).stream()
            .map(table -> protections.getOrDefault(table, Policies.none(table)))
            .filter(policies -> policies.listed() != null)
            .toList();
    return Batches.of(listed, TABLES_PER_CONDITION).stream().map(Policies::unchanged).toList();
  }

  /** Empty unless the plan's table or its log has a policy. */
  Guards around(Plan plan) throws SQLException {
    List<Dml> before = new ArrayList<>();
    List<Dml> after = new ArrayList<>();
    ChangeLog log = parts.destinations().log(plan.id());
    Span changes = plan.window().changes();
    for (Policies policies : protectionsOf(plan)) {
      Target table = policies.table();
      boolean isLog = !table.equals(plan.target());
      if (!isLog) {
        before.add(PolicyProbe.allRowsShow(table));
      }
      if (changes.records() > 0) {
        after.add(
            isLog
                ? Readback.ofLog(log, changes)
                : Readback.ofTable(log, plan.evolution().merged(), changes));
      }
      after.addAll(
          PolicyProbe.valuesShow(table, parts.catalog().columns(table), cells(plan, table)));
    }
    return new Guards(before, after);
  }

  boolean isProtected(Plan plan) {
    return !protectionsOf(plan).isEmpty();
  }

  /**
   * Names the policy that is to blame for a plan's stopping, if one is.
   *
   * @param unmet whether one of its guards did not hold, so that some policy must be
   */
  Optional<String> obstacle(Plan plan, boolean unmet) throws SQLException {
    List<Policies> suspects = protectionsOf(plan);
    for (Policies policies : suspects) {
      Optional<String> obstacle =
          PolicyProbe.obstacle(policies.table(), cells(plan, policies.table()), parts.session());
      if (obstacle.isPresent()) {
        return obstacle;
      }
    }
    return unmet ? Optional.of(suspects.get(0).refusal(parts.session())) : Optional.empty();
  }

  /**
   * Runs a statement outside a round's transaction, in one of its own that has the same guards.
   *
   * @param read the one table or change log that it reads
   */
  static void execute(Parts parts, TableState table, Target read, String statement)
      throws SQLException {
    int cells = read.equals(logOf(parts, table.table())) ? table.lastColumnId() : 0;
    Policies policies = Policies.onTable(read, parts.session());
    List<Dml> guarded = new ArrayList<>(List.of(new Dml(statement, null)));
    if (policies.exist()) {
      guarded.add(0, PolicyProbe.allRowsShow(read));
      guarded.addAll(PolicyProbe.valuesShow(read, parts.catalog().columns(read), cells));
    }
    if (policies.listed() != null) {
      guarded.add(Policies.unchanged(List.of(policies)));
    }
    Block.Stop stop = parts.session().transact(guarded).orElse(null);
    if (stop != null) {
      throw Objects.requireNonNullElse(
          stop.failure(),
          new SQLException(
              PolicyProbe.obstacle(read, cells, parts.session())
                  .orElse("The policies on " + read + " have changed")));
    }
  }

  /** Holds the table if a policy hides part of its log, and says whether it has. */
  static boolean holdIfLogIsHidden(Parts parts, Round round, TableState table) throws SQLException {
    Optional<String> obstacle =
        PolicyProbe.obstacle(logOf(parts, table.table()), table.lastColumnId(), parts.session());
    obstacle.ifPresent(cause -> round.holdAndRetry(table, cause));
    return obstacle.isPresent();
  }

  /**
   * For after the watermarks were read. Writing them needs no guard, since a row that is hidden
   * then fails the check of its revision.
   */
  static void requireVisibleState(Parts parts) throws SQLException {
    Optional<String> obstacle =
        PolicyProbe.obstacle(parts.destinations().stateTable(), 0, parts.session());
    if (obstacle.isPresent()) {
      throw new UnfitException(obstacle.get() + " No table is applied until then");
    }
  }

  /** Replacing a view or a dynamic table takes its policies off, which only a person may choose. */
  static void requireLeaveToDrop(Policies policies, Parts parts, Round round, TableId id)
      throws SQLException {
    if (!policies.exist() || policies.areInherited(parts.session())) {
      return;
    }
    String reason =
        "%s must be replaced, and would lose %s. Put policies on a view of your own. `firn resume %s` replaces it as it is."
            .formatted(policies.table(), policies.describe(parts.session()), id);
    if (!round.isResumedFrom(id, reason)) {
      throw new UnfitException(reason);
    }
  }

  private List<Policies> protectionsOf(Plan plan) {
    return tablesOf(List.of(plan)).stream().map(protections::get).filter(Objects::nonNull).toList();
  }

  /** A log without records may not exist, and is not read. */
  private List<Target> tablesOf(Collection<Plan> plans) {
    return plans.stream()
        .flatMap(
            plan ->
                plan.records() == 0
                    ? Stream.of(plan.target())
                    : Stream.of(plan.target(), logOf(parts, plan.id())))
        .distinct()
        .toList();
  }

  static Target logOf(Parts parts, TableId table) {
    return parts.destinations().log(table).in(parts.destinations().database());
  }

  private static int cells(Plan plan, Target table) {
    return table.equals(plan.target()) ? 0 : plan.table().lastColumnId();
  }
}
