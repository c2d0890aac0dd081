package dev.firn.apply.writer;

import dev.firn.apply.round.MergePlan;
import dev.firn.apply.state.ApplySession;
import dev.firn.apply.state.StatementFailures;
import dev.firn.apply.state.TargetResolver;
import dev.firn.change.ListPartitions;
import dev.firn.snowflake.sql.QualifiedName;
import dev.firn.warehouse.TransactionStep;
import dev.firn.warehouse.changelog.ChangeLog;
import dev.firn.warehouse.merge.ChangeLogRange;
import dev.firn.warehouse.policy.PolicyProbe;
import dev.firn.warehouse.policy.ReadbackChecks;
import dev.firn.warehouse.policy.TablePolicies;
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
  record Guards(List<TransactionStep> before, List<TransactionStep> after) {}

  private final ApplySession session;
  private final TargetResolver resolver;

  /** Those that had no policy when they were last looked at. */
  private final Set<QualifiedName> unprotected = new HashSet<>();

  /** The others, as of the last {@link #refresh}. */
  private final Map<QualifiedName, TablePolicies> protections = new HashMap<>();

  PolicyGuards(ApplySession session, TargetResolver resolver) {
    this.session = session;
    this.resolver = resolver;
  }

  /** Lists the policies of what the plans read, except where there were none so far. */
  void refresh(Collection<MergePlan> plans) throws SQLException {
    List<QualifiedName> doubted =
        tablesOf(plans).stream().filter(table -> !unprotected.contains(table)).toList();
    for (List<QualifiedName> batch : ListPartitions.of(doubted, TABLES_PER_CONDITION)) {
      boolean none = haveNone(batch);
      for (QualifiedName table : batch) {
        TablePolicies policies =
            none ? TablePolicies.none(table) : TablePolicies.onTable(table, session);
        if (policies.exist()) {
          protections.put(table, policies);
        } else {
          protections.remove(table);
          unprotected.add(table);
        }
      }
    }
  }

  private boolean haveNone(List<QualifiedName> tables) throws SQLException {
    try {
      return TablePolicies.unchanged(tables.stream().map(TablePolicies::none).toList())
          .passes(session);
    } catch (SQLException e) {
      StatementFailures.rethrowUnlessOfStatement(e);
      return false;
    }
  }

  /** Makes the next {@link #refresh} list them all. */
  void invalidate(Collection<MergePlan> plans) {
    tablesOf(plans).forEach(unprotected::remove);
  }

  /** Conditions that hold unless a policy has come or gone since the last {@link #refresh}. */
  List<TransactionStep> unchanged(Collection<MergePlan> plans) {
    List<TablePolicies> listed =
        tablesOf(plans).stream()
            .map(table -> protections.getOrDefault(table, TablePolicies.none(table)))
            .filter(policies -> policies.listed() != null)
            .toList();
    return ListPartitions.of(listed, TABLES_PER_CONDITION).stream()
        .map(TablePolicies::unchanged)
        .toList();
  }

  /** Empty unless the plan's table or its log has a policy. */
  Guards around(MergePlan plan) throws SQLException {
    List<TransactionStep> before = new ArrayList<>();
    List<TransactionStep> after = new ArrayList<>();
    ChangeLog log = resolver.log(plan.id());
    ChangeLogRange changes = plan.window().changes();
    for (TablePolicies policies : protectionsOf(plan)) {
      QualifiedName table = policies.table();
      boolean isLog = !table.equals(plan.target());
      if (!isLog) {
        before.add(PolicyProbe.allRowsAreVisible(table));
      }
      if (changes.records() > 0) {
        after.add(
            isLog
                ? ReadbackChecks.ofLog(log, changes)
                : ReadbackChecks.ofTable(log, plan.evolution().merged(), changes));
      }
      after.addAll(
          PolicyProbe.valuesAreVisible(table, table.describe(session), cells(plan, table)));
    }
    return new Guards(before, after);
  }

  boolean isProtected(MergePlan plan) {
    return !protectionsOf(plan).isEmpty();
  }

  /**
   * Names the policy that is to blame for a plan's stopping, if one is.
   *
   * @param unmet whether one of its guards did not hold, so that some policy must be
   */
  Optional<String> obstacle(MergePlan plan, boolean unmet) throws SQLException {
    List<TablePolicies> suspects = protectionsOf(plan);
    for (TablePolicies policies : suspects) {
      Optional<String> obstacle =
          PolicyProbe.obstacle(policies.table(), cells(plan, policies.table()), session);
      if (obstacle.isPresent()) {
        return obstacle;
      }
    }
    return unmet ? Optional.of(suspects.get(0).refusal(session)) : Optional.empty();
  }

  private List<TablePolicies> protectionsOf(MergePlan plan) {
    return tablesOf(List.of(plan)).stream().map(protections::get).filter(Objects::nonNull).toList();
  }

  /** A log without records may not exist, and is not read. */
  private List<QualifiedName> tablesOf(Collection<MergePlan> plans) {
    return plans.stream()
        .flatMap(
            plan ->
                plan.records() == 0
                    ? Stream.of(plan.target())
                    : Stream.of(plan.target(), resolver.logTable(plan.id())))
        .distinct()
        .toList();
  }

  private static int cells(MergePlan plan, QualifiedName table) {
    return table.equals(plan.target()) ? 0 : plan.table().lastColumnId();
  }
}
