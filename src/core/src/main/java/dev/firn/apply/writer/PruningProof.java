package dev.firn.apply.writer;

import dev.firn.apply.round.MergePlan;
import dev.firn.apply.state.ApplySession;
import dev.firn.apply.state.ApplySessionPool;
import dev.firn.apply.state.StatementFailures;
import dev.firn.apply.state.TargetResolver;
import dev.firn.change.TableId;
import dev.firn.warehouse.merge.ApplyWindow;
import dev.firn.warehouse.merge.ChangeLogProbe;
import dev.firn.warehouse.merge.KeyStatistics;
import java.sql.SQLException;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.concurrent.ConcurrentHashMap;
import java.util.function.Predicate;

/**
 * Lets a MERGE keep to the range of {@code table.*.prune-by} only once the table is seen to have no
 * row of its keys outside. The column may change after all, a delete may lack it, and a key may be
 * used again; each just costs that round its pruning.
 */
record PruningProof(ApplySessionPool sessions, TargetResolver resolver) {

  /** Returns the plans in order. The query has values of rows, so a protected table gets none. */
  List<MergePlan> addRanges(List<MergePlan> plans, Predicate<MergePlan> isProtected)
      throws SQLException {
    Map<TableId, MergePlan> pruned = new ConcurrentHashMap<>();
    sessions.run(
        plans.stream()
            .filter(plan -> plan.window().keys().unproven() != null && !isProtected.test(plan))
            .toList(),
        plan -> sessions.indexOf(resolver.group(plan.id())),
        (session, plan) -> pruned.put(plan.id(), addRange(session, plan)));
    return plans.stream().map(plan -> pruned.getOrDefault(plan.id(), plan)).toList();
  }

  private MergePlan addRange(ApplySession session, MergePlan plan) throws SQLException {
    ApplyWindow window = plan.window();
    KeyStatistics.Range range = Objects.requireNonNull(window.keys().unproven());
    String strays =
        ChangeLogProbe.strays(resolver.log(plan.id()), plan.evolution().merged(), window, range);
    try {
      return session.queryOne(strays, row -> row.getLong(1) == 0)
          ? plan.with(window.with(window.keys().within(range)))
          : plan;
    } catch (SQLException e) {
      StatementFailures.rethrowUnlessOfStatement(e);
      // The MERGE fails too, and knows whose fault it is.
      return plan;
    }
  }
}
