package dev.firn.capture;

import dev.firn.change.Action;
import dev.firn.change.Altered;
import dev.firn.change.Stepped;
import dev.firn.change.TableId;
import dev.firn.source.SourceTable;
import dev.firn.transform.Plan;
import dev.firn.transform.Steps;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/**
 * A table's steps before Kafka, fitted to one definition of it.
 *
 * @param input its captured columns, under the key that its rule gives it
 * @param names what the steps call each of them
 * @param changed whether the steps are other than those that made the table's rows
 */
record FittedSteps(
    Steps steps, Plan plan, SourceTable input, Map<String, String> names, boolean changed) {

  /** Whether any step may refer to a column, given by the source's name for it. */
  boolean mention(String column) {
    return steps.mention(names.getOrDefault(column, column));
  }

  /** What to store about one of the tables that they make. */
  Stepped stateOf(TableId table, @Nullable Stepped former) {
    return new Stepped(
        input.id(),
        steps.fingerprint(),
        steps.actions().stream().map(Action::withoutSecret).toList(),
        names,
        plan.output(table).origins(),
        plan.guarded(),
        former == null || changed ? Altered.NOTHING : former.altered());
  }
}
