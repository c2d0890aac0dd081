package dev.firn.apply.writer;

import dev.firn.apply.round.MergePlan;
import dev.firn.apply.state.TargetResolver;
import dev.firn.apply.writer.MergeWriter.PlannedStatement;
import dev.firn.change.BulkChange.CascadeRule;
import dev.firn.change.TableId;
import dev.firn.warehouse.TransactionStep;
import dev.firn.warehouse.merge.ApplyWindow;
import dev.firn.warehouse.merge.BulkRecord;
import dev.firn.warehouse.merge.CascadeExpansion;
import dev.firn.warehouse.merge.CascadeSource;
import dev.firn.warehouse.merge.ChangeLogRange;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.function.BiConsumer;
import java.util.function.Predicate;
import org.jspecify.annotations.Nullable;

/**
 * Orders the statements that turn a round's cascades into changes of rows, parents first. A table
 * for which they prove nothing is in doubt: it gets what is sure, and is read again.
 */
final class CascadeSchedule {

  /** What follows if a statement stops its transaction. */
  record Doubt(List<MergePlan> plans, String reason) {}

  private final TargetResolver resolver;
  private final BiConsumer<MergePlan, String> requestRepair;
  private final Set<TableId> doubted = new HashSet<>();

  CascadeSchedule(TargetResolver resolver, BiConsumer<MergePlan, String> requestRepair) {
    this.resolver = resolver;
    this.requestRepair = requestRepair;
  }

  /** The request is posted before the transaction commits, so that no crash can lose it. */
  void accept(Doubt doubt) {
    for (MergePlan plan : doubt.plans) {
      if (doubted.add(plan.id())) {
        requestRepair.accept(plan, doubt.reason);
      }
    }
  }

  /** For one transaction. They come after its tables' preparation, and before their changes. */
  List<PlannedStatement> statements(List<MergePlan> plans) {
    Map<TableId, MergePlan> tables = new LinkedHashMap<>();
    plans.stream()
        .filter(plan -> !rules(plan).isEmpty())
        .forEach(plan -> tables.put(plan.id(), plan));
    foreseeDoubts(tables);

    List<PlannedStatement> work = new ArrayList<>();
    List<MergePlan> waiting = new ArrayList<>(tables.values());
    waiting.removeIf(plan -> doubted.contains(plan.id()));
    while (!waiting.isEmpty()) {
      List<MergePlan> next = nextOf(waiting);
      addProven(next, work);
      waiting.removeAll(next);
    }
    for (MergePlan plan : tables.values()) {
      if (doubted.contains(plan.id())) {
        addUnproven(plan, tables.keySet(), work);
      }
    }
    return work;
  }

  private void foreseeDoubts(Map<TableId, MergePlan> tables) {
    for (int known = -1; known != doubted.size(); ) {
      known = doubted.size();
      for (MergePlan plan : tables.values()) {
        String reason =
            parents(plan).stream()
                .filter(doubted::contains)
                .findFirst()
                .map(CascadeSchedule::lacksParent)
                .orElseGet(() -> obstacle(plan));
        if (reason != null) {
          accept(new Doubt(List.of(plan), reason));
        }
      }
    }
  }

  /** Why the table and its log do not show what the rows held at each record; null if they do. */
  private static @Nullable String obstacle(MergePlan plan) {
    List<BulkRecord> bulkChanges =
        ranges(plan).stream().flatMap(range -> range.bulkChanges().stream()).toList();
    boolean unsettled =
        ranges(plan).stream().anyMatch(ChangeLogRange::partial)
            || !CascadeExpansion.isPossible(plan.evolution().merged(), rules(plan), bulkChanges);
    return unsettled ? "its definition changed at about the same time" : null;
  }

  /** A table whose parents are done, or else all the rest, which depend on each other. */
  private static List<MergePlan> nextOf(List<MergePlan> waiting) {
    for (MergePlan plan : waiting) {
      List<TableId> parents = parents(plan);
      if (waiting.stream()
          .map(MergePlan::id)
          .noneMatch(other -> !other.equals(plan.id()) && parents.contains(other))) {
        return List.of(plan);
      }
    }
    return List.copyOf(waiting);
  }

  private void addProven(List<MergePlan> plans, List<PlannedStatement> work) {
    MergePlan first = plans.get(0);
    Set<TableId> together = new HashSet<>(plans.stream().map(MergePlan::id).toList());
    // First, since another group's transaction can add a parent's rows at any moment.
    plans.forEach(plan -> requireCauses(plan, parent -> !together.contains(parent), work));

    List<String> expansions = plans.stream().map(plan -> expansion(plan, rules(plan))).toList();
    if (plans.size() == 1
        && !parents(first).contains(first.id())
        && rules(first).stream().allMatch(rule -> rule.set().isEmpty())) {
      work.add(new PlannedStatement(new TransactionStep(expansions.get(0), null), first, false));
    } else {
      Doubt doubt = new Doubt(plans, "Snowflake could not follow so long a chain of cascades");
      work.add(new PlannedStatement(TransactionStep.repeating(expansions), first, false, doubt));
    }

    for (MergePlan plan : plans) {
      requireCauses(plan, together::contains, work);
      Doubt doubt =
          new Doubt(
              List.of(plan),
              "that key has text which is not plain ASCII, or differs only in letter case or trailing spaces");
      source(plan, rules(plan))
          .textComparesAlike()
          .ifPresent(check -> work.add(new PlannedStatement(check, plan, false, doubt)));
    }
  }

  /** Records before a snapshot need no proof, since the snapshot puts the table right. */
  private void requireCauses(
      MergePlan plan, Predicate<TableId> among, List<PlannedStatement> work) {
    for (TableId parent : parents(plan).stream().filter(among).toList()) {
      TransactionStep check =
          source(plan, rules(plan)).causesAreComplete(parent, plan.window().changes().after());
      work.add(
          new PlannedStatement(check, plan, false, new Doubt(List.of(plan), lacksParent(parent))));
    }
  }

  private static String lacksParent(TableId parent) {
    return "Snowflake does not have the rows of %s that the cascade passed through"
        .formatted(parent);
  }

  private void addUnproven(MergePlan plan, Set<TableId> present, List<PlannedStatement> work) {
    List<String> statements = new ArrayList<>();
    statements.add(CascadeExpansion.markInDoubt(resolver.log(plan.id()), plan.window().changes()));
    List<CascadeRule> usable =
        rules(plan).stream()
            .filter(rule -> rule.parent() == null || present.contains(rule.parent()))
            .toList();
    if (obstacle(plan) == null && !usable.isEmpty()) {
      statements.add(expansion(plan, usable));
    }
    statements.forEach(
        sql -> work.add(new PlannedStatement(new TransactionStep(sql, null), plan, false)));
  }

  private String expansion(MergePlan plan, List<CascadeRule> rules) {
    return new CascadeExpansion(source(plan, rules), plan.window().changes().after()).sql();
  }

  private CascadeSource source(MergePlan plan, List<CascadeRule> rules) {
    return new CascadeSource(
        resolver.log(plan.id()).sqlName(),
        plan.evolution().merged().target().sql(),
        plan.evolution().merged(),
        ranges(plan).get(0).after(),
        plan.window().changes().through(),
        rules,
        parent -> resolver.log(parent).sqlName());
  }

  /** The changes before a snapshot count only if they are under the same key. */
  private static List<ChangeLogRange> ranges(MergePlan plan) {
    ApplyWindow window = plan.window();
    return plan.evolution().prepared().key().sameAs(plan.evolution().merged().key())
        ? window.ranges()
        : List.of(window.changes());
  }

  private static List<CascadeRule> rules(MergePlan plan) {
    return ranges(plan).stream().flatMap(range -> range.cascades().stream()).distinct().toList();
  }

  private static List<TableId> parents(MergePlan plan) {
    return rules(plan).stream()
        .map(CascadeRule::parent)
        .filter(Objects::nonNull)
        .distinct()
        .toList();
  }
}
