package dev.firn.apply;

import dev.firn.change.Batches;
import dev.firn.warehouse.ChangeLog;
import dev.firn.warehouse.Dml;
import dev.firn.warehouse.Policies;
import dev.firn.warehouse.PolicyProbe;
import dev.firn.warehouse.Readback;
import dev.firn.warehouse.Span;
import dev.firn.warehouse.Target;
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

  private final Session session;
  private final Destinations destinations;

  /** Those that had no policy when they were last looked at. */
  private final Set<Target> unprotected = new HashSet<>();

  /** The others, as of the last {@link #look}. */
  private final Map<Target, Policies> protections = new HashMap<>();

  PolicyGuards(Session session, Destinations destinations) {
    this.session = session;
    this.destinations = destinations;
  }

  /** Lists the policies of what the plans read, except where there were none so far. */
  void look(Collection<Plan> plans) throws SQLException {
    List<Target> doubted =
        tablesOf(plans).stream().filter(table -> !unprotected.contains(table)).toList();
    for (List<Target> batch : Batches.of(doubted, TABLES_PER_CONDITION)) {
      boolean none = haveNone(batch);
      for (Target table : batch) {
        Policies policies = none ? Policies.none(table) : Policies.onTable(table, session);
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
      return Policies.unchanged(tables.stream().map(Policies::none).toList()).passes(session);
    } catch (SQLException e) {
      Failures.rethrowUnlessOfStatement(e);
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
    ChangeLog log = destinations.log(plan.id());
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
      after.addAll(PolicyProbe.valuesShow(table, table.describe(session), cells(plan, table)));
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
          PolicyProbe.obstacle(policies.table(), cells(plan, policies.table()), session);
      if (obstacle.isPresent()) {
        return obstacle;
      }
    }
    return unmet ? Optional.of(suspects.get(0).refusal(session)) : Optional.empty();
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
                    : Stream.of(plan.target(), destinations.logTable(plan.id())))
        .distinct()
        .toList();
  }

  private static int cells(Plan plan, Target table) {
    return table.equals(plan.target()) ? 0 : plan.table().lastColumnId();
  }
}
